"""Segments, loops, and the steps that plan searches are made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Any, TypeVar

import numpy as np
import polars as pl

from reticent.algebra import shapes
from reticent.algebra.kinds import NUMBER, kind_of
from reticent.algebra.operators import Columns, operator
from reticent.algebra.ops.relational import numbered, resolved
from reticent.algebra.steps import Step
from reticent.core.arguments import require_number
from reticent.core.arrays import Codes, Ints
from reticent.core.errors import InputError, SignatureError, suggestion
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.explore.bins import as_numbers
from reticent.explore.reading import only

Anything = TypeVar("Anything")
_Variables = dict[str, list[tuple[type, Columns]]]


@dataclass(frozen=True, eq=False, repr=False)
class Segments(Result):
    """A table, cut into parts that agree in some columns."""

    table: pl.DataFrame
    by: tuple[str, ...]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        headings, parts = self.table.columns, numbered(self.table)
        keys = [str(headings.index(name)) for name in self.by]
        for part in parts.partition_by(keys):
            part.columns = headings
            yield part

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
    firsts, results = [], []
    for part in segments:
        firsts.append(part.head(1))
        results.append(do(part))
    if not results:
        return only(Table(segments.table), segments.by).frame
    keys = only(Table(pl.concat(firsts)), segments.by).frame
    if all(isinstance(result, int | float) for result in results):
        values = pl.Series("value", results, strict=False)
        return pl.DataFrame([*(cells for cells in keys if cells.name != "value"), values])
    tables = list(map(to_table, results))
    # A key that some tables hold themselves cannot be added to all at once.
    held = [cells for cells in keys if any(cells.name in table for table in tables)]
    for at, table in enumerate(tables):
        if lacking := [c.new_from_index(at, table.height) for c in held if c.name not in table]:
            tables[at] = table.hstack(lacking)
    owners = np.repeat(np.arange(len(tables)), [table.height for table in tables])
    stacked = pl.concat(tables, how="diagonal_relaxed")
    return pl.DataFrame([*(c.gather(owners) for c in keys if c.name not in stacked), *stacked])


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
    kept = (_folds_of(people, int(folds), int(seed)) == index) == held_out
    return data.filter(kept if person is None else kept[owners])


@lru_cache(1)
def _folds_of(people: int, folds: int, seed: int) -> np.ndarray:
    """Each person's fold. A cross-validation asks for it twice a fold."""
    order = np.random.default_rng(seed).permutation(people)
    return (order % folds).astype(np.min_scalar_type(folds))


@operator(flow="derives", task="evaluate", columns=shapes.same, reads_named=True)
def shuffle(
    data: pl.DataFrame, columns: Sequence[str], *, person: str | None = None, seed: int = 0
) -> pl.DataFrame:
    """Deal each of some columns out afresh, for a permutation test. It protects nothing.

    A column that is constant for each person is dealt among people; any other, within each person.
    """
    require_number("seed", seed, least=0, whole=True)
    generator = np.random.default_rng(int(seed))
    people = None if person is None else _people(data, person)
    dealt = {}
    for name in resolved(data, columns):
        cells = data[name]
        if people is None:
            dealt[name] = cells.shuffle(int(generator.integers(2**63)))
        else:
            dealt[name] = cells.gather(_dealt(cells, *people, generator))
    return pl.DataFrame([dealt.get(cells.name, cells) for cells in data])


def _dealt(cells: pl.Series, owners: Codes, people: int, generator: np.random.Generator) -> Ints:
    first = np.zeros(people, np.int64)
    first[owners] = np.arange(len(cells))
    if cells.equals(cells.gather(first[owners])):
        return generator.permutation(first)[owners]
    rows = np.empty(len(cells), np.int64)
    rows[np.argsort(owners)] = np.lexsort((generator.random(len(cells)), owners))
    return rows
