"""From a recipe and its files to a job."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.grouping import load_kernels
from reticent.core.table import Table
from reticent.core.threads import meanwhile
from reticent.core.unit import People, people_of
from reticent.handover.staging import SHARE
from reticent.io.load import load
from reticent.protect.date_shifts import draw_shifts, require_hidden_shifts, shifted
from reticent.protect.job import Job
from reticent.protect.problem import Standard
from reticent.protect.roles import make_part
from reticent.protect.safe_harbor import Harbor, apply_safe_harbor
from reticent.publish.column_roles import beside, by_column, roles_of
from reticent.publish.earlier import Earlier
from reticent.publish.evidence import PARTS
from reticent.publish.perturbing_steps import (
    Step,
    refuse_governed,
    refuse_series,
    steps_of,
    with_sample,
)
from reticent.publish.recipe import MAIN_TABLE, ColumnSettings, Recipe, read_recipe


@dataclass(frozen=True, eq=False)
class Source:
    """One file as it was read."""

    path: Path
    table: Table
    people: People
    columns: Mapping[str, ColumnSettings]
    sample_of: "tuple[Source, Ints] | None" = None
    """If `table` holds a sample: the whole file, and the rows of it that were taken."""

    @property
    def whole(self) -> "Source":
        return self.sample_of[0] if self.sample_of else self

    def in_whole(self, rows: Ints) -> Ints:
        return self.sample_of[1].take(rows) if self.sample_of else rows


@dataclass(frozen=True, eq=False)
class Prepared:
    recipe_path: Path
    recipe: Recipe
    sources: Mapping[str, Source]
    job: Job
    shifts: pl.DataFrame | None
    harbors: Mapping[str, Harbor]
    earlier: Earlier | None
    steps: tuple[Step, ...]

    def is_perturbed(self, table: str, column: str) -> bool:
        return any(step.table == table and column in step.columns for step in self.steps)


def standard_of(recipe: Recipe) -> Standard:
    privacy = recipe.privacy
    return Standard(
        privacy.k, privacy.max_dropped, privacy.method, privacy.objective, privacy.time_limit
    )


def prepare(recipe_path: Path, data: Path | None = None, after: Path | None = None) -> Prepared:
    # The first step and the last may import SciPy, as Numba does: two threads must not at once.
    recipe = read_recipe(recipe_path)
    with meanwhile(load_kernels):
        prepared = _prepared(recipe, recipe_path, data, after)
    _check_analyses(recipe, prepared.sources)
    return prepared


def _prepared(recipe: Recipe, recipe_path: Path, data: Path | None, after: Path | None) -> Prepared:
    privacy, folder = recipe.privacy, recipe_path.parent
    standard = standard_of(recipe)
    series = privacy.series or after is not None
    if series and recipe.person is None:
        raise InputError(
            "A series of releases needs `person` in the recipe: a column that names each person "
            "alike in every release."
        )
    if after is not None and (after / SHARE / PARTS).is_dir():
        raise InputError(f"The release in {after} was made in parts, so no series can follow it.")
    earlier = None if after is None else Earlier.read(after)
    if series:
        refuse_series(recipe, earlier)
    sources = {name: _read(recipe, name, folder, data) for name in recipe.all_tables}
    steps = steps_of(recipe, sources)
    sources = with_sample(steps, sources, recipe.weight)
    shifts = _shifts(recipe, sources, earlier)
    parts, harbors = [], {}
    for name, source in sources.items():
        table, people = source.table, source.people
        roles = roles_of(table, source.columns, people.column, privacy, folder)
        moving = {c: s.date_order for c, s in source.columns.items() if s.shift_dates}
        if moving and shifts is not None:
            table = shifted(table, people, moving, shifts)
        if privacy.preset:
            harbors[name] = harbor = apply_safe_harbor(
                table, people, roles, blocked_zips=privacy.blocked_zips, missing=recipe.missing
            )
            table, roles = harbor.table, harbor.roles
        part = make_part(name, table, people, roles, recipe.missing)
        if shifts is not None:
            require_hidden_shifts(part, moving)
            if earlier:
                earlier.require_never_shown_true(part, moving)
        parts.append(harbors[name].described(part) if privacy.preset else part)
    if privacy.preset:
        refuse_governed(steps, harbors)
    job = Job(
        tuple(parts),
        standard,
        privacy.max_rows_per_person,
        person_columns_only=privacy.linkable == "person-columns",
        series=series,
        past=earlier.past_for(parts, standard) if earlier else None,
    )
    return Prepared(recipe_path, recipe, sources, job, shifts, harbors, earlier, steps)


def _read(recipe: Recipe, name: str, folder: Path, data: Path | None) -> Source:
    settings = recipe.all_tables[name]
    if name == MAIN_TABLE and data is not None:
        path = data
    elif settings.data is not None:
        path = beside(folder, settings.data)
    else:
        raise InputError('The recipe names no file. Add data = "FILE" at its top, or use --data.')
    table = load(path, missing=recipe.missing, sheet=settings.sheet, expect=list(settings.columns))
    columns = by_column(table, settings.columns)
    people = people_of(table, settings.person or recipe.person, recipe.one_row_per_person)
    return Source(path, table, people, columns)


def _shifts(
    recipe: Recipe, sources: Mapping[str, Source], earlier: Earlier | None
) -> pl.DataFrame | None:
    known = earlier.shifts if earlier else None
    moving = [n for source in sources.values() for n, s in source.columns.items() if s.shift_dates]
    if not moving:
        return known
    if recipe.privacy.preset:
        raise PrivacyError(
            f"Shifted dates are not Safe Harbor. Remove shift_dates from {listed(moving)}, and the "
            "preset keeps their year."
        )
    everyone = [source.people for source in sources.values()]
    return draw_shifts(everyone, recipe.privacy.max_shift_days, known)


def _check_analyses(recipe: Recipe, sources: Mapping[str, Source]) -> None:
    """A mistyped finding is refused now, not after the search."""
    if recipe.weight is not None:
        sources[MAIN_TABLE].table.resolve(recipe.weight)
    if recipe.findings:
        from reticent.risk.findings import check_findings

        for name, source in sources.items():
            check_findings(
                [f for f in recipe.findings if f.table == name],
                source.whole.table,
                missing=recipe.missing,
            )
