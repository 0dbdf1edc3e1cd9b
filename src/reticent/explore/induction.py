"""Attribute-oriented induction: a table generalized until it is short enough to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.explore.codes import cells_of
from reticent.explore.cubes import Cube
from reticent.explore.dimensions import Dimension, Hierarchies, dimensions_of
from reticent.explore.facts import COUNT, Facts
from reticent.explore.measures import Measure
from reticent.explore.reading import Columns, chosen
from reticent.io.cells import is_plain
from reticent.io.load import TableLike, load
from reticent.report.words import count

Strategy = Literal["fewest-rows", "balanced", "priority"]


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Result):
    """`table` is the prime relation: the generalized rows, each with its `count`."""

    table: pl.DataFrame
    decisions: pl.DataFrame
    """For each `column`, its `action`, its `level` and the `reason`."""
    cube: Cube
    """The same cells, to drill down from."""

    def summary(self) -> str:
        rows = count(len(self.cube._facts.source), "row")
        lines = [f"{rows} summarized in {len(self.table):,}."]
        for column, action, level, reason in self.decisions.iter_rows():
            if action != "kept":
                lines.append(f"{column}: {action}{f' to {level}' if level else ''} ({reason}).")
        return "\n".join(lines)

    def crosstab(
        self: "Summary", rows: Columns, columns: Columns, measure: str = COUNT
    ) -> pl.DataFrame:
        """The prime relation by two sets of its columns, with totals."""
        for name in names(rows) + names(columns):
            if self.cube._facts.source.resolve(name) not in self.cube.levels:
                raise InputError(
                    f"{name!r} is not in the summary. Raise the thresholds, summarize fewer "
                    "columns, or give it a hierarchy."
                )
        return self.cube.pivot(rows, columns, measure)


def summarize(
    data: TableLike,
    *,
    columns: Columns | None = None,
    hierarchies: Hierarchies | None = None,
    max_values: int | Mapping[str, int] = 8,
    max_rows: int | None = 30,
    strategy: Strategy | None = None,
    priority: Columns = (),
    person: str | None = None,
    sum: Columns = (),
    mean: Columns = (),
) -> Summary:
    """Generalize or remove columns until few distinct rows are left, and count those.

    Args:
        data: A file or a frame.
        columns: The columns to describe the rows by. By default, all but the person and measures.
        hierarchies: As for `cube`. A column whose coarser column is also described is removed.
        max_values: The attribute threshold: the most values that a column keeps. A dict sets it
            for some columns, and leaves 8 for the rest.
        max_rows: The relation threshold: the most rows of the result. None sets no limit.
        strategy: Which column is generalized next to meet `max_rows`: the one that leaves the
            "fewest-rows", the least generalized one ("balanced", the default), or by "priority".
        priority: Columns in the order in which to generalize them; the rest follow, balanced.
        person: The column that says who a row is about. It adds the measure `people`.
        sum: Columns to add up.
        mean: Columns to average.
    """
    strategy = strategy or ("priority" if priority else "balanced")
    require_choice("strategy", strategy, get_args(Strategy))
    if (strategy == "priority") != bool(priority):
        raise InputError('The strategy "priority" and a list of columns as priority go together.')
    if max_rows is not None:
        require_number("max_rows", max_rows, least=1, whole=True)
    table = load(data, expect=names(columns))
    measures = [Measure("sum", name) for name in chosen(table, sum)]
    measures += [Measure("mean", name) for name in chosen(table, mean)]
    aside = {*chosen(table, person), *(measure.column for measure in measures)}
    rest = [cells.name for cells in table.frame if is_plain(cells) and cells.name not in aside]
    if not (described := chosen(table, columns) or rest):
        raise InputError(f"There is no column to summarize in {table.origin.name}.")
    if person is not None and table.resolve(person) in described:
        raise InputError(f"{person!r} identifies people, so it cannot describe them as well.")
    limits = dict.fromkeys(described, 8 if isinstance(max_values, Mapping) else max_values)
    if isinstance(max_values, Mapping):
        limits |= {table.resolve(name): most for name, most in max_values.items()}
    for most in limits.values():
        require_number("max_values", most, least=1, whole=True)
    dimensions = dimensions_of(table, described, hierarchies)
    facts = Facts.gather(table, dimensions, measures, person)
    named = chosen(table, list(hierarchies or ()))
    levels, reasons = {}, {}
    for each in dimensions:
        start = _within(each, limits[each.name], described, each.name in named)
        levels[each.name], reasons[each.name] = start
    if max_rows is not None:
        for name in _shorten(facts, levels, max_rows, strategy, chosen(table, priority)):
            reasons[name] = f"to leave at most {count(max_rows, 'row')}"
    result = Cube(pl.DataFrame(), {}, facts).at(levels)
    decisions = [_decision(each, levels[each.name], reasons[each.name]) for each in dimensions]
    schema = dict.fromkeys(("column", "action", "level", "reason"), pl.String)
    return Summary(result.table, pl.DataFrame(decisions, schema, orient="row"), result)


def _within(
    dimension: Dimension, most: int, described: Sequence[str], named: bool
) -> tuple[int, str | None]:
    """The finest level that meets the attribute threshold, and why it is not level 0."""
    sizes = [rung.labels.count() for rung in dimension.rungs]
    if sizes[0] <= most:
        return 0, None
    many = count(sizes[0], "value")
    # Cutting digits off what merely looks like a code, such as a phone number, describes nothing.
    if dimension.top == 1 or (dimension.fitted.kind == "prefix" and not named):
        return dimension.top, f"{many} and no hierarchy"
    level = next((at for at, size in enumerate(sizes) if size <= most), dimension.top)
    if dimension.fitted.kind == "columns":
        for rung in dimension.rungs[1 : level + 1]:
            if rung.name in described:
                return dimension.top, f"{many}, covered by {rung.name}"
    return level, many if level < dimension.top else f"over {count(most, 'value')} at every level"


def _shorten(
    facts: Facts, levels: dict[str, int], most: int, strategy: str, priority: Sequence[str]
) -> set[str]:
    """Raise `levels` until the relation threshold is met; the columns that were raised."""
    dimensions, raised = facts.dimensions, set[str]()
    leaves = {name: facts.leaves[name] for name in levels if levels[name] < dimensions[name].top}
    parts = len(facts.counts)

    def size(name: str, level: int) -> int:
        return len(dimensions[name].rungs[level].labels)

    def cells(step: str | None = None) -> Ints:
        at = {name: levels[name] + (name == step) for name in leaves}
        at = {name: level for name, level in at.items() if level < dimensions[name].top}
        codes = [dimensions[name].rungs[level].codes[leaves[name]] for name, level in at.items()]
        return cells_of(codes, [size(*pair) for pair in at.items()], parts).first

    @cache
    def evenness(name: str, level: int) -> float:
        shares = np.bincount(facts.codes(name, level), facts.counts) / len(facts.source)
        return float(-shares @ np.log(shares) / np.log(max(len(shares), 2)))

    def cost(name: str) -> tuple[float, ...]:
        level, top = levels[name], dimensions[name].top
        values = size(name, level)
        if strategy == "fewest-rows":
            return values == 1, len(cells(name)), -values
        rank = priority.index(name) if name in priority else len(priority)
        if level + 1 < top:
            return values == 1, rank, 0, level / top, -values
        # Removal comes last, and takes what is already blurred or nearly constant first.
        return values == 1, rank, 1, level == 0, evenness(name, level)

    # Each round goes on from the last one's cells, which are ever fewer.
    while (parts := len(first := cells())) > most:
        leaves = {n: each[first] for n, each in leaves.items() if levels[n] < dimensions[n].top}
        levels[name := min(leaves, key=cost)] += 1
        raised.add(name)
    return raised


def _decision(dimension: Dimension, level: int, reason: str | None) -> tuple[str | None, ...]:
    if level == dimension.top:
        return dimension.name, "removed", None, reason
    if level == 0:
        return dimension.name, "kept", None, None
    return dimension.name, "generalized", dimension.rungs[level].name, reason
