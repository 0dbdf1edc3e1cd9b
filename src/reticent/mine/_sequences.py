"""Prefix growth over sequences, with BIDE's test for closed patterns.

A pattern is a run of steps: twice the item, plus one if it joins the event before. Its *ends* are
the positions at which a match of it can end. `reach` is how many events ahead the next may lie.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.jit import kernel

# What a sequence's event can be to the pattern's event i: within reach of the events before i; a
# match of i; followed by i and the rest; a match of i that the rest follows.
_REACHED, _MATCHES, _LEADS_ON, _COMPLETES = 1, 2, 4, 8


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


class Goal(NamedTuple):
    min_count: int
    min_length: int
    max_length: int
    reach: int
    top: int
    """0 for all."""
    first_only: bool
    """With single items and any gap, only a sequence's earliest end matters."""
    most_patterns: int
    most_steps: int
    most_distinct: int
    """A pattern of more distinct items has too many subpatterns."""


@kernel
def _with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    for at in range(len(array)):
        larger[at] = array[at]
    return larger


@kernel
def _deliver(
    index: Index,
    goal: Goal,
    ends: Codes,
    homes: Ints,
    buckets: Codes,
    sizes: Codes,
    counts: Codes,
    owners: Codes,
    touched: Codes,
) -> int:
    """Put the ends of every one-step extension in its bucket; return how many steps occur."""
    items, event_starts = index.items, index.event_starts
    found = done = 0
    for end in ends:
        owner, event = index.owner_at[end], index.event_at[end]
        later = event_starts[event + 1]
        stop = event_starts[min(event + 1 + goal.reach, index.starts[owner + 1])]
        if goal.first_only:
            # No branch: whether an item is new cannot be predicted.
            for at in range(np.uint64(later), np.uint64(stop)):
                step = np.uint64(2 * items[at])
                size = sizes[step]
                buckets[np.uint64(homes[step] + size)] = at
                touched[np.uint64(found)] = step
                found += size == 0
                sizes[step] = size + (owners[step] != owner)
                owners[step] = owner
            continue
        for joins in range(2):
            low, high = (end + 1, later) if joins else (max(later, done), stop)
            for at in range(np.uint64(low), np.uint64(high)):
                step = np.uint64(2 * items[at] + joins)
                size = sizes[step]
                buckets[np.uint64(homes[step] + size)] = at
                touched[np.uint64(found)] = step
                found += size == 0
                sizes[step] = size + 1
                counts[step] += owners[step] != owner
                owners[step] = owner
        done = stop
    return found


@kernel
def _holds(items: Codes, at: int, stop: int, steps: Codes, low: int, high: int) -> bool:
    """Whether the items from `at` to `stop` include those of the steps from `low` to `high`."""
    while at < stop and low < high:
        low += items[at] == steps[low] >> 1
        at += 1
    return low == high


@kernel
def _event_bounds(steps: Codes) -> Ints:
    bounds = np.empty(len(steps) + 1, np.int64)
    events = 0
    for at in range(len(steps)):
        bounds[events] = at
        events += 1 - (steps[at] & 1)
    bounds[events] = len(steps)
    return bounds[: events + 1]


