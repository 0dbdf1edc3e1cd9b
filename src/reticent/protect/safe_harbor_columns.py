"""Which of Safe Harbor's concerns a column falls under, by its header and its values."""

import re

import polars as pl

from reticent.core.columns import Encoded
from reticent.core.text import folded, folded_name
from reticent.hierarchies.dates import looks_like_dates
from reticent.hierarchies.periods import as_first_days
from reticent.hierarchies.spans import parse_spans
from reticent.risk.headers import Topic, topics, unaccented

NINETY_YEARS = {"age": 90, "age in months": 1080, "age in weeks": 4695, "age in days": 32_871}
_STATES = """
    al:alabama ak:alaska az:arizona ar:arkansas ca:california co:colorado ct:connecticut
    de:delaware dc:district_of_columbia fl:florida ga:georgia hi:hawaii id:idaho il:illinois
    in:indiana ia:iowa ks:kansas ky:kentucky la:louisiana me:maine md:maryland ma:massachusetts
    mi:michigan mn:minnesota ms:mississippi mo:missouri mt:montana ne:nebraska nv:nevada
    nh:new_hampshire nj:new_jersey nm:new_mexico ny:new_york nc:north_carolina nd:north_dakota
    oh:ohio ok:oklahoma or:oregon pa:pennsylvania pr:puerto_rico ri:rhode_island sc:south_carolina
    sd:south_dakota tn:tennessee tx:texas ut:utah vt:vermont va:virginia wa:washington
    wv:west_virginia wi:wisconsin wy:wyoming northeast midwest south west new_england us:usa"""
_WIDE_PLACES = [folded_name(name) for name in _STATES.replace(":", " ").split()]
_SMALL_PLACE = (
    r"city|town(ship)?|village|county|cnty|parish|district|borough|municipality|suburb|precinct"
    r"|neighbou?rhood|tract|block ?group|census block|fips|geoid|msa|cbsa|puma|locality|hometown"
    r"|birth ?place|place of (birth|residence)|post ?code|postal ?(code)?"
)
_DATE_PART = (
    r"^(?!.*\b(per|a|last|past|since|to|in|\d+) ?(month|day|week|quarter))"
    r".*\b(month|quarter|qtr|week ?day|dow|day of (the )?(week|month|year|birth|death))\b"
    r"|^(day|week)$|\b(birth|dob|death|admission|admit|discharge|visit) ?(day|week|mo|mm|dd)$"
)
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t?ember|ober)?"
)
_DATE_INSIDE = (
    r"(?i)\b(?:(?:19|20)\d\d(?:[-/]\d\d?[-/]\d\d?|[- ]?[qmw]\d\d?\b)|q[1-4][- ](?:19|20)\d\d"
    r"|\d\d?/\d\d?/(?:19|20)?\d\d\b|\d\d?[-.]\d\d?[-.](?:19|20)\d\d"
    rf"|{_MONTH}"
    r"[-. ]*(?:\d\d?,? )?(?:19|20)\d\d\b)"
)
_EVENT = r"admit(ted)?|admission|discharged?|visit(ed)?|seen|onset|start|stop|end"
_AMOUNTS = {Topic.MEASURE, Topic.TALLY, Topic.BODY, Topic.KEY, Topic.CLINICAL, Topic.POSTCODE}
_FLAGS = ["0", "1", "y", "n", "yes", "no", "true", "false"]


def concern(column: Encoded, hierarchy: str | None = None) -> str | None:
    """One of `NINETY_YEARS`, "date", "birth" or "zip", which can be coarsened; "place" or "part
    of a date", which cannot; or None. `hierarchy` is the built-in one that the user chose.
    """
    text = column.values.drop_nulls()
    if text.is_empty() or (len(text) <= 2 and folded(text).is_in(_FLAGS).all()):
        return None
    header = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", unaccented(column.name))
    header = " ".join(re.findall(r"[a-z]+|\d+", header.lower()))
    about = topics(column.name)

    def says(words: str) -> bool:
        return re.search(rf"\b(?:{words})\b", header) is not None

    def share(pattern: str) -> float:
        return float(text.str.contains(pattern).sum()) / len(text)

    digits = share(r"\d")
    postal = says("post ?code|postal ?(code)?") and share(r"^\d{3,5}\b") > 0.5
    named_zip = says(r"\w*zip(code|cd)?|zcta") and digits
    if hierarchy == "us-zip" or named_zip or postal or share(r"^\d{5}-\d{4}$") > 0.1:
        return "zip"
    aged = hierarchy == "age" or Topic.AGE in about or says(r"\w*age(yrs?|mn|mos)|years old")
    if aged and digits and not says("adjusted|rate|score|weight") and not _dated(column):
        for unit, words in (
            ("months", r"months?|mos?|\w*age(months|mn|mos)"),
            ("weeks", "weeks?|wks?"),
            ("days", "days?"),
        ):
            if says(words):
                return f"age in {unit}"
        return "age"
    vital = bool(about & {Topic.BIRTH, Topic.DEATH})
    timely = says(r"years?|yr|\w*year") or vital
    named_date = says(r"(?!(up|candi|man|vali))\w*date|dt|dob|dod|timestamp|datetime") and digits
    counted = says("days|months|years|since|count") or share(r"^\d{1,3}$") == 1
    years = timely and share(r"^\D{0,2}(?:18|19|20)\d\d\b") > 0.5 and Topic.BODY not in about
    years = years or (Topic.BIRTH in about and says(r"\w*year|yr|yob") and digits > 0)
    # A spreadsheet counts days from 1900, so that 1 January 2026 is 46023.
    event = says(_EVENT) or vital
    serials = event and not about & _AMOUNTS and share(r"^[1-4]\d{4}(?:\.\d+)?$") > 0.8
    if hierarchy == "date" or _dated(column) or years or serials or (named_date and not counted):
        return "birth" if Topic.BIRTH in about else "date"
    named_months = len(text) > 2 and share(f"(?i)^{_MONTH}$") > 0.5
    if named_months or share(_DATE_INSIDE) or (re.search(_DATE_PART, header) and len(text) <= 366):
        return "part of a date"
    state_code = says("state") and share(r"^\d\d?$") == 1
    measured = says("rate|size|type|density|income|percent|pct")
    if says(_SMALL_PLACE) and not (state_code or measured or are_wide_places(text)):
        return "place"
    return None


def are_wide_places(labels: pl.Series) -> bool:
    """Whether every label is a state of the USA, or larger."""
    return folded(labels.drop_nulls()).is_in(_WIDE_PLACES).all()


def are_years(labels: pl.Series) -> bool:
    """Whether every label is a year, or a band of years."""
    spans = parse_spans(labels.drop_nulls())
    ends = pl.Series([*spans.low, *spans.high], dtype=pl.Float64)
    whole = ends.is_between(1000, 9999) & (ends % 1 == 0)
    return not spans.unreadable.any() and (whole | ends.is_infinite()).all()


def _dated(column: Encoded) -> bool:
    text = column.values.drop_nulls()
    months = as_first_days(text) is not None and text.str.contains(r"(?:18|19|20)\d\d").all()
    return months or looks_like_dates(column, 0.5)
