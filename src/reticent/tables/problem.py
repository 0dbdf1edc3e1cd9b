"""What suppression has to achieve, in numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_SENSITIVE_CELLS
from reticent.tables.layout import Layout
from reticent.tables.rules import Margins, Rules


@dataclass(frozen=True, eq=False)
class Problem:
    lines: sparse.csr_array
    values: Floats
    margins: Margins
    room: Floats
    """How far each cell could fall, were it hidden."""
    filled: Mask
    """Empty cells are always published, so they cannot move."""
    given: Mask
    """Cells that are hidden in any case: the sensitive ones, and those that no table prints."""
    lone: Ints
    """The number of the insider who alone fills each cell; 0 stands for everybody else."""
    shares: sparse.csr_array
    """What each insider (a column) adds to each cell."""
    whole: bool

    @cached_property
    def columns(self) -> sparse.csr_array:
        """The lines through each cell."""
        return sparse.csr_array(self.lines.T)

    @property
    def costs(self) -> Floats:
        """The price of hiding each cell: its value, and a little for being a cell."""
        return self.values + 0.01 * max(float(np.median(self.values[self.filled])), 1)


def pose(layout: Layout, rules: Rules, attested: Mask) -> Problem:
    """The printed cells that are `attested` are known to have `min_count` people."""
    printed = np.arange(layout.rows.shape[0]) < len(layout.labels)
    below, above = (side * printed for side in rules.margins(layout.rows, layout.amounts))
    if (sensitive := np.count_nonzero(above)) > MAX_SENSITIVE_CELLS:
        raise InputError(
            f"The table is too large to protect: {sensitive:,} cells are sensitive, and the limit "
            f"is {MAX_SENSITIVE_CELLS:,}. Use fewer columns or coarser categories."
        )
    pools, pooled = _pools(layout, rules, above > 0)
    extra = pools.shape[0]
    rows, amounts = (sparse.vstack([m, pools @ m], "csr") for m in (layout.rows, layout.amounts))
    lines = sparse.block_array(
        [[layout.lines, None], [pools, -sparse.eye_array(extra)]], format="csr"
    )
    margins = Margins(np.r_[below, pooled.below], np.r_[above, pooled.above])
    printed = np.r_[printed, np.zeros(extra, np.bool_)]

    people, values = np.diff(rows.indptr), amounts.sum(axis=1)
    alone = np.flatnonzero((people == 1) & (margins.above > 0))
    insiders, numbers = np.unique(rows.indices[rows.indptr[alone]], return_inverse=True)
    lone = np.zeros(len(values), np.int64)
    lone[alone] = numbers + 1
    shares = sparse.hstack([sparse.csr_array((len(values), 1)), amounts[:, insiders]], "csr")
    floors = printed.astype(np.float64)
    floors[np.flatnonzero(attested)] = rules.min_count
    room = np.maximum(values - floors * rules.counts, 0)
    given = (margins.above > 0) | ~printed
    return Problem(lines, values, margins, room, people > 0, given, lone, shares, rules.counts)


def _pools(layout: Layout, rules: Rules, sensitive: Mask) -> tuple[sparse.csr_array, Margins]:
    """The sensitive cells of a line, where they share a person and their sum is sensitive too.

    Two hidden cells of one person protect each other, yet the line would give away their sum.
    """
    members = sparse.csr_array((layout.lines > 0).multiply(sensitive), dtype=np.float64)
    members.eliminate_zeros()
    members = members[np.diff(members.indptr) > 1]
    rows = members @ layout.rows
    below, above = rules.margins(rows, members @ layout.amounts)
    kept = (np.diff(rows.indptr) < members @ np.diff(layout.rows.indptr)) & (above > 0)
    return members[kept], Margins(below[kept], above[kept])
