"""Looking up, comparing and counting lists of item codes.

A trie is a table of keys by open addressing. A node is its slot, the root is the spare last one,
and a key is the parent and an item in one number, or -1.
"""

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.bits import BLOCK_WORDS, Words, intersect
from reticent.core.jit import kernel


@kernel
def _slot(keys: Ints, key: int) -> int:
    mask = len(keys) - 2
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64((mixed ^ (mixed >> np.uint64(29))) >> np.uint64(7)) & mask
    while keys[slot] != key and keys[slot] >= 0:
        slot = (slot + 1) & mask
    return slot  # type: ignore[return-value]


@kernel
def walk(keys: Ints, starts: Ints, codes: Codes, room: int, nodes: Ints, trail: Ints) -> bool:
    """Find each list's node, or -1. With `room`, add missing nodes, and say if that sufficed."""
    trail[0], known = len(keys) - 1, 0
    for row in range(len(nodes)):
        begin, length, depth = starts[row], starts[row + 1] - starts[row], 0
        # Neighbours mostly start alike.
        while depth < min(known, length) and codes[begin + depth] == codes[starts[row - 1] + depth]:
            depth += 1
        while depth < length:
            key = (trail[depth] << 31) + codes[begin + depth]
            slot = _slot(keys, key)
            if keys[slot] < 0:
                if room == 0:
                    break
                if room == 1:
                    return False
                keys[slot], room = key, room - 1
            depth += 1
            trail[depth] = slot
        nodes[row], known = trail[depth] if depth == length else -1, depth
    return True


@kernel
def mark_outdone(
    keys: Ints, starts: Ints, codes: Codes, scores: Floats, own: Floats, stack: Ints
) -> None:
    """Make a list's `own` score NaN if the node of a proper part of it scores as high."""
    for row in range(len(own)):
        end, depth = starts[row + 1], 0
        stack[0, 0], stack[0, 1] = len(keys) - 1, starts[row]
        while depth >= 0:
            place = stack[depth, 1]
            if place == end or depth + 1 == end - starts[row]:
                depth -= 1
                continue
            stack[depth, 1] = place + 1
            slot = _slot(keys, (stack[depth, 0] << 31) + codes[place])
            if keys[slot] >= 0:
                if scores[slot] >= own[row]:
                    own[row] = np.nan
                    break
                depth += 1
                stack[depth, 0], stack[depth, 1] = slot, place + 1


@kernel
def count_in(
    offsets: Ints, starts: Ints, codes: Codes, bits: Words, spare: int, blocks: int, counts: Ints
) -> None:
    """Add to each list's count the size of its items' intersection.

    `bits` has a set per item at `offsets`, a full one at `spare`, and then room for one per depth.
    """
    width = blocks * BLOCK_WORDS
    known = 0
    for row in range(len(counts)):
        begin, length, depth = starts[row], starts[row + 1] - starts[row], 0
        while (
            depth < min(known, length - 1)
            and codes[begin + depth] == codes[starts[row - 1] + depth]
        ):
            depth += 1
        count = 1
        while depth < length and count:
            at = spare + depth * width
            count = intersect(bits, at, offsets[codes[begin + depth]], at + width, blocks)
            depth += 1
        counts[row] += count
        known = depth
