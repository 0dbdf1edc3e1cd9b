"""What a synthetic file may hold. It is public, and `verify` checks the file against it."""

from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from reticent.check.synthetic import Range, synthetic_failures
from reticent.core.errors import PrivacyError
from reticent.io.settings import validated
from reticent.io.source import readable_as
from reticent.io.write import read_written


class Contents(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    file: Literal["data.csv", "data.parquet"]
    separator: Annotated[str, Field(pattern="^[\t;,|]$")]
    rows: int
    values: dict[str, list[str] | Range]
    """By column, as the file spells them."""

    def failures(self, share: Path) -> list[str]:
        path = share / self.file
        with readable_as(path, "a synthetic table"):
            if path.suffix == ".csv":
                written = pl.read_csv(
                    path.read_bytes(), separator=self.separator, infer_schema=False
                )
            else:
                written = read_written(path)
            return synthetic_failures(written, self.values, self.rows)


def check_again(share: Path, facts: dict[str, Any]) -> str:
    """What was found true of a folder, given its manifest or the claim in its README."""
    contents = validated(Contents, facts.get("contents"), "The folder's claim")
    if failures := contents.failures(share):
        raise PrivacyError(f"{contents.file}: {failures[0]}")
    return f"{contents.file}: {contents.rows:,} rows, with no value outside the public schema."
