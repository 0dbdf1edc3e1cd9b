"""Handing a protected table to the independent checker, together with its source."""

from collections.abc import Collection

import numpy as np
import polars as pl

from reticent.check.claim import Sheet
from reticent.check.release import Truth, cell_failures, renamed, row_failures
from reticent.protect.protecting import Protected, ProtectedPart

CHECK_FAILED = "The independent check failed, so nothing was released. Please report this bug."


def source_failures(
    protected: Protected,
    result: ProtectedPart,
    sheet: Sheet,
    columns: Collection[str],
) -> list[str]:
    """Whether the given columns say what the source says."""
    part, rows = result.part, result.rows
    least = 0
    if protected.job.past is None:
        least = int(np.count_nonzero(result.problem.candidates)) - result.problem.allowance
    failures = row_failures(sheet.name, rows, least)
    truths: dict[str, Truth] = {**dict.fromkeys(part.keys, renamed), **result.recoded.truths}
    for name, released in zip(part.released, sheet.frame, strict=True):
        if name in columns:
            truth = truths.get(name, pl.Series.eq_missing)
            failures += cell_failures(sheet.name, part.table.column(name), rows, released, truth)
    return failures
