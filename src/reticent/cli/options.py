"""Options that several commands share, so that they read the same everywhere."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from cyclopts import Parameter, Token


def name_lists(texts: Iterable[str]) -> list[list[str]]:
    """The names that each text lists, separated by commas."""
    from csv import reader

    rows = reader(texts, skipinitialspace=True)
    return [[name.strip() for name in row if name.strip()] for row in rows]


def _split_commas(_type: object, tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(name for names in name_lists(token.value for token in tokens) for name in names)


Flag: TypeAlias = Annotated[bool, Parameter(negative=())]
Repeated: TypeAlias = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]
Output: TypeAlias = Annotated[Path, Parameter(alias="-o")]
OptionalOutput: TypeAlias = Annotated[Path | None, Parameter(alias="-o")]
Figure: TypeAlias = Annotated[
    Path | None, Parameter(help="A picture of the result: .png, .svg or .pdf.")
]
DateOrder: TypeAlias = Annotated[
    Literal["dmy", "mdy"] | None,
    Parameter(help="Whether 01/02/2024 has the day or the month first, if no date settles it."),
]

Names: TypeAlias = Annotated[
    tuple[str, ...], Parameter(converter=_split_commas, negative=(), show_default=False)
]
"""`--by a,b`, or the option repeated. A name that holds a comma goes in double quotes."""

Person: TypeAlias = Annotated[
    str | None, Parameter(help="The column that says which person a row is about.")
]
OneRowPerPerson: TypeAlias = Annotated[
    bool, Parameter(negative=(), help="State that nobody has more than one row.")
]
Missing: TypeAlias = Annotated[
    tuple[str, ...],
    Parameter(
        converter=_split_commas,
        negative=(),
        show_default=False,
        allow_leading_hyphen=True,
        help="Codes that mean a missing value, besides the empty cell, separated by commas.",
    ),
]
Sheet: TypeAlias = Annotated[str | None, Parameter(help="The sheet of a workbook to read.")]
Spark: TypeAlias = Annotated[
    str | None,
    Parameter(help="Run on this Spark master, such as `spark://host:7077`. It reads Parquet."),
]
Stream: TypeAlias = Annotated[
    bool,
    Parameter(negative=(), help="Stream the file in bounded memory, as a folder of Parquet is."),
]
Force: TypeAlias = Annotated[bool, Parameter(negative=(), help="Replace the output if it exists.")]
