"""Reading lists of lists through Python's stable C interface, which no library does as fast."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from reticent.core.arrays import Ints
from reticent.core.jit import kernel

_WORD = types.intp
# As used here none runs Python code, so no list can change while the lock is held.
_list_size = types.ExternalFunction("PyList_Size", _WORD(_WORD))
_list_item = types.ExternalFunction("PyList_GetItem", _WORD(_WORD, _WORD))
_as_integer = types.ExternalFunction("PyLong_AsSsize_t", _WORD(_WORD))
_new_integer = types.ExternalFunction("PyLong_FromSsize_t", _WORD(_WORD))
_type_of = types.ExternalFunction("PyObject_Type", _WORD(_WORD))
_let_go = types.ExternalFunction("Py_DecRef", types.void(_WORD))
_dict_size = types.ExternalFunction("PyDict_Size", _WORD(_WORD))
_dict_get = types.ExternalFunction("PyDict_GetItem", _WORD(_WORD, _WORD))
_dict_set = types.ExternalFunction("PyDict_SetItem", types.intc(_WORD, _WORD, _WORD))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())
_take_lock = types.ExternalFunction("PyGILState_Ensure", types.intc())
_release_lock = types.ExternalFunction("PyGILState_Release", types.void(types.intc))


def copied(
    lists: object, texts: dict[str, int] | None = None
) -> tuple[Ints, NDArray[np.uint32]] | None:
    """The lengths and the items, if all are small whole numbers from 0 up.

    Given an empty dict, the items must be texts instead, and it is filled with their numbers.
    """
    if not isinstance(lists, list):
        return None
    lengths = np.empty(len(lists), np.int64)
    addresses = id(lists), 0 if texts is None else id(texts), id(str), id(True), id(False)
    if not (_copy(*addresses, lengths, np.empty(0, np.uint32)) and lengths.any()):
        return None
    cells = np.empty(lengths.sum(), np.uint32)
    return (lengths, cells) if _copy(*addresses, lengths, cells) else None


@kernel
def _copy(
    lists: int,
    texts: int,
    text_type: int,
    true: int,
    false: int,
    lengths: Ints,
    cells: NDArray[np.uint32],
) -> bool:
    """With no room in `cells`, only fill in `lengths`."""
    lock = _take_lock()
    used, fits = 0, True
    for basket in range(len(lengths)):
        items = _list_item(lists, basket)
        length = lengths[basket] = _list_size(items) if items else -1
        fits = length >= 0 and not 0 < len(cells) < used + length
        for place in range(length if len(cells) and fits else 0):
            item, number = _list_item(items, place), -1
            if texts:
                kind = _type_of(item)
                _let_go(kind)
                # A subclass could hash with code of its own.
                if kind == text_type:
                    known = _dict_get(texts, item)
                    if known:
                        number = _as_integer(known)
                    else:
                        size = _dict_size(texts)
                        new = _new_integer(size)
                        if new and not _dict_set(texts, item, new):
                            number = size
                        _let_go(new)
            elif (item != true) & (item != false):
                number = _as_integer(item)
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
