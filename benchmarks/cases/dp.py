"""Cases of `rt.dp`."""

from typing import Any

import reticent as rt
from benchmarks.cases.case import ONE, QUICK, USUAL, Case, given, under
from benchmarks.cases.inputs import WARDS


def private(usual: int, /, **keywords: Any) -> Case:
    return Case(usual, lambda d: given(d.table, ledger=d.ledger, epsilon=1, **keywords))


def _question() -> Any:
    return rt.dp.Frequencies("ward", values=WARDS, epsilon=1)


CASES = under(
    "rt.dp",
    {
        "query": private(QUICK, by=["ward"], count=True, mean=["cost"]),
        "histogram": private(QUICK, columns="age"),
        "itemsets": private(QUICK, top=10),
        "naive_bayes": private(QUICK, target="ill"),
        "decision_tree": private(QUICK, target="ill"),
        "kmeans": private(QUICK, k=3),
        "linear_regression": private(QUICK, target="cost"),
        "logistic_regression": private(QUICK, target="ill"),
        "synthesize": private(USUAL, delta=1e-9),
        "share_synthetic": Case(
            USUAL, lambda d: given(d.table, d.new(), ledger=d.ledger, epsilon=1, delta=1e-9)
        ),
        "evaluate_synthetic": Case(
            USUAL,
            lambda d: given(
                d.table, synthetic=rt.dp.synthesize(d.table, ledger=d.ledger, epsilon=1)
            ),
        ),
        "check": Case(QUICK, lambda d: given(d.table, ledger=d.ledger)),
        "preview": Case(0, lambda d: given(d.ledger, epsilon=1, by=["ward"], mean=["cost"])),
        "randomize": Case(QUICK, lambda d: given(d.table, question=_question(), **ONE)),
        "estimate": Case(
            QUICK, lambda d: given(rt.dp.randomize(d.table, question=_question(), **ONE))
        ),
    },
)
