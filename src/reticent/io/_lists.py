"""Reading lists of lists through Python's stable C interface, which no library does as fast."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from reticent.core.arrays import Ints
from reticent.core.jit import kernel

_WORD = types.intp
# As used here none runs Python code, so no list can change while the lock is held.
_list_size = types.ExternalFunction("PyList_Size", _WORD(_WORD))
_list_item = types.ExternalFunction("PyList_GetItem", _WORD(_WORD, _WORD))
_as_integer = types.ExternalFunction("PyLong_AsSsize_t", _WORD(_WORD))
_new_integer = types.ExternalFunction("PyLong_FromSsize_t", _WORD(_WORD))
_let_go = types.ExternalFunction("Py_DecRef", types.void(_WORD))
_as_bytes = types.ExternalFunction("PyUnicode_AsUTF8AndSize", _WORD(_WORD, _WORD))
_dict_size = types.ExternalFunction("PyDict_Size", _WORD(_WORD))
_dict_get = types.ExternalFunction("PyDict_GetItem", _WORD(_WORD, _WORD))
_dict_set = types.ExternalFunction("PyDict_SetItem", types.intc(_WORD, _WORD, _WORD))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())
_take_lock = types.ExternalFunction("PyGILState_Ensure", types.intc())
_release_lock = types.ExternalFunction("PyGILState_Release", types.void(types.intc))
# An object's header ends with the address of its type.
_TYPE_AT = object.__basicsize__ - 8
# Short texts are remembered by their bytes, which is quicker than asking the dict again.
_SLOT_BITS, _SHORT = 16, 24
# For each size, the bytes of three words that are a part of the text.
_OWN_BYTES = (255 * np.tri(_SHORT + 1, _SHORT, -1, np.uint8)).view(np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)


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


def _typed_word_at(_context: Any, _address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], arguments[0].type.as_pointer()))

    return types.uint64(_WORD), generate


_word_at: Any = intrinsic(_typed_word_at)


@kernel
def _number_of(texts: int, item: int) -> int:
    """A text's number in the dict, to which it is added if it is new; -1 if that fails."""
    known = _dict_get(texts, item)
    if known:
        return int(_as_integer(known))
    size = _dict_size(texts)
    new = _new_integer(size)
    added = new != 0 and not _dict_set(texts, item, new)
    _let_go(new)
    return int(size) if added else -1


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
    bits = 1
    while texts and bits < _SLOT_BITS and 16 << bits < len(cells):
        bits += 1
    slots = np.zeros((1 << bits, 4), np.uint64)
    size = np.empty(1, np.intp)
    for basket in range(len(lengths)):
        items = _list_item(lists, basket)
        length = lengths[basket] = _list_size(items) if items else -1
        fits = length >= 0 and not 0 < len(cells) < used + length
        for place in range(length if len(cells) and fits else 0):
            item, number = _list_item(items, place), -1
            if not texts:
                if (item != true) & (item != false):
                    number = _as_integer(item)
            # A subclass could hash with code of its own.
            elif _word_at(item + _TYPE_AT) == np.uint64(text_type):
                text = _as_bytes(item, size.ctypes.data)
                if text != 0 and (size[0] > _SHORT or text & 7 != 0):
                    number = _number_of(texts, item)
                elif text != 0:
                    # Each word is aligned and starts within the text, so it is on a page of it.
                    own = np.uint64(size[0])
                    one = _word_at(text) & _OWN_BYTES[own, 0]
                    two = _word_at(text + 8 * (size[0] > 8)) & _OWN_BYTES[own, 1]
                    three = _word_at(text + 16 * (size[0] > 16)) & _OWN_BYTES[own, 2]
                    slot = (((one * _MIX + two) * _MIX + three) * _MIX) >> np.uint64(64 - bits)
                    # A slot ends with the number and this mark, which is never 0.
                    mark = own + np.uint64(1)
                    if (
                        (slots[slot, 0] == one)
                        & (slots[slot, 1] == two)
                        & (slots[slot, 2] == three)
                        & (slots[slot, 3] & np.uint64(255) == mark)
                    ):
                        number = int(np.int64(slots[slot, 3] >> np.uint64(8)))
                    else:
                        number = _number_of(texts, item)
                        slots[slot, 0], slots[slot, 1], slots[slot, 2] = one, two, three
                        slots[slot, 3] = np.uint64(number) << np.uint64(8) | mark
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
