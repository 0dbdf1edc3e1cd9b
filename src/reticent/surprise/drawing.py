"""Sampling a sparse binary matrix in time that grows with its ones."""

from collections.abc import Callable

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.surprise.indexing import members_of


def draw_cells(
    row_groups: Ints,
    column_groups: Ints,
    chances_of: Callable[[int], Floats],
    random: np.random.Generator,
) -> Ints:
    """The ones, as n x 2. `chances_of` gives a row group's chance in each column group."""
    columns = members_of(column_groups)
    widths = np.bincount(column_groups)
    cells = [np.empty((0, 2), np.int64)]
    for group, rows in enumerate(members_of(row_groups)):
        counts = random.binomial(len(rows) * widths, chances_of(group))
        for other in np.flatnonzero(counts):
            picked = random.choice(len(rows) * widths[other], counts[other], replace=False)
            down, across = np.divmod(picked, widths[other])
            cells.append(np.column_stack([rows[down], columns[other][across]]))
    return np.concatenate(cells)
