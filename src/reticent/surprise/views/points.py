"""A table's rows as points, and what an analyst may know of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_NODE_KINDS
from reticent.core.table import Table
from reticent.core.text import as_text, folded
from reticent.io.load import TableLike
from reticent.mine.features import Columns, holds_numbers, numbers, read_table
from reticent.surprise.indexing import members_of
from reticent.surprise.ranking import require_beliefs
from reticent.surprise.value_model import ValueBeliefs
from reticent.surprise.value_priors import gaussian_prior, read_values

ValuePrior: TypeAlias = Literal["variances", "covariances"]
Labels: TypeAlias = str | pl.Series | Ints | Sequence[Any]
"""A column's name, or a label for each row."""


@dataclass(frozen=True, eq=False)
class Points:
    """The rows that have all the numbers. Results have every row, with nulls for the others."""

    frame: pl.DataFrame
    rows: Ints
    columns: tuple[str, ...]
    values: Floats

    def words(self) -> str:
        lacking = self.frame.height - len(self.rows)
        gaps = f" ({lacking:,} more lack a number)" if lacking else ""
        return f"{len(self.rows):,} rows{gaps} in {len(self.columns):,} columns"

    def standard(self) -> Floats:
        return np.asarray((self.values - self.values.mean(axis=0)) / self.values.std(axis=0))

    def extended(self, **columns: Floats | Ints) -> pl.DataFrame:
        """The data with new columns. One whose name is taken is numbered, as `cluster_2`."""
        frame = self.frame
        for stem, values in columns.items():
            name, number = stem, 1
            while name in frame.schema:
                name = f"{stem}_{(number := number + 1)}"
            cells = pl.Series(name, values)
            if len(cells) < frame.height:
                cells = cells.clear(frame.height).scatter(self.rows, cells)
            frame = frame.hstack([cells])
        return frame

    def labels(self, given: Labels) -> pl.Series:
        """One for each point."""
        if isinstance(given, str):
            return self._of_points(self.frame[Table(self.frame).resolve(given)])
        if np.asarray(given, object).shape != (self.frame.height,):
            raise InputError(f"Name a column, or give {self.frame.height:,} labels: one per row.")
        return self._of_points(pl.Series(given, strict=False))

    def _of_points(self, cells: pl.Series) -> pl.Series:
        return cells if len(cells) == len(self.rows) else cells.gather(self.rows)

    def codes(self, given: Labels) -> Ints:
        """Labels as 0, 1 and so on. A missing label is one of its own."""
        cells = self.labels(given)
        distinct = cells.unique()
        ranks = folded(as_text(distinct)).fill_null("").rank("dense").cast(pl.Int64) - 1
        if ranks.n_unique() > MAX_NODE_KINDS:
            raise InputError(f"There are over {MAX_NODE_KINDS:,} different labels. Coarsen them.")
        return cells.replace_strict(distinct, ranks).to_numpy()

    def groups(self, given: Labels) -> list[Ints]:
        """The points of each label."""
        return members_of(self.codes(given))


def read_points(data: TableLike, columns: Columns, besides: Sequence[object] = ()) -> Points:
    """By default all columns of numbers, `besides` those of labels. Constants are left out."""
    labels = [name for name in besides if isinstance(name, str)]
    table = read_table(data, columns, labels)
    if columns is None:
        others = set(map(table.resolve, labels))
        columns = [n for n in table.frame.columns if n not in others and holds_numbers(table, n)]
    _, chosen, values = read_values(table, columns)
    rows = np.arange(len(table))
    if len(values) < len(table):
        rows = rows[~np.any([np.isnan(numbers(table, name)) for name in chosen], axis=0)]
    if not (varies := np.ptp(values, axis=0) > 0).any():
        raise InputError("Every row has the same numbers. Name columns that vary.")
    kept = tuple(name for name, keep in zip(chosen, varies, strict=True) if keep)
    return Points(table.frame, rows, kept, values if varies.all() else values[:, varies])


def several(known: Labels | Sequence[Labels] | None) -> list[Any]:
    """One labelling or a list of them, as a list. A list of texts names columns, if it can."""
    if known is None:
        return []
    if isinstance(known, list | tuple) and (
        all(isinstance(each, str | pl.Series | np.ndarray | list | tuple) for each in known)
        and len({each if isinstance(each, str) else id(each) for each in known}) == len(known)
    ):
        return list(known)
    return [known]


def starting_beliefs(
    points: Points, prior: ValuePrior | None, beliefs: ValueBeliefs | None
) -> ValueBeliefs:
    if beliefs is not None:
        require_beliefs(beliefs, ValueBeliefs, prior=prior)
        if beliefs.columns != points.columns or len(beliefs.classes) != len(points.rows):
            raise InputError(
                "These beliefs are about other rows or columns. Name the same columns."
            )
        return beliefs
    require_choice("prior", prior or "variances", ("variances", "covariances"))
    if prior == "covariances":
        return gaussian_prior(points.values, points.columns)
    beliefs = gaussian_prior(
        points.values, points.columns, None, np.diag(points.values.var(axis=0))
    )
    return replace(beliefs, prior="an analyst who knows each column's mean and variance")
