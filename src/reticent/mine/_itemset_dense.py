"""The part of the search for itemsets that intersects bit sets. See `_itemset_search`."""

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.bits import BLOCK_BITS, BLOCK_WORDS, Words, intersect, is_subset, lowest_bit
from reticent.core.jit import kernel
from reticent.mine._itemset_records import (
    FREQUENT,
    KEPT,
    KIND,
    LONGEST,
    MAXIMAL,
    MIN_COUNT,
    NEEDS_BITS,
    NEEDS_ENTRIES,
    SHORTEST,
    STAMP,
    STATUS,
    record,
    stopped,
)

Unsigned = NDArray[np.uint32]

# The fields of a frame, and of an entry.
BEGIN, CURSOR, END, LENGTH, OPTIONAL, TOP = range(6)
_ITEM, _COUNT, _BITS = range(3)
_ONE = np.uint64(1)


@kernel
def precedes(
    db: Unsigned,
    positions: Unsigned,
    bits: Words,
    chosen: int,
    count: int,
    need: int,
    on_path: Mask,
    tally: Ints,
    state: Ints,
) -> bool:
    """Whether an item off the path precedes `need` of the `count` chosen positions.

    `chosen` is a bit set, or negative for all positions.
    """
    zero = state[STAMP]  # Tallies of earlier calls are below it, so none needs clearing.
    state[STAMP] += count
    best = zero
    for place in range((len(positions) + 63) >> 6):
        word = bits[chosen + place] if chosen >= 0 else ~np.uint64(0)
        while word:
            at = np.uint64(positions[64 * place + lowest_bit(word)]) - _ONE
            word &= word - _ONE
            while db[at]:
                item = db[at]
                seen = max(tally[item], zero) + (not on_path[item])
                tally[item] = seen
                best = max(best, seen)
                at -= _ONE
            count -= 1
            if best - zero >= need:
                return True
            if best - zero + count < need:
                return False
    return False


@kernel
def finish_dense(
    db: Unsigned,
    positions: Unsigned,
    bits: Words,
    entries: Ints,
    frames: Ints,
    last: int,
    unlisted: int,
    path: Ints,
    on_path: Mask,
    tally: Ints,
    state: Ints,
    stream: Codes,
    sizes: Floats,
    spent: Floats,
) -> None:
    """Search below the node in `frames[0]`, branching on its entries before `last`.

    A frame's entries before its cursor belong to other branches. Such items as have no entry
    are in at most `unlisted` of the baskets.
    """
    kind, min_count, longest = state[KIND], state[MIN_COUNT], state[LONGEST]
    blocks = (len(positions) + BLOCK_BITS - 1) // BLOCK_BITS
    width = blocks * BLOCK_WORDS
    depth = 0
    while depth >= 0:
        cursor, end = frames[depth, CURSOR], frames[depth, END]
        length, optional, top = frames[depth, LENGTH], frames[depth, OPTIONAL], frames[depth, TOP]
        if cursor == (end if depth else last) or length + end - cursor < state[SHORTEST]:
            depth -= 1
            continue
        if top + (end - cursor + 2) * width > len(bits):
            state[STATUS] = NEEDS_BITS
        if 2 * end - cursor > len(entries):
            state[STATUS] = NEEDS_ENTRIES
        if stopped(state, sizes, spent):
            return
        frames[depth, CURSOR] = cursor + 1
        count, own = entries[cursor, _COUNT], entries[cursor, _BITS]

        if kind != FREQUENT:
            covered = False
            for level in range(depth, -1, -1):
                for other in range(frames[level, BEGIN], frames[level, CURSOR] - 1):
                    if not covered and entries[other, _COUNT] >= count:
                        covered = is_subset(bits, own, entries[other, _BITS], blocks)
            if covered or (
                count <= unlisted
                and precedes(db, positions, bits, own, count, count, on_path, tally, state)
            ):
                continue

        state[KEPT] = min(state[KEPT], length)
        path[length] = 2 * entries[cursor, _ITEM]
        length += 1
        stop = end
        if kind != FREQUENT or length - optional < longest:
            for other in range(cursor + 1, end):
                shared = intersect(bits, own, entries[other, _BITS], top, blocks)
                if shared == count:
                    path[length] = 2 * entries[other, _ITEM] + (kind == FREQUENT)
                    length += 1
                    optional += kind == FREQUENT
                elif shared >= min_count:
                    insert(entries, end, stop, entries[other, _ITEM], shared, top)
                    stop += 1
                    top += width

        if kind != MAXIMAL:
            record(path, length, optional, count, state, stream, sizes)
        else:
            # If all extensions together are frequent, no other set below can be maximal.
            for other in range(end, stop):
                if count >= min_count:
                    count = intersect(bits, own, entries[other, _BITS], top, blocks)
                    own = top
                    path[length + other - end] = 2 * entries[other, _ITEM]
            if count >= min_count:
                grows = False
                for level in range(depth, -1, -1):
                    for other in range(frames[level, BEGIN], frames[level, CURSOR] - 1):
                        if not grows:
                            rival = entries[other, _BITS]
                            grows = intersect(bits, own, rival, top + width, blocks) >= min_count
                if not grows and min_count <= unlisted:
                    grows = precedes(
                        db, positions, bits, own, count, min_count, on_path, tally, state
                    )
                if not grows:
                    record(path, length + stop - end, optional, count, state, stream, sizes)
                continue

        if stop > end and length - optional < longest:
            depth += 1
            frames[depth, BEGIN], frames[depth, CURSOR], frames[depth, END] = end, end, stop
            frames[depth, LENGTH], frames[depth, OPTIONAL] = length, optional
            frames[depth, TOP] = top


@kernel
def insert(entries: Ints, begin: int, end: int, item: int, count: int, offset: int) -> None:
    """Keep entries in order of rising count: rare items first make the fewest failed tries."""
    while end > begin and entries[end - 1, _COUNT] > count:
        for field in range(3):
            entries[end, field] = entries[end - 1, field]
        end -= 1
    entries[end, _ITEM], entries[end, _COUNT], entries[end, _BITS] = item, count, offset
