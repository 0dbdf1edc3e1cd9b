"""Shuffling strings, and counting the words in them."""

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.jit import kernel


@kernel
def _draw(state: Ints, below: int) -> int:
    """SplitMix64: a stream that belongs to its caller, so threads do not disturb each other."""
    word = np.uint64(state[0]) + np.uint64(0x9E3779B97F4A7C15)
    state[0] = np.int64(word)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    word ^= word >> np.uint64(31)
    return int(np.int64(((word >> np.uint64(32)) * np.uint64(below)) >> np.uint64(32)))


@kernel
def shuffled(states: Codes, exits: Codes, exit_starts: Ints, runs: Ints, seed: int) -> Codes:
    """A uniformly random walk that takes every step of each run once (Kandel and others, 1996).

    Position p is a step from `states[p]` to `states[p + 1]`, and a run's last position is its end.
    No two runs share a state. `exits` lists positions by state. The result is positions.
    """
    stream = np.empty(1, np.int64)
    stream[0] = seed
    count = len(exit_starts) - 1
    last_exit, settled = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for run in range(1, len(runs)):
        end = states[runs[run] - 1]
        last_exit[end], settled[end] = exit_starts[end + 1] - 1, 1
    # Wilson's algorithm: the last exits form a random tree towards the run's end.
    for first in range(count):
        state = first
        while not settled[state]:
            low = exit_starts[state]
            last_exit[state] = low + _draw(stream, exit_starts[state + 1] - low)
            state = states[exits[last_exit[state]] + 1]
        state = first
        while not settled[state]:
            settled[state] = 1
            state = states[exits[last_exit[state]] + 1]
    order, taken = np.empty(len(exits), np.int32), np.zeros(count, np.int64)
    for state in range(count):
        low, high = exit_starts[state], exit_starts[state + 1] - 1
        for at in range(low, high):
            place = low + _draw(stream, at - low + 1)
            order[at] = order[place]
            order[place] = exits[at + (at >= last_exit[state])]
        order[high], taken[state] = exits[last_exit[state]], low
    walk = np.empty(len(exits), np.int32)
    for run in range(len(runs) - 1):
        state = states[runs[run]]
        for at in range(runs[run], runs[run + 1]):
            walk[at] = order[taken[state]]
            taken[state] += 1
            state = states[min(walk[at] + 1, len(states) - 1)]
    return walk


@kernel
def spell(letters: Codes, places: Ints, length: int, base: int, both_strands: bool) -> Ints:
    """The word at each place as a number; of a word and its reverse complement, the lower."""
    words = np.empty(len(places), np.int64)
    for at in range(len(places)):
        forward = backward = 0
        for step in range(length):
            forward = forward * base + letters[places[at] + step]
            backward = backward * base + 3 - letters[places[at] + length - 1 - step]
        words[at] = min(forward, backward) if both_strands else forward
    return words


@kernel
def count_apart(ids: Codes, words: int, places: Ints, length: int) -> Ints:
    """Each word's occurrences that do not overlap an earlier one, as a long repeat would."""
    counts, free = np.zeros(words, np.int64), np.zeros(words, np.int64)
    for at in range(len(ids)):
        if places[at] >= free[ids[at]]:
            counts[ids[at]] += 1
            free[ids[at]] = places[at] + length
    return counts


@kernel
def chances(
    letters: Codes, places: Ints, length: int, base: int, opening: Floats, onward: Floats, span: int
) -> Floats:
    """The chance of the word at each place, where a letter depends on the `span` - 1 before it."""
    chance = np.empty(len(places), np.float64)
    for at in range(len(places)):
        for first in range(length - span + 1):
            part = 0
            for step in range(span):
                part = part * base + letters[places[at] + first + step]
            chance[at] = chance[at] * onward[part] if first else opening[part]
    return chance
