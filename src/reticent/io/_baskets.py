"""Reading lines of numbers, and making sets of baskets."""

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.jit import kernel

_ZERO, _BREAK = b"0\n"


@kernel
def tidy(
    lengths: Ints,
    cells: NDArray[np.uint32],
    meanings: Codes,
    starts: Ints,
    counts: Ints,
    last_seen: Codes,
) -> None:
    """Replace cells by their meanings in place, without repeats and without negative ones."""
    read = used = np.uint64(0)
    starts[0] = 0
    for basket in range(len(lengths)):
        for _ in range(lengths[basket]):
            meaning = meanings[cells[read]]
            read += np.uint64(1)
            code = np.uint32(meaning)
            if meaning >= 0 and last_seen[code] != basket + 1:
                last_seen[code] = basket + 1
                counts[code] += 1
                cells[used] = code
                used += np.uint64(1)
        starts[basket + 1] = used


@kernel
def read_numbers(
    text: NDArray[np.uint8], separator: int, lengths: Ints, cells: NDArray[np.uint32]
) -> tuple[int, int]:
    """Fill in the lines that hold numbers, and say how many lines and numbers there are.

    The text ends with a line break. Both are -1 unless it has only plain numbers of up to nine
    digits, separators and line breaks.
    """
    lines = used = before = number = digits = 0
    for byte in text:
        if _ZERO <= byte <= _ZERO + 9:
            if digits == 9 or (digits and not number):
                return -1, -1
            number, digits = 10 * number + (byte - _ZERO), digits + 1
            continue
        if digits:
            cells[np.uint64(used)] = number
            used, number, digits = used + 1, 0, 0
        if byte != separator:
            if byte != _BREAK:
                return -1, -1
            if used > before:
                lengths[np.uint64(lines)] = used - before
                lines, before = lines + 1, used
    return lines, used


@kernel
def mark_used(cells: NDArray[np.uint32], used: Mask) -> None:
    """`used[cells] = True`, at a fifth of NumPy's time."""
    for cell in cells:
        used[cell] = True
