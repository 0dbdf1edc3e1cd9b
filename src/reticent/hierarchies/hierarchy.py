"""The hierarchy that a user chooses: their own table of labels, or a built-in one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import date
from fractions import Fraction
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Literal, Self, TypeAlias

import polars as pl

from reticent.core.arguments import is_finite_number
from reticent.core.errors import InputError, listed, suggestion
from reticent.core.limits import MAX_HIERARCHY_LEVELS
from reticent.core.text import as_text, folded_name
from reticent.hierarchies.tree import Tree
from reticent.io.rows import read_rows

DateOrder: TypeAlias = Literal["dmy", "mdy"]

BUILTINS: dict[str, tuple[str, ...]] = {
    "age": ("top", "bottom", "widths"),
    "number": ("top", "bottom", "widths"),
    "date": ("top", "bottom", "widths", "date_order"),
    "us-zip": (),
    "prefix": (),
    "icd9": (),
    "icd10": (),
    "category": (),
}
"""Each built-in hierarchy, and the options that it takes."""
_NARROWEST = 1e-100


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Ever coarser labels for a column. Make one with `read`, `from_rows` or `builtin`."""

    kind: str
    """The built-in hierarchy's name, or "file"."""
    tree: Tree | None = None
    top: float | date | None = None
    bottom: float | date | None = None
    widths: tuple[float, ...] | None = None
    date_order: DateOrder | None = None

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        """Read a file in ARX's form: no header, one row per leaf, column j is level j."""
        return cls("file", Tree.from_rows(read_rows(Path(path)), Path(path).name))

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[object]]) -> Self:
        """Take one row per leaf, finest label first: `[(39, "30s", "*"), (41, "40s", "*")]`."""
        numbered = []
        for number, row in enumerate(rows, start=1):
            if isinstance(row, str) or not isinstance(row, Iterable):
                raise InputError(
                    f"Row {number} of the hierarchy must be a list: a value, then its labels."
                )
            numbered.append((number, [_spelled(cell) for cell in row]))
        return cls("file", Tree.from_rows(numbered, "the hierarchy"))

    @classmethod
    def builtin(
        cls,
        name: str,
        *,
        top: float | date | str | None = None,
        bottom: float | date | str | None = None,
        widths: Sequence[float] | None = None,
        date_order: DateOrder | None = None,
    ) -> Self:
        """Choose `age`, `number`, `date`, `us-zip`, `prefix`, `icd9`, `icd10` or `category`.

        Args:
            top: Values from here up share one label at every level, such as `90+`.
                For dates it is a date, an ISO text or a year (meaning its 1 January).
            bottom: Values below this share one label at every level, such as `<18`.
            widths: The width of the bands at each level, each a multiple of the one before.
                For dates they are the years in each band above the level of single years.
            date_order: Whether 01/02/2024 has the day first ("dmy") or the month ("mdy").
        """
        kind = builtin_named(name)
        if kind is None:
            hint = suggestion(str(name), BUILTINS)
            raise InputError(f"There is no built-in hierarchy {name!r}. {hint}")
        given = {"top": top, "bottom": bottom, "widths": widths, "date_order": date_order}
        for option, value in given.items():
            if value is not None and option not in BUILTINS[kind]:
                takers = listed(other for other in BUILTINS if option in BUILTINS[other])
                raise InputError(f"The {kind!r} hierarchy takes no {option}; it is for {takers}.")
        if date_order not in (None, "dmy", "mdy"):
            raise InputError(f'date_order must be "dmy" or "mdy", not {date_order!r}.')
        bound = _day if kind == "date" else _number
        high = None if top is None else bound("top", top)
        low = None if bottom is None else bound("bottom", bottom)
        if high is not None and low is not None and low >= high:  # type: ignore[operator]
            raise InputError(f"bottom ({bottom}) must be below top ({top}).")
        steps = None if widths is None else _widths(widths, whole=kind == "date")
        return cls(kind, None, high, low, steps, date_order)

    def __repr__(self) -> str:
        if self.tree is not None:
            return str(self.tree)
        options = [(option.name, getattr(self, option.name)) for option in fields(self)[2:]]
        given = [
            f", {name}={str(value) if isinstance(value, date) else value!r}"
            for name, value in options
            if value is not None
        ]
        return f"Hierarchy.builtin({self.kind!r}{''.join(given)})"


HierarchyLike: TypeAlias = Hierarchy | str | Path | None


def builtin_named(name: object) -> str | None:
    """The built-in hierarchy that a user means by `name`, as in `ICD-9` or `us_zip`."""
    wanted = folded_name(str(name)).replace(" ", "")
    return next((kind for kind in BUILTINS if kind.replace("-", "") == wanted), None)


def _spelled(cell: object) -> str:
    """A cell of any type, spelled as it would be in a table."""
    if isinstance(cell, str | int) and not isinstance(cell, bool):
        return str(cell)
    return as_text(pl.Series("hierarchy", [cell]))[0] or ""


def _number(option: str, value: object) -> float:
    if not is_finite_number(value):
        raise InputError(f"{option} must be a number, not {value!r}.")
    return int(float(value)) if float(value).is_integer() else float(value)


def _day(option: str, value: object) -> date:
    text = str(value)
    try:
        return date.fromisoformat(f"{text}-01-01" if len(text) == 4 else text[:10])
    except ValueError:
        raise InputError(
            f"{option} must be a year or a date such as 2024-01-31, not {value!r}."
        ) from None


def _widths(widths: object, whole: bool) -> tuple[float, ...]:
    if isinstance(widths, str) or not isinstance(widths, Iterable):
        raise InputError(f"widths must be a list such as [5, 10, 20], not {widths!r}.")
    sizes = tuple(_number("A width", width) for width in widths)
    if not 0 < len(sizes) <= MAX_HIERARCHY_LEVELS - 2 or min(sizes) <= 0:
        raise InputError(f"widths must hold 1 to {MAX_HIERARCHY_LEVELS - 2} numbers above 0.")
    if min(sizes) < _NARROWEST:
        raise InputError(f"A width must be at least {_NARROWEST:g}.")
    if whole and any(size % 1 for size in sizes):
        raise InputError("For dates, widths are whole numbers of years.")
    for finer, coarser in pairwise(sizes):
        if coarser <= finer or Fraction(str(coarser)) % Fraction(str(finer)):
            raise InputError(
                f"In widths, {coarser} is not a larger multiple of {finer}, so the bands would "
                "not nest. Use widths such as [5, 10, 20]."
            )
    return sizes
