"""Published tables as a reader sees them: cells, some hidden, and the sums that they must obey."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.limits import MAX_TABLE_CELLS

TOTAL = "Total"
Key: TypeAlias = tuple[str, ...]
Tree: TypeAlias = Mapping[str, str]
"""Each label of a column but the total, with the label that it adds up to."""


@dataclass(frozen=True, eq=False)
class Cells:
    """The printed cells come first, in the order given. The rest are implied by them."""

    keys: list[Key]
    printed: int
    shown: Floats
    """NaN where a reader is not told."""
    floors: Floats
    sums: list[tuple[int, list[int]]]
    """Each total with its parts."""
    lines: int
    """How many of the sums run along a table; the others tie a ring of tables together."""
    spans: list[frozenset[int]]


def equations_of(sums: Sequence[tuple[int, list[int]]], size: int) -> sparse.csr_array:
    """One row for each sum, with -1 at its total and 1 at its parts."""
    rows = [number for number, (_, parts) in enumerate(sums) for _ in range(len(parts) + 1)]
    cells = [cell for total, parts in sums for cell in (total, *parts)]
    signs = [sign for _, parts in sums for sign in (-1.0, *[1.0] * len(parts))]
    return sparse.csr_array((signs, (rows, cells)), (len(sums), size))


def read_cells(keys: Sequence[Key], shown: Floats, trees: Sequence[Tree], floor: float) -> Cells:
    """A printed cell that is hidden holds at least `floor`.

    A table's inner cell that is not printed is taken to be empty, and a margin to be unknown.
    """
    places = {key: place for place, key in enumerate(keys)}
    values, floors = list(shown), [floor] * len(keys)
    groups = [set(tree.values()) for tree in trees]
    spans = _widest([frozenset(i for i, at in enumerate(key) if at != TOTAL) for key in keys])
    for span in spans:
        for key in _grid([[*t, TOTAL] if i in span else [TOTAL] for i, t in enumerate(trees)]):
            if key not in places:
                places[key] = len(values)
                values.append(math.nan if any(key[i] in groups[i] for i in span) else 0.0)
                floors.append(0)
    parts: dict[tuple[int, int], list[int]] = {}
    for key, place in places.items():
        for i, label in enumerate(key):
            if label != TOTAL:
                total = places[(*key[:i], trees[i][label], *key[i + 1 :])]
                parts.setdefault((total, i), []).append(place)
    lines, every = len(parts), list(places)
    if _has_ring(spans):
        leaves = [[at for at in t if at not in g] for t, g in zip(trees, groups, strict=True)]
        for key in _grid([labels or [TOTAL] for labels in leaves]):
            above = [tuple(at if i in s else TOTAL for i, at in enumerate(key)) for s in spans]
            if all(values[places[each]] != 0 for each in above):
                for number, each in enumerate(above):
                    parts.setdefault((places[each], -1 - number), []).append(len(values))
                every.append(key)
                values.append(math.nan)
                floors.append(0)
        for number, span in enumerate(spans):
            for key in _grid([at if i in span else [TOTAL] for i, at in enumerate(leaves)]):
                parts.setdefault((places[key], -1 - number), [])
    sums = [(total, cells) for (total, _), cells in parts.items()]
    return Cells(every, len(keys), np.array(values), np.array(floors, float), sums, lines, spans)


def _grid(labels: Sequence[Sequence[str]]) -> list[Key]:
    if (size := math.prod(map(len, labels))) > MAX_TABLE_CELLS:
        raise InputError(
            f"The tables are too large to audit: they imply {size:,} cells, and the limit is "
            f"{MAX_TABLE_CELLS:,}. Use fewer columns or coarser categories."
        )
    return list(product(*labels))


def _widest(spans: Sequence[frozenset[int]]) -> list[frozenset[int]]:
    distinct = list(dict.fromkeys(spans))
    return [span for span in distinct if not any(span < other for other in distinct)]


def _has_ring(spans: Sequence[frozenset[int]]) -> bool:
    """Without a ring, tables that agree on their shared margins always fit one set of rows."""
    if len(spans) < 3:
        return False
    for span in spans:
        others = [other for other in spans if other != span]
        if any(span & frozenset().union(*others) <= other for other in others):
            return _has_ring(others)
    return True
