"""Beliefs about a binary matrix, whose rows are baskets and whose columns are items."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias, Unpack

import numpy as np
import polars as pl
from scipy.special import expit, log_expit, logit

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BELIEF_GROUPS
from reticent.io.baskets import Baskets, BasketsLike, Item, Reading, read_baskets
from reticent.mine.basket_patterns import item_codes
from reticent.surprise.beliefs import BIT, Beliefs, generator, positions
from reticent.surprise.drawing import draw_cells
from reticent.surprise.margins import fit_margins

MatrixPrior: TypeAlias = Literal["margins", "density"]


@dataclass(frozen=True, eq=False)
class Tile:
    """These baskets hold these items, but for the `zeros`. All are positions."""

    rows: Ints
    columns: Ints
    zeros: Ints = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """The exceptions, as an n x 2 array of row and column."""


@dataclass(frozen=True, eq=False, repr=False)
class MatrixBeliefs(Beliefs[Tile, Ints]):
    """Cells are independent. Those of known tiles are certain; the others go by their groups."""

    items: pl.Series
    row_groups: Ints
    column_groups: Ints
    group_logits: Floats
    by_margins: bool = field(default=False, kw_only=True)
    """Whether the prior is of each row's and each column's total."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_groups), len(self.column_groups)

    def logits(self, rows: Ints, columns: Ints) -> Floats:
        """The log odds of ones. The arrays are broadcast."""
        logits = self.group_logits[self.row_groups[rows], self.column_groups[columns]]
        if not self.known:
            return logits
        (keys, ones), wanted = self._certain, self._key(rows, columns)
        at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[at] == wanted, np.where(ones[at], np.inf, -np.inf), logits)

    def probability(self, rows: Ints, columns: Ints) -> Floats:
        """The chances of ones. The arrays are broadcast."""
        return np.asarray(expit(self.logits(rows, columns)))

    def information(self, pattern: Tile) -> float:
        keys, ones = self._cells(pattern)
        logits = self.logits(*np.divmod(keys, self.shape[1]))
        return abs(float(log_expit(np.where(ones, logits, -logits)).sum())) / BIT

    def update(self, pattern: Tile) -> Self:
        """Conditioned on the tile, exactly. The margins are not fitted again."""
        after = replace(self, known=(*self.known, pattern))
        # Filling the cache spares a pass over all the earlier tiles.
        earlier = [self._certain] if self.known else []
        vars(after)["_certain"] = _merged([*earlier, self._cells(pattern)])
        return after

    def sample(self, *, seed: int = 0) -> Ints:
        """The ones, as an n x 2 array of row and column."""
        chances = expit(self.group_logits)
        cells = draw_cells(
            self.row_groups, self.column_groups, chances.__getitem__, generator(seed)
        )
        drawn = np.sort(self._key(*cells.T))
        if self.known:
            keys, ones = self._certain
            drawn = np.union1d(np.setdiff1d(drawn, keys), keys[ones])
        return np.column_stack(np.divmod(drawn, self.shape[1]))

    def require_about(self, baskets: Baskets) -> None:
        if self.shape[0] != len(baskets) or not self.items.equals(baskets.labels):
            raise InputError("These beliefs are about other baskets. Fit them to these.")

    def _key(self, rows: Ints, columns: Ints) -> Ints:
        return np.asarray(rows, np.int64) * self.shape[1] + columns

    def _cells(self, tile: Tile) -> tuple[Ints, Mask]:
        rows = positions("rows", tile.rows, self.shape[0])
        keys = self._key(rows[:, None], positions("columns", tile.columns, self.shape[1])).ravel()
        return keys, ~np.isin(keys, self._key(*np.reshape(tile.zeros, (-1, 2)).T))

    @cached_property
    def _certain(self) -> tuple[Ints, Mask]:
        return _merged(map(self._cells, self.known))


def _merged(cells: Iterable[tuple[Ints, Mask]]) -> tuple[Ints, Mask]:
    keys, ones = map(np.concatenate, zip(*cells, strict=True))
    order = np.argsort(keys, stable=True)
    return keys[order], ones[order]


def matrix_beliefs(
    baskets: BasketsLike,
    *,
    prior: MatrixPrior = "margins",
    density: float | None = None,
    margins: tuple[Sequence[float], Sequence[float]] | None = None,
    known: Sequence[Iterable[Item]] = (),
    **reading: Unpack[Reading],
) -> MatrixBeliefs:
    """The beliefs of an analyst who knows some totals of a set of baskets, and nothing else.

    Args:
        baskets: Lists of items, a file of one basket a line, or a table.
        prior: Whether they know the "margins" (each basket's size and each item's count), or
            only the "density".
        density: The density that they expect, if it is not the true one.
        margins: The baskets' sizes and the sorted items' counts that they expect, likewise.
        known: Itemsets, of which they know which baskets hold them.
        reading: How to read a table or file: see `rt.mine.read_baskets`.
    """
    require_choice("prior", prior, ("margins", "density"))
    if (margins if prior == "density" else density) is not None:
        raise InputError('density goes with prior="density", and margins with prior="margins".')
    baskets = read_baskets(baskets, **reading)
    if not len(baskets.codes):
        raise InputError("The baskets hold no items.")
    height, width = len(baskets), len(baskets.labels)
    if prior == "margins":
        sums = (baskets.lengths, baskets.counts) if margins is None else _stated(margins, baskets)
        fitted = fit_margins(*sums)
        verb = "knows" if margins is None else "has stated expectations of"
        words = f"{verb} every basket's size and every item's count"
    else:
        words = "knows the average size of a basket"
        if density is not None:
            require_number("density", density, above=0, most=1)
            words = f"expects a density of {density:g}"
        share = density or density_of(baskets)
        fitted = np.zeros(height, np.int64), np.zeros(width, np.int64), logit([[share]])
    beliefs = MatrixBeliefs(
        f"an analyst who {words}", (), baskets.labels, *fitted, by_margins=prior == "margins"
    )
    return declared(beliefs, baskets, known)


def density_of(baskets: Baskets) -> float:
    """Among the items that occur: whole numbers that no basket holds may be labels too."""
    return len(baskets.codes) / (len(baskets) * int(np.count_nonzero(baskets.counts)))


def declared(
    beliefs: MatrixBeliefs, baskets: Baskets, known: Sequence[Iterable[Item]]
) -> MatrixBeliefs:
    """The beliefs of someone who also knows which baskets hold each of these itemsets."""
    if isinstance(known, str) or any(isinstance(items, str | int) for items in known):
        raise InputError("Give known as a list of itemsets, as in [['tea', 'milk']].")
    for items in known:
        if columns := item_codes("known", items, baskets):
            held = np.logical_and.reduce([baskets.holding(code) for code in columns])
            if held.any():
                beliefs = beliefs.update(Tile(np.flatnonzero(held), np.array(columns)))
    return beliefs


def _stated(margins: Any, baskets: Baskets) -> tuple[Floats, Floats]:
    try:
        rows, columns = (np.asarray(side, float) for side in margins)
        fits = (rows.shape, columns.shape) == (baskets.lengths.shape, baskets.counts.shape)
    except (TypeError, ValueError):
        fits = False
    if not fits or not all(np.isfinite(side).all() and side.min() >= 0 for side in (rows, columns)):
        raise InputError(
            f"margins must be {len(baskets):,} sizes and {len(baskets.labels):,} counts, all >= 0."
        )
    if len(np.unique(rows)) * len(np.unique(columns)) > MAX_BELIEF_GROUPS**2:
        raise InputError("The margins have too many distinct values. Round them.")
    return rows, columns
