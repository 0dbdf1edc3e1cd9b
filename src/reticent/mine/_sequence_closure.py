"""BIDE's test of whether a sequential pattern is closed."""

import numpy as np

from reticent.core.arrays import Codes
from reticent.core.jit import kernel
from reticent.mine._sequence_index import Index, event_bounds, holds, with_room

# What a sequence's event can be to the pattern's event i: within reach of the events before i; a
# match of i; followed by i and the rest; a match of i that the rest follows.
_REACHED, _MATCHES, _LEADS_ON, _COMPLETES = 1, 2, 4, 8


@kernel
def has_room(index: Index, steps: Codes, ends: Codes, reach: int, every_end: bool) -> bool:
    """Whether one item can be inserted before the last step, and lose no sequence.

    With `every_end` it must lose no end, and then the same holds for all extensions.
    """
    items, event_starts = index.items, index.event_starts
    bounds = event_bounds(steps)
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
                if holds(items, at, stop, steps, bounds[i], bounds[i + 1]):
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
                                candidates = with_room(candidates, alive + 1)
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
