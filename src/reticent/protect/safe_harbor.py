"""The Safe Harbor preset: a floor under every released age, date and ZIP code."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from reticent.check.safe_harbor import SMALL_ZIP_AREAS
from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Mask
from reticent.core.columns import Encoded, encode
from reticent.core.errors import InputError, PrivacyError
from reticent.core.table import Table
from reticent.core.unit import People
from reticent.hierarchies.fitting import fit
from reticent.hierarchies.hierarchy import DateOrder, Hierarchy, builtin_named
from reticent.hierarchies.sketch import STAR
from reticent.protect.job import Part
from reticent.protect.roles import Quasi, Roles
from reticent.protect.safe_harbor_columns import NINETY_YEARS, concern
from reticent.protect.safe_harbor_floors import AgeFloor, DateFloor, Floor, ZipFloor, ends, years_of
from reticent.protect.safe_harbor_rules import RULES, Rule, checklist_blocks, rule_of
from reticent.risk._variables import without
from reticent.risk.identifiers import detect

__all__ = ["Harbor", "apply_safe_harbor", "checklist_blocks"]

_REFUSED = {
    "place": "it names places smaller than a state",
    "part of a date": "it shows more of a date than the year",
}
_UNDER_A_YEAR = ("days", "months", "quarters")
_LATEST_PLAN = 20
"""A date more years ahead than this stands for "never"."""


@dataclass(frozen=True, eq=False)
class Harbor:
    """The table and roles to protect in place of the user's, and what was done."""

    table: Table
    roles: Roles
    checklist: tuple[Rule, ...]
    governed: Mapping[str, str]
    """Each coarsened column's kind: "zip", "date", "birth", "age", "age in months" and so on."""
    descriptions: Mapping[str, tuple[str, ...]]
    """What a reader sees at each level of the hierarchies that were replaced."""

    def described(self, part: Part) -> Part:
        """The part made from this table and these roles, with its levels named in words."""
        quasi = []
        for column in part.quasi:
            ladder = column.whole_ladder
            words = dict(enumerate(self.descriptions.get(column.name, ())))
            levels = tuple(
                replace(level, description=words.get(at, level.description))
                for at, level in enumerate(ladder.levels)
            )
            quasi.append(replace(column, whole_ladder=replace(ladder, levels=levels)))
        return replace(part, quasi=tuple(quasi))


def apply_safe_harbor(
    table: Table,
    people: People,
    roles: Roles,
    *,
    blocked_zips: Sequence[str] | None = None,
    missing: Sequence[str] = (),
) -> Harbor:
    """Coarsen every released age, date and ZIP code; raise PrivacyError for what cannot stay.

    Quasi columns get hierarchies that start at the floor. Other columns are rewritten.

    Args:
        blocked_zips: Three-digit areas to block as well as `SMALL_ZIP_AREAS`.
        missing: Texts that mean "no answer".
    """
    blocked = _blocked(blocked_zips or ())
    quasi = {table.resolve(name): settings for name, settings in roles.quasi.items()}
    released = [*quasi, *map(table.resolve, [*roles.sensitive, *roles.keep])]
    columns = {name: without(table.column(name), missing) for name in released}
    chosen = {name: _builtin(settings) for name, settings in quasi.items()}
    kinds = {
        name: concern(column, getattr(chosen.get(name), "kind", None))
        for name, column in columns.items()
    }
    _refuse(columns, kinds, people)
    governed = {name: kind for name, kind in kinds.items() if kind}
    years: dict[str, pl.Series] = {}
    orders: dict[str, DateOrder | None] = {}
    for name in (name for name, kind in governed.items() if kind in ("date", "birth")):
        order = getattr(chosen.get(name), "date_order", None)
        years[name], orders[name] = years_of(columns[name], order)
    first_year = _latest(list(years.values())) - 89
    events = [
        ends(years[name])[0][columns[name].codes] for name in years if governed[name] == "date"
    ]
    elapsed = _elapsed(events, people, bool(roles.keys), first_year)

    frame, done, descriptions = table.frame, {}, {}
    for name, kind in governed.items():
        column = columns[name]
        floor: Floor
        if kind == "zip":
            floor, done[name] = ZipFloor.of(column, blocked), "three digits, or 000 in small areas"
        elif name in years:
            floor = DateFloor(years[name], first_year)
            done[name] = f"the year alone, with years before {first_year} as one group"
        else:
            floor, done[name] = (
                AgeFloor.of(column, NINETY_YEARS[kind]),
                "90 years or older as one group",
            )
            if (telling := _telling(column, floor, elapsed)).any():
                cells = column.to_text().set(pl.Series(telling), None)
                column = encode(cells, table.origin)
                floor = AgeFloor(column.values, floor.limit)
                frame = frame.with_columns(cells)
                done[name] += ", and blank where later dates could add up to over 89"
        if name in quasi:
            settings = _with_date_order(quasi[name], chosen[name], orders.get(name))
            quasi[name], descriptions[name] = _above(floor, column, settings, missing)
        else:
            frame = frame.with_columns(floor.finest.gather(column.codes).alias(name))
    unchanged = frame is table.frame
    return Harbor(
        table if unchanged else Table(frame, table.origin, table.notes),
        replace(roles, quasi={name: quasi[table.resolve(name)] for name in roles.quasi}),
        _checklist(table, people, roles, kinds, done),
        governed,
        descriptions,
    )


def _blocked(extra: Sequence[str]) -> tuple[str, ...]:
    if isinstance(extra, str) or not all(re.fullmatch(r"[0-9]{3}", str(area)) for area in extra):
        raise InputError('blocked_zips must be a list of three-digit texts, such as ["036"].')
    return tuple(sorted({*SMALL_ZIP_AREAS, *map(str, extra)}))


