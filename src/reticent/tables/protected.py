"""A table that may be shared, and the evidence that may not."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import polars as pl

from reticent.core.guarantee import Guarantee
from reticent.core.result import Result
from reticent.handover.shared import Shared, shared_in
from reticent.tables.claim import Claim


@dataclass(frozen=True, eq=False, repr=False)
class ProtectedTable(Result):
    """`table` has a row for each cell and margin: its labels, and its `value` as text."""

    table: pl.DataFrame
    guarantee: Guarantee
    cells: pl.DataFrame
    """For the holder alone: each row's true `value`, `people` and `status`, the interval that it
    needs (`need_low`, `need_high`), and one that a reader cannot narrow (`low`, `high`)."""
    headline: str
    notes: tuple[str, ...]
    claim: Claim = field(repr=False)

    def summary(self) -> str:
        return "\n".join([self.headline, *self.notes])

    def share(self, out_dir: str | PathLike[str], *, force: bool = False) -> Shared:
        """Write `share/` and `internal/`, which appear only once they are read back and audited."""
        from reticent.tables.writing import write_folder

        write_folder(self, folder := Path(out_dir).expanduser(), force)
        return shared_in(folder, self.table, self.guarantee)
