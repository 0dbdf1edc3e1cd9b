"""Seeding a motif with four similar, improbable windows, and growing it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, next_fast_len, rfft

from reticent.core.arrays import Floats, Ints, Mask
from reticent.surprise.series.model import Motif, SeriesBeliefs

SEED_WINDOWS = 4
_GROWN, _BLOCK = 5, 511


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
        return float(self._gains(starts, len(starts))[0])

    def _gains(self, starts: Ints, least: int) -> Floats:
        """The gain of the first `least` windows, then with each further one."""
        windows = self.windows[starts] - self.windows[starts[0]]
        counts = np.arange(least, len(starts) + 1)[:, None]
        means, squares = (
            part.cumsum(axis=0)[least - 1 :] / counts for part in (windows, windows**2)
        )
        spreads = squares - means**2
        variances = spreads + self.beliefs.least_variance
        own = (counts * (np.log(variances) + spreads / variances)).sum(axis=1)
        return np.asarray(self.costs[starts].cumsum()[least - 1 :] - own / 2)

    @cached_property
    def _spectra(self) -> np.ndarray:
        """Of the series and of its squares, in overlapping blocks that fit the cache."""
        size = next_fast_len(min(max(8 * self.length, _BLOCK), len(self.centred)) + 1, real=True)
        size += size % 2
        padded = np.pad([self.centred, self.centred**2], ((0, 0), (0, size - self.length)))
        return np.asarray(rfft(sliding_window_view(padded, size, 1)[:, :: size - self.length + 1]))

    def _products(self, weights: Floats) -> Floats:
        """Each window times `weights[0]`, plus its squares times `weights[1]` if there is one."""
        size = 2 * (self._spectra.shape[2] - 1)
        parts = map(np.multiply, self._spectra, rfft(weights, size).conj())
        blocks = irfft(reduce(np.add, parts), overwrite_x=True)[:, : size - self.length + 1]
        return np.asarray(blocks.ravel()[: len(self.free)])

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
        squares = np.where(self.free, _window_sums(self.centred**2, self.length), np.inf)
        for start in [*peaks[: count // 2], *rest[:: len(rest) // (count - count // 2) + 1]]:
            likeness = self._products(2 * self.windows[start][None]) - squares
            chosen = [start]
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
        while True:
            means, variances = self.beliefs.template(self.windows[starts])
            # A few windows give a poor variance at each offset, so it is pooled for the ranking.
            weights = 2 / (variances + variances.mean())
            fits = self._products(np.array([means * weights, -weights / 2])) + self.costs
            # Rounded, so that equal windows are taken from the left and pack tightly.
            fits = np.where(self.free, fits.round(6), -np.inf)
            longer = np.array([*starts, *islice(self._apart(fits, starts), len(starts) // 2)])
            rising = np.diff(self._gains(longer, len(starts)), append=-np.inf) > 0
            if not rising[0]:
                return starts
            starts = longer[: len(starts) + rising.argmin()]

    def _apart(self, fits: Floats, starts: Ints) -> Iterator[int]:
        """Best first, windows that overlap neither these nor each other: enough for one batch."""
        for start in starts.tolist():
            self._exclude(fits, start)
        most = min(len(starts) * self.length, len(fits))
        leading = np.flatnonzero((fits >= np.partition(fits, -most)[-most]) & (fits > -np.inf))
        for start in leading[np.argsort(-fits[leading], stable=True)].tolist():
            if fits[start] > -np.inf:
                yield start
                self._exclude(fits, start)

    def _exclude(self, scores: Floats, start: int) -> None:
        scores[max(start - self.length + 1, 0) : start + self.length] = -np.inf
