"""Kernels that keep, for each query, the references that score highest.

`best` holds one descending row of entries a query. An entry is a score in its high half and the
complement of the reference's row in its low half, so ties fall the same way in any order of work.
"""

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.bits import BLOCK_WORDS, Words, lowest_bit
from reticent.core.jit import kernel
from reticent.link._lanes import LANES, ROUND, popcount, reaching
from reticent.link.bloom import RECORD_BITS

SCALE = 2**30
ROW_MASK = 2**32 - 1
TILE_WORDS = (RECORD_BITS + 1) * BLOCK_WORDS
"""The columns of 512 filters, and an empty one to fill up the last round."""
_WORDS = RECORD_BITS // 64
_BATCH = 128


@kernel
def _offer(best: Ints, query: int, row: int, shared: int, sizes: int) -> None:
    entry = int(2.0 * SCALE * shared / sizes) << 32 | (ROW_MASK - row)
    at = best.shape[1] - 1
    if entry <= best[query, at]:
        return
    for known in range(at):
        if best[query, known] == entry:
            return
    while at > 0 and best[query, at - 1] < entry:
        best[query, at] = best[query, at - 1]
        at -= 1
    best[query, at] = entry


@kernel
def fill_tiles(filters: Words, tiles: Words) -> None:
    for row in range(len(filters)):
        start = row // LANES * TILE_WORDS + row % LANES // 64
        lane = np.uint64(1) << np.uint64(row % 64)
        for at in range(_WORDS):
            word = filters[row, at]
            while word:
                tiles[start + (64 * at + lowest_bit(word)) * BLOCK_WORDS] |= lane
                word &= word - np.uint64(1)


