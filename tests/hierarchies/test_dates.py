from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.columns import encode
from reticent.core.errors import InputError
from reticent.hierarchies.dates import looks_like_dates, parse_dates
from reticent.hierarchies.hierarchy import Hierarchy

DAYS = st.dates(date(1900, 1, 1), date(2099, 12, 31))
SPELLINGS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%d-%b-%Y", "%d%b%Y", "%B %d, %Y"),
    *("%A, %B %d, %Y", "%Y-%b-%d"),
]
TIMES = ["", " 23:59", "T08:00:00Z", " 1:05:09 PM", " 10:00:00.123+01:00", ":10:00:00"]


def column(cells):
    return encode(pl.Series("born", cells, dtype=pl.String))


def read(cells, order=None):
    encoded = column(cells)
    return parse_dates(encoded, order).gather(encoded.codes).to_list()


@given(st.data(), st.lists(DAYS), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"]))
def test_mixed_spellings_are_read_back(data, days, local):
    spellings = st.sampled_from([*SPELLINGS, local])
    cells = [day.strftime(data.draw(spellings)) + data.draw(st.sampled_from(TIMES)) for day in days]
    telling = date(2001, 2, 28)
    assert read([*cells, telling.strftime(local), None]) == [*days, telling, None]


@given(st.lists(st.text("0123456789-/. marT:٣", max_size=12) | st.text(max_size=5)))
def test_any_text_gives_dates_or_our_error(cells):
    alike = looks_like_dates(column(cells))
    try:
        days = read(cells)
    except InputError:
        return
    assert alike == any(days)


def test_other_languages():
    assert read(["5. März 2024", "5 de marzo de 2024", "2024年3月5日"]) == [date(2024, 3, 5)] * 3


def test_day_or_month_first_is_never_guessed():
    cells = ["01/02/2024", "2024-05-30"]
    with pytest.raises(InputError, match=r"row 1, column 'born'.*date_order"):
        read(cells)
    assert read(cells, "dmy")[0] == date(2024, 2, 1)
    assert read(cells, "mdy")[0] == date(2024, 1, 2)
    with pytest.raises(InputError, match="both kinds"):
        read([*cells, "13/01/2024", "01/13/2024"])
    with pytest.raises(InputError, match="row 3"):
        read([*cells, "13/01/2024"], "mdy")


@pytest.mark.parametrize("cell", ["2023-02-29", "31/31/2020", "5 Foo 2020", "0001-01-01", "45123"])
def test_what_is_no_date_is_refused_unquoted(cell):
    with pytest.raises(InputError, match="row 2") as error:
        read(["2020-01-01", cell])
    assert cell not in str(error.value)
    assert looks_like_dates(column(["2020-01-01", cell]), share=0.5)
    assert not looks_like_dates(column(["2020-01-01", cell]))


def test_two_digit_years_are_read_only_where_sure():
    def years_ago(*ages):
        return [date(date.today().year - age, 3, 14) for age in ages]

    def spelled(days):
        return [day.strftime("%d-%b-%y") for day in days]

    assert read(spelled(years_ago(1, 30, 80))) == years_ago(1, 30, 80)
    for unsure in (years_ago(70, 98, 103), years_ago(-2, -3)):
        with pytest.raises(InputError, match="century"):
            read(spelled(unsure))
    with pytest.raises(InputError, match="year comes first or last"):
        read(["24-03-05", "24-11-30"])


def test_levels(labels):
    days = [date(1981, 5, 17) + timedelta(20 * n) for n in range(500)]
    assert [level[0] for level in labels("date", days)] == [
        *("1981-05-17", "1981-M05", "1981-Q2", "1981"),
        *("1980 to 1984", "1980 to 1989", "1980 to 1999", "*"),
    ]


def test_a_column_of_months_gets_no_days(labels):
    assert labels("date", ["2020-01", "May 2020", "3/2021"])[0] == [
        *("2020-M01", "2020-M05", "2021-M03")
    ]


@given(st.lists(DAYS, min_size=1), DAYS, st.integers(1, 20000))
def test_coded_ends_are_one_label_at_every_level(labels, days, bottom, span):
    top = bottom + timedelta(span)
    levels = labels(Hierarchy.builtin("date", top=top, bottom=bottom), days)
    assert levels[0] == [
        f"<{bottom}" if day < bottom else f"{top}+" if day >= top else str(day) for day in days
    ]
    for level in levels[1:-1]:
        for label, day in zip(level, days, strict=True):
            if label[1:].isdigit() and label[0] == "<":
                assert day.year < int(label[1:])
            elif label.endswith("+"):
                assert day.year >= int(label[:4])
