"""Finding the column that says which person a row is about."""

import numpy as np

from reticent.publish.scan_traits import Trait, traits_of
from reticent.risk.cells import Cells
from reticent.risk.headers import Topic
from reticent.risk.identifiers import Kind, detect_in

_PERSONAL = (Kind.RECORD_NUMBER, Kind.NATIONAL_NUMBER, Kind.PLAN_NUMBER, Kind.EMAIL)
_KEYS = (*_PERSONAL, Kind.CODE, Kind.ACCOUNT, Kind.LICENCE, Kind.NAME, None)


def find_person(columns: list[Cells]) -> tuple[str | None, str]:
    """The likeliest column, or None, and a sentence on why. Each row is taken as one person."""
    traits = traits_of(columns)
    lasting = [c for c in columns if traits.get(c.column.name) in (Trait.SEX, Trait.BIRTH)]
    ranked = [
        (rank, cells.distinct, -at)
        for at, cells in enumerate(columns)
        if _may_be_key(cells, traits.get(cells.column.name)) and (rank := _rank(cells, lasting))
    ]
    if not ranked:
        return None, "No column seems to identify a person, so each row is taken as one person."
    chosen = columns[-max(ranked)[2]]
    if chosen.distinct < chosen.filled:
        why = "repeats as a person's number does, so people are counted, not rows"
    else:
        why = "has another value in each row, so nobody seems to have two rows"
    return chosen.column.name, f"{chosen.column.name!r} {why}."


def _may_be_key(cells: Cells, trait: Trait | None) -> bool:
    """A key of letters alone, or a full name, also passes for one of many labels."""
    if trait is not Trait.LABEL:
        return trait is None
    found = detect_in(cells)
    return found is not None and (found.kind is not Kind.NAME or cells.share(r"\S+ .+") >= 0.9)


def _rank(cells: Cells, lasting: list[Cells]) -> float:
    """A key that repeats outranks one that does not: counting rows as people overstates k."""
    if cells.distinct < 3 or cells.about(Topic.MEASURE, Topic.BODY, Topic.CLINICAL, Topic.AGE):
        return 0
    found = detect_in(cells)
    kind = found and found.kind
    if kind not in _KEYS or (kind is None and not cells.scattered):
        return 0
    named = kind in _PERSONAL or (kind is Kind.CODE and cells.about(Topic.PERSON))
    if cells.about(Topic.EVENT) and not cells.about(Topic.PERSON):
        return 0
    if cells.distinct == cells.filled:
        usable = kind not in (None, Kind.NAME) and not cells.column.has_missing
        return 1 + named if usable else 0
    if cells.filled < (0.9 if named or (kind is Kind.CODE and lasting) else 1) * len(cells.column):
        return 0
    stays = [_stays(trait, cells) for trait in lasting]
    if named and (cells.about(Topic.PERSON) or all(stays)):
        return 5 if all(stays) else 3
    if not all(stays):
        return 0
    many_repeats = cells.filled - cells.distinct >= max(10, 0.1 * cells.filled)
    if kind is Kind.NAME:  # Namesakes are common, so a person's own number outranks a name.
        return 1.5 * many_repeats
    if kind is Kind.CODE or (stays and many_repeats and (kind or cells.share(r"\w+") == 1)):
        return 4 if kind else 3
    return 0


def _stays(trait: Cells, key: Cells) -> bool:
    """Whether rows with one key nearly always agree in a trait, far more than others do."""
    known = trait.column.present & key.column.present
    keys, values = key.column.codes[known], trait.column.codes[known]
    highest = np.zeros(key.distinct, np.int32)
    np.maximum.at(highest, keys, values)
    sizes = np.bincount(keys, minlength=key.distinct)
    mixed = np.count_nonzero(np.bincount(keys[values != highest[keys]]))
    by_chance = 1 - ((trait.counts / trait.filled) ** 2).sum()
    return bool(mixed <= 0.2 * by_chance * np.count_nonzero(sizes > 1))
