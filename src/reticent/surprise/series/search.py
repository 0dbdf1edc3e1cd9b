"""Seeding a motif with four similar, improbable windows, and growing it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import correlate

from reticent.core.arrays import Floats, Ints, Mask
from reticent.surprise.series.model import Motif, SeriesBeliefs

SEED_WINDOWS = 4
_GROWN = 5


def motifs_of(
    series: Floats, missing: Mask, beliefs: SeriesBeliefs, length: int, starts: int
) -> Iterator[Motif]:
    """Motifs that overlap neither each other, nor a known one, nor a gap."""
    while True:
        taken = _window_sums((missing | beliefs.covered()).astype(float), length) > 0.5
        search = _Search(series - beliefs.mean, beliefs, length, ~taken)
        seeds = sorted(search.seeds(starts), key=search.gain, reverse=True)[:_GROWN]
        grown = [search.grown(search.aligned(seed)) for seed in seeds]
        if not grown:
            return
        places = np.sort(search.grown(search.aligned(max(grown, key=search.gain))))
        motif = Motif(places, sliding_window_view(series, length)[places])
        if beliefs.information(motif) <= 0:
            return
        yield motif
        beliefs = beliefs.update(motif)


def _window_sums(values: Floats, length: int) -> Floats:
    totals = np.append(0, values.cumsum())
    return np.asarray(totals[length:] - totals[: len(totals) - length])


@dataclass(frozen=True, eq=False)
class _Search:
    centred: Floats
    beliefs: SeriesBeliefs
    length: int
    free: Mask
    """Where a window may start."""

    @cached_property
    def windows(self) -> Floats:
        return sliding_window_view(self.centred, self.length)

    @cached_property
    def costs(self) -> Floats:
        """Minus the log density of each window by itself, without the constant."""
        slope, variance = self.beliefs.chain
        overall = variance / (1 - slope**2)
        steps = (self.centred[1:] - slope * self.centred[:-1]) ** 2 / variance + np.log(variance)
        first = self.windows[:, 0] ** 2 / overall + np.log(overall)
        return np.asarray((first + _window_sums(steps, self.length - 1)) / 2)

    def gain(self, starts: Ints) -> float:
        """The information, in natural units, if the windows were far apart."""
        means, variances = self.beliefs.template(windows := self.windows[starts])
        own = np.log(variances) + (windows - means) ** 2 / variances
        return float(self.costs[starts].sum() - own.sum() / 2)

    def seeds(self, count: int) -> Iterator[Ints]:
        """From the least probable window of each stretch, the windows that are most like it."""
        stride = max(self.length // 2, 1)
        costs = np.where(self.free, self.costs, -np.inf)
        padded = np.pad(costs, (0, -len(costs) % stride), constant_values=-np.inf)
        peaks = np.arange(0, len(padded), stride) + padded.reshape(-1, stride).argmax(axis=1)
        peaks = peaks[self.free[peaks]]
        peaks = peaks[np.argsort(-costs[peaks], stable=True)]
        # Half are the least probable of all, and half are spread over the rest.
        rest = peaks[count // 2 :]
        squares = _window_sums(self.centred**2, self.length)
        for start in [*peaks[: count // 2], *rest[:: len(rest) // (count - count // 2) + 1]]:
            likeness = 2 * correlate(self.centred, self.windows[start], "valid") - squares
            likeness[~self.free], chosen = -np.inf, [start]
            while len(chosen) < SEED_WINDOWS:
                self._exclude(likeness, chosen[-1])
                if likeness[best := likeness.argmax()] == -np.inf:
                    break
                chosen.append(best)
            else:
                yield np.array(chosen)

    def aligned(self, starts: Ints) -> Ints:
        """All windows moved together to where they tell the most."""
        moved = starts + np.arange(-self.length, self.length + 1)[:, None]
        moved = moved[(moved.min(axis=1) >= 0) & (moved.max(axis=1) < len(self.free))]
        return np.asarray(max(moved[self.free[moved].all(axis=1)], key=self.gain))

    def grown(self, starts: Ints) -> Ints:
        """Add the best fitting windows while the information rises, in ever larger batches."""
        gain = self.gain(starts)
        while True:
            means, variances = self.beliefs.template(self.windows[starts])
            # A few windows give a poor variance at each offset, so it is pooled for the ranking.
            weights = 2 / (variances + variances.mean())
            fits = correlate(self.centred, means * weights, "valid")
            fits -= correlate(self.centred**2, weights, "valid") / 2
            fits = np.where(self.free, fits + self.costs, -np.inf)
            for start in starts:
                self._exclude(fits, start)
            before = len(starts)
            for _ in range(before // 2):
                if fits[best := int(fits.argmax())] == -np.inf:
                    break
                if (more := self.gain(longer := np.append(starts, best))) <= gain:
                    break
                starts, gain = longer, more
                self._exclude(fits, best)
            if len(starts) == before:
                return starts

    def _exclude(self, scores: Floats, start: int) -> None:
        scores[max(start - self.length + 1, 0) : start + self.length] = -np.inf