@kernel
def _has_room(index: Index, steps: Codes, ends: Codes, reach: int, every_end: bool) -> bool:
    """Whether one item can be inserted before the last step, and lose no sequence.

    With `every_end` it must lose no end, and then the same holds for all extensions.
    """
    items, event_starts = index.items, index.event_starts
    bounds = _event_bounds(steps)
    length = len(bounds) - 1
    kinds = len(index.posting_starts)
    # Slot 2i is a new event before the pattern's event i, and slot 2i + 1 is that event.
    candidates = np.empty(0, np.int64)
    alive, previous = -1, -1
    for end in ends:
        owner = index.owner_at[end]
        if owner == previous and not every_end:
            continue
        previous = owner
        low, high = index.starts[owner], index.starts[owner + 1]
        if every_end:
            high = index.event_at[end] + 1
            low = max(low, high - 1 - length * reach)
        width = high - low
        marks = np.empty((length + 1, width), np.int8)
        for e in range(width):
            marks[0, e] = _REACHED
        for i in range(length):
            last = -reach - 1
            for e in range(width):
                marks[i + 1, e] = e - last <= reach
                at, stop = event_starts[low + e], event_starts[low + e + 1]
                if _holds(items, at, stop, steps, bounds[i], bounds[i + 1]):
                    last = e if marks[i, e] else last
                    marks[i, e] |= _MATCHES
        for e in range(width - 1 if every_end else 0, width):
            marks[length, e] |= _LEADS_ON
        for i in range(length - 1, -1, -1):
            last = width + reach
            for e in range(width - 1, -1, -1):
                marks[i, e] |= _LEADS_ON * (last - e <= reach)
                if marks[i, e] & _MATCHES and marks[i + 1, e] & _LEADS_ON:
                    marks[i, e] |= _COMPLETES
                    last = e
        if alive < 0:
            alive, seen = 0, np.zeros(kinds, np.int32)
            for slot in range(2 * length):
                i, wanted = slot >> 1, _REACHED | (_COMPLETES if slot & 1 else _LEADS_ON)
                for at in range(bounds[i], bounds[i + (slot & 1)]):
                    seen[steps[at] >> 1] = slot + 1
                below = steps[-1] >> 1 if slot == 2 * length - 1 else kinds
                for e in range(width):
                    if marks[i, e] & wanted == wanted:
                        for at in range(event_starts[low + e], event_starts[low + e + 1]):
                            if seen[items[at]] != slot + 1 and items[at] < below:
                                seen[items[at]] = slot + 1
                                candidates = _with_room(candidates, alive + 1)
                                candidates[alive] = slot * kinds + items[at]
                                alive += 1
        else:
            kept = 0
            for candidate in candidates[:alive]:
                slot, item = candidate // kinds, candidate % kinds
                wanted = _REACHED | (_COMPLETES if slot & 1 else _LEADS_ON)
                for at in range(event_starts[low], event_starts[high]):
                    e = index.event_at[at] - low
                    if items[at] == item and marks[slot >> 1, e] & wanted == wanted:
                        candidates[kept] = candidate
                        kept += 1
                        break
            alive = kept
        if alive == 0:
            return False
    return True


@kernel
def _count_owners(index: Index, ends: Codes, first_only: bool, into: Codes) -> tuple[int, int]:
    """The sequences among the ends, and how many ends were worth copying."""
    count = size = 0
    previous = -1
    for end in ends:
        new = index.owner_at[end] != previous
        previous = index.owner_at[end]
        into[size] = end
        count += new
        size += new or not first_only
    return count, size


