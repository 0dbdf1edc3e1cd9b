"""Operators on tables. Rows keep their order, and a column's name is never a pattern."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Literal

import numpy as np
import polars as pl

from reticent.algebra import shapes
from reticent.algebra.conditions import Condition, required
from reticent.algebra.operators import Columns, Reach, operator
from reticent.algebra.steps import Step
from reticent.algebra.units import among, is_among
from reticent.core.arguments import names, require_choice
from reticent.core.errors import InputError, SignatureError, listed
from reticent.core.table import Table
from reticent.core.text import as_text, folded_name
from reticent.explore.bins import as_numbers

RELATIONAL = {"flow": "derives", "task": "prepare", "reads_named": True}
_SUFFIX = "_right"


def resolved(data: pl.DataFrame, columns: str | Iterable[str] | None) -> list[str]:
    if not isinstance(columns, Iterable | None):
        raise InputError(f"Columns are named by texts, not by {columns!r}.")
    exact, table = set(data.columns), Table(data)
    found = (n if isinstance(n, str) and n in exact else table.resolve(n) for n in names(columns))
    return list(dict.fromkeys(found))


def numbered(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Columns named by their place, for Polars calls that would read a name as a pattern."""
    return pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)])


@operator(**RELATIONAL, rows="own", columns=shapes.same)
def select(data: pl.DataFrame, where: Condition, *, strict: bool = True) -> pl.DataFrame:
    """The rows that meet a condition.

    A cell that must be a number or a date and is none is an error, or missing if not `strict`.
    """
    return data.filter(required(where).holds(Table(data), strict))


def _projected(step: Step) -> Columns:
    kept, dropped = step.named("columns"), step.named("without")
    there = kept if step["columns"] is not None else step.data.columns
    return None if there is None else tuple(filterfalse(among(dropped), there))


def _keeps_person(step: Step, person: str | None) -> Reach:
    left_out = step["columns"] is not None and not is_among(person, step.named("columns"))
    lost = person is not None and (left_out or is_among(person, step.named("without")))
    return "mixed" if lost else "own"


@operator(**RELATIONAL, rows=_keeps_person, columns=_projected, names=("columns", "without"))
def project(
    data: pl.DataFrame, columns: Sequence[str] | None = None, *, without: Sequence[str] = ()
) -> pl.DataFrame:
    """Some columns, in the order given, or all but some."""
    dropped = set(resolved(data, without))
    kept = data.columns if columns is None else resolved(data, columns)
    if not (kept := [name for name in kept if name not in dropped]):
        raise InputError("project would leave no column. Name at least one to keep.")
    return pl.DataFrame([data[name] for name in kept])


def _joined(step: Step) -> Columns:
    left, right = step.data.columns, step["other"].columns
    if step["how"] in ("semi", "anti"):
        return left
    if left is None or right is None:
        return None
    added, taken = filterfalse(among(step.named("on")), right), among(left)
    return (*left, *(name + _SUFFIX * taken(name) for name in added))


def _joins_own(step: Step, person: str | None) -> Reach:
    lookup = all(source["public"] for source in step["other"].sources())
    if is_among(person, step.named("on")) and not lookup:
        # Whether one_match fails would tell on whoever has two rows.
        return "mixed" if step["one_match"] else "both"
    if step["how"] in ("semi", "anti"):
        return "own" if lookup else "drops"
    return "own" if lookup and (person is not None or step["one_match"]) else "mixed"


def _keys_on_both(step: Step) -> None:
    step.require_columns(step["other"], step.named("on"))


@operator(**RELATIONAL, rows=_joins_own, columns=_joined, check=_keys_on_both)
def join(
    data: pl.DataFrame,
    other: pl.DataFrame,
    *,
    on: Sequence[str],
    how: Literal["inner", "left", "semi", "anti"] = "inner",
    one_match: bool = False,
) -> pl.DataFrame:
    """Each row beside the rows of another table that have the same keys.

    Missing keys match nothing. A name that is taken gains `_right`. "semi" keeps the rows that
    have a match and "anti" the others. `one_match` refuses keys that `other` holds twice.
    """
    require_choice("how", how, ("inner", "left", "semi", "anti"))
    if not names(on):
        raise InputError("Name the columns to join by in `on`.")
    their_keys = resolved(other, on)
    left, right = _keys([data[n] for n in resolved(data, on)], [other[n] for n in their_keys])
    if one_match and right.drop_nulls().is_duplicated().any():
        raise InputError(f"The other table repeats a value of {listed(their_keys)}.")
    pairs = left.with_row_index("left").join(
        right.with_row_index("right"), left.columns, how, maintain_order="left_right"
    )
    if how in ("semi", "anti"):
        return data[pairs["left"]]
    taken = among(data.columns)
    rest = pl.DataFrame([cells for cells in other if cells.name not in their_keys])
    matched = rest[pairs["right"]] if rest.width else rest
    added = [cells.alias(cells.name + _SUFFIX * taken(cells.name)) for cells in matched]
    # In a lookup, every row stays as it is.
    lookup = pairs.height == data.height and not (np.diff(pairs["left"].to_numpy()) != 1).any()
    return beside(data if lookup else data[pairs["left"]], added)


