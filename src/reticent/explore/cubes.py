"""Data cubes: measures by dimensions, at any level of their hierarchies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice
from reticent.core.arrays import Mask
from reticent.core.errors import InputError, listed, suggestion
from reticent.core.fitted_rows import FittedRows
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.engine.choosing import is_large, refuse
from reticent.engine.counted import CountedTable
from reticent.engine.large import streamed
from reticent.explore.crosstabs import crosstab, side_by_side
from reticent.explore.dimensions import Dimension, Hierarchies, dimensions_of
from reticent.explore.facts import COUNT, Facts
from reticent.explore.large_facts import large_facts
from reticent.explore.measures import Measure
from reticent.explore.reading import Columns, chosen
from reticent.io.load import TableLike, load
from reticent.report.words import count


@dataclass(frozen=True, eq=False, repr=False)
class Cube(Result):
    """`table` has a row for each cell that holds rows. Every operation gives a new cube."""

    table: pl.DataFrame
    levels: Mapping[str, int]
    """The dimensions that are shown, each with its level."""
    _facts: Facts
    _kept: Mask | None = None
    """Which of the finest cells slicing and dicing have left."""
    _learnt_filters: tuple[str, ...] = ()

    def summary(self) -> str:
        shown = [
            f"{name} ({self._facts.dimensions[name].rungs[level].name})" if level else name
            for name, level in self.levels.items()
        ]
        rows = count(self.table[COUNT].sum(), "row")  # type: ignore[arg-type]
        by = f", by {', '.join(shown)}" if shown else ""
        return f"{count(len(self.table), 'cell')} from {rows}{by}."

    @property
    def footprints(self) -> pl.DataFrame:
        """Every level of every dimension, with its number of labels."""
        return pl.DataFrame(
            {"dimension": name, "level": level, "name": rung.name, "labels": len(rung.labels)}
            for name, dimension in self._facts.dimensions.items()
            for level, rung in enumerate(dimension.rungs)
        )

    def roll_up(self: "Cube", dimension: str, to: int | str | None = None) -> "Cube":
        """Coarsen a dimension by one level, or `to` a level. At "all", it is left out."""
        return self._moved(dimension, to, 1)

    def drill_down(self: "Cube", dimension: str, to: int | str | None = None) -> "Cube":
        """Refine a dimension by one level, or `to` a level. One that was left out comes back."""
        return self._moved(dimension, to, -1)

    def at(self, levels: Mapping[str, int | str]) -> "Cube":
        """Put several dimensions at the given levels, by number or by name."""
        wanted = dict(self.levels)
        for name, level in _by_dimension("levels", levels).items():
            dimension = self._dimension(name)
            wanted[dimension.name] = dimension.level(level)
        shown = {
            name: wanted[name]
            for name, dimension in self._facts.dimensions.items()
            if name in wanted and (not wanted[name] or wanted[name] < dimension.top)
        }
        table = self._facts.table(shown, self._kept)
        return Cube(table, shown, self._facts, self._kept, self._learnt_filters)

    def slice(self: "Cube", dimension: str, value: Any, level: int | str | None = None) -> "Cube":
        """Keep one label of a dimension, which is then left out."""
        diced = self._diced({dimension: [value]}, {} if level is None else {dimension: level})
        return diced.at({dimension: self._dimension(dimension).top})

    def dice(
        self: "Cube", labels: Mapping[str, Any], levels: Mapping[str, int | str] | None = None
    ) -> "Cube":
        """Keep some labels of some dimensions, at the levels that are shown or at `levels`."""
        return self._diced(labels, levels or {}).at({})

    def pivot(
        self: "Cube", rows: Columns, columns: Columns, measure: str = COUNT, totals: bool = True
    ) -> pl.DataFrame:
        """A crosstab of one measure. Dimensions on neither side are rolled up."""
        down, across = (
            {each.name: self.levels.get(each.name, 0) for each in map(self._dimension, names(side))}
            for side in (rows, columns)
        )
        if not down or not across or down.keys() & across.keys():
            raise InputError(
                "A crosstab needs one dimension for its rows, another for its columns."
            )
        measure = Table(self.table).find(str(measure)) or measure
        require_choice("measure", measure, self.table.columns[len(self.levels) :])
        return crosstab(self._facts, self._kept, down, across, measure, totals)

    def drill_across(self: "Cube", other: "Cube", suffix: str = "_other") -> pl.DataFrame:
        """Two cubes' measures side by side, rolled up to the dimensions that both show."""
        if not isinstance(other, Cube):
            raise InputError("drill_across takes another cube, made by rt.explore.cube.")
        shared = [name for name in self.levels if name in other.levels]
        if not shared:
            raise InputError("The cubes show no dimension of the same name.")
        for name in shared:
            ours, theirs = (
                each._facts.dimensions[name].rungs[each.levels[name]] for each in (self, other)
            )
            if ours.name != theirs.name:
                raise InputError(
                    f"One cube has {name!r} at the level {ours.name!r}, and the other at "
                    f"{theirs.name!r}. Bring both to the same level of one hierarchy."
                )
        sides = [
            each._facts.table({name: each.levels[name] for name in shared}, each._kept)
            for each in (self, other)
        ]
        return side_by_side(sides[0], sides[1], len(shared), suffix)

    def drill_through(self: "Cube", labels: Mapping[str, Any] | None = None) -> pl.DataFrame:
        """The source's rows behind the cube, or behind the cells with these labels."""
        refuse({"drill_through": isinstance(self._facts.source, CountedTable)})
        kept = self._diced(labels or {}, {})._kept
        frame = self._facts.source.frame
        return frame if kept is None else frame.filter(kept[self._facts.cell_of_row])

    def view(self: "Cube", learnt_labels: bool = False) -> pl.DataFrame:
        """The rows behind the cube, labelled at its levels, for `tabulate` or `query` to protect.

        It has a row for each source row, with its person, so people are still counted as people.

        Args:
            learnt_labels: Allow levels of built-in hierarchies that depend on all rows, such as
                bands. That suits `tabulate`; `query` refuses such rows.
        """
        refuse({"a cube's view": isinstance(self._facts.source, CountedTable)})
        rungs = {n: self._facts.dimensions[n].rungs[level] for n, level in self.levels.items()}
        learnt = [*self._learnt_filters, *(name for name, rung in rungs.items() if rung.learnt)]
        if learnt and learnt_labels is not True:
            raise InputError(
                f"The labels of {listed(dict.fromkeys(learnt))} were fitted to the data, so one "
                "person can change everyone's. For rt.dp.query, use a hierarchy of your own or "
                "the schema's bins. For rt.tables.tabulate, pass learnt_labels=True."
            )
        source, columns = self._facts.source.frame, []
        for name in source.columns:
            if (dimension := self._facts.dimensions.get(name)) is None:
                columns.append(source[name])
            elif not (rung := rungs.get(name)):
                continue
            elif (
                learnt_labels
                or dimension.fitted.kind == "file"
                or (self.levels[name] and dimension.fitted.kind == "date")
            ):
                columns.append(rung.labels.gather(rung.codes[dimension.leaves]).alias(name))
            else:
                # The row's own cell: which spelling is the commonest depends on other rows.
                cells = source[rung.name].alias(name)
                columns.append(cells.dt.date() if cells.dtype == pl.Datetime else cells)
        frame = pl.DataFrame(columns)
        if self._kept is not None and columns:
            frame = frame.filter(self._kept[self._facts.cell_of_row])
        return FittedRows(frame) if learnt_labels else frame

    def _dimension(self, name: str) -> Dimension:
        known = self._facts.dimensions
        if not isinstance(name, str) or (found := self._facts.source.find(name)) not in known:
            raise InputError(f"The cube has no dimension {name!r}. {suggestion(str(name), known)}")
        return known[found]

    def _moved(self, name: str, to: int | str | None, step: int) -> "Cube":
        dimension = self._dimension(name)
        now = self.levels.get(dimension.name, dimension.top)
        level = now + step if to is None else dimension.level(to)
        if not 0 <= level <= dimension.top:
            state = "left out" if step > 0 else "at its finest level"
            raise InputError(f"{dimension.name!r} is already {state}.")
        if (level - now) * step < 0:
            way = "Drill down" if step > 0 else "Roll up"
            raise InputError(f"{dimension.name!r} is at level {now}. {way} to reach {to!r}.")
        return self.at({dimension.name: level})

    def _diced(self, labels: Mapping[str, Any], levels: Mapping[str, int | str]) -> "Cube":
        """The same cube with fewer cells kept, and its table not yet worked out again."""
        given = {self._dimension(n).name: at for n, at in _by_dimension("levels", levels).items()}
        kept, learnt = self._kept, self._learnt_filters
        for name, wanted in _by_dimension("labels", labels).items():
            dimension = self._dimension(name)
            level = dimension.level(given.get(dimension.name, self.levels.get(dimension.name, 0)))
            if level == dimension.top:
                raise InputError(f'The level "all" of {dimension.name!r} has no labels to choose.')
            inside = dimension.matching(wanted, level)[self._facts.leaves[dimension.name]]
            kept = inside if kept is None else np.logical_and(kept, inside)
            learnt += (dimension.name,) * (
                dimension.rungs[level].learnt or dimension.fitted.guessed
            )
        return Cube(self.table, self.levels, self._facts, kept, learnt)


