"""Options that the commands which mine share."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from cyclopts import Parameter

from reticent.cli.options import (
    DateOrder,
    Missing,
    Names,
    OptionalOutput,
    Sheet,
)

MinSupport: TypeAlias = Annotated[
    float | None, Parameter(help="The same as a share of all records, such as 0.01.")
]
MinLength: TypeAlias = Annotated[int, Parameter(help="The fewest items in a pattern.")]
MaxLength: TypeAlias = Annotated[int | None, Parameter(help="The most items in a pattern.")]
PatternsFile: TypeAlias = Annotated[
    OptionalOutput,
    Parameter(help="The table of patterns: .csv, .tsv, .parquet, .xlsx or .json."),
]


@Parameter(name="*", group="How common a pattern must be")
@dataclass(frozen=True, kw_only=True)
class Threshold:
    min_count: int | None = None
    """The fewest records in which a pattern must occur."""
    min_support: MinSupport = None
    top: int | None = None
    """Keep only so many, the commonest. It needs no threshold."""


@Parameter(name="*", group="Reading baskets")
@dataclass(frozen=True, kw_only=True)
class Reading:
    basket: str | None = None
    """In a table of one row per item, the column that names the basket."""
    item: str | None = None
    """The column of items, or of lists of items."""
    columns: Names = ()
    """In a table of one row per basket, the columns that give items. By default, all."""
    ignore: Names = ()
    """Columns that give no items, such as an id."""
    missing: Missing = ()
    sheet: Sheet = None
    layout: Literal["auto", "lines", "table"] = "auto"
    """Whether a text file is lines of baskets or a table, where that is not plain."""


@Parameter(name="*", group="Reading a table of events")
@dataclass(frozen=True, kw_only=True)
class Log:
    case: str | None = None
    """The column that says which case, or sequence, a row belongs to."""
    time: str | None = None
    """The column of dates, times or numbers that orders rows."""
    date_order: DateOrder = None
    missing: Missing = ()
    sheet: Sheet = None
