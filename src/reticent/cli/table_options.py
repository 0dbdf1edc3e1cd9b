"""Options that `tabulate` and `audit` share."""

from typing import Annotated, TypeAlias

from cyclopts import Parameter

from reticent.cli.options import Repeated
from reticent.core.errors import InputError

MinCount: TypeAlias = Annotated[int, Parameter(help="A cell with fewer people is sensitive.")]
PPercent: TypeAlias = Annotated[
    float | None,
    Parameter(
        help="A sum is sensitive if its second contributor can estimate the first this well. "
        "It is 10 unless given; 0 turns the rule off."
    ),
]
Dominance: TypeAlias = Annotated[
    str | None, Parameter(help="N,K: a sum is sensitive if N people hold over K percent of it.")
]
Hierarchies: TypeAlias = Annotated[
    Repeated,
    Parameter(
        help="COLUMN=FILE: a hierarchy whose levels are subtotals. Repeat it for each column.",
    ),
]


def dominance_of(text: str | None) -> tuple[int, float] | None:
    if text is None:
        return None
    try:
        n, k = text.split(",")
        return int(n), float(k.removesuffix("%"))
    except ValueError:
        raise InputError(f"--dominance is two numbers, such as 2,85; it is {text!r}.") from None


def assignments(option: str, texts: tuple[str, ...]) -> dict[str, list[str]]:
    """`COLUMN=TEXT`, given any number of times."""
    found: dict[str, list[str]] = {}
    for text in texts:
        column, sign, value = text.partition("=")
        if not sign:
            raise InputError(f"{option} needs a column and an equals sign, which {text!r} lacks.")
        found.setdefault(column.strip(), []).append(value.strip())
    return found


def hierarchies_of(texts: tuple[str, ...]) -> dict[str, str]:
    return {column: files[-1] for column, files in assignments("--hierarchy", texts).items()}
