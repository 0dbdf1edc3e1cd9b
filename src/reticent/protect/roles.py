"""Turning what a user says of each column into a part of a job. Every door comes through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from reticent.core.arguments import require_number
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_QUASI_COLUMNS
from reticent.core.table import Table
from reticent.core.unit import People
from reticent.hierarchies.fitting import fit
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.protect.job import Part
from reticent.protect.models import Model, Sensitive
from reticent.protect.problem import DropCap, QuasiColumn
from reticent.risk.drop_rates import groups_of


@dataclass(frozen=True)
class Quasi:
    """A quasi-identifier with more settings than its hierarchy.

    Args:
        hierarchy: A `Hierarchy`, a built-in one's name or a file; None builds one from the values.
        importance: The exponent of this column in the loss. Higher keeps more of its detail.
        min_level: The finest level that may be released.
        max_level: The coarsest level that may be released.
        max_dropped: The largest share of its rows that any one group of this column may lose.
    """

    hierarchy: HierarchyLike = None
    importance: float = 1
    min_level: int = 0
    max_level: int | None = None
    max_dropped: float | None = None


@dataclass(frozen=True)
class Roles:
    """Columns by role, named as the user typed them."""

    quasi: Mapping[str, Quasi]
    sensitive: Mapping[str, Sequence[Model]] = field(default_factory=dict)
    keep: Sequence[str] = ()
    keys: Mapping[str, str] = field(default_factory=dict)
    accepted: Mapping[str, str] = field(default_factory=dict)


def make_part(
    name: str, table: Table, people: People, roles: Roles, missing: Sequence[str] = ()
) -> Part:
    if not len(table):
        raise InputError(f"There are no rows in {table.origin.name}, so nothing can be released.")
    if len(roles.quasi) > MAX_QUASI_COLUMNS:
        raise InputError(f"At most {MAX_QUASI_COLUMNS} columns can be quasi-identifiers.")
    as_written = _distinct(table, [*roles.quasi, *roles.sensitive, *roles.keep])
    _distinct(table, [*as_written, *roles.keys])
    if people.column in as_written:
        raise InputError(
            f"Column {people.column!r} identifies the person, so it cannot be released. Drop it, "
            'or give it the role "pseudonym" in a recipe.'
        )
    for column, reason in roles.accepted.items():
        if not isinstance(reason, str) or not reason.strip():
            raise InputError(f"The accept of column {column!r} must give a reason in words.")
    table.encoded([*roles.quasi, *roles.sensitive])
    quasi = tuple(_quasi_column(table, *item, missing) for item in roles.quasi.items())
    caps = tuple(
        DropCap(groups_of(column.whole_ladder), settings.max_dropped)
        for column, settings in zip(quasi, roles.quasi.values(), strict=True)
        if settings.max_dropped is not None
    )
    sensitive = tuple(
        Sensitive(table.column(column), model, missing)
        for column, models in roles.sensitive.items()
        for model in models
    )
    return Part(
        name,
        table,
        people,
        quasi,
        sensitive,
        keep=tuple(map(table.resolve, roles.keep)),
        keys={table.resolve(column): key for column, key in roles.keys.items()},
        accepted={table.resolve(column): reason for column, reason in roles.accepted.items()},
        caps=caps,
    )


def _distinct(table: Table, names: Iterable[str]) -> list[str]:
    found = [table.resolve(name) for name in names]
    if len(set(found)) < len(found):
        twice = sorted({name for name in found if found.count(name) > 1})
        raise InputError(f"A column takes one role only, and {listed(twice)} is named twice.")
    return found


def _quasi_column(table: Table, name: str, settings: Quasi, missing: Sequence[str]) -> QuasiColumn:
    require_number(f"The importance of {name!r}", settings.importance, above=0, most=1e6)
    if settings.max_dropped is not None:
        require_number(f"The max_dropped of {name!r}", settings.max_dropped, least=0, most=1)
    ladder = fit(settings.hierarchy, table.column(name), missing=missing)
    highest = len(ladder.levels) - 1
    if settings.max_level is not None:
        require_number(f"The max_level of {name!r}", settings.max_level, least=0, whole=True)
        settings = replace(settings, max_level=int(settings.max_level))
    most = highest if settings.max_level is None else settings.max_level
    # A built-in hierarchy has as many levels as the values call for, so a level may not exist.
    require_number(f"The min_level of {name!r}", settings.min_level, least=0, whole=True)
    if settings.max_level is not None and settings.min_level > most:
        raise InputError(f"The min_level of {name!r} is above its max_level.")
    if settings.min_level and not ladder.nested:
        raise InputError(
            f"min_level cannot be used on {name!r}: its hierarchy has one label under two parents. "
            "Give the two nodes different labels."
        )
    least = min(int(settings.min_level), highest)
    return QuasiColumn(ladder, settings.importance, least, settings.max_level, settings.hierarchy)
