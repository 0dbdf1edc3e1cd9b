"""Randomized response on one of `size` codes, and its unbiased estimates."""

import math
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.randomness import random_words
from reticent.dp import samplers

# Past this, a lie is too rare for a float to hold its chance; using less epsilon is always safe.
_MOST_EPSILON = 30


@dataclass(frozen=True)
class Response:
    """Few codes are reported directly. Of many, a report is the parity of some random bits."""

    size: int
    epsilon: float

    @property
    def odds(self) -> float:
        return math.exp(min(self.epsilon, _MOST_EPSILON) * (1 - 1e-8))

    @property
    def direct(self) -> bool:
        """Whether direct reports give estimates with less variance than parities do."""
        return self.size - 2 + self.odds <= (self.odds + 1) ** 2

    @property
    def masks(self) -> int:
        return 1 << (self.size - 1).bit_length()

    @property
    def reports(self) -> int:
        """The number of different reports."""
        return self.size if self.direct else 2 * self.masks

    @property
    def lie(self) -> float:
        others = self.size - 1 if self.direct else 1
        return others / (self.odds + others)

    def randomize(self, codes: Ints) -> Ints:
        lies, words = samplers.coins(len(codes), self.lie), random_words(len(codes))
        if self.direct:
            others = (words % np.uint64(self.size - 1)).astype(np.int64) + 1
            return (codes + lies * others) % self.size
        masks = (words % np.uint64(self.masks)).astype(np.int64)
        return np.asarray(2 * masks + ((np.bitwise_count(masks & codes) & 1) ^ lies))

    def estimate(self, reports: Ints) -> tuple[Floats, Floats]:
        """The number of people with each code, and its standard deviation."""
        tally, people = np.bincount(reports, minlength=self.reports), len(reports)
        # A report speaks for its own code with chance `own`, and for any other with chance `other`.
        own = 1 - self.lie
        if self.direct:
            speaking, other = tally * 1.0, self.lie / (self.size - 1)
        else:
            speaking, other = (people + _hadamard(tally[::2] - tally[1::2])[: self.size]) / 2, 0.5
        counts = (speaking - people * other) / (own - other)
        held = counts.clip(0, people)
        variance = held * own * (1 - own) + (people - held) * other * (1 - other)
        return counts, np.sqrt(variance) / (own - other)


def _hadamard(values: Ints) -> Ints:
    for bit in range(len(values).bit_length() - 1):
        halves = values.reshape(-1, 2, 1 << bit)
        values = np.stack(
            [halves[:, 0] + halves[:, 1], halves[:, 0] - halves[:, 1]], axis=1
        ).ravel()
    return values
