"""What a recipe asks to perturb, refused early where it would mislead; and its sample."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.core.unit import people_of
from reticent.protect.safe_harbor import Harbor
from reticent.publish.earlier import Earlier
from reticent.publish.perturbing_settings import SAMPLE, Perturbation
from reticent.publish.recipe import MAIN_TABLE, Recipe

if TYPE_CHECKING:
    from reticent.publish.preparing import Source

PERTURBED = "perturbed"
"""The key of the manifest that lists a release's methods."""


@dataclass(frozen=True, eq=False)
class Step:
    table: str
    columns: tuple[str, ...]
    """Empty for a sample."""
    settings: Perturbation


def refuse_series(recipe: Recipe, earlier: Earlier | None) -> None:
    if recipe.perturb or (earlier and earlier.manifest.get(PERTURBED)):
        fix = "Remove [[perturb]]." if recipe.perturb else "The earlier release was perturbed."
        raise PrivacyError(
            "Perturbation cannot be part of a series: a reader who combines the releases would "
            f"undo it. {fix}"
        )


def steps_of(recipe: Recipe, sources: Mapping[str, "Source"]) -> tuple[Step, ...]:
    steps = []
    for each in recipe.perturb:
        if (table := each.table or MAIN_TABLE) not in sources:
            raise InputError(f"[[perturb]] names the table {table!r}, and there is none.")
        steps.append(Step(table, tuple(map(sources[table].table.resolve, each.columns)), each))
    if sum(each.method == SAMPLE for each in recipe.perturb) > 1:
        raise InputError("The recipe asks for two samples. Keep one.")
    taken = [(step.table, name) for step in steps for name in step.columns]
    for table, name in taken:
        _require_free(table, name, sources, taken.count((table, name)))
    for each in recipe.perturb:
        if not each.accept.strip():
            raise PrivacyError(
                f'{each.method} has no formal guarantee, so it needs accept = "your reason" in its '
                "[[perturb]]."
            )
    return tuple(steps)


def refuse_governed(steps: tuple[Step, ...], harbors: Mapping[str, Harbor]) -> None:
    ruled = [c for step in steps for c in step.columns if c in harbors[step.table].governed]
    if ruled:
        raise PrivacyError(
            f"The Safe Harbor rules decide how {listed(ruled)} is shown, so it cannot be perturbed."
        )


def _require_free(table: str, name: str, sources: Mapping[str, "Source"], steps: int) -> None:
    settings = sources[table].columns[name]
    if settings.role != "keep":
        raise InputError(
            f'Only a column with the role "keep" can be perturbed, and {name!r} is '
            f"{settings.role!r}. Perturbation never counts towards k or a sensitive model."
        )
    if steps + settings.shift_dates > 1:
        raise InputError(f"Column {name!r} is perturbed twice. Choose one method.")
    for other, source in sources.items():
        twin = source.table.find(name)
        if other != table and twin and source.columns[twin].role != "drop":
            raise PrivacyError(
                f"{name!r} is also released in the table {other!r}, which could undo its "
                "perturbation. Drop it there, or rename it if it is another fact."
            )


def with_sample(
    steps: tuple[Step, ...], sources: dict[str, "Source"], weight: str | None
) -> dict[str, "Source"]:
    """The sources cut down to the sampled people, so that k holds among those."""
    step = next((step for step in steps if step.settings.method == SAMPLE), None)
    if step is None or not len(sources[MAIN_TABLE].table):
        return sources
    from reticent.protect.perturbation.withholding import chosen_people

    share = step.settings.options["share"]
    require_number("The share of a sample", share, above=0, most=1)
    everyone = pl.concat([_ids(source) for source in sources.values()]).unique()
    chosen = everyone.filter(chosen_people(len(everyone), share)).implode()
    drawn = {}
    for name, source in sources.items():
        rows = np.flatnonzero(_ids(source).is_in(chosen).to_numpy()[source.people.codes])
        table, person = source.table.take(rows), source.people.column
        if name == MAIN_TABLE and (column := scaled_weight(source, weight)):
            table = _scaled(table, column, share)
        people = people_of(table, person, person is None)
        drawn[name] = replace(source, table=table, people=people, sample_of=(source, rows))
    return drawn


def scaled_weight(main: "Source", weight: str | None) -> str | None:
    """The column of survey weights, unless it is protected as it stands."""
    column = None if weight is None else main.table.resolve(weight)
    return column if column and main.columns[column].role in ("keep", "drop") else None


def _scaled(table: Table, weight: str, share: float) -> Table:
    """A sampled person also stands for those who were not taken."""
    from reticent.risk.matrices import numbers_in

    weights = pl.Series(weight, numbers_in(table, weight) / share).round_sig_figs(12)
    return replace(table, frame=table.frame.with_columns(as_text(weights)))


def _ids(source: "Source") -> pl.Series:
    ids = source.people.ids
    return (pl.int_range(source.people.count, eager=True) if ids is None else ids).alias("id")