def _by_dimension(name: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"{name} must be a dict whose keys are dimensions.")
    return given


def cube(
    data: TableLike,
    *,
    by: Columns,
    hierarchies: Hierarchies | None = None,
    levels: Mapping[str, int | str] | None = None,
    person: str | None = None,
    sum: Columns = (),
    mean: Columns = (),
    min: Columns = (),
    max: Columns = (),
    midrange: Columns = (),
    std: Columns = (),
    variance: Columns = (),
    median: Columns = (),
    mode: Columns = (),
    distinct: Columns = (),
) -> Cube:
    """Count and measure rows by dimensions that can be rolled up, drilled down, sliced and diced.

    Each argument from `sum` on names the columns to measure so, and gives a column such as
    `cost_sum`. Medians, modes, distinct values and people are counted again from the rows at every
    step; all else adds up from the finest cells.

    Args:
        data: A file or a frame.
        by: The dimensions.
        hierarchies: By dimension, a hierarchy as in a release, or a list of ever coarser columns.
            Without one, numbers, dates and codes get the built-in one that suits them.
        levels: By dimension, the level to start at. By default, the finest.
        person: The column that says who a row is about. It adds the measure `people`.
    """
    asked = {"sum": sum, "mean": mean, "min": min, "max": max, "midrange": midrange, "std": std}
    asked |= {"variance": variance, "median": median, "mode": mode, "distinct": distinct}
    expected = [name for each in (by, *asked.values()) for name in names(each)]
    large = streamed(data) if is_large(data) else None
    table = large.header if large else load(data, expect=expected)
    if not (columns := chosen(table, by)):
        raise InputError("Name at least one column as a dimension (by).")
    if person is not None and table.resolve(person) in columns:
        raise InputError(f"{person!r} identifies people, so it cannot be a dimension as well.")
    measures = [Measure(how, name) for how, each in asked.items() for name in chosen(table, each)]
    if large:
        facts = large_facts(large, columns, hierarchies, measures, person)
    else:
        facts = Facts.gather(table, dimensions_of(table, columns, hierarchies), measures, person)
    return Cube(pl.DataFrame(), dict.fromkeys(columns, 0), facts).at(levels or {})
