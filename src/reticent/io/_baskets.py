"""Making sets of baskets."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints
from reticent.core.jit import kernel

# Of Python's stable C interface. Each checks its arguments and runs no Python code.
_list_size = types.ExternalFunction("PyList_Size", types.intp(types.intp))
_list_item = types.ExternalFunction("PyList_GetItem", types.intp(types.intp, types.intp))
_as_integer = types.ExternalFunction("PyLong_AsSsize_t", types.intp(types.intp))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())
_take_lock = types.ExternalFunction("PyGILState_Ensure", types.intc())
_release_lock = types.ExternalFunction("PyGILState_Release", types.void(types.intc))


@kernel
def copy_integers(address: int, lengths: Ints, cells: NDArray[np.uint32]) -> bool:
    """Copy the list of lists at an address, several times as fast as any library does.

    Say whether it holds only small whole numbers from 0 up. With no room in `cells`, only fill in
    `lengths`.
    """
    lock = _take_lock()
    used, fits = 0, True
    for basket in range(len(lengths)):
        items = _list_item(address, basket)
        length = lengths[basket] = _list_size(items) if items else -1
        fits = length >= 0 and not 0 < len(cells) < used + length
        for place in range(length if len(cells) and fits else 0):
            number = _as_integer(_list_item(items, place))
            if not 0 <= number < 2**31:
                fits = False
                break
            cells[np.uint64(used + place)] = number
        if not fits:
            break
        used += length
    _clear_error()
    _release_lock(lock)
    return fits and len(cells) in (0, used)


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
