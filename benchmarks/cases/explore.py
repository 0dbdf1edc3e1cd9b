"""Cases of `rt.explore`."""

from benchmarks.cases.case import QUICK, USUAL, Case, given, on, under
from benchmarks.cases.inputs import QUASI

CASES = under(
    "rt.explore",
    {
        "cube": on(QUICK, "table", by=["ward", "sex", "age"], sum=["cost"]),
        "summarize": on(QUICK, "table", columns=[*QUASI, "ward"]),
        "profile": on(QUICK, "table"),
        "suggest_hierarchy": on(QUICK, "table"),
        "discretize": on(QUICK, "numbers"),
        "sample": on(QUICK, "table", share=0.1, by=["ward"]),
        "distance": Case(
            400, lambda d: given(d.numbers["a"].to_numpy(), d.numbers["b"].to_numpy())
        ),
        "index": on(QUICK, "numbers"),
        "search": Case(QUICK, lambda d: given(d.numbers, d.noisy.head(100), top=5)),
        "fourier": on(QUICK, "numbers", size=2),
        "wavelet": on(QUICK, "numbers", size=2),
        "mds": on(100, "numbers"),
        "plot": on(USUAL, "table", "scatter", columns=["age", "cost"]),
    },
)
