"""Telling which columns an outsider could know, and which they must not learn."""

from datetime import date
from enum import IntEnum

import numpy as np

from reticent.hierarchies.guessing import judge
from reticent.risk.cells import Cells
from reticent.risk.headers import Topic


class Trait(IntEnum):
    """What an outsider could know, the most useful to researchers first."""

    AGE = 0
    SEX = 1
    BIRTH = 2
    POSTCODE = 3
    ORIGIN = 4
    DATE = 5
    PLACE = 6
    STATUS = 7
    LABEL = 8


DESCRIPTIONS = {
    Trait.AGE: "an age",
    Trait.SEX: "sex or gender",
    Trait.BIRTH: "a date or year of birth",
    Trait.POSTCODE: "a postcode or area code",
    Trait.ORIGIN: "ethnicity, nationality or language",
    Trait.DATE: "a date or part of one",
    Trait.PLACE: "a place",
    Trait.STATUS: "family, education or work",
    Trait.LABEL: "one of many labels, some of them rare",
}
_BY_VALUES = {
    Trait.SEX: (
        "m|f|w|v|h|(?:fe)?male|(?:wo)?man|m(?:ä|ae)nnlich|weiblich|mann|frau|homme|femme|hombre"
        "|mujer|masculin[oe]?|f[eé]m[ei]nin[oe]?|maschio|femmina|vrouw"
    ),
    Trait.ORIGIN: ".*(?:white|black|asian|hispanic|latino|african|caucasian|native).*",
    Trait.STATUS: (
        ".*(?:married|single|divorced|widow|separated|ledig|verheiratet|geschieden|mari[eé]"
        "|c[eé]libataire|casad|solter|bachelor|master|school|college|employed|retired"
        r"|husband|wife|child).*|(?:mrs?|ms|miss)\.?"
    ),
}
_BY_HEADER = (
    (Topic.POSTCODE, Trait.POSTCODE),
    (Topic.ORIGIN, Trait.ORIGIN),
    (Topic.PLACE, Trait.PLACE),
    (Topic.STATUS, Trait.STATUS),
    (Topic.DEATH, Trait.DATE),
)
_NOT_DEMOGRAPHIC = (Topic.MEASURE, Topic.BODY, Topic.CLINICAL, Topic.SENSITIVE)


def traits_of(columns: list[Cells]) -> dict[str, Trait]:
    """The likely quasi-identifiers, by header where it helps and by values where it does not."""
    found = {c.column.name: trait for c in columns if (trait := _trait(c)) is not None}
    rest = [cells for cells in columns if cells.column.name not in found and cells.distinct > 1]
    # Of `Age` and `AgeAtFirstSmoke`, the person's own age is the one that everybody has.
    ages = [cells for cells in rest if cells.about(Topic.AGE)]
    if ages := sorted(ages, key=lambda c: (judge(c.column)[0] != "age", -c.filled, c.length)):
        found[ages[0].column.name] = Trait.AGE
    elif Trait.BIRTH not in found.values():
        found |= {cells.column.name: Trait.AGE for cells in rest if _could_be_ages(cells)}
    return found


def is_sensitive(cells: Cells) -> bool:
    if cells.about(Topic.AGE, Topic.TALLY):
        return False
    return cells.about(Topic.SENSITIVE) or (cells.diagnoses and cells.distinct >= 5)


def _trait(cells: Cells) -> Trait | None:
    if cells.distinct < 2 or cells.about(Topic.AGE):
        return None
    if cells.dated or cells.share(r"(?:19|20)\d\d-[01]\d") >= 0.9:
        return Trait.BIRTH if cells.about(Topic.BIRTH) else Trait.DATE
    if cells.about(Topic.BIRTH) and not cells.about(Topic.BODY, Topic.PLACE):
        return Trait.BIRTH if cells.distinct > 12 or cells.length == 4 else Trait.DATE
    if cells.about(Topic.SEX) and cells.distinct <= 8:
        return Trait.SEX
    if cells.about(*_NOT_DEMOGRAPHIC) and not cells.about(Topic.POSTCODE):
        return None
    for topic, trait in _BY_HEADER:
        if cells.about(topic):
            return trait
    return _number_trait(cells) if cells.numeric else _word_trait(cells)


def _number_trait(cells: Cells) -> Trait | None:
    if cells.about(Topic.KEY, Topic.PERSON, Topic.TALLY):
        return None
    low, high = np.nanmin(cells.numbers), np.nanmax(cells.numbers)
    if cells.share(r"\d{4}") == 1 and low >= 1900 and high <= date.today().year:
        return Trait.BIRTH if high - low >= 30 else Trait.DATE
    if cells.share(r"\d{5}") >= 0.97 and cells.share(r".*00") < 0.5 and cells.distinct >= 5:
        return Trait.POSTCODE
    return None


def _word_trait(cells: Cells) -> Trait | None:
    for trait, words in _BY_VALUES.items():
        matched = cells.share(f"(?i){words}") * len(cells.sample)
        if matched >= max(2, 0.4 * len(cells.sample)):
            return trait
    if cells.share(r"\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d]|\d{4} ?[A-Z]{2}") >= 0.9:
        return Trait.POSTCODE
    if cells.distinct >= 12 and cells.share(r"\D+") >= 0.8:
        return Trait.LABEL
    return None


def _could_be_ages(cells: Cells) -> bool:
    if cells.about(*_NOT_DEMOGRAPHIC, Topic.TALLY) or cells.share(r"\d{1,3}") < 0.97:
        return False
    low, high = np.nanmin(cells.numbers), np.nanmax(cells.numbers)
    return bool(cells.distinct >= 10 and 50 <= high <= 115 and high - low >= 25)
