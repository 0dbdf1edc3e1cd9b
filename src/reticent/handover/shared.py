"""What `share` returns."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reticent.core.guarantee import Guarantee
from reticent.core.result import Result
from reticent.handover.staging import INTERNAL, SHARE

REPORT = "report.html"


@dataclass(frozen=True, eq=False, repr=False)
class Shared(Result):
    """A result on disk. Only the folder `share` may leave; `report` is for the holder."""

    table: pl.DataFrame
    guarantee: Guarantee
    share: Path
    report: Path

    def summary(self) -> str:
        return f"Share: {self.share}\nReport: {self.report}"


def shared_in(folder: Path, table: pl.DataFrame, guarantee: Guarantee) -> Shared:
    return Shared(table, guarantee, folder / SHARE, folder / INTERNAL / REPORT)
