"""The three kinds of mined result. Data is the bridge from one to the next.

Each kind can add columns to a table, keep some of its rows, and be measured on it. `data` is
whatever the function that made the result accepts, and need not be the data that was mined.
A method may take further keyword arguments, if they have defaults.
"""

from typing import Any, Protocol, Self, runtime_checkable

import polars as pl


@runtime_checkable
class Mined(Protocol):
    """What all three kinds can do."""

    @property
    def table(self) -> pl.DataFrame: ...

    def extend(self, data: Any) -> pl.DataFrame:
        """The data with more columns: one per pattern, the cluster, or the prediction."""

    def filter(self, data: Any) -> pl.DataFrame:
        """Some rows of the data. Keyword arguments say which."""

    def evaluate(self, data: Any) -> pl.DataFrame:
        """The result's measures, worked out on this data."""

    def compare(self, other: Self) -> pl.DataFrame:
        """How this result and another of its type agree and differ."""


@runtime_checkable
class LocalPatterns(Mined, Protocol):
    """Patterns, one per row of `table`, that each cover a part of the data."""

    def rank(self, *, by: str, top: int | None = None) -> Self:
        """The same result, or its `top` patterns, ordered by a column, highest first."""


@runtime_checkable
class Clustering(Mined, Protocol):
    """A division of rows into clusters."""

    def assign(self, data: Any) -> pl.Series:
        """Each row's cluster."""


@runtime_checkable
class Predictor(Mined, Protocol):
    """A model of one column from others."""

    def predict(self, data: Any) -> pl.Series:
        """Each row's predicted value."""
