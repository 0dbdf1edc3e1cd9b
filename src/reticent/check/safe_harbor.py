"""A recount of Safe Harbor's rules on ages, dates and ZIP codes, from the released cells alone."""

import re
from collections.abc import Collection, Mapping

import polars as pl

from reticent.core.text import as_text

SMALL_ZIP_AREAS = (
    *("036", "059", "063", "102", "203", "556", "692", "790", "821", "823", "830", "831"),
    *("878", "879", "884", "890", "893"),
    *("202", "204", "205", "369", "753", "772"),
)
"""Areas of 20,000 people or fewer: 17 by the 2000 census, and 6 more by a count of the 2020 one."""

_NINETY = {"age": 90, "age in months": 1080, "age in weeks": 4695, "age in days": 32_871}
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+|\d+(?:[.,]\d+)?")
_OPEN_TOP = re.compile(r"(?i)\+|>|≥|plus|over|older|more|above|up$|higher|least")
_BELOW = re.compile(r"(?i)<(?!=)|under \d|below \d|less than|younger than|\d ?[)\[]$")


def safe_harbor_failures(
    name: str,
    frame: pl.DataFrame,
    governed: Mapping[str, str],
    blocked_zips: Collection[str] | None = None,
) -> list[str]:
    """Every governed column that shows more than Safe Harbor allows.

    Args:
        governed: Each column's kind: "zip", "date", "birth", "age", "age in months" and so on.
        blocked_zips: Three-digit areas that are blocked besides the published ones.
    """
    failures, years = [], {}
    for column, kind in governed.items():
        if column not in frame.columns:
            failures.append(f"{name}: column {column!r} is missing.")
            continue
        cells = set(as_text(frame[column].unique()).drop_nulls()) - {"*"}
        if kind == "zip":
            faults = (_zip_fault(cell, {*SMALL_ZIP_AREAS, *(blocked_zips or ())}) for cell in cells)
        elif kind in _NINETY:
            faults = (_age_fault(cell, _NINETY[kind]) for cell in cells)
        else:
            faults = (_date_fault(cell) for cell in cells)
            years[column] = [int(cell[:4]) for cell in cells if re.match(r"\d{4}", cell)]
        failures += [f"{name}: column {column!r} {f}." for f in sorted(set(filter(None, faults)))]
    # A year such as 9999 stands for "never".
    latest = max((year for found in years.values() for year in found if year < 2100), default=0)
    return failures + [
        f"{name}: column {column!r} has a year of birth that tells an age over 89."
        for column, found in years.items()
        if governed[column] == "birth" and latest - min(found, default=latest) > 89
    ]


def _zip_fault(cell: str, blocked: Collection[str]) -> str | None:
    digits = re.sub(r"\D", "", cell)
    if len(digits) > 3:
        return "shows more than three digits of a ZIP code"
    return "shows a ZIP area of 20,000 people or fewer" if digits in blocked else None


def _age_fault(cell: str, ninety: int) -> str | None:
    plain = (re.sub(r",(?=\d{3})", "", found).replace(",", ".") for found in _NUMBER.findall(cell))
    oldest = max(map(float, plain), default=0)
    edge = _OPEN_TOP.search(cell) or _BELOW.search(cell)
    return (
        "tells ages over 89 apart" if oldest > ninety or (oldest == ninety and not edge) else None
    )


def _date_fault(cell: str) -> str | None:
    rest = re.sub(r"(?<!\d)\d{4}(?:\.0+)?(?!\d)", "", cell.lower())
    only_years = re.fullmatch(r"(?:\W|to|and|or|before|under|over|above|below|up)*", rest)
    return None if only_years and rest != cell.lower() else "shows more of a date than the year"
