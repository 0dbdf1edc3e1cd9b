"""Cases of `rt.perturb`."""

from typing import Any

import numpy as np

import reticent as rt
from benchmarks.cases.case import ONE, USUAL, Case, given, on, under
from benchmarks.cases.inputs import NUMBERS, Inputs


def _noised(d: Inputs) -> Any:
    return rt.perturb.noise(d.table, columns=["age", "a"], level=0.5, keep=["ill"], **ONE)


def _answers(d: Inputs) -> Any:
    return rt.perturb.randomized_response(d.table, columns=["ward", "ill"], truth=0.6, **ONE)


CASES = under(
    "rt.perturb",
    {
        "noise": on(USUAL, "table", columns=NUMBERS, level=0.5, **ONE),
        "correlated_noise": on(USUAL, "table", columns=NUMBERS, level=0.5, **ONE),
        "multiplicative_noise": on(USUAL, "table", columns=["cost"], level=0.2, **ONE),
        "personal_noise": Case(
            USUAL,
            lambda d: given(
                d.numbers.with_columns(d.table["age"] / 100), columns=NUMBERS, levels="age", **ONE
            ),
        ),
        "rounding": on(USUAL, "table", columns=["cost"], base=10, **ONE),
        "mask": on(USUAL, "table", columns=NUMBERS, b=np.tri(4), **ONE),
        "project": on(USUAL, "table", columns=NUMBERS, dimensions=2, **ONE),
        "pram": on(USUAL, "table", columns=["ward"], truth=0.6, **ONE),
        "randomized_response": on(USUAL, "table", columns=["ward"], truth=0.6, **ONE),
        "swap": on(USUAL, "table", columns=["ward"], share=0.3, **ONE),
        "rank_swap": on(USUAL, "table", columns=["cost"], **ONE),
        "block": on(USUAL, "table", columns=["ward"], share=0.3, **ONE),
        "sample": on(USUAL, "table", columns=["ward"], share=0.3, **ONE),
        "distribution": Case(USUAL, lambda d: given(_noised(d), column="age")),
        "classifier": Case(USUAL, lambda d: given(_noised(d), target="ill")),
        "counts": Case(USUAL, lambda d: given(_answers(d), columns=["ward", "ill"])),
        "itemsets": Case(
            USUAL, lambda d: given(_answers(d), columns=["ward", "ill"], min_count=d.size // 50)
        ),
    },
)