def _builtin(settings: Quasi) -> Hierarchy | None:
    wanted = settings.hierarchy
    if isinstance(wanted, str) and builtin_named(wanted):
        return Hierarchy.builtin(wanted)
    return wanted if isinstance(wanted, Hierarchy) else None


def _refuse(
    columns: Mapping[str, Encoded], kinds: Mapping[str, str | None], people: People
) -> None:
    lines = []
    for name, kind in kinds.items():
        if kind in _REFUSED:
            lines.append(f"  - {name!r}: {_REFUSED[kind]} (rule {_letter(kind)})")
        elif kind is None and (found := detect(columns[name], people)):
            lines.append(f"  - {name!r}: {found.reason} (rule {rule_of(found.kind)})")
    if lines:
        fix = (
            'Drop each, or give a key the role "pseudonym". An accept does not override the preset.'
        )
        raise PrivacyError("\n".join(["Safe Harbor does not allow these columns:", *lines, fix]))


def _letter(kind: str) -> str:
    return "B" if kind in ("zip", "place") else "C"


def _latest(years: Sequence[pl.Series]) -> int:
    """The year in which ages are reckoned: this one, unless the table looks further ahead."""
    now = date.today().year
    known = np.concatenate([[now], *(ends(column)[0] for column in years)])
    return int(known[known <= now + _LATEST_PLAN].max())


def _elapsed(events: Sequence[Floats], people: People, linked: bool, first_year: int) -> Floats:
    """The years from each row's first date to its last, or to its person's if rows are linked."""
    if not events:
        return np.zeros(len(people.codes))
    years = np.where(
        np.array(events) <= first_year + 89, np.maximum(events, first_year - 1), np.nan
    )
    last = np.fmax.reduce(years)
    if linked:
        latest = np.full(people.count, np.nan)
        np.fmax.at(latest, people.codes, last)
        last = latest[people.codes]
    elapsed: Floats = np.nan_to_num(last - np.fmin.reduce(years))
    return elapsed


def _telling(column: Encoded, floor: AgeFloor, elapsed: Floats) -> Mask:
    """Rows with an age under 90 that the years between their dates would take beyond it."""
    ages = ends(floor.finest)[0][column.codes] * 90 / floor.limit
    telling: Mask = (ages < 90) & (ages + elapsed >= 90)
    return telling


def _with_date_order(settings: Quasi, chosen: Hierarchy | None, order: DateOrder | None) -> Quasi:
    if order and (settings.hierarchy is None or (chosen and chosen.kind == "date")):
        return replace(settings, hierarchy=replace(chosen or Hierarchy("date"), date_order=order))
    return settings


def _above(
    floor: Floor, column: Encoded, settings: Quasi, missing: Sequence[str]
) -> tuple[Quasi, tuple[str, ...]]:
    """The user's hierarchy from the floor up. Level 0 stays, unused, for loss to count from."""
    levels = fit(settings.hierarchy, column, missing=missing).levels
    highest = np.inf if settings.max_level is None else settings.max_level
    require_number(
        f"The min_level of {column.name!r}", settings.min_level, least=0, most=highest, whole=True
    )
    lowest = min(int(settings.min_level), len(levels) - 1)
    finest = floor.finest
    steps: list[tuple[pl.Series, str]] = []
    first = levels[lowest].labels.gather(levels[lowest].codes)
    if floor.lift(first) is None and _refines(first, finest):
        steps.append((finest, floor.description))
    allowed = len(steps)
    for at, level in enumerate(levels[lowest:], start=lowest):
        labels = level.labels.gather(level.codes)
        lifted = labels if (labels == STAR).all() else floor.lift(labels)
        below = steps[-1][0] if steps else finest
        if lifted is None or not _refines(below, lifted):
            continue
        if not steps or lifted.n_unique() < below.n_unique() or (lifted == STAR).all():
            raised = not at or level.description in _UNDER_A_YEAR
            steps.append((lifted, floor.description if raised else level.description))
            allowed += at <= highest
    if not steps or not steps[-1][0].eq_missing(STAR).all():
        steps.append((pl.repeat(STAR, len(finest), eager=True), "hidden"))
    rows = zip(column.values, *(labels for labels, _ in steps), strict=True)
    lifted_settings = replace(
        settings, hierarchy=Hierarchy.from_rows(rows), min_level=1, max_level=max(allowed, 1)
    )
    return lifted_settings, ("original values", *(description for _, description in steps))


def _refines(finer: pl.Series, coarser: pl.Series) -> bool:
    return pl.DataFrame({"finer": finer, "coarser": coarser}).n_unique() == finer.n_unique()


def _checklist(
    table: Table,
    people: People,
    roles: Roles,
    released: Mapping[str, str | None],
    done: Mapping[str, str],
) -> tuple[Rule, ...]:
    found: dict[str, dict[str, str]] = {letter: {} for letter in RULES}
    keys = set(map(table.resolve, roles.keys))
    for name in table.frame.columns:
        if name in released:
            if kind := released[name]:
                found[_letter(kind)][name] = done[name]
            continue
        with suppress(InputError):  # A dropped column may hold lists or bytes.
            identifier = detect(table.column(name), people)
            if name in keys:
                letter = rule_of(identifier.kind) if identifier else "R"
                found[letter][name] = "replaced by random pseudonyms"
            elif kind := concern(table.column(name)):
                found[_letter(kind)][name] = "dropped"
            elif identifier:
                found[rule_of(identifier.kind)][name] = "dropped"
    return tuple(Rule(letter, title, found[letter]) for letter, (title, _) in RULES.items())
