"""Prefix growth over sequences. `_sequence_index` says what steps, ends and reach are.

Of each pattern found, only the steps that differ from the one before are written down, the last
of them with its bits flipped.
"""

from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.jit import kernel
from reticent.mine._prefetch import prefetch
from reticent.mine._sequence_closure import has_room
from reticent.mine._sequence_index import Index, with_room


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
    with_parts: bool
    """Whether each long enough part of a wanted pattern is wanted too."""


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
    for place in range(len(ends)):
        # Ends lie far apart, so their memory is asked for early, in two stages.
        far, near = ends[min(place + 16, len(ends) - 1)], ends[min(place + 8, len(ends) - 1)]
        prefetch(items, far)
        prefetch(index.owner_at, far)
        prefetch(index.event_at, far)
        prefetch(event_starts, index.event_at[near])
        prefetch(index.starts, index.owner_at[near])
        end = ends[place]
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
    """All patterns that start with these items, and each one's length and count.

    A task's two cells of `spent` tell other threads the patterns and steps found so far. The
    search stops once their sum passes the goal's limits. `closed` is True or None, as only None
    spares compiling the test.
    """
    kinds = len(index.posting_starts) - 1
    sizes, counts = np.zeros(2 * kinds, np.int32), np.zeros(2 * kinds, np.int32)
    owners, touched = np.zeros(2 * kinds, np.int32), np.zeros(2 * kinds + 1, np.int32)
    # One spare cell in each bucket takes the writes that are not kept.
    homes = np.empty(2 * kinds, np.int64)
    for step in range(2 * kinds):
        half = (step & 1) * (len(index.items) + kinds)
        homes[step], owners[step] = half + index.posting_starts[step >> 1] + (step >> 1), -1
    buckets = np.empty(2 * (len(index.items) + kinds), np.int32)
    tally = sizes if goal.first_only else counts
    ranked = np.zeros(len(index.starts) + 1 if goal.top else 0, np.int32)
    steps = np.empty(goal.max_length, np.int32)
    parts = np.ones(goal.max_length + 1, np.int64)
    pool, stack = np.empty(0, np.int32), np.empty(5, np.int64)
    found, facts = np.empty(0, np.int32), np.empty(0, np.int32)
    least, above, patterns, total = goal.min_count, 0, 0, 0
    written = kept = ticks = 0
    for root in roots:
        ends = index.postings[index.posting_starts[root] : index.posting_starts[root + 1]]
        pool = with_room(pool, len(ends) + 1)
        count, size = _count_owners(index, ends, goal.first_only, pool)
        stack[0], stack[1], stack[2], stack[3], stack[4] = 2 * root, 1, count, 0, size
        height = 5
        while height:
            height -= 5
            length, count = stack[height + 1], stack[height + 2]
            if count < least:
                continue
            ticks += 1
            if ticks & 63 == 0 and _is_spent(spent, task, patterns, total, goal):
                return found[:0], facts[:0]
            steps[length - 1], kept = stack[height], min(kept, length - 1)
            used = stack[height + 4]
            ends = pool[stack[height + 3] : used]
            if goal.with_parts and _parts(steps, length, goal, parts) > goal.most_patterns:
                spent[2 * task] = goal.most_patterns + 1
                return found[:0], facts[:0]
            wanted = length >= goal.min_length
            if closed is not None:  # noqa: SIM102 - Numba prunes only a bare test for None.
                if has_room(index, steps[:length], ends, goal.reach, closed):
                    continue
            occurring = 0
            if length < goal.max_length or closed is not None:
                occurring = _deliver(
                    index, goal, ends, homes, buckets, sizes, counts, owners, touched
                )
            if closed is not None:
                for step in touched[:occurring]:
                    wanted = wanted and tally[step] < count
                wanted = wanted and not has_room(
                    index, steps[:length], ends, goal.reach, not closed
                )
            if wanted:
                found = with_room(found, written + length - kept)
                facts = with_room(facts, 2 * patterns + 2)
                for at in range(kept, length):
                    found[written] = steps[at]
                    written += 1
                found[written - 1] = ~found[written - 1]
                facts[2 * patterns], facts[2 * patterns + 1] = length, count
                patterns, total, kept = patterns + 1, total + length, length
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
                    # Without `top` it is the nearest, which leads to long patterns soonest.
                    at = frequent
                    while at and goal.top and tally[touched[at - 1]] < tally[step]:
                        touched[at] = touched[at - 1]
                        at -= 1
                    touched[at] = step
                    frequent += 1
                else:
                    sizes[step], counts[step], owners[step] = 0, 0, -1
            for place in range(frequent - 1, -1, -1):
                step = touched[place]
                size = sizes[step]
                pool, stack = with_room(pool, used + size), with_room(stack, height + 5)
                for at in range(np.uint64(size)):
                    pool[np.uint64(used) + at] = buckets[np.uint64(homes[step]) + at]
                stack[height], stack[height + 1], stack[height + 2] = step, length + 1, tally[step]
                stack[height + 3], stack[height + 4] = used, used + size
                height += 5
                used += size
                sizes[step], counts[step], owners[step] = 0, 0, -1
    spent[2 * task], spent[2 * task + 1] = patterns, total
    return found[:written], facts[: 2 * patterns]


@kernel
def _parts(steps: Codes, length: int, goal: Goal, parts: Ints) -> int:
    """How many distinct patterns arise by leaving out steps past the first `min_length` - 1.

    `parts` holds that number, plus one, for each shorter start of the pattern.
    """
    if length < goal.min_length:
        return 0
    parts[length] = 2 * parts[length - 1]
    for at in range(length - 2, goal.min_length - 2, -1):
        if steps[at] >> 1 == steps[length - 1] >> 1:
            parts[length] -= parts[at]
            break
    return parts[length] - 1  # type: ignore[no-any-return]


@kernel
def _is_spent(spent: Ints, task: int, patterns: int, steps: int, goal: Goal) -> bool:
    spent[2 * task], spent[2 * task + 1] = patterns, steps
    patterns = steps = 0
    for at in range(0, len(spent), 2):
        patterns += spent[at]
        steps += spent[at + 1]
    return patterns > goal.most_patterns or steps > goal.most_steps


@kernel
def spell_out(found: Codes, lengths: Ints, places: Ints, path: Codes, steps: Codes) -> None:
    """Write each pattern in full at its place in `steps`, unless that is negative."""
    begin = 0
    for pattern in range(len(lengths)):
        length, end = lengths[pattern], begin
        while found[end] >= 0:
            end += 1
        for at in range(begin, end):
            path[length - 1 - end + at] = found[at]
        path[length - 1], begin = ~found[end], end + 1
        for at in range(length if places[pattern] >= 0 else 0):
            steps[places[pattern] + at] = path[at]
