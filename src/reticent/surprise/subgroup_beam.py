"""Beam search for the conjunction of conditions whose rows have the most surprising moments."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_COVER_CELLS, MAX_SUBGROUP_CONDITIONS
from reticent.core.table import Table
from reticent.mine.conditions import Condition
from reticent.mine.subgroup_search import choices_of
from reticent.surprise.value_model import (
    LEAST_VARIANCE,
    Location,
    Moment,
    Spread,
    ValueBeliefs,
    gamma_surprise,
    gaussian_surprise,
)

_WIDTH = 20


class Finding(NamedTuple):
    conditions: tuple[int, ...]
    moments: list[Moment]
    """The subgroup's mean, and then its spread if that is the news."""
    information: float

    @property
    def description(self) -> float:
        return len(self.moments) + 0.1 * len(self.conditions)


@dataclass(frozen=True)
class Bounds:
    max_length: int
    min_count: int
    bins: int


class SubgroupSearch:
    def __init__(
        self,
        table: Table,
        columns: Sequence[str],
        coded: Collection[str],
        values: Floats,
        bounds: Bounds,
    ) -> None:
        self._values, self._bounds = values, bounds
        self.conditions: list[Condition] = [
            condition
            for name in columns
            for condition in choices_of(
                table.column(name), coded, bounds.bins, bounds.min_count
            ).conditions
        ]
        count = len(self.conditions)
        if count > MAX_SUBGROUP_CONDITIONS or count * len(table) > MAX_COVER_CELLS:
            raise InputError(
                f"The columns give too many conditions ({count:,}). Name fewer columns."
            )
        self._covers = [np.flatnonzero(c.rows(table.column(c.column))) for c in self.conditions]
        ends = np.cumsum([0, *map(len, self._covers)])
        rows = np.concatenate([ends[:0], *self._covers])
        self._meets = csc_array((np.ones(len(rows)), rows, ends), (len(table), count)).tocsr()

    def findings(self, beliefs: ValueBeliefs, spreads: Sequence[bool]) -> Iterator[Finding]:
        """Each is the best found for someone who has seen those before it."""
        while True:
            found = [
                self.finding(beliefs, conditions, spread)
                for spread in spreads
                if (conditions := self._best(beliefs, spread))
            ]
            best = max(found, key=lambda one: one.information / one.description, default=None)
            if best is None or best.information <= 0:
                return
            yield best
            beliefs = beliefs.update_all(best.moments)

    def rows(self, conditions: Sequence[int]) -> Ints:
        inside = np.zeros(len(self._values), np.int64)
        for at in conditions:
            inside[self._covers[at]] += 1
        return np.flatnonzero(inside == len(conditions))

    def finding(self, beliefs: ValueBeliefs, conditions: tuple[int, ...], spread: bool) -> Finding:
        rows = self.rows(conditions)
        location = Location(rows, self._values[rows].mean(axis=0))
        if not spread:
            return Finding(conditions, [location], beliefs.information(location))
        centred = (self._values[rows] - location.mean) / beliefs.scale
        scatter, expected = centred.T @ centred / len(rows), beliefs.mean_of(rows)[1] * len(rows)
        _, (direction,) = _oddest(scatter[None], expected[None], np.array([len(rows)]))
        news = Spread(rows, location.mean, direction, float(direction @ scatter @ direction))
        return Finding(conditions, [location, news], beliefs.update(location).information(news))

    def _best(self, beliefs: ValueBeliefs, spread: bool) -> tuple[int, ...]:
        residuals = beliefs.standard(self._values) - beliefs.means[beliefs.classes]
        beam: list[tuple[int, ...]] = [()]
        best: tuple[int, ...] = ()
        record = 0.0
        for length in range(1, self._bounds.max_length + 1):
            scored: dict[tuple[int, ...], tuple[float, tuple[int, ...]]] = {}
            for parent in beam:
                for bits, size, at in self._refinements(beliefs, residuals, parent, spread):
                    # Descriptions of the same rows would fill the beam.
                    scored.setdefault((size, round(bits * 1e6)), (bits, (*parent, at)))
            if not (ranked := sorted(scored.values(), key=lambda pair: -pair[0])[:_WIDTH]):
                break
            beam = [conditions for _, conditions in ranked]
            if (score := ranked[0][0] / (1 + spread + 0.1 * length)) > record:
                record, best = score, tuple(sorted(beam[0]))
        return best

    def _refinements(
        self, beliefs: ValueBeliefs, residuals: Floats, parent: tuple[int, ...], spread: bool
    ) -> Iterator[tuple[float, int, int]]:
        """The information and size of the best subgroups with one condition more."""
        rows, width = self.rows(parent), residuals.shape[1]
        meets, own = self._meets[rows].T, residuals[rows]
        parts = [np.ones((len(rows), 1)), own, beliefs.covariances[beliefs.classes[rows]]]
        parts += [own[:, :, None] * own[:, None]] if spread else []
        sums = meets @ np.hstack([part.reshape(len(rows), -1) for part in parts])
        kept = np.flatnonzero((sums[:, 0] >= self._bounds.min_count) & (sums[:, 0] < len(rows)))
        sizes = sums[kept, 0]
        gaps, expected, squares = np.split(
            sums[kept, 1:] / sizes[:, None], [width, width + width**2], axis=1
        )
        expected = expected.reshape(-1, width, width)
        if spread:
            scatter = squares.reshape(-1, width, width) - gaps[:, :, None] * gaps[:, None]
            bits, _ = _oddest(scatter, expected, sizes)
        else:
            bits = gaussian_surprise(gaps, expected / sizes[:, None, None])
            bits[np.abs(gaps).max(axis=1) < 1e-6] = -np.inf
        for at in np.argsort(-bits, stable=True)[:_WIDTH]:
            if np.isfinite(bits[at]):
                yield float(bits[at]), int(sizes[at]), int(kept[at])


def _oddest(scatter: Floats, expected: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """For each subgroup, the information of its most surprising direction, and that direction.

    The directions tried are those in which the ratio of the two variances is stationary.
    """
    whitening = np.linalg.inv(np.linalg.cholesky(expected)).mT
    ratios, axes = np.linalg.eigh(whitening.mT @ scatter @ whitening)
    directions = (whitening @ axes).mT
    lengths = np.linalg.norm(directions, axis=2)
    variances = lengths**-2.0
    seen = np.maximum(ratios * variances, LEAST_VARIANCE)
    bits = gamma_surprise(seen, variances, sizes[:, None] / 2)
    bits[np.abs(seen / variances - 1) < 1e-3] = -np.inf
    best = np.arange(len(bits)), bits.argmax(axis=1)
    return bits[best], directions[best] / lengths[best][:, None]
