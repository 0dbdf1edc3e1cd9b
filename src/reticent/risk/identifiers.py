"""Recognising direct identifiers, by their values and by their headers."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from reticent.core.columns import Encoded
from reticent.core.unit import People
from reticent.risk._names import holds_name
from reticent.risk.cells import Cells, remembered
from reticent.risk.headers import Topic


class Kind(StrEnum):
    """What an identifier holds. Each of Safe Harbor's 18 rules has one or more kinds."""

    NAME = "names of people"
    ADDRESS = "street addresses"
    COORDINATE = "map coordinates"
    DATE = "exact dates"
    PHONE = "telephone numbers"
    FAX = "fax numbers"
    EMAIL = "e-mail addresses"
    NATIONAL_NUMBER = "social security or other national numbers"
    RECORD_NUMBER = "personal record numbers"
    PLAN_NUMBER = "health plan numbers"
    ACCOUNT = "account or card numbers"
    LICENCE = "licence, passport or certificate numbers"
    VEHICLE = "vehicle numbers"
    DEVICE = "device numbers"
    URL = "web addresses"
    IP_ADDRESS = "IP addresses"
    BIOMETRIC = "biometric data"
    IMAGE = "pictures"
    HOUSEHOLD = "household numbers"
    CODE = "identifying codes"
    FREE_TEXT = "free text"


@dataclass(frozen=True)
class Detection:
    kind: Kind
    reason: str
    """A clause that starts with "it" or "its", and quotes no cell."""


# One cell with any of these, anywhere in it, is enough.
_UNMISTAKABLE = {
    Kind.EMAIL: r"[A-Za-z0-9_.+-]@[^ @]+\.[A-Za-z]{2}",
    Kind.NATIONAL_NUMBER: (
        r"(?:^|[^0-9A-Za-z-])(?:[0-9]{3}-[0-9]{2}-[0-9]{4}|[0-9]{3} [0-9]{2} [0-9]{4}"
        r"|[0-9]{3}\.[0-9]{3}\.[0-9]{3}-[0-9]{2})(?:$|[^0-9A-Za-z-])"
    ),
    Kind.PHONE: (
        r"(?:^|[^0-9A-Za-z.-])(?:(?:\([0-9]{3}\) ?|(?:1-)?[0-9]{3}[-.])[0-9]{3}[-.][0-9]{4}"
        r"|\+[0-9]{1,3}(?:[ ()-]{0,2}[0-9]){8,12})(?:$|[^0-9-])"
    ),
}
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_STREET = (
    "st|street|ave|avenue|rd|road|ln|lane|dr|drive|blvd|boulevard|way|court|ct|place|pl|close"
    "|terrace|crescent|square|highway|apt|suite|unit|rue|chemin"
)
# These count when many values have the shape.
_SHAPES = (
    (Kind.URL, r"(?i)(?:https?://|www\.)\S+"),
    (Kind.IP_ADDRESS, rf"(?=.*\d{{3}}|10\.){_OCTET}(?:\.{_OCTET}){{3}}(?::\d+)?"),
    (Kind.DEVICE, r"(?i)[\da-f]{2}(?:[:-][\da-f]{2}){5}"),
    (Kind.IP_ADDRESS, r"(?i)(?=.*::|(?:.*:){7})[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}"),
    (Kind.CODE, r"(?i)\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\}?|(?=.*[a-f])[\da-f]{16,}"),
    (Kind.ACCOUNT, r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7} ?[A-Z\d]{0,3}|\d{4}(?:[ -]\d{4}){3}"),
    (Kind.COORDINATE, r"(?i)(?:point ?)?[(\[]?-?\d{1,3}\.\d{3,}[,; ]+-?\d{1,3}\.\d{3,}[)\]]?"),
    (Kind.IMAGE, r"(?i)data:image/.*|.*\.(?:jpe?g|png|dcm)"),
    (Kind.PHONE, r"\(?0\d{1,4}\)?(?:[ /-]\d{2,8}){1,4}(?<=.{10})(?<![-/]\d\d[-/]\d{4})"),
    (
        Kind.ADDRESS,
        rf"(?i)\d+[a-z]?,? (?:(?:\S+ ){{1,3}}(?:{_STREET})|rue|avenue|chemin)\b.*|p\.?o\.? box \d.*"
        r"|\D*(?:stra(?:ss|ß)e|str\.|weg|gasse|platz|allee|straat|laan|gatan|vej) \d.*"
        r"|(?:calle|avenida|via|viale|piazza|rua) \D+\d.*",
    ),
)
_NAMED_NUMBERS = (
    "FAX PHONE EMAIL NATIONAL_NUMBER RECORD_NUMBER PLAN_NUMBER VEHICLE LICENCE ACCOUNT DEVICE "
    "BIOMETRIC IMAGE ADDRESS"
)
_WORDS = r"[^\W\d_]+\d{0,3}(?:[ ,.'’-]+[^\W\d_]+\d{0,3}){0,4}\.?"
_AMOUNT = r"[-+<>≤≥=~$€£(\[ ]{0,3}\d[\d.,' ]*"
_QUANTITY = rf"{_AMOUNT}(?:[%°$€£]|[^\W\d]{{1,6}})?(?:/[^\W\d]{{1,4}})?"
_READING = rf"{_QUANTITY}|\d{{1,3}}[/:]\d{{1,3}}(?::\d\d)?(?: ?\D{{2,4}})?"
_BAND = r"[(\[$]?[\d.,]+ ?(?:-|–|to|,) ?\$?[\d.,]+[)\]]|\d+0 ?(?:-|–|to) ?\d+[09]"
_QUANTITIES = (Topic.MEASURE, Topic.TALLY, Topic.BODY, Topic.AGE)
_FEW = 8
"""Fewer values than this differ from each other by chance."""