@kernel
def scan_tiles(
    queries: Words, filters: Words, sizes: Ints, rows: Ints, tiles: Words, visits: Ints, best: Ints
) -> None:
    """All pairs. `filters` rise in size, so a tile's first one bounds the Dice of all its lanes."""
    places = np.empty((_BATCH, RECORD_BITS), np.uint16)
    own_sizes = np.empty(_BATCH, np.int64)
    marks = np.empty(BLOCK_WORDS, np.uint64)
    for first in range(0, len(queries), _BATCH):
        batch = min(_BATCH, len(queries) - first)
        for member in range(batch):
            size = 0
            for at in range(_WORDS):
                word = queries[first + member, at]
                while word:
                    places[member, size] = (64 * at + lowest_bit(word)) * BLOCK_WORDS
                    size += 1
                    word &= word - np.uint64(1)
            own_sizes[member] = size
            for spare in range(size, size + -size % ROUND):
                places[member, spare] = RECORD_BITS * BLOCK_WORDS
        for tile in visits:
            columns = tiles[tile * TILE_WORDS :]
            for member in range(batch):
                query, size = first + member, own_sizes[member]
                worst = best[query, -1] >> 32
                least = max(-(-worst * (size + sizes[tile * LANES]) // (2 * SCALE)), 1)
                reaching(columns, places[member], (size + ROUND - 1) // ROUND, least, marks)
                for part in range(BLOCK_WORDS):
                    word = marks[part]
                    while word:
                        other = tile * LANES + 64 * part + lowest_bit(word)
                        word &= word - np.uint64(1)
                        shared = 0
                        for at in range(_WORDS):
                            shared += popcount(queries[query, at] & filters[other, at])
                        both = size + sizes[other]
                        if 2 * SCALE * shared >= worst * both:
                            _offer(best, query, rows[other], shared, both)
                            worst = best[query, -1] >> 32


@kernel
def sample_bits(filters: Words, bits: NDArray[np.uint16], keys: Words) -> None:
    """Each filter's sorting key: some of its bits, then its row."""
    for row in range(len(filters)):
        key = np.uint64(0)
        for at in range(32):
            bit = np.uint64(bits[at])
            word = filters[row, bit >> np.uint64(6)]
            key |= (word >> (bit & np.uint64(63)) & np.uint64(1)) << np.uint64(32 + at)
        keys[row] = key | np.uint64(row)


@kernel
def _row_of(key: np.uint64) -> int:
    return np.int64(key) & ROW_MASK  # type: ignore[return-value]


@kernel
def scan_windows(
    queries: Words, query_keys: Words, filters: Words, keys: Words, reach: int, best: Ints
) -> None:
    """Compare each query with the filters whose sorted keys lie beside its own."""
    run = np.empty((_BATCH, _WORDS), np.uint64)
    worsts = np.empty(_BATCH, np.int64)
    sizes = np.empty(len(filters), np.int16)
    middle = sized = 0
    for first in range(0, len(query_keys), _BATCH):
        batch = min(_BATCH, len(query_keys) - first)
        # Fetched in a loop of their own, the scattered rows arrive side by side.
        for member in range(batch):
            query = _row_of(query_keys[first + member])
            worsts[member] = best[query, -1] >> 32
            for at in range(_WORDS):
                run[member, at] = queries[query, at]
        for member in range(batch):
            key = query_keys[first + member]
            query = _row_of(key)
            while middle < len(keys) and keys[middle] >> np.uint64(32) < key >> np.uint64(32):
                middle += 1
            end = min(middle + reach, len(keys))
            while sized < end:
                size = 0
                for at in range(_WORDS):
                    size += popcount(filters[sized, at])
                sizes[sized] = size
                sized += 1
            size = 0
            for at in range(_WORDS):
                size += popcount(run[member, at])
            for other in range(max(middle - reach, 0), end):
                shared = 0
                for at in range(_WORDS):
                    shared += popcount(run[member, at] & filters[other, at])
                both = size + sizes[other]
                if shared and 2 * SCALE * shared >= worsts[member] * both:
                    row = _row_of(keys[other])
                    _offer(best, query, row, shared, both)


@kernel
def scan_sublists(
    values: Codes,
    other_values: Codes,
    bigrams: Ints,
    starts: Ints,
    lengths: Ints,
    spans: Ints,
    holders: Ints,
    best: Ints,
) -> None:
    """The blindfolded protocol's third step: in each field, the longest sub-list that both hold.

    A query's values own the digests from `starts[value]` on; `spans[digest]` are the ends of the
    run of `holders`, the references' values, that have the same digest.
    """
    longest = np.zeros(len(bigrams), np.int64)
    for query in range(len(values)):
        size = 0
        for value in values[query]:
            size += bigrams[value]
            for digest in range(starts[value], starts[value + 1]):
                for at in range(spans[digest, 0], spans[digest, 1]):
                    longest[holders[at]] = max(longest[holders[at]], lengths[digest])
        for other in range(len(other_values)):
            shared, both = 0, size
            for field in range(other_values.shape[1]):
                shared += longest[other_values[other, field]]
                both += bigrams[other_values[other, field]]
            if shared:
                _offer(best, query, other, shared, both)
        longest[:] = 0


@kernel
def pair_dice(left: Words, right: Words, left_rows: Ints, right_rows: Ints) -> Floats:
    """The Dice score of the given pairs, or -1 where either filter is empty."""
    scores = np.empty(len(left_rows))
    for pair in range(len(scores)):
        shared = left_size = right_size = 0
        for at in range(left.shape[1]):
            a, b = left[left_rows[pair], at], right[right_rows[pair], at]
            shared += popcount(a & b)
            left_size += popcount(a)
            right_size += popcount(b)
        scores[pair] = 2 * shared / (left_size + right_size) if left_size and right_size else -1
    return scores


@kernel
def first_free(left: Ints, right: Ints, left_taken: Mask, right_taken: Mask) -> Ints:
    """The pairs, best first, in which neither record is taken yet."""
    kept = np.empty(len(left), np.int64)
    count = 0
    for pair in range(len(left)):
        if not (left_taken[left[pair]] or right_taken[right[pair]]):
            left_taken[left[pair]] = right_taken[right[pair]] = True
            kept[count] = pair
            count += 1
    return kept[:count]
