"""Cases of `rt.tables`."""

from typing import Any

from benchmarks.cases.case import ONE, QUICK, Case, given, on, under
from benchmarks.cases.inputs import Inputs

BREACH = {"sensitive": "ill", "known": ["ward"], "prior": "uniform", "rho1": 0.5, "rho2": 0.99}


def _marginals(d: Inputs) -> list[Any]:
    pairs = (["ward", "sex"], ["ward", "diagnosis"])
    return [d.table.group_by(pair).len("value") for pair in pairs]


CASES = under(
    "rt.tables",
    {
        "tabulate": on(QUICK, "table", by=["ward", "diagnosis", "sex"], sum="cost", **ONE),
        "round_table": on(QUICK, "table", by=["ward", "diagnosis"], **ONE),
        "audit": Case(QUICK, lambda d: given(d.published, data=d.table, **ONE)),
        "cell_bounds": Case(0, lambda d: given(_marginals(d))),
        "breach_test": on(QUICK, "table", marginals=[["ward", "ill"]], **BREACH, **ONE),
        "safe_marginals": on(QUICK, "table", columns=["ward", "sex", "ill"], **BREACH, **ONE),
        "swap": on(QUICK, "table", columns="ill", marginals=[["ward", "ill"], ["sex"]], **ONE),
    },
)
