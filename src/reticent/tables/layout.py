"""Every cell of a set of linked tables, and the sums that tie them together."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_TABLE_CELLS, MAX_TABLE_CONTRIBUTIONS
from reticent.tables.dimensions import Dimension
from reticent.tables.source import Source


@dataclass(frozen=True, eq=False)
class Layout:
    """The printed cells come first. Any after them are parts that no table shows."""

    labels: pl.DataFrame
    """One row for each printed cell."""
    lines: sparse.csr_array
    """One row for each sum: 1 at its parts and -1 at its total."""
    rows: sparse.csr_array
    """How many source rows each person (a column) has in each cell."""
    amounts: sparse.csr_array
    """What each person adds to each cell."""

    @property
    def values(self) -> Floats:
        return np.asarray(self.amounts.sum(axis=1))


def lay_out(source: Source) -> Layout:
    sides, spans = source.dimensions, widest(source.spans)
    _refuse_too_large(source, spans)
    shape = tuple(len(side) for side in sides)
    steps = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    grand_total = math.prod(shape) - 1
    keys = _printed_keys(source)
    places = np.unravel_index(keys, shape)

    # An atom is a combination of categories that some row has.
    atom_keys = np.ravel_multi_index([side.codes for side in sides], shape)
    atom_keys, atom_of_row = np.unique(atom_keys, return_inverse=True)
    atom_places = np.unravel_index(atom_keys, shape)
    holds = sparse.csr_array((len(keys), len(atom_keys)))
    inner = []
    for span in spans:
        atoms = np.arange(len(atom_keys))
        finest = grand_total + sum((atom_places[a] - shape[a] + 1) * steps[a] for a in span)
        inner.append(np.searchsorted(keys, finest))
        cells = np.asarray(finest)
        for axis in span:
            atoms, cells = _with_totals(atoms, cells, sides[axis], steps[axis])
        entries = np.ones(len(atoms)), (np.searchsorted(keys, cells), atoms)
        holds = holds.maximum(sparse.csr_array(entries, holds.shape))

    sums = []
    for side, place, step in zip(sides, places, steps, strict=True):
        parts = np.flatnonzero(place < len(side) - 1)
        above = keys[parts] + (side.parents[place[parts]] - place[parts]) * step
        sums.append((parts, np.searchsorted(keys, above)))
    if not is_acyclic(spans):
        # Tables that form a ring say more than their shared margins: one set of rows fits them all.
        sums += [(len(keys) + np.arange(len(atom_keys)), cells) for cells in inner]
        holds = sparse.vstack([holds, sparse.eye_array(len(atom_keys))], format="csr")

    def by_person(weights: Floats) -> sparse.csr_array:
        entries = weights, (atom_of_row, source.people.codes)
        by_atom = sparse.csr_array(entries, (len(atom_keys), source.people.count))
        if not source.people.one_row_each:
            return holds @ by_atom
        # Nobody is in two atoms, so a cell is its atoms end to end, with nothing to add up.
        by_atom.eliminate_zeros()
        parts = by_atom[holds.indices]
        shape = holds.shape[0], source.people.count
        return sparse.csr_array((parts.data, parts.indices, parts.indptr[holds.indptr]), shape)

    rows = by_person(np.ones(len(atom_of_row)))
    return Layout(
        printed_labels(source),
        sparse.vstack([_lines(*each, holds.shape[0]) for each in sums], format="csr"),
        rows,
        rows if source.summed is None and not source.stand_ins else by_person(source.amounts.units),
    )


def printed_labels(source: Source) -> pl.DataFrame:
    sides = source.dimensions
    places = np.unravel_index(_printed_keys(source), [len(side) for side in sides])
    pairs = zip(sides, places, strict=True)
    return pl.DataFrame([pl.Series(side.name, side.labels).gather(at) for side, at in pairs])


def _printed_keys(source: Source) -> Ints:
    shape = tuple(len(side) for side in source.dimensions)
    keys = np.zeros(0, np.int64)
    for span in widest(source.spans):
        axes = [np.arange(n) if axis in span else [n - 1] for axis, n in enumerate(shape)]
        keys = np.union1d(keys, np.ravel_multi_index(np.ix_(*axes), shape))
    return keys


def widest(spans: Iterable[Collection[int]]) -> list[tuple[int, ...]]:
    """The tables that are not margins of another."""
    sets = list(dict.fromkeys(map(frozenset, spans)))
    return [tuple(sorted(span)) for span in sets if not any(span < other for other in sets)]


def is_acyclic(spans: Iterable[Collection[int]]) -> bool:
    """Whether nothing is left once columns of one table alone are removed, again and again."""
    left = widest(spans)
    while len(left) > 1:
        shared = widest([a for a in span if sum(a in s for s in left) > 1] for span in left)
        if shared == left:
            return False
        left = shared
    return True


def _with_totals(atoms: Ints, cells: Ints, side: Dimension, step: int) -> tuple[Ints, Ints]:
    """Add the pairs of each atom with the subtotals and the total above its cell, on one side."""
    all_atoms, all_cells = [], []
    while len(atoms):
        all_atoms.append(atoms)
        all_cells.append(cells)
        place = cells // step % len(side)
        below = place < len(side) - 1
        atoms, cells = atoms[below], (cells + (side.parents[place] - place) * step)[below]
    return np.concatenate(all_atoms), np.concatenate(all_cells)


def _lines(parts: Ints, totals: Ints, cells: int) -> sparse.csr_array:
    totals, line = np.unique(totals, return_inverse=True)
    signs = np.r_[np.ones(len(parts)), -np.ones(len(totals))]
    places = np.r_[line, np.arange(len(totals))], np.r_[parts, totals]
    return sparse.csr_array((signs, places), (len(totals), cells))


def _refuse_too_large(source: Source, spans: list[tuple[int, ...]]) -> None:
    sizes = [len(side) for side in source.dimensions]
    cells = sum(math.prod(sizes[axis] for axis in span) for span in spans)
    entries = len(source.people.codes) * sum(2 ** len(span) for span in spans)
    if cells > MAX_TABLE_CELLS or math.prod(sizes) >= 2**62:
        fault = f"with its margins it has {cells:,} cells, and the limit is {MAX_TABLE_CELLS:,}"
    elif entries > MAX_TABLE_CONTRIBUTIONS:
        fault = f"its rows add to cells {entries:,} times; the limit is {MAX_TABLE_CONTRIBUTIONS:,}"
    else:
        return
    raise InputError(
        f"The table is too large to protect: {fault}. Use fewer columns or coarser categories."
    )
