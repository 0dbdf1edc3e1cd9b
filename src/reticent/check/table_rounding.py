"""The check of a rounded table against its source."""

import numpy as np

from reticent.check.table_cells import Cells, equations_of
from reticent.check.table_secrets import Secrets


def rounding_faults(
    cells: Cells, secrets: Secrets, base: int, reach: int, counts: bool
) -> list[str]:
    """`reach` is the farthest that the table claims a cell to be from its true value."""
    shown = cells.shown[: cells.printed]
    true, people, below, above = (
        each[: cells.printed]
        for each in (secrets.values, secrets.people, secrets.below, secrets.above)
    )
    if counts:
        # Where a count is only small, it is enough that it reads like its neighbours.
        above = np.where(true == people, 0, above)
    sums = equations_of(cells.sums[: cells.lines], len(cells.keys)) @ cells.shown
    tests = {
        "A cell is not a multiple of the base.": shown % base == 0,
        "A cell is too far from its true value.": np.abs(shown - true) <= reach,
        "The cells do not add up.": sums == 0,
        "A sensitive cell is rounded too finely.": (shown + reach >= true + above)
        & (shown - reach <= true - below),
    }
    return [fault for fault, passed in tests.items() if not passed.all()]