def beside(data: pl.DataFrame, added: Sequence[pl.Series]) -> pl.DataFrame:
    every = [*data.columns, *(cells.name for cells in added)]
    if len(set(every)) < len(every):
        twice = [name for name, times in Counter(every).items() if times > 1]
        raise InputError(f"Two columns would be named {listed(twice)}. Leave one out with project.")
    return data.hstack(list(added)) if data.width else pl.DataFrame(list(added))


def _keys(ours: list[pl.Series], theirs: list[pl.Series]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Columns that differ in type meet as text, in which 7 and 7.0 are one."""
    pairs = [
        (a, b) if a.dtype == b.dtype else (as_text(a), as_text(b))
        for a, b in zip(ours, theirs, strict=True)
    ]
    return numbered(a for a, _ in pairs), numbered(b for _, b in pairs)


def _same_columns(step: Step) -> None:
    ours, theirs = step.data.columns, step["other"].columns
    if ours and theirs and (odd := set(map(folded_name, ours)) ^ set(map(folded_name, theirs))):
        raise SignatureError(
            f"{step.operator.name} needs the same columns on both sides, and only one has "
            f"{listed(sorted(odd))}. Use project first."
        )


def _aligned(data: pl.DataFrame, other: pl.DataFrame) -> list[pl.Series]:
    if data.width != other.width:
        raise InputError("Both tables need the same columns. Use project first.")
    return [other[name] for name in resolved(other, data.columns)]


def _both_of_a_person(step: Step, person: str | None) -> Reach:
    return "mixed" if person is None else "both"


@operator(**RELATIONAL, rows=_both_of_a_person, columns=shapes.same, check=_same_columns)
def union(data: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """The rows of one table, then those of another. Repeats stay."""
    if data.schema == other.schema:
        return data.vstack(other)

    def stacked(ours: pl.Series, theirs: pl.Series) -> pl.Series:
        if ours.dtype != theirs.dtype and not (
            ours.dtype.is_numeric() and theirs.dtype.is_numeric()
        ):
            ours, theirs = as_text(ours), as_text(theirs)
        both = pl.concat([numbered([ours]), numbered([theirs])], how="vertical_relaxed")
        return both.to_series().alias(ours.name)

    return pl.DataFrame(list(map(stacked, data, _aligned(data, other))))


@operator(flow="derives", task="prepare", rows="drops", columns=shapes.same, check=_same_columns)
def difference(data: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """The rows that another table does not hold."""
    left, right = _keys(data.get_columns(), _aligned(data, other))
    rows = left.lazy().with_row_index("row")
    kept = rows.join(right.lazy(), left.columns, "anti", nulls_equal=True, maintain_order="left")
    return data[kept.select("row").collect().to_series()]


@operator(flow="derives", task="prepare")
def transpose(data: pl.DataFrame, *, column: str, name: str = "name") -> pl.DataFrame:
    """Rows as columns, headed by the values of `column`; the old headings go into `name`."""
    (heading,) = resolved(data, column)
    headings = as_text(data[heading])
    if headings.has_nulls() or headings.is_duplicated().any() or name in headings:
        raise InputError(
            f"Column {heading!r} must hold a different name, not {name!r}, in each row."
        )
    cells = [each for each in data if each.name != heading]
    if not (cells and data.height):
        raise InputError("There is nothing to transpose: the table has no other cells.")
    if not all(each.dtype.is_numeric() for each in cells):
        cells = [as_text(each) for each in cells]
    turned = numbered(cells).transpose(column_names=headings.to_list())
    return turned.insert_column(0, pl.Series(name, [each.name for each in cells]))


_TOTALS = ("sum", "mean", "min", "max")


def _aggregated(step: Step) -> Columns:
    totals = (f"{name}_{total}" for total in _TOTALS for name in step.named(total))
    return (*step.named("by"), "count", *totals)


def _within_person(step: Step, person: str | None) -> Reach:
    return "own" if is_among(person, step.named("by")) else "mixed"


@operator(**RELATIONAL, rows=_within_person, columns=_aggregated)
def aggregate(
    data: pl.DataFrame,
    *,
    by: Sequence[str] = (),
    sum: Sequence[str] = (),
    mean: Sequence[str] = (),
    min: Sequence[str] = (),
    max: Sequence[str] = (),
    strict: bool = True,
) -> pl.DataFrame:
    """A row for each group, with its `count` and totals such as `cost_sum`."""
    keys = resolved(data, by)
    wanted = [
        (name, total)
        for total, columns in zip(_TOTALS, (sum, mean, min, max), strict=True)
        for name in resolved(data, columns)
    ]
    numbers = [as_numbers(data[name], strict=strict) for name, _ in wanted]
    frame = numbered([*(data[name] for name in keys), *numbers, *data.get_columns()[:1]])
    totals = [getattr(pl.nth(at), total)() for at, (_, total) in enumerate(wanted, len(keys))]
    groups = frame.group_by(frame.columns[: len(keys)], maintain_order=True) if keys else None
    grouped = frame.select(pl.len(), *totals) if groups is None else groups.agg(pl.len(), *totals)
    grouped = grouped.cast({"len": pl.Int64})
    headings = [*keys, "count", *(f"{name}_{total}" for name, total in wanted)]
    return beside(pl.DataFrame(), list(map(pl.Series.alias, grouped, headings)))
