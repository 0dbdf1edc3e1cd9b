"""Branch and bound over conjunctions of conditions, each a bit set of rows.

Rows are in falling order of `gains`, the target less its mean. For a binary target the
`lead` blocks hold the positive rows and only them, so that a sum is two counts.
"""

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.bits import BLOCK_WORDS, Words, intersect, lowest_bit
from reticent.core.jit import kernel

# The fields of `shape`.
CONDITIONS, BLOCKS, LEAD, MIN_COUNT, LONGEST, REDUNDANT = range(6)
_ONE = np.uint64(1)


@kernel
def set_rows(codes: Codes, places: Ints, offsets: Ints, bits: Words) -> None:
    """Set each row's bit in the set of its value."""
    for row in range(len(codes)):
        place = np.uint64(places[row])
        word = np.uint64(offsets[np.uint32(codes[row])]) + (place >> np.uint64(6))
        bits[word] |= _ONE << (place & np.uint64(63))


@kernel
def _measure(
    bits: Words, left: int, right: int, out: int, shape: Ints, gains: Floats, weights: Floats
) -> tuple[int, float, float]:
    """The size and quality of an intersection, and the best quality that a part could have."""
    blocks, lead = shape[BLOCKS], shape[LEAD]
    if lead:
        skip = lead * BLOCK_WORDS
        hits = intersect(bits, left, right, out, lead)
        misses = intersect(bits, left + skip, right + skip, out + skip, blocks - lead)
        quality = (hits * gains[0] + misses * gains[1]) * weights[hits + misses]
        return hits + misses, quality, hits * gains[0] * weights[hits]
    count = intersect(bits, left, right, out, blocks)
    total, bound, seen = 0.0, 0.0, np.uint64(0)
    for place in range(blocks * BLOCK_WORDS if count >= shape[MIN_COUNT] else 0):
        word = bits[np.uint64(out + place)]
        while word:
            total += gains[np.uint64(64 * place + lowest_bit(word))]
            word &= word - _ONE
            seen += _ONE
            bound = max(bound, total * weights[seen])
    return count, total * weights[count], bound


@kernel
def _is_better(qualities: Floats, kept: Ints, one: int, other: int) -> bool:
    """Of equal qualities the shorter wins, and then the one of earlier conditions."""
    if qualities[one] != qualities[other]:
        return bool(qualities[one] > qualities[other])
    for place in range(kept.shape[1]):
        if kept[one, place] != kept[other, place]:
            return bool(kept[one, place] < kept[other, place])
    return False


@kernel
def _keep(qualities: Floats, kept: Ints, path: Ints, length: int, quality: float) -> None:
    """Offer a subgroup to a heap with the worst on top. Its last row is spare.

    A row holds the number of conditions, and those in rising order.
    """
    new = len(qualities) - 1
    qualities[new], kept[new, 0] = quality, length
    for place in range(1, kept.shape[1]):
        kept[new, place] = 0
    for place in range(length):
        rank = 1
        for other in range(length):
            rank += path[other] < path[place]
        kept[new, rank] = path[place]
    at: int = np.int64(0)  # type: ignore[assignment]
    if not _is_better(qualities, kept, new, at):
        return
    while True:
        child = 2 * at + 1
        if child + 1 < new and _is_better(qualities, kept, child, child + 1):
            child += 1
        if child >= new or not _is_better(qualities, kept, new, child):
            child = new
        qualities[at] = qualities[child]
        for place in range(kept.shape[1]):
            kept[at, place] = kept[child, place]
        if child == new:
            return
        at = child


@kernel
def search(
    bits: Words,
    room: int,
    shape: Ints,
    gains: Floats,
    weights: Floats,
    worker: int,
    floors: Floats,
    qualities: Floats,
    kept: Ints,
    listed: Ints,
    bounds: Floats,
    cursors: Ints,
    ends: Ints,
    path: Ints,
) -> None:
    """Search this worker's share of the first conditions.

    `bits` holds a set per condition, then that of all rows, and from `room` on one per depth and
    one more. `floors` has each worker's worst kept quality, and a last place to stop them all.
    """
    conditions, longest, workers = shape[CONDITIONS], shape[LONGEST], len(floors) - 1
    width = shape[BLOCKS] * BLOCK_WORDS
    everyone, spare = conditions * width, room + longest * width
    # Level d lists the conditions that may be the d-th; level 0 starts as all of them.
    depth, cover = 0, everyone
    cursors[0], ends[0] = 0, conditions
    while True:
        floor = 0.0
        for other in range(len(floors)):
            floor = max(floor, floors[other])
        found = 0
        for place in range(cursors[depth], ends[depth]):
            if depth and bounds[depth, place] < floor:
                break
            condition = path[depth] = listed[depth, place]
            count, quality, bound = _measure(
                bits, cover, condition * width, spare, shape, gains, weights
            )
            bound *= 1 + 1e-9  # Rounding must not cut a tie.
            if count < shape[MIN_COUNT] or bound <= 0 or bound < floor:
                continue
            if quality > 0 and quality >= floor and (depth or not worker):
                needed = True
                for dropped in range(0 if shape[REDUNDANT] or not depth else depth + 1):
                    wider, general = everyone, 0.0
                    for other in range(depth + 1):
                        if other != dropped and needed:
                            general = _measure(
                                bits, wider, path[other] * width, spare, shape, gains, weights
                            )[1]
                            wider = spare
                    needed = needed and quality > general * (1 + 1e-12)
                if needed:
                    _keep(qualities, kept, path, depth + 1, quality)
                    floors[worker] = qualities[0]
                    floor = max(floor, qualities[0])
            if depth + 1 < longest:
                at = found
                while at and bounds[depth + 1, at - 1] < bound:
                    listed[depth + 1, at] = listed[depth + 1, at - 1]
                    bounds[depth + 1, at] = bounds[depth + 1, at - 1]
                    at -= 1
                listed[depth + 1, at], bounds[depth + 1, at] = condition, bound
                found += 1
        depth += 1
        cursors[depth], ends[depth] = 0, found
        while depth:
            place = cursors[depth]
            cursors[depth] += 1
            if place + 1 >= ends[depth] or bounds[depth, place + 1] < floor:
                depth -= 1
            # Floors only cut the end off the first list, so workers agree on its places.
            elif depth > 1 or place % workers == worker:
                break
        if not depth:
            return
        path[depth - 1] = listed[depth, cursors[depth] - 1]
        cover = room + (depth - 1) * width
        parent = cover - width if depth > 1 else everyone
        intersect(bits, parent, path[depth - 1] * width, cover, shape[BLOCKS])
