"""Cases of `rt.explore`."""

from math import isqrt
from typing import Any

import numpy as np
import polars as pl

from benchmarks.cases.case import QUICK, USUAL, Case, given, on, under
from benchmarks.cases.inputs import QUASI, Inputs

SERIES, KEPT = 64, 8


def series(d: Inputs) -> pl.DataFrame:
    """A random walk in each row, the same at each call."""
    return pl.DataFrame(np.random.default_rng(0).normal(size=(d.size, SERIES)).cumsum(axis=1))


def paired(d: Inputs) -> pl.DataFrame:
    """Rows that make `size` pairs."""
    return d.numbers.head(isqrt(2 * d.size))


def _queried(index: Any, data: pl.DataFrame, queries: pl.DataFrame) -> pl.DataFrame:
    return index(data).nearest(queries, top=5)


CASES = under(
    "rt.explore",
    {
        "cube": on(QUICK, "table", by=["ward", "sex", "age"], sum=["cost"]),
        "summarize": on(QUICK, "table", columns=[*QUASI, "ward"]),
        "profile": on(QUICK, "table"),
        "suggest_hierarchy": on(USUAL, "table"),
        "discretize": on(QUICK, "numbers"),
        "sample": on(QUICK, "table", share=0.1, by=["ward"]),
        "distance": Case(
            QUICK, lambda d: given(d.numbers["a"].to_numpy(), d.numbers["b"].to_numpy())
        ),
        "index": Case(QUICK, lambda d: given(d.numbers, d.noisy.head(d.size // 10)), _queried),
        "search": Case(QUICK, lambda d: given(d.numbers, d.noisy.head(100), top=5)),
        "fourier": Case(USUAL, lambda d: given(series(d), size=KEPT)),
        "wavelet": Case(USUAL, lambda d: given(series(d), size=KEPT)),
        "mds": Case(QUICK, lambda d: given(paired(d))),
        "plot": on(USUAL, "table", "scatter", columns=["age", "cost"]),
    },
)
