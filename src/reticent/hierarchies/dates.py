"""Reading dates in the spellings that people and programs use."""

from datetime import date

import numpy as np
import polars as pl

from reticent.core.arrays import Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.text import folded
from reticent.hierarchies.hierarchy import DateOrder
from reticent.hierarchies.sketch import distinct, refuse

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "jan january januar jänner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar févr février febrero febbraio fev fevereiro februari",
    "mar march mär mrz märz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()}
_TIME = (
    r"(?i)(?:T|:|,?\s+(?:at\s+)?)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,:][0-9]+)?)?"
    r"(?:\s*[ap]\.?m\.?)?(?:\s*(?:Z|UTC|GMT|[A-Z]{1,3}T)\b)?(?:\s*[+-][0-9]{2}(?::?[0-9]{2})?)?"
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_YEAR, _DAY = r"(?<year>[0-9]{4}|[0-9]{2})", r"(?<day>[0-9]{1,2})(?:st|nd|rd|th|er)?"
_NAME, _GAP = r"(?<month>\p{L}{3,10})", r"(?: of | de |[-/., ']{0,3})"
_FORMS = (
    r"(?<year>[0-9]{4})[-/. 年] ?(?<month>[0-9]{1,2})[-/. 月] ?(?<day>[0-9]{1,2})[.日]?",
    r"(?<year>(?:18|19|20)[0-9]{2})(?<month>[0-9]{2})(?<day>[0-9]{2})(?:t?[0-9]{6}z?|\.0)?",
    rf"(?<either>)(?<day>[0-9]{{1,2}})[-/. ] ?(?<month>[0-9]{{1,2}})[-/. ] ?{_YEAR}\.?",
    rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
    rf"{_NAME}{_GAP}{_DAY}[-/., ']{{1,3}}{_YEAR}",
    rf"(?<year>[0-9]{{4}}){_GAP}{_NAME}{_GAP}{_DAY}",
)
_SURE_YEARS = 10


def parse_dates(column: Encoded, order: DateOrder | None = None) -> pl.Series:
    """The date that each of the column's values names, without its time; null where missing.

    Whether 01/02/2024 has the day first is read from the column's other cells, or from `order`.
    A cell that is no date, or could be two, is an InputError.
    """
    codes, parts = _parts(column.values.drop_nulls())
    year, month, day, either = (parts[name].to_numpy() for name in parts.columns)
    as_read, swapped = _both_ways(parts)
    refuse(column, ~(as_read | swapped)[codes], "a date")
    if order is None:
        order = _order(column, codes, parts, as_read, swapped)
    else:
        wrong = either & ~(swapped if order == "mdy" else as_read)
        refuse(column, wrong[codes], f'a date in the order that date_order = "{order}" states')
    swap = swapped & (~as_read | (order == "mdy"))
    year = _with_centuries(column, codes, year)
    dates = _dates(year, np.where(swap, day, month), np.where(swap, month, day))
    refuse(column, dates.is_null().to_numpy()[codes], "a date")
    return dates.gather(codes).extend_constant(None, column.values.null_count()).alias(column.name)


def are_dates(text: pl.Series) -> Mask:
    """Which texts, none of them null, are a date in some reading."""
    codes, parts = _parts(text)
    as_read, swapped = _both_ways(parts)
    readable: Mask = (as_read | swapped)[codes]
    return readable


def looks_like_dates(column: Encoded, share: float = 1.0) -> bool:
    """Whether at least this share of the filled cells are dates. It never raises."""
    text = column.values.drop_nulls()
    rows = column.counts[: len(text)]
    maybe = text.str.contains(r"[0-9].{2,}[0-9]").to_numpy()
    needed = max(share * rows.sum(), 1)
    return bool(rows[maybe].sum() >= needed and rows[are_dates(text)].sum() >= needed)


def _parts(text: pl.Series) -> tuple[Ints, pl.DataFrame]:
    """Each text's row in a frame of year, month, day, and whether the last two may swap."""
    codes, days = distinct(text.str.replace(_TIME, ""))
    days = folded(days).str.replace(_WEEKDAY, "")
    year, month, day = np.zeros((3, len(days)), np.int64)
    either = np.zeros(len(days), np.bool_)
    rest = np.arange(len(days))
    for form in _FORMS:
        matches = days.str.contains(f"^{form}$").to_numpy()
        if not matches.any():
            continue
        found = days.filter(matches).str.extract_groups(f"^{form}$").struct.unnest()
        at, rest, days = rest[matches], rest[~matches], days.filter(~matches)
        named = found["month"].replace_strict(_MONTHS, default=0, return_dtype=pl.Int64)
        month[at] = found["month"].cast(pl.Int64, strict=False).fill_null(named).to_numpy()
        # 0001-01-01 stands for no date, and is not the year 01.
        year[at] = found["year"].str.replace(r"^0...$", "-1").cast(pl.Int64).to_numpy()
        day[at] = found["day"].cast(pl.Int64).to_numpy()
        either[at] = "either" in found
    return codes, pl.DataFrame({"year": year, "month": month, "day": day, "either": either})


def _dates(year: Ints, month: Ints, day: Ints) -> pl.Series:
    """Null where there is no such day."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    real = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return pl.Series(days).set(pl.Series(~real), None)


def _both_ways(parts: pl.DataFrame) -> tuple[Mask, Mask]:
    """Which are dates as they were read, and which with day and month swapped."""
    year, month, day, either = (parts[name].to_numpy() for name in parts.columns)
    year = np.where((year >= 0) & (year < 100), year + 2000, year)
    as_read = _dates(year, month, day).is_not_null().to_numpy()
    return as_read, either & _dates(year, day, month).is_not_null().to_numpy()


def _order(
    column: Encoded, codes: Ints, parts: pl.DataFrame, as_read: Mask, swapped: Mask
) -> DateOrder:
    """The order that the cells which can be read in only one way agree on."""
    year, month, day, either = (parts[name].to_numpy() for name in parts.columns)
    day_first, month_first = either & ~swapped, either & ~as_read
    short = either & (year < 100)
    fix = 'Set date_order = "dmy" or "mdy" for this column, or save it as 2024-01-31.'
    # In 24-03-05, 24-11-30, ... the field that varies least is the year.
    if (
        short.any()
        and not month_first.any()
        and (year[short] <= 31).all()
        and len(np.unique(day[short])) < len(np.unique(year[short]))
    ):
        raise InputError(
            f"{column.where(int(short[codes].argmax()))}: with two digits for the year, it is "
            f"not clear whether the year comes first or last. {fix}"
        )
    unsure = as_read & swapped & (day != month)
    if unsure.any() and day_first.any() == month_first.any():
        place = column.where(int(unsure[codes].argmax()))
        if day_first.any():
            raise InputError(
                f"{place}: the day or the month may come first, and the column has dates of both "
                f"kinds (see {column.where(int(day_first[codes].argmax()))} and "
                f"{column.where(int(month_first[codes].argmax()))}). One date_order cannot "
                "describe it: save the dates as 2024-01-31."
            )
        raise InputError(
            f"{place}: the day or the month may come first, and no cell settles which. {fix}"
        )
    return "mdy" if month_first.any() else "dmy"


def _with_centuries(column: Encoded, codes: Ints, year: Ints) -> Ints:
    """Two digits name one of the last hundred years, unless the column runs over that edge."""
    short = year < 100
    if not short.any():
        return year
    now = date.today().year
    full = np.where(short, now - (now - year) % 100, year)
    earliest, latest = full[short].min(), full[short].max()
    oldest_read = now - 99
    if (
        earliest + 100 - latest < _SURE_YEARS
        or latest < oldest_read + _SURE_YEARS
        or ((full >= latest - 100 - _SURE_YEARS) & (full < oldest_read)).any()
    ):
        raise InputError(
            f"{column.where(int(short[codes].argmax()))}: the year has two digits, and the "
            "column does not settle its century. Save the dates with four-digit years."
        )
    return full