def detect(column: Encoded, people: People) -> Detection | None:
    """Why a column looks like a direct identifier, or None if it does not.

    Measurements pass even when no two are equal. So do ages, postcodes and the dates of events,
    which identify only in combination.
    """
    return detect_in(Cells(column, people))


@remembered
def detect_in(cells: Cells) -> Detection | None:
    """As `detect`, for a caller who looks at the cells too."""
    if cells.column.name == cells.people.column:
        return Detection(Kind.RECORD_NUMBER, "it says which person a row is about")
    if not cells.distinct:
        return None
    if found := _unmistakable(cells):
        return found
    if cells.distinct == 1 and cells.filled > 1:
        return None
    if cells.dated:
        return _date(cells)
    return _by_header(cells) or (_number(cells) if cells.numeric else _text(cells))


def _unmistakable(cells: Cells) -> Detection | None:
    texts = cells.values
    if cells.distinct == len(cells.sample):
        if not any("@" in text or sum(map(str.isdigit, text)) >= 9 for text in texts.to_list()):
            return None
    elif cells.numeric:
        texts = texts.filter(np.isnan(cells.numbers) | texts.str.starts_with("+").to_numpy())
    texts = texts.filter(texts.str.contains("|".join(_UNMISTAKABLE.values())))
    for kind, pattern in _UNMISTAKABLE.items():
        if len(texts) and texts.str.contains(pattern).any():
            named = Kind.FAX if kind is Kind.PHONE and cells.about(Topic.FAX) else kind
            some = "" if 2 * len(texts) > cells.distinct else " in some cells"
            return Detection(named, f"it holds {named}{some}")
    return None


def _date(cells: Cells) -> Detection | None:
    if cells.about(Topic.BIRTH, Topic.DEATH):
        return Detection(Kind.DATE, "it holds exact dates of birth or death")
    if cells.distinct >= _FEW and cells.uniqueness >= 0.5 and cells.share(r".*:(?!00)\d\d.*") > 0.5:
        return Detection(Kind.DATE, "it holds exact times, most of which belong to one person")
    return None


def _by_header(cells: Cells) -> Detection | None:
    """A header counts only if the values bear it out: `has_phone` holds no numbers."""
    kind = _named_kind(cells)
    return None if kind is None else Detection(kind, f"its header and values suggest {kind}")


def _named_kind(cells: Cells) -> Kind | None:
    if cells.about(Topic.COORDINATE) and cells.share(r".*\d[.,]\d\d.*|\w{6,}") >= 0.5:
        return Kind.COORDINATE if cells.distinct > 2 else None
    if cells.about(Topic.NAME) and cells.share(_WORDS) >= 0.7:
        varied = cells.distinct >= _FEW or cells.uniqueness >= 0.5
        if varied or any(map(holds_name, cells.sample)):
            return Kind.NAME
    if cells.about(Topic.NOTE) and cells.share(r".*[^\W\d] .*") >= 0.3 and cells.sole.any():
        return Kind.FREE_TEXT
    fractions = cells.numeric and cells.share(r".*[.,]\d*[1-9]\d*") >= 0.3
    if fractions or (cells.about(Topic.MEASURE) and not cells.about(Topic.KEY)):
        return None
    personal = cells.uniqueness >= 0.7 or cells.scattered
    for name in _NAMED_NUMBERS.split():
        if personal and cells.about(Topic[name]):
            digits = name == "ADDRESS" or cells.share(r".*\d.*") >= 0.5
            if digits and cells.length >= (
                6 if cells.numeric and not cells.about(Topic.KEY) else 4
            ):
                return Kind[name]
    if cells.about(Topic.CLINICAL, Topic.POSTCODE, Topic.PLACE, Topic.AGE):
        return None
    if cells.about(Topic.KEY) and cells.distinct >= 3:
        if cells.about(Topic.HOUSEHOLD) and cells.distinct >= max(4, cells.filled / 25):
            return Kind.HOUSEHOLD
        if cells.about(Topic.PERSON) and (personal or cells.distinct >= _FEW):
            return Kind.RECORD_NUMBER
        if cells.uniqueness >= 0.9 or cells.scattered:
            return Kind.CODE
    if cells.scattered and cells.about(Topic.HOUSEHOLD, Topic.PERSON):
        whole_header = cells.column.name.isalpha() and cells.share(r"\S*\d\S*") >= 0.9
        if whole_header and cells.distinct >= 0.1 * cells.filled:
            return Kind.HOUSEHOLD if cells.about(Topic.HOUSEHOLD) else Kind.RECORD_NUMBER
    return None


