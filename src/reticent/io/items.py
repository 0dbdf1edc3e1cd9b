"""The items of baskets and sequences as codes into sorted labels."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core.arrays import Codes, Ints
from reticent.core.columns import categories, factorize
from reticent.core.text import as_text, normalized
from reticent.io._baskets import mark_used
from reticent.io._lists import copied
from reticent.io.cells import categorical, is_missing
from reticent.io.lists import item_series


class Items(NamedTuple):
    """Cell i is `labels[meanings[places[i]]]`. The meaning of a blank is -1."""

    places: NDArray[np.uint32]
    meanings: Codes
    labels: pl.Series
    """Sorted whole numbers or texts."""


def coded(cells: pl.Series, missing: Sequence[str] = (), *, numbers: bool) -> Items:
    """With `numbers`, texts are read as integers if all can be."""
    if cells.dtype.is_integer() and len(cells) and not cells.has_nulls() and not missing:
        values = cells.to_numpy() if cells.dtype != pl.Int128 else np.array([-1])
        if values.min() >= 0 and (top := int(values.max())) < len(cells) + 1024:
            places, used = values.astype(np.uint32), np.zeros(top + 1, np.bool_)
            mark_used(places, used)
            labels = pl.Series(np.flatnonzero(used), dtype=pl.Int32)
            return Items(places, np.cumsum(used, dtype=np.int32) - 1, labels)
    numbers = numbers or cells.dtype.is_numeric()
    cells = categorical(cells)
    texts = categories(cells)
    places = cells.to_physical().fill_null(len(texts)).to_numpy(writable=True)
    return Items(places, *_meanings(texts, missing, numbers))


def coded_lists(
    lists: object, missing: Sequence[str] = (), *, numbers: bool
) -> tuple[Ints, Items] | None:
    """The lengths and the items, if they are plain lists of texts or of small whole numbers."""
    texts: dict[str, int] = {}
    first = lists[0] if isinstance(lists, list) and lists else None
    if isinstance(first, list) and first and isinstance(first[0], int):
        quick = copied(lists)
        return quick and (quick[0], coded(pl.Series(quick[1]), missing, numbers=True))
    if quick := copied(lists, texts):
        return quick[0], Items(quick[1], *_meanings(item_series(list(texts)), missing, numbers))
    return None


def spelled(items: pl.Series) -> pl.Series:
    return normalized(as_text(items), "NFC")


def _meanings(texts: pl.Series, missing: Sequence[str], numbers: bool) -> tuple[Codes, pl.Series]:
    """The meaning of each text and of a blank after them, and the labels."""
    texts = spelled(texts)
    if missing:
        texts = texts.set(is_missing(texts, missing), None)
    meanings, labels = factorize(texts)
    labels = labels.drop_nulls()
    order = np.arange(len(labels), dtype=np.int32)
    if numbers and len(labels):
        whole = labels.cast(pl.Int64, strict=False)
        if whole.cast(pl.String).equals(labels):
            order[whole.arg_sort().to_numpy()] = order.copy()
            labels = whole.sort()
            with suppress(pl.exceptions.InvalidOperationError):
                labels = labels.cast(pl.Int32)
    return np.append(np.append(order, -1).take(meanings), -1).astype(np.int32), labels