@kernel
def grow(
    index: Index, goal: Goal, roots: Codes, spent: Ints, task: int, closed: bool | None
) -> tuple[Codes, Codes]:
    """The steps of all patterns that start with these items, and each one's length and count.

    A task's two cells of `spent` tell other threads the patterns and steps found so far. The
    search stops once their sum passes the goal's limits. `closed` is True or None, as only None
    spares compiling the test.
    """
    kinds = len(index.posting_starts) - 1
    # One spare cell in each bucket takes the writes that are not kept.
    homes = np.empty(2 * kinds, np.int64)
    for step in range(2 * kinds):
        half = (step & 1) * (len(index.items) + kinds)
        homes[step] = half + index.posting_starts[step >> 1] + (step >> 1)
    buckets = np.empty(2 * (len(index.items) + kinds), np.int32)
    sizes, counts = np.zeros(2 * kinds, np.int32), np.zeros(2 * kinds, np.int32)
    owners, touched = np.zeros(2 * kinds, np.int32), np.zeros(2 * kinds + 1, np.int32)
    for step in range(2 * kinds):
        owners[step] = -1
    tally = sizes if goal.first_only else counts
    ranked = np.zeros(len(index.starts) + 1 if goal.top else 0, np.int32)
    steps = np.empty(goal.max_length, np.int32)
    distinct = np.zeros(goal.max_length + 1, np.int32)
    pool, stack = np.empty(0, np.int32), np.empty(5, np.int64)
    found, facts = np.empty(0, np.int32), np.empty(0, np.int32)
    least, above, patterns, written = goal.min_count, 0, 0, 0
    for root in roots:
        ends = index.postings[index.posting_starts[root] : index.posting_starts[root + 1]]
        pool = _with_room(pool, len(ends) + 1)
        count, size = _count_owners(index, ends, goal.first_only, pool)
        stack[0], stack[1], stack[2], stack[3], stack[4] = 2 * root, 1, count, 0, size
        height = 5
        while height:
            height -= 5
            length, count = stack[height + 1], stack[height + 2]
            if count < least:
                continue
            if _is_spent(spent, goal):
                return found[:0], facts[:0]
            steps[length - 1] = stack[height]
            used = stack[height + 4]
            ends = pool[stack[height + 3] : used]
            distinct[length] = distinct[length - 1] + 1
            for at in range(length - 1):
                if steps[at] >> 1 == steps[length - 1] >> 1:
                    distinct[length] = distinct[length - 1]
            if distinct[length] > goal.most_distinct:
                spent[2 * task] = goal.most_patterns + 1
                return found[:0], facts[:0]
            wanted = length >= goal.min_length
            if closed is not None:  # noqa: SIM102 - Numba prunes only a bare test for None.
                if _has_room(index, steps[:length], ends, goal.reach, closed):
                    continue
            occurring = 0
            if length < goal.max_length or closed is not None:
                occurring = _deliver(
                    index, goal, ends, homes, buckets, sizes, counts, owners, touched
                )
            if closed is not None:
                for step in touched[:occurring]:
                    wanted = wanted and tally[step] < count
                wanted = wanted and not _has_room(
                    index, steps[:length], ends, goal.reach, not closed
                )
            if wanted:
                found = _with_room(found, written + length)
                facts = _with_room(facts, 2 * patterns + 2)
                for at in range(length):
                    found[written + at] = steps[at]
                facts[2 * patterns], facts[2 * patterns + 1] = length, count
                patterns += 1
                written += length
                spent[2 * task], spent[2 * task + 1] = patterns, written
                if goal.top:
                    # Once enough patterns reach a count, only a higher one is of interest.
                    ranked[count] += 1
                    above += 1
                    while above >= goal.top:
                        above -= ranked[least]
                        least += 1
            frequent = 0
            for step in touched[:occurring]:
                if tally[step] >= least and length < goal.max_length:
                    # The commonest is searched first, which raises the bar for `top` soonest.
                    at = frequent
                    while at and goal.top and tally[touched[at - 1]] > tally[step]:
                        touched[at] = touched[at - 1]
                        at -= 1
                    touched[at] = step
                    frequent += 1
                else:
                    sizes[step], counts[step], owners[step] = 0, 0, -1
            for step in touched[:frequent]:
                size = sizes[step]
                pool, stack = _with_room(pool, used + size), _with_room(stack, height + 5)
                for at in range(np.uint64(size)):
                    pool[np.uint64(used) + at] = buckets[np.uint64(homes[step]) + at]
                stack[height], stack[height + 1], stack[height + 2] = step, length + 1, tally[step]
                stack[height + 3], stack[height + 4] = used, used + size
                height += 5
                used += size
                sizes[step], counts[step], owners[step] = 0, 0, -1
    return found[:written], facts[: 2 * patterns]


@kernel
def _is_spent(spent: Ints, goal: Goal) -> bool:
    patterns = steps = 0
    for at in range(0, len(spent), 2):
        patterns += spent[at]
        steps += spent[at + 1]
    return patterns > goal.most_patterns or steps > goal.most_steps


@kernel
def mark_holders(index: Index, steps: Codes, reach: int, holders: Mask) -> None:
    """Mark the sequences that contain a pattern."""
    bounds = _event_bounds(steps)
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
                if near and _holds(index.items, at, stop, steps, bounds[i], bounds[i + 1]):
                    latest[i] = event
                    matched = max(matched, i + 1)
            if matched == length:
                holders[owner] = True
                break
