"""`rt.condense`: pseudo-data drawn from the statistics of small groups."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError, listed
from reticent.core.grouping import order_by
from reticent.core.guarantee import Guarantee
from reticent.core.randomness import permutation, uniform
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import People
from reticent.io.load import TableLike, load
from reticent.protect.numeric.request import Grouped, grouped
from reticent.protect.problem import Standard
from reticent.report.words import count
from reticent.risk.record_linkage import DistanceLinkage, distance_linkage

_CELLS_AT_ONCE = 2**21
_LEAST_K = 3
"""The mean and covariance of two rows give both away."""
_LOOSENING = 0.1
"""The share of a group's correlations that is given up. Otherwise, where a group has fewer distinct
rows than columns, the draws would lie in their plane, and a few known values would fix the rest."""


@dataclass(frozen=True, eq=False, repr=False)
class Condensed(Result):
    """Pseudo-data in random order. Only `table` and `guarantee` are for outsiders."""

    table: pl.DataFrame
    guarantee: Guarantee
    groups: int
    rows_in: int
    rows_dropped: int
    linkage: DistanceLinkage
    """How often the nearest pseudo-row is the one that was drawn in a person's place."""

    def summary(self) -> str:
        return (
            f"Drew {count(self.table.height, 'row')} for {self.rows_in:,}, from the statistics of "
            f"{count(self.groups, 'group')}.\n{self.linkage.summary()}"
        )


def condense(
    data: TableLike,
    *,
    columns: Sequence[str],
    person: str | None = None,
    one_row_per_person: bool = False,
    k: int = 11,
    max_dropped: float = 0.05,
    missing: Sequence[str] = (),
) -> Condensed:
    """Draw pseudo-data from the means and covariances of groups of at least k similar people.

    Unlike means, the draws keep the table's variances, and nearly its correlations. They may be
    fractions, and may lie outside the range of the source. Read the result's `guarantee`: it is
    weaker than that of `rt.microaggregate`, whose arguments and errors these are. k is at least 3.
    """
    standard = _standard(k, max_dropped)
    table = load(data, missing=names(missing), expect=names(columns))
    return _condensed(grouped(table, columns, person, one_row_per_person, standard))


def condense_stream(
    batches: Iterable[TableLike],
    *,
    columns: Sequence[str],
    person: str | None = None,
    one_row_per_person: bool = False,
    k: int = 11,
    max_dropped: float = 0.05,
    missing: Sequence[str] = (),
    window: int = 10_000,
) -> Iterator[Condensed]:
    """As `rt.condense`, for batches that need never be in memory together.

    Yields pseudo-data for every `window` rows, whatever the sizes of the batches. One window is
    held back, so that the last rows are never too few to hide in. Each row is used once, and a
    reader learns which window its group came from.
    """
    standard = _standard(k, max_dropped)
    require_number("window", window, least=k, whole=True)
    if isinstance(batches, str) or hasattr(batches, "columns") or not isinstance(batches, Iterable):
        raise InputError("`batches` must yield tables. For a single table, use rt.condense.")
    wanted, window = list(dict.fromkeys([*names(columns), *names(person)])), int(window)

    def of(frame: pl.DataFrame) -> Condensed:
        asked = columns, person, one_row_per_person, standard
        return _condensed(grouped(Table(frame), *asked, briefly=True))

    def windows() -> Iterator[Condensed]:
        waiting = pl.DataFrame()
        for batch in batches:
            table = load(batch, missing=names(missing), expect=wanted)
            frame = pl.DataFrame({name: table.frame[table.resolve(name)] for name in wanted})
            waiting = pl.concat([waiting, frame], how="diagonal_relaxed")
            while waiting.height >= 2 * window:
                yield of(waiting[:window])
                waiting = waiting[window:]
        if waiting.height:
            yield of(waiting)

    return windows()


def _standard(k: int, max_dropped: float) -> Standard:
    require_number("k", k, least=_LEAST_K, whole=True)
    return Standard(k, max_dropped, "microaggregation")


def _condensed(found: Grouped) -> Condensed:
    found.require_k(pl.DataFrame({"group": found.groups}))
    sizes = np.bincount(found.groups)
    rows = found.rows.take(order_by(found.groups, len(sizes)))
    source = np.stack([column.take(rows) for column in found.columns.values()], axis=1)
    drawn, starts = np.empty_like(source), np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        alike = starts[sizes == size]
        cells = len(alike) * max(size, source.shape[1]) * source.shape[1]
        for some in np.array_split(alike, min(len(alike), 1 + cells // _CELLS_AT_ONCE)):
            members = some[:, None] + np.arange(size)
            drawn[members] = _draws(source[members])
    before, after = (
        pl.DataFrame(each, list(found.columns), orient="row", nan_to_null=True)
        for each in (source, drawn)
    )
    rows_in = len(found.people.codes)
    return Condensed(
        table=after[permutation(len(rows))],
        guarantee=_guarantee(found.cloud.pool.k, list(found.columns), found.people),
        groups=len(sizes),
        rows_in=rows_in,
        rows_dropped=rows_in - len(rows),
        linkage=distance_linkage(before, after, person=found.people.codes[rows]),
    )


def _draws(members: Floats) -> Floats:
    """For groups x rows x columns: as many rows, uniform along each group's principal axes."""
    means = members.mean(axis=1, keepdims=True)
    offsets = np.nan_to_num(members - means)
    spreads = offsets.std(axis=1, keepdims=True)
    offsets /= np.where(spreads > 0, spreads, 1)
    variances, axes = np.linalg.eigh(offsets.mT @ offsets / members.shape[1])
    steps = (2 * uniform(members.size) - 1).reshape(members.shape)
    steps *= np.sqrt(3 * ((1 - _LOOSENING) * variances + _LOOSENING))[:, None]
    drawn: Floats = means + steps @ axes.mT * spreads
    return drawn


def _guarantee(k: int, columns: Sequence[str], people: People) -> Guarantee:
    return Guarantee(
        promises=(
            f"Each row of {listed(columns, len(columns))} is drawn at random, from nothing but the "
            f"mean and covariance of a group of at least {k} people, none of whom holds more than "
            f"1/{k} of its rows.",
        ),
        unit=people.description,
        against="a reader who wants to find a person's own row: there is none",
        assumptions=(
            "A group's size, mean and covariance may become known. They give away a value that "
            "the whole group shares, and roughly that of a far outlier. A reader who knows some "
            "of a person's values learns the region in which the others lie.",
            "The reader does not know the other members' values, from which one person's follow.",
            "It need not be secret who is in the data. The rows do not form classes of k, and "
            "this is not differential privacy.",
            "The reader has no other release about the same people.",
        ),
    )
