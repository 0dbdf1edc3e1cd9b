"""What a person's answer is worth: the Shapley value in the majority game."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.report.words import number
from reticent.risk.randomizers import spelled

_NODES = 64
"""Gauss-Legendre nodes: exact for up to 127 people."""


@dataclass(frozen=True, eq=False, repr=False)
class ShapleyValues(Result):
    """`table` has each `preference`, its number of `people` and the `value` of each one's data."""

    table: pl.DataFrame
    server: float

    def summary(self) -> str:
        values = self.table["value"].to_numpy()
        return (
            "If the collector earned 1 for each person in the majority, one person's answer would "
            f"be worth between {values.min():.2f} and {values.max():.2f}, and the collector's own "
            f"share would be {number(round(self.server, 2))}."
        )


def shapley_values(preferences: Mapping[Any, int]) -> ShapleyValues:
    """Share out fairly what a server earns by adopting the preference of the majority.

    A coalition earns the size of its largest like-minded group if it includes the server, and
    nothing otherwise.

    Args:
        preferences: The number of people who hold each preference.
    """
    if not isinstance(preferences, Mapping) or not preferences:
        raise InputError("Give the number of people who hold each preference, as {'tea': 40}.")
    for people in preferences.values():
        require_number("A number of people", people, least=1, most=10**8, whole=True)
    held = np.array(list(preferences.values()), np.int64)
    sizes, which, repeats = np.unique(held, return_inverse=True, return_counts=True)
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    # Everyone arrives at a random time from 0 to 1. Who arrives at t adds 1 if the server is
    # there, which has the chance t, and no other group is ahead of their own.
    values = np.zeros(len(sizes))
    for time, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        values += weight * time * _chance_of_leading(sizes, repeats, time)
    table = pl.DataFrame(
        {"preference": spelled(list(preferences)), "people": held, "value": values[which]}
    )
    return ShapleyValues(table, float(held.max() - held @ values[which]))


def _chance_of_leading(sizes: Ints, repeats: Ints, time: float) -> Floats:
    from scipy.special import bdtr

    margin = 7 * np.sqrt(sizes[-1] * time * (1 - time)) + 12
    least = max(int(sizes[-1] * time - margin), 0)
    counts = np.arange(least, min(int(sizes[-1] * time + margin), sizes[-1]) + 1)
    near = sizes * time + margin >= least

    def at_most(counts: Ints, trials: Ints) -> Floats:
        trials = trials[:, None]
        return np.where(counts < 0, 0, bdtr(np.clip(counts, 0, trials), trials, time))

    own = np.diff(at_most(np.arange(least - 1, counts[-1] + 1), sizes[near] - 1))
    behind = np.log(np.maximum(at_most(counts, sizes[near]), 1e-300))
    chances = np.zeros(len(sizes))
    chances[near] = (own * np.exp(repeats[near] @ behind - behind)).sum(axis=1)
    return chances
