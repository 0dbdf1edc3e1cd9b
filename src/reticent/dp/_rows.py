"""Loops over every row."""

import math

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.jit import kernel

_SCATTER = -0x61C8864680B583EB


@kernel
def grid_codes(numbers: Floats, per_unit: float, first: float, span: float, codes: Codes) -> None:
    """Write each number's steps above the lower bound, clipped, or -1 for NaN."""
    for row in range(len(numbers)):
        steps = min(max(np.rint(numbers[row] * per_unit) - first, 0.0), span)
        codes[row] = -1 if math.isnan(numbers[row]) else np.int32(steps)


@kernel
def find_keys(keys: Ints, slots: Ints, bits: int, codes: Codes) -> int:
    """Write each key's code, or -1, and count the latter. `slots` is from `slotted`."""
    lost = 0
    for row in range(len(keys)):
        at = np.uint64(keys[row] * _SCATTER) >> np.uint64(64 - bits) << np.uint64(1)
        while slots[at] != keys[row] and slots[at + np.uint64(1)] >= 0:
            at += np.uint64(2)
        codes[row] = slots[at + np.uint64(1)]
        lost += codes[row] < 0
    return lost


def slotted(keys: Ints, bits: int) -> Ints:
    """Pairs of a key and its place, each in the first free pair from where it scatters to."""
    homes = ((keys * _SCATTER).view(np.uint64) >> (64 - bits)).astype(np.int64)
    order, ranks = homes.argsort(), np.arange(len(keys))
    slots = np.full((2**bits + len(keys), 2), -1)
    slots[np.maximum.accumulate(homes[order] - ranks) + ranks] = np.c_[keys[order], order]
    return slots.ravel()


@kernel
def choose_rows(people: Codes, rows: Ints, most: int, draws: NDArray[np.uint32]) -> Mask:
    """Keep `most` of each person's `rows`, every such set being equally likely.

    A row is kept with probability (rows still wanted) / (rows still to come). There is a draw for
    each row of a person who has too many.
    """
    state = np.empty((len(rows), 2), np.int32)
    for person in range(len(rows)):
        state[person, 0] = most
        state[person, 1] = rows[person]
    kept = np.empty(len(people), np.bool_)
    used = 0
    for row in range(len(people)):
        wanted, coming = state[people[row], 0], state[people[row], 1]
        keep = (np.int64(draws[used]) * coming >> 32) < wanted
        used += wanted < coming
        kept[row] = keep
        state[people[row], 0] = wanted - keep
        state[people[row], 1] = coming - 1
    return kept


@kernel
def count_and_sum(groups: Codes, size: int, codes: Codes) -> Ints:
    """For each group, the number of codes that are not missing, and their sum."""
    totals = np.zeros(2 * size, np.int64)
    for row in range(len(groups)):
        if codes[row] >= 0:
            at = np.uint64(2 * groups[row])
            totals[at] += 1
            totals[at + np.uint64(1)] += codes[row]
    return totals
