"""The depth-first search for itemsets.

Baskets lie end to end in `db`, each with its items' ranks rising (rare items first) and a 0 on
both sides. A node of the search is an itemset, with the positions of its last item. What follows
those positions can extend it; what precedes them belongs to other branches, and matters only to
whether the set is closed or maximal. A node whose baskets are sparse is split by dealing its
positions out to its extensions. One whose baskets are dense has them turned into a bit set per
extension, and is finished by intersecting those.

An item that is in all of a node's baskets is never branched on. It joins the `path`, where an
entry is twice the rank, plus one if the sets both with and without the item are wanted. One
record in `stream` thus stands for up to 2^n itemsets: it holds the count, the number of entries
kept from the record before, the number added, and those.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.bits import BLOCK_BITS, BLOCK_WORDS, Words, intersect, is_subset, lowest_bit
from reticent.core.jit import kernel

Unsigned = NDArray[np.uint32]

FREQUENT, CLOSED, MAXIMAL = range(3)
# The fields of `state`. The caller sets the first six.
KIND, MIN_COUNT, SHORTEST, LONGEST, LIMIT, BATCH, STATUS, USED, KEPT, TICKS, STAMP = range(11)
STATE_FIELDS = 11
RUNNING, OVER_LIMIT, NEEDS_STREAM, NEEDS_ARENA, NEEDS_BITS, NEEDS_ENTRIES = range(6)
# An itemset of more items than this counts as several against the limit on a result's size.
USUAL_LENGTH = 32

_BEGIN, _CURSOR, _END, _LENGTH, _OPTIONAL, _TOP = range(6)
_ITEM, _COUNT, _BITS = range(3)
_ONE = np.uint64(1)
# A cast that keeps each kernel to one compiled signature.
_int: Any = np.int64


@kernel
def record(
    path: Ints, length: int, optional: int, count: int, state: Ints, stream: Codes, sizes: Floats
) -> None:
    """Write the path down, and add the itemsets that it stands for to `sizes`, by length.

    `sizes[0]` is their weight against the limit.
    """
    core = length - optional
    fewest, most = max(0, state[SHORTEST] - core), min(optional, state[LONGEST] - core)
    if fewest > most:
        return
    used, kept = state[USED], state[KEPT]
    if used + 3 + length > len(stream):
        state[STATUS] = NEEDS_STREAM
        return
    ways = 1.0
    for taken in range(most + 1):
        if taken >= fewest:
            sizes[core + taken] += ways
            sizes[0] += ways * max(1.0, (core + taken) / USUAL_LENGTH)
        ways = ways * (optional - taken) / (taken + 1)
    stream[used], stream[used + 1], stream[used + 2] = count, kept, length - kept
    for place in range(kept, length):
        stream[used + 3 + place - kept] = path[place]
    state[USED], state[KEPT] = used + 3 + length - kept, length


@kernel
def _stopped(state: Ints, sizes: Floats, spent: Floats) -> bool:
    """Now and then, add up what all batches have found."""
    state[TICKS] += 1
    if state[TICKS] & 255 == 0:
        spent[state[BATCH]] = sizes[0]
        total = 0.0
        for batch in range(len(spent)):
            total += spent[batch]
        if total > state[LIMIT] + 0.5:
            state[STATUS] = OVER_LIMIT
    return bool(state[STATUS] != RUNNING)


@kernel
def _precedes(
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
        cursor, end = frames[depth, _CURSOR], frames[depth, _END]
        length, optional, top = (
            frames[depth, _LENGTH],
            frames[depth, _OPTIONAL],
            frames[depth, _TOP],
        )
        if cursor == (end if depth else last) or length + end - cursor < state[SHORTEST]:
            depth -= 1
            continue
        if top + (end - cursor + 2) * width > len(bits):
            state[STATUS] = NEEDS_BITS
        if 2 * end - cursor > len(entries):
            state[STATUS] = NEEDS_ENTRIES
        if _stopped(state, sizes, spent):
            return
        frames[depth, _CURSOR] = cursor + 1
        count, own = entries[cursor, _COUNT], entries[cursor, _BITS]

        if kind != FREQUENT:
            covered = False
            for level in range(depth, -1, -1):
                for other in range(frames[level, _BEGIN], frames[level, _CURSOR] - 1):
                    if not covered and entries[other, _COUNT] >= count:
                        covered = is_subset(bits, own, entries[other, _BITS], blocks)
            if covered or (
                count <= unlisted
                and _precedes(db, positions, bits, own, count, count, on_path, tally, state)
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
                    _insert(entries, end, stop, entries[other, _ITEM], shared, top)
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
                    for other in range(frames[level, _BEGIN], frames[level, _CURSOR] - 1):
                        if not grows:
                            rival = entries[other, _BITS]
                            grows = intersect(bits, own, rival, top + width, blocks) >= min_count
                if not grows and min_count <= unlisted:
                    grows = _precedes(
                        db, positions, bits, own, count, min_count, on_path, tally, state
                    )
                if not grows:
                    record(path, length + stop - end, optional, count, state, stream, sizes)
                continue

        if stop > end and length - optional < longest:
            depth += 1
            frames[depth, _BEGIN], frames[depth, _CURSOR], frames[depth, _END] = end, end, stop
            frames[depth, _LENGTH], frames[depth, _OPTIONAL] = length, optional
            frames[depth, _TOP] = top


@kernel
def _insert(entries: Ints, begin: int, end: int, item: int, count: int, offset: int) -> None:
    """Keep entries in order of rising count: rare items first make the fewest failed tries."""
    while end > begin and entries[end - 1, _COUNT] > count:
        for field in range(3):
            entries[end, field] = entries[end - 1, field]
        end -= 1
    entries[end, _ITEM], entries[end, _COUNT], entries[end, _BITS] = item, count, offset


@kernel
def _count(db: Unsigned, positions: Unsigned, step: int, counts: Codes, met: Unsigned) -> int:
    """Count the items after (step 1) or before (-1) the positions, and list them in `met`."""
    found = np.uint64(0)
    for position in positions:
        at = np.uint64(position) + np.uint64(step)
        while db[at]:
            item = db[at]
            met[found] = item
            found += np.uint64(counts[item] == 0)
            counts[item] += 1
            at += np.uint64(step)
    return _int(found)  # type: ignore[no-any-return]


@kernel
def _set_bits(db: Unsigned, positions: Unsigned, step: int, slots: Ints, bits: Words) -> None:
    """Items without a slot go to the spare set at 0, which saves a branch."""
    for place in range(len(positions)):
        word, bit = np.uint64(place >> 6), _ONE << np.uint64(place & 63)
        at = np.uint64(positions[place]) + np.uint64(step)
        while db[at]:
            bits[np.uint64(slots[db[at]]) + word] |= bit
            at += np.uint64(step)


@kernel
def search(
    db: Unsigned,
    starts: Ints,
    occurrences: Unsigned,
    first: int,
    last: int,
    path: Ints,
    root_length: int,
    root_optional: int,
    state: Ints,
    stream: Codes,
    sizes: Floats,
    spent: Floats,
    arena: Unsigned,
    bits: Words,
    entries: Ints,
    frames: Ints,
    pending: Ints,
    counts: Codes,
    met: Unsigned,
    slots: Ints,
    tally: Ints,
    on_path: Mask,
) -> None:
    """Record the itemsets whose rarest item, beyond the root's, has a rank in [first, last).

    Everything from `arena` on is working room, and from `counts` on starts as zeros. If some
    room runs out, `state[STATUS]` says which.
    """
    kind, min_count, longest = state[KIND], state[MIN_COUNT], state[LONGEST]
    forward, backward, everyone = _int(1), _int(-1), _int(-1)
    waiting, length = 0, root_length
    while (waiting or first < last) and not _stopped(state, sizes, spent):
        if waiting:
            waiting -= 1
            item, begin, free = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
            parent, optional = pending[waiting, 3], pending[waiting, 4]
            positions = arena[begin:free]
        else:
            item, parent, optional, free = first, root_length, root_optional, 1
            positions = occurrences[starts[first] : starts[first + 1]]
            first += 1
        count = len(positions)
        for place in range(parent, length):
            on_path[path[place] >> 1] = False
        state[KEPT] = min(state[KEPT], parent)
        path[parent], on_path[item], length = 2 * item, True, parent + 1
        if kind == FREQUENT and length - optional >= longest:
            record(path, length, optional, count, state, stream, sizes)
            continue
        if kind != FREQUENT and _precedes(
            db, positions, bits, everyone, count, count, on_path, tally, state
        ):
            continue

        extensions = cells = 0
        for place in range(_count(db, positions, forward, counts, met)):
            item = met[place]
            if counts[item] >= min_count and counts[item] < count:
                met[extensions] = item
                extensions += 1
                cells += counts[item]
                continue
            if counts[item] == count and not on_path[item]:
                path[length], on_path[item] = 2 * item + (kind == FREQUENT), True
                length += 1
                optional += kind == FREQUENT
            counts[item] = 0
        if kind != MAXIMAL or not (
            extensions
            or _precedes(db, positions, bits, everyone, count, min_count, on_path, tally, state)
        ):
            record(path, length, optional, count, state, stream, sizes)

        listed = extensions
        width = (count + BLOCK_BITS - 1) // BLOCK_BITS * BLOCK_WORDS
        # The cost of trying every pair of bit sets, against that of reading on from each cell.
        dense = extensions**2 * (width + 24.0) < 32.0 * cells * (4 + cells / count)
        if not extensions or length - optional >= longest or length + extensions < state[SHORTEST]:
            pass
        elif kind == FREQUENT and (extensions == 1 or length - optional + 1 == longest):
            for item in met[:extensions]:
                state[KEPT] = min(state[KEPT], length)
                path[length] = 2 * item
                record(path, length + 1, optional, _int(counts[item]), state, stream, sizes)
        elif dense and (kind == FREQUENT or extensions > 2):
            unlisted = 0
            if kind != FREQUENT:
                for place in range(_count(db, positions, backward, counts, met[extensions:])):
                    item = met[extensions + place]
                    # A bit set for a rare item would take more room than its positions.
                    if not on_path[item] and counts[item] >= max(min_count, count >> 4):
                        met[listed] = item
                        listed += 1
                        continue
                    if not on_path[item]:
                        unlisted = max(unlisted, counts[item])
                    counts[item] = 0
            top, others = (listed + 1) * width, listed - extensions
            if top > len(bits):
                state[STATUS] = NEEDS_BITS
                return
            for place in range(width, top):
                bits[place] = 0
            for place in range(listed):
                item = met[listed - 1 - place]
                slots[item] = (place + 1) * width
                sorted_from = others if place >= others else place
                _insert(entries, sorted_from, place, _int(item), _int(counts[item]), slots[item])
            _set_bits(db, positions, forward, slots, bits)
            if others:
                _set_bits(db, positions, backward, slots, bits)
            frames[0, _BEGIN], frames[0, _CURSOR], frames[0, _END] = 0, others, listed
            frames[0, _LENGTH], frames[0, _OPTIONAL], frames[0, _TOP] = length, optional, top
            finish_dense(
                db, positions, bits, entries, frames, _int(listed), _int(unlisted), path,
                on_path, tally, state, stream, sizes, spent,
            )  # fmt: skip
        else:
            if free + cells > len(arena):
                state[STATUS] = NEEDS_ARENA
                return
            if waiting + extensions > len(pending):
                state[STATUS] = NEEDS_ENTRIES
                return
            for item in met[:extensions]:
                slots[item] = free
                pending[waiting, 0], pending[waiting, 1] = item, free
                free += counts[item]
                pending[waiting, 2], pending[waiting, 3], pending[waiting, 4] = (
                    free,
                    length,
                    optional,
                )
                waiting += 1
            for position in positions:
                at = np.uint64(position) + _ONE
                while db[at]:
                    slot = slots[db[at]]
                    arena[np.uint64(slot)] = at
                    slots[db[at]] = slot + (slot > 0)
                    at += _ONE
        for item in met[:listed]:
            counts[item] = slots[item] = 0
