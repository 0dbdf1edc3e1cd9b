"""Choosing the built-in hierarchy that suits a column, by its values and its name."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.columns import Encoded
from reticent.hierarchies.bands import impossible_ages
from reticent.hierarchies.dates import are_dates
from reticent.hierarchies.diagnoses import parse_icd9, parse_icd10
from reticent.hierarchies.periods import as_first_days
from reticent.hierarchies.prefixes import parse_zips
from reticent.hierarchies.spans import parse_spans

_ZIP = {"zip", "zipcode", "zcta"}
_POSTAL = _ZIP | {"postcode", "postal", "postalcode", "plz"}
_AGE = {"age", "ages", "ageyears", "agegroup", "alter", "edad"}
_NOT_YEARS = {"month", "months", "mo", "week", "weeks", "day", "days", "gestational"}
_DIAGNOSIS = {"icd", "diag", "diagnosis", "dx", "dgns"}
_BESIDE_DIAGNOSIS = {"code", "cd", "cm", "primary", "secondary", "principal", "main", "admitting"}
_NESTED_CODES = {"fips", "tract", "geoid", "naics", "nace", "isco", "sic", "soc"}
_CODED = {"id", "code", "type", "race", "ethnicity", "religion", "marital", "status", "region"}
_MOST_STRAYS = 3
_MANY = 20


def guess(column: Encoded) -> str:
    """The name of the built-in hierarchy that suits a column and can read all its values."""
    kind, strays = judge(column)
    return "category" if strays.any() else kind


def judge(column: Encoded) -> tuple[str, Mask]:
    """The hierarchy that suits nearly all values, and which few (null aside) it cannot read."""
    text = column.values.drop_nulls()
    allowed = min(_MOST_STRAYS, len(text) // 8)
    # Most candidates fail on a few values, which spares reading them all.
    sample = text.gather_every(len(text) // 200 + 1)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()
    words = set(re.findall(r"[a-z]+", name)) | ({"icd9"} if re.search("icd.?9", name) else set())
    for kind in _candidates(text, words) if len(text) else ():
        if len(sample) < len(text) and _unreadable(kind, sample).sum() > allowed:
            continue
        if (strays := _unreadable(kind, text)).sum() <= allowed:
            return kind, strays
    return "category", np.zeros(len(text), np.bool_)


def _candidates(text: pl.Series, words: set[str]) -> Iterator[str]:
    def share(pattern: str) -> float:
        return float(text.str.contains(pattern).sum()) / len(text)

    if words & _ZIP or share(r"^\d{5}-\d{4}$") or (words & _POSTAL and share(r"^\d{5}$") > 0.5):
        yield "us-zip"
    if words & _POSTAL:
        yield "prefix"
    yield "date"
    named = "icd" in words or (words & _DIAGNOSIS and words <= _DIAGNOSIS | _BESIDE_DIAGNOSIS)
    if (named and "icd9" not in words) or share(r"^[A-DF-UW-Z]\d\d\.\d"):
        yield "icd10"
    # Without dots, codes that lost their zeros cannot be read.
    lost = share(r"^\d{1,2}$") and share(r"^\d{4,5}$") and not share(r"[.,]")
    lettered = share(r"^(V\d\d|E\d{3})")
    if not lost and ("icd9" in words or (share(r"^\d{3}") and (named or lettered))):
        yield "icd9"
    if len(text) <= 2 and not words & _AGE:
        return
    if words & _AGE and not words & _NOT_YEARS:
        yield "age"
    if words & _NESTED_CODES or (len(text) >= _MANY and share(r"^0\d{2,}$") > 0.02):
        yield "prefix"
    if not words & _CODED:
        yield "number"
    if len(text) >= _MANY and share(r"^\w*(\d\w\w|\w\d\w|\w\w\d)[\w. -]{0,6}$") > 0.9:
        yield "prefix"


def _unreadable(kind: str, text: pl.Series) -> Mask:
    if kind == "date":
        first_days = as_first_days(text)
        return ~are_dates(text if first_days is None else first_days)
    if kind in ("age", "number"):
        spans = parse_spans(text)
        return spans.unreadable | (impossible_ages(spans) & (kind == "age"))
    if kind == "prefix":
        return np.zeros(len(text), np.bool_)
    parse = {"us-zip": parse_zips, "icd9": parse_icd9, "icd10": parse_icd10}[kind]
    return parse(text).is_null().to_numpy()
