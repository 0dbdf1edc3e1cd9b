"""Segments, loops, and the steps that plan searches are made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeVar

import numpy as np
import polars as pl

from reticent.algebra import shapes
from reticent.algebra.kinds import NUMBER, kind_of
from reticent.algebra.operators import Columns, operator
from reticent.algebra.ops.relational import beside, numbered, resolved
from reticent.algebra.steps import Step
from reticent.core.arguments import require_number
from reticent.core.errors import InputError, SignatureError, suggestion
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.explore.bins import as_numbers

Anything = TypeVar("Anything")
_Variables = dict[str, list[tuple[type, Columns]]]


@dataclass(frozen=True, eq=False, repr=False)
class Segments(Result):
    """A table, cut into parts that agree in some columns."""

    table: pl.DataFrame
    by: tuple[str, ...]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        keys = numbered(self.table[name] for name in self.by)
        groups = keys.with_row_index("rows").group_by(keys.columns, maintain_order=True)
        return (self.table[rows] for rows in groups.agg("rows")["rows"])

    def summary(self) -> str:
        return f"{self.table.height:,} rows in segments by {', '.join(self.by)}."


@operator(flow="derives", task="prepare", columns=shapes.same, reads_named=True)
def segment(data: pl.DataFrame, *, by: Sequence[str]) -> Segments:
    """Cut a table into the parts that agree in some columns."""
    if not (keys := resolved(data, by)):
        raise InputError("Name the columns to cut the table by in `by`.")
    return Segments(data, tuple(keys))


@operator(flow="derives", task="convert")
def to_table(result: Result | pl.DataFrame | float) -> pl.DataFrame:
    """Any result's table, as data for further steps. A number goes into the column `value`."""
    if isinstance(result, int | float):
        return pl.DataFrame({"value": [result]})
    table = getattr(result, "table", result)
    if not isinstance(table, pl.DataFrame):
        raise InputError(f"{type(result).__name__} has no table.")
    return table


def _each_segment(step: Step) -> _Variables:
    return {"do": [(pl.DataFrame, step.data.columns)]}


@operator(flow="derives", task="repeat", loop=_each_segment)
def for_each(segments: Segments, do: Callable[[Any], Any]) -> pl.DataFrame:
    """Run steps on each segment, and stack their tables beside the segments' keys."""
    tables = []
    for part in segments:
        table = to_table(do(part))
        keys = (name for name in segments.by if name not in table.columns)
        tables.append(
            beside(
                pl.DataFrame([part[n].new_from_index(0, table.height) for n in keys]),
                table.get_columns(),
            )
        )
    return (
        pl.concat(tables, how="diagonal_relaxed") if tables else segments.table[list(segments.by)]
    )


def _each_round(step: Step) -> _Variables:
    state: tuple[type, Columns] = (step.data.gives, None)
    return {
        "do": [state] if step["over"] is None else [state, (object, None)],
        "until": [state, state],
    }


def _keeps_kind(step: Step) -> None:
    start, after, test = (
        kind_of(s.gives) for s in (step.data, step["do"].result, step["until"].result)
    )
    if after != start:
        raise SignatureError(f"repeat_until starts with {start}, so do must give it, not {after}.")
    if test != NUMBER:
        raise SignatureError(f"until must give a number, as agreement and score do, not {test}.")


@operator(flow="derives", task="repeat", loop=_each_round, check=_keeps_kind)
def repeat_until(
    start: Anything,
    do: Callable[..., Any],
    *,
    until: Callable[[Any, Any], Any],
    at_least: float = 1,
    over: Sequence[Any] | None = None,
    rounds: int = 100,
) -> Anything:
    """Repeat steps until `until(before, after)` is `at_least` some number, or rounds run out.

    With `over`, `do` also gets the next of its values in each round, and they end the loop too.
    """
    require_number("at_least", at_least)
    require_number("rounds", rounds, least=1, whole=True)
    state = start
    extras = ([value] for value in over) if over is not None else ([] for _ in range(int(rounds)))
    for _, extra in zip(range(int(rounds)), extras, strict=False):
        before, state = state, do(state, *extra)
        if until(before, state) >= at_least:
            break
    return state


@operator(flow="derives", task="evaluate", names=())
def score(result: Result | pl.DataFrame, column: str) -> float:
    """The mean of one column of a result's table."""
    table = to_table(result)
    value = as_numbers(table[Table(table).resolve(column)]).mean()
    return value if isinstance(value, float) else float("nan")


@operator(task="evaluate")
def attribute(result: Result, name: str) -> float:
    """A number that a result keeps for the holder, such as `loss`. It is always private."""
    numbers = {k: v for k, v in vars(result).items() if isinstance(v, int | float) and k[0] != "_"}
    if name not in numbers:
        raise InputError(f"The result has no number {name!r}. {suggestion(name, numbers)}")
    return float(numbers[name])


@operator(flow="derives", task="evaluate")
def average(number: float, others: Sequence[float]) -> float:
    """The mean of several numbers."""
    return fmean([number, *others])


@operator(task="convert")
def pair(first: Any, second: Any) -> tuple[Any, Any]:
    """Two results from one run, for the holder, such as patterns and the data they extend."""
    return first, second


def _people(data: pl.DataFrame, person: str | None) -> tuple[np.ndarray, int]:
    people = people_of(Table(data), person, person is None)
    return people.codes, people.count


@operator(flow="derives", task="evaluate", rows="drops", columns=shapes.same, reads_named=True)
def fold(
    data: pl.DataFrame,
    *,
    index: int,
    folds: int = 5,
    held_out: bool = False,
    person: str | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """The rows to learn from in one fold of a cross-validation, or those `held_out`.

    A person's rows stay together.
    """
    owners, people = _people(data, person)
    require_number("folds", folds, least=2, most=max(people, 2), whole=True)
    require_number("index", index, least=0, most=folds - 1, whole=True)
    require_number("seed", seed, least=0, whole=True)
    dealt = np.random.default_rng(int(seed)).permutation(people) % int(folds)
    return data.filter((dealt[owners] == index) == held_out)


@operator(flow="derives", task="evaluate", columns=shapes.same, reads_named=True)
def shuffle(
    data: pl.DataFrame, columns: Sequence[str], *, person: str | None = None, seed: int = 0
) -> pl.DataFrame:
    """Deal each of some columns out afresh, for a permutation test. It protects nothing.

    A column that is constant for each person is dealt among people; any other, within each person.
    """
    require_number("seed", seed, least=0, whole=True)
    generator = np.random.default_rng(int(seed))
    owners, people = _people(data, person)
    first = np.zeros(people, np.int64)
    first[owners] = np.arange(data.height)
    dealt = {}
    for name in resolved(data, columns):
        cells = data[name]
        if cells.equals(cells.gather(first[owners])):
            rows = generator.permutation(first)[owners]
        else:
            rows = np.empty(data.height, np.int64)
            rows[np.argsort(owners)] = np.lexsort((generator.random(data.height), owners))
        dealt[name] = cells.gather(rows)
    return pl.DataFrame([dealt.get(cells.name, cells) for cells in data])