def _number(cells: Cells) -> Detection | None:
    if cells.distinct < 5 or cells.about(*_QUANTITIES, Topic.BIRTH, Topic.POSTCODE, Topic.CLINICAL):
        return None
    if cells.uniqueness < 0.8 and not cells.scattered:
        return None
    numbers = np.sort(cells.numbers[np.isfinite(cells.numbers)])
    if (numbers % 1).any():
        middle, spread = abs(numbers[len(numbers) // 2]), numbers[-1] - numbers[0]
        if 10 < middle <= 180 and spread < min(8, middle / 6) and cells.share(r".*\.\d{4,}") > 0.8:
            return Detection(Kind.COORDINATE, "its values look like map coordinates")
        return None
    if cells.uniqueness >= 0.95:
        if numbers[-1] - numbers[0] == len(numbers) - 1:
            return Detection(Kind.CODE, "it counts up, with a number for each row or person")
        # Among this many close measurements, some would be equal by chance.
        ties_expected = (2.5 / np.maximum(numbers[5:] - numbers[:-5], 5)).sum()
        if ties_expected >= max(8, len(numbers) / 8) + 10 * np.count_nonzero(~cells.sole):
            return Detection(Kind.CODE, "its numbers never repeat, as if they were handed out")
    one_width = cells.share(rf"\d{{{cells.length}}}") >= 0.97 and cells.distinct >= _FEW
    long = cells.length >= 9 or (one_width and cells.length >= (6 if cells.distinct > 30 else 7))
    padded = one_width and cells.length != 5 and cells.share(r"0\d+") > 0.05
    if (long or padded) and cells.share(r".*00") < 0.5:
        return Detection(Kind.CODE, "it holds long numbers that few people share")
    return None


def _text(cells: Cells) -> Detection | None:
    if cells.length >= 7 and cells.share(r".*[\d./:].*") >= 0.3:
        for kind, shape in _SHAPES:
            if cells.share(shape) >= 0.3:
                return Detection(kind, f"its values look like {kind}")
    if cells.distinct < 5:
        return None
    labels = cells.about(Topic.CLINICAL, Topic.PLACE, Topic.POSTCODE, Topic.STATUS, Topic.ORIGIN)
    if not labels and cells.share(_WORDS) >= 0.8:
        named = sum(map(holds_name, cells.sample))
        if named >= max(3, (0.1 if cells.uniqueness >= 0.5 else 0.3) * len(cells.sample)):
            return Detection(Kind.NAME, "its values look like names of people")
    words = sum(value.count(" ") + 1 for value in cells.sample) / len(cells.sample)
    if (words >= 7 and cells.sole.mean() >= 0.7) or (
        words >= 4 and not labels and cells.uniqueness >= 0.6
    ):
        return Detection(Kind.FREE_TEXT, "it holds free text, which can say anything about anyone")
    if cells.distinct < _FEW or (cells.uniqueness < 0.8 and not cells.scattered):
        return None
    return _label(cells, labels)


def _label(cells: Cells, labels: bool) -> Detection | None:
    """Short texts that few people share."""
    if labels and (cells.uniqueness < 0.95 or cells.distinct < 500):
        return None
    if cells.diagnoses or cells.share(_BAND) >= 0.8:
        return None
    readings = cells.share(_READING) >= 0.8 and cells.share(r"[\d ]{9,}\w?|\d{6,}[A-Z]") < 0.5
    if readings:
        return None
    if cells.share(r".*\d.*") >= 0.6:
        if cells.uniqueness >= 0.8 or (cells.share(r"\S+") >= 0.9 and cells.counts.max() <= 60):
            return Detection(Kind.CODE, "it holds codes that few people share")
    elif cells.uniqueness >= 0.8:
        if cells.share(r"[^\W\da-z][\w'’.-]*,?(?: [^\W\da-z][\w'’.-]*){1,2}") >= 0.9:
            return Detection(Kind.NAME, "its values look like names, and few people share one")
        if cells.distinct >= 30:
            return Detection(Kind.CODE, "nearly every value belongs to one person")
    return None
