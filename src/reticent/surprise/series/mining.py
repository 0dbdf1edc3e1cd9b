"""Motifs: shapes that recur in a time series more closely than the analyst expects."""

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.io.load import TableLike
from reticent.mine.features import holds_numbers, numbers, read_table
from reticent.surprise.drawable import Drawable
from reticent.surprise.ranking import require_beliefs, require_top
from reticent.surprise.series.model import Motif, SeriesBeliefs, series_beliefs
from reticent.surprise.series.search import SEED_WINDOWS, motifs_of

if TYPE_CHECKING:
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False)
class SeriesMotifs(Drawable):
    """`table` has each motif's `starts` as positions, `count`, template and `information`."""

    table: pl.DataFrame
    patterns: tuple[Motif, ...]
    beliefs: SeriesBeliefs
    """Those of an analyst who has seen all the motifs."""
    series: Floats

    def summary(self) -> str:
        return (
            f"{self.table.height:,} motifs in a series of {len(self.series):,} points, for "
            f"{self.beliefs.prior}."
        )

    def plot(self) -> "Chart":
        """The series with the first four motifs marked, and their windows laid over each other."""
        from reticent.surprise.series.traces import motifs_chart

        return motifs_chart(self.series, self.patterns)


def series_motifs(
    data: TableLike | Floats,
    *,
    length: int,
    column: str | None = None,
    top: int = 3,
    starts: int = 200,
    beliefs: SeriesBeliefs | None = None,
) -> SeriesMotifs:
    """Find shapes that recur in a time series, each given those before it.

    Args:
        data: A table with its rows in order of time and evenly spaced, or an array of numbers.
        length: The number of points in a window.
        column: The column of the series, if several hold numbers. No window covers a gap in it.
        top: The most motifs. Each has four windows or more.
        starts: The windows from which each search starts. More is more thorough.
        beliefs: The `beliefs` of an earlier result, which may be of another length.
    """
    top, series = require_top(top), _read(data, column)
    missing = np.isnan(series)
    if (~missing).sum() < 2 * SEED_WINDOWS or not np.ptp(series[~missing]):
        raise InputError(f"A series needs at least {2 * SEED_WINDOWS} numbers, not all the same.")
    require_number("length", length, least=2, most=len(series) // SEED_WINDOWS, whole=True)
    require_number("starts", starts, least=1, whole=True)
    filled = np.interp(np.arange(len(series)), np.flatnonzero(~missing), series[~missing])
    beliefs = series_beliefs(filled) if beliefs is None else beliefs
    require_beliefs(beliefs, SeriesBeliefs)
    if beliefs.count != len(series) or not np.isclose(beliefs.mean, filled.mean()):
        raise InputError("These beliefs are about another series. Leave them out.")
    found, rows = (
        tuple(islice(motifs_of(filled, missing, beliefs, int(length), int(starts)), top)),
        [],
    )
    for step, motif in enumerate(found, 1):
        template = (part.tolist() for part in beliefs.template(motif.windows))
        rows.append(
            (motif.starts.tolist(), len(motif.starts), *template, beliefs.information(motif), step)
        )
        beliefs = beliefs.update(motif)
    curve, whole = pl.List(pl.Float64), pl.Int64()
    schema = pl.Schema(
        {"starts": pl.List(whole), "count": whole, "mean": curve, "variance": curve}
        | {"information": pl.Float64(), "step": whole}
    )
    return SeriesMotifs(pl.DataFrame(rows, schema, orient="row"), found, beliefs, series)


def _read(data: TableLike | Floats, column: str | None) -> Floats:
    if isinstance(data, np.ndarray | list | pl.Series) or getattr(data, "ndim", 0) == 1:
        data = {column or "series": data}
    table = read_table(data, column)
    if column is None:
        options = [name for name in table.frame.columns if holds_numbers(table, name)]
        if len(options) != 1:
            raise InputError(f"{len(options)} columns hold numbers. Name the series with column=.")
        column = options[0]
    return numbers(table, column)
