"""Numbering the distinct combinations of code columns, however many there are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.jit import kernel

KEY_SPACE = 2**62
_GOLDEN = 0x9E3779B97F4A7C15


class Groups(NamedTuple):
    ids: Codes
    """Each row's group, numbered in order of first appearance."""
    first: Codes
    """Each group's first row."""

    @property
    def size(self) -> int:
        return len(self.first)


def group(columns: Sequence[Codes], sizes: Sequence[int]) -> Groups:
    """Group rows that agree in every column. Codes in column j are below `sizes[j]`."""
    keys = np.zeros(len(columns[0]), np.int64)
    space = 1
    for codes, size in zip(columns, sizes, strict=True):
        if space * size >= KEY_SPACE:
            ids, first = number_keys(keys, space)
            keys, space = ids.astype(np.int64), len(first)
        keys *= size
        keys += codes
        space *= size
    return Groups(*number_keys(keys, space))


def load_kernels() -> None:
    """Pay now for the half second that Numba needs before the first kernel of a process."""
    number_keys(np.zeros(1, np.int64), 1)


@kernel
def number_keys(keys: Ints, space: int) -> tuple[Codes, Codes]:
    """Dense ids for keys below `space`, and the position at which each id first appears."""
    ids = np.empty(len(keys), np.int32)
    first = np.empty(len(keys) + 1, np.int32)
    found = 0
    if space <= 16 * len(keys) and space <= 2**25:
        table = np.zeros(space, np.int32)
        for row in range(len(keys)):
            # No branch: whether a key is new cannot be predicted.
            key = np.uint64(keys[row])
            seen = table[key]
            new = seen == 0
            first[np.uint64(found)] = row
            found += new
            seen += new * found
            table[key] = seen
            ids[row] = seen - 1
        return ids, first[:found]
    bits = 4
    while 1 << bits < 2 * len(keys):
        bits += 1
    table = np.zeros(1 << bits, np.int32)
    distinct = np.empty(len(keys) + 1, np.int64)
    last_slot = np.uint64((1 << bits) - 1)
    for row in range(len(keys)):
        slot = (np.uint64(keys[row]) * np.uint64(_GOLDEN)) >> np.uint64(64 - bits)
        while table[slot] != 0 and distinct[np.uint64(table[slot])] != keys[row]:
            slot = (slot + np.uint64(1)) & last_slot
        if table[slot] == 0:
            first[found] = row
            found += 1
            table[slot] = found
            distinct[found] = keys[row]
        ids[row] = table[slot] - 1
    return ids, first[:found]


@kernel
def order_by(codes: Codes, size: int) -> Codes:
    """The positions that sort codes below `size`, keeping the order of equal ones."""
    starts = np.zeros(size + 1, np.int64)
    for code in codes:
        starts[code + 1] += 1
    for code in range(size):
        starts[code + 1] += starts[code]
    order = np.empty(len(codes), np.int32)
    for row in range(len(codes)):
        order[starts[codes[row]]] = row
        starts[codes[row]] += 1
    return order
