"""Cases of `rt.joint`."""

from functools import partial
from typing import Any

import reticent as rt
from benchmarks.cases.case import QUICK, USUAL, Case, entered, given, side_by_side, under
from benchmarks.cases.inputs import HOLDERS, Inputs


def protocol(usual: int, values: Any, *, holders: int = 2, dealer: bool = False) -> Case:
    def rehearsed(function: Any, inputs: Any) -> Any:
        return rt.joint.rehearse(function, inputs, dealer=dealer)

    return Case(usual, lambda d: given({h: values(d) for h in HOLDERS[:holders]}), rehearsed)


def parties(d: Inputs, *more: Any) -> Any:
    job, via = d.job(), d.new()
    return given(*(given(job, *more, identity=folder, via=via) for folder in d.identities))


def _ids(d: Inputs) -> list[int]:
    return d.random.permutation(2 * d.size)[: d.size].tolist()


CASES = under(
    "rt.joint",
    {
        "identity": Case(0, lambda d: given(d.new())),
        "run": Case(QUICK, lambda d: parties(d, d.table), side_by_side),
        "connect": Case(
            0, parties, lambda connect, *each: side_by_side(partial(entered, connect), *each)
        ),
        "trial": Case(QUICK, lambda d: given(d.job(), dict.fromkeys(HOLDERS, d.table))),
        "rehearse": Case(0, lambda d: given(lambda party, value: value, dict.fromkeys(HOLDERS))),
        "secure_sum": protocol(QUICK, lambda d: d.ages, holders=3),
        "scalar_product": protocol(QUICK, lambda d: d.ages, dealer=True),
        "compare": protocol(USUAL, lambda d: d.ages, dealer=True),
        "intersection": protocol(500, _ids),
        "intersection_size": protocol(500, _ids),
        # Only a protocol gives the dealer work, and `rehearse` calls `deal` beside it.
        "deal": Case(
            QUICK,
            lambda d: given(dict.fromkeys(HOLDERS[:2], d.ages)),
            lambda _, inputs: rt.joint.rehearse(rt.joint.scalar_product, inputs, dealer=True),
        ),
    },
)
