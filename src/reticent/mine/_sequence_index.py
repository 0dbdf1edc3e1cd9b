"""Sequences as the kernels read them, and finding a pattern in them.

A pattern is a run of steps: twice the item, plus one if it joins the event before. Its *ends* are
the positions at which a match of it can end. `reach` is how many events ahead the next may lie.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.jit import kernel


class Index(NamedTuple):
    items: Codes
    event_starts: Ints
    starts: Ints
    event_at: Codes
    owner_at: Codes
    """The event and the sequence of each position."""
    postings: Codes
    posting_starts: Ints
    """The positions of each item, ascending."""


@kernel
def with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    for at in range(len(array)):
        larger[at] = array[at]
    return larger


@kernel
def holds(items: Codes, at: int, stop: int, steps: Codes, low: int, high: int) -> bool:
    """Whether the items from `at` to `stop` include those of the steps from `low` to `high`."""
    while at < stop and low < high:
        low += items[at] == steps[low] >> 1
        at += 1
    return low == high


@kernel
def event_bounds(steps: Codes) -> Ints:
    bounds = np.empty(len(steps) + 1, np.int64)
    events = 0
    for at in range(len(steps)):
        bounds[events] = at
        events += 1 - (steps[at] & 1)
    bounds[events] = len(steps)
    return bounds[: events + 1]


@kernel
def mark_holders(index: Index, steps: Codes, reach: int, holders: Mask) -> None:
    """Mark the sequences that contain a pattern."""
    bounds = event_bounds(steps)
    length = len(bounds) - 1
    postings, rarest = index.posting_starts, steps[0] >> 1
    for step in steps:
        if (
            postings[(step >> 1) + 1] - postings[step >> 1]
            < postings[rarest + 1] - postings[rarest]
        ):
            rarest = step >> 1
    # The latest event at which the pattern's first i + 1 events can end.
    latest = np.empty(length, np.int64)
    previous = -1
    for position in index.postings[postings[rarest] : postings[rarest + 1]]:
        owner = index.owner_at[position]
        if owner == previous:
            continue
        previous, matched = owner, 0
        for event in range(index.starts[owner], index.starts[owner + 1]):
            at, stop = index.event_starts[event], index.event_starts[event + 1]
            for i in range(matched, -1, -1):
                near = i == 0 or event - latest[i - 1] <= reach
                if near and holds(index.items, at, stop, steps, bounds[i], bounds[i + 1]):
                    latest[i] = event
                    matched = max(matched, i + 1)
            if matched == length:
                holders[owner] = True
                break


@kernel
def count_holders(items: Codes, bounds: Ints, kinds: int) -> Ints:
    """The number of sequences that hold each item. `bounds` are their first positions."""
    counts, last = np.zeros(kinds, np.int64), np.zeros(kinds, np.int64)
    for sequence in range(1, len(bounds)):
        for item in items[bounds[sequence - 1] : bounds[sequence]]:
            counts[item] += last[item] != sequence
            last[item] = sequence
    return counts
