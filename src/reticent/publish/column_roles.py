"""From a recipe's `[columns]` to the roles that a job takes."""

from collections.abc import Mapping
from pathlib import Path

from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.text import folded_name
from reticent.hierarchies.fitting import guess
from reticent.hierarchies.hierarchy import Hierarchy, HierarchyLike, builtin_named
from reticent.protect.closeness import TCloseness
from reticent.protect.diversity import (
    DEFAULT_MODEL,
    DistinctL,
    EntropyL,
    ProbabilisticL,
    RecursiveCL,
)
from reticent.protect.gain import MaxGain
from reticent.protect.models import Model
from reticent.protect.roles import Quasi, Roles
from reticent.publish.recipe import ColumnSettings, Privacy

PERSON_KEY = "person"


def beside(folder: Path, typed: str) -> Path:
    """A path in a recipe, which may have been typed on Windows."""
    return folder / Path(typed.replace("\\", "/")).expanduser()


def by_column(table: Table, columns: Mapping[str, ColumnSettings]) -> dict[str, ColumnSettings]:
    """The settings of every column, in the table's order and spelling."""
    found = {}
    for name, settings in columns.items():
        if (column := table.resolve(name)) in found:
            raise InputError(f"The recipe lists column {column!r} twice.")
        found[column] = settings
    if unlisted := [name for name in table.frame.columns if name not in found]:
        raise InputError(
            f"The recipe gives no role to {listed(unlisted, most=40)} of {table.origin.name}. List "
            'every column under [columns]; the role "drop" leaves one out.'
        )
    return {name: found[name] for name in table.frame.columns}


def roles_of(
    table: Table,
    columns: Mapping[str, ColumnSettings],
    person: str | None,
    privacy: Privacy,
    folder: Path,
) -> Roles:
    quasi, sensitive, keep, keys = {}, {}, [], {}
    for name, settings in columns.items():
        try:
            hierarchy = _hierarchy(table, name, settings, folder)
            if settings.role == "sensitive":
                sensitive[name] = _models(settings, hierarchy)
        except InputError as error:
            raise InputError(f"In the recipe, column {name!r}: {error}") from None
        if settings.role == "quasi":
            cap = (
                privacy.max_group_dropped if settings.max_dropped is None else settings.max_dropped
            )
            levels = settings.min_level, settings.max_level
            quasi[name] = Quasi(hierarchy, settings.importance, *levels, cap)
        elif settings.role == "keep":
            keep.append(name)
        elif settings.role == "pseudonym":
            keys[name] = folded_name(settings.key or (PERSON_KEY if name == person else name))
    accepted = {name: s.accept for name, s in columns.items() if s.accept is not None}
    return Roles(quasi, sensitive, keep, keys, accepted)


def _hierarchy(table: Table, name: str, settings: ColumnSettings, folder: Path) -> HierarchyLike:
    options = settings.model_dump(
        include={"top", "bottom", "widths", "date_order"}, exclude_none=True
    )
    if settings.role == "keep":
        return None
    if settings.hierarchy is not None and not builtin_named(settings.hierarchy):
        if options:
            raise InputError(f"{min(options)} is for built-in hierarchies, not for a file.")
        return beside(folder, settings.hierarchy)
    if not options:
        return settings.hierarchy
    kind = settings.hierarchy or ("date" if settings.date_order else guess(table.column(name)))
    return Hierarchy.builtin(kind, **options)


def _models(settings: ColumnSettings, hierarchy: HierarchyLike) -> list[Model]:
    models: list[Model] = []
    if settings.distinct_l is not None:
        models.append(DistinctL(settings.distinct_l))
    if settings.entropy_l is not None:
        models.append(EntropyL(settings.entropy_l))
    if settings.probabilistic_l is not None:
        models.append(ProbabilisticL(settings.probabilistic_l))
    if settings.recursive_cl is not None:
        c, l = settings.recursive_cl
        models.append(RecursiveCL(c, l))  # type: ignore[arg-type]
    if settings.t is not None:
        models.append(TCloseness(settings.t, settings.distance, hierarchy))
    if settings.max_gain is not None:
        models.append(MaxGain(settings.max_gain, settings.prior))
    return models or [DEFAULT_MODEL]
