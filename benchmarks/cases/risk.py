"""Cases of `rt.risk`."""

from typing import Any

import reticent as rt
from benchmarks.cases.case import QUICK, SLOW, USUAL, Case, given, on, under
from benchmarks.cases.inputs import QUASI, WARDS


def _response() -> Any:
    return rt.risk.Transition.response(WARDS, truth=0.6)


CASES = under(
    "rt.risk",
    {
        "assess": on(QUICK, "table", quasi=QUASI, sensitive="diagnosis"),
        "amplification": Case(0, lambda d: given(_response())),
        "breaches": Case(0, lambda d: given(_response(), prior=dict.fromkeys(WARDS, 1))),
        "distance_linkage": Case(USUAL, lambda d: given(d.numbers, d.noisy)),
        "entropy_privacy": Case(QUICK, lambda d: given(d.ages, noise=rt.risk.Noise.uniform(5))),
        "interval_privacy": Case(0, lambda d: given(1.1, noise=rt.risk.Noise.uniform(0.25))),
        "known_sample_attack": Case(QUICK, lambda d: given(d.numbers, d.noisy, known=5)),
        "shapley_values": Case(SLOW, lambda d: given(dict(d.table["ward"].value_counts().rows()))),
        "spectral_filter": Case(QUICK, lambda d: given(d.numbers, d.noisy, sd=1)),
    },
)
