import json
import random
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.check.safe_harbor import safe_harbor_failures
from reticent.core.errors import InputError, PrivacyError
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.hierarchies.hierarchy import Hierarchy
from reticent.protect.roles import Quasi, Roles, make_part
from reticent.protect.safe_harbor import apply_safe_harbor, checklist_blocks

FIRST = date.today().year - 89


def harbor_of(columns, roles=None, person=None, **options):
    table = Table(pl.DataFrame(columns))
    people = people_of(table, person, person is None)
    return apply_safe_harbor(
        table, people, roles or Roles({}, keep=list(columns)), **options
    ), people


def levels_of(name, cells, quasi, missing=()):
    """The column at every level that a release could choose, each checked by the recount."""
    harbor, people = harbor_of({name: cells}, Roles({name: quasi}), missing=missing)
    (column,) = make_part("data", harbor.table, people, harbor.roles, missing).quasi
    levels = [column.ladder.at(at).to_text() for at in range(len(column.ladder.levels))]
    for level in levels:
        assert safe_harbor_failures("data", level.to_frame(), harbor.governed) == []
    return [level.to_list() for level in levels]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Age", ["89", "89.5", "90", "104", "?", None], ["89", "89.5", "90+", "90+", None, None]),
        ("age", ["[80-90)", "[90-100)"], ["[80-90)", "90+"]),
        ("age_group", ["75-84", "85-94", "95+"], ["75-84", "85+", "85+"]),
        ("AgeMonths", ["1079", "1080", "1200"], ["1079", "1080+", "1080+"]),
        ("age_in_days", ["400", "33000"], ["400", "32871+"]),
        ("seen", ["2021-03-04 10:15", "5 March 2020"], ["2021", "2020"]),
        ("admitted", ["01/02/2021", "03/04/2022"], ["2021", "2022"]),
        ("billed", ["2021-03", "2022-11"], ["2021", "2022"]),
        ("dob", [f"{FIRST - 1}-12-31", f"{FIRST}-01-01"], [f"<{FIRST}", str(FIRST)]),
        ("birth_year", ["1921", "1980"], [f"<{FIRST}", "1980"]),
        ("diagnosed", ["1925-05-05", "2001-05-05"], [f"<{FIRST}", "2001"]),
        ("ZIP", ["2139", "02139-4307", "03601", "20500"], ["021**", "021**", "000**", "000**"]),
        ("zip3", ["021", "36", "941"], ["021**", "000**", "941**"]),
        ("birth_weight", ["1950", "2010", "1890"], ["1950", "2010", "1890"]),
        ("visits_per_month", ["1", "2", "3"], ["1", "2", "3"]),
        ("state", ["Ohio", "Utah"], ["Ohio", "Utah"]),
    ],
)
def test_kept_columns(name, cells, expected):
    harbor, _ = harbor_of({name: cells}, missing=["?"])
    assert harbor.table.frame[name].to_list() == expected
    governed = json.loads(json.dumps(harbor.governed))
    assert safe_harbor_failures("data", harbor.table.frame, governed) == []


def test_a_newer_list_blocks_more_areas():
    harbor, _ = harbor_of({"zip": ["02139", "03601", "94110"]}, blocked_zips=["021"])
    assert harbor.table.frame["zip"].to_list() == ["000**", "000**", "941**"]
    with pytest.raises(InputError, match="three-digit"):
        harbor_of({"zip": ["02139"]}, blocked_zips=["36"])


def test_an_age_that_later_dates_take_past_89_is_blanked():
    columns = {
        "age": [85, 85, 92],
        "admitted": ["2005-01-20"] * 3,
        "died": ["2015-01-20", "2006-01-20", "2015-01-20"],
    }
    assert harbor_of(columns)[0].table.frame["age"].to_list() == [None, "85", "90+"]
    visits = {
        "id": ["a", "a", "b"],
        "age": [88, 93, 88],
        "seen": ["2010-01-20", "2015-01-20", "2010-01-20"],
    }
    roles = Roles({"age": Quasi("age")}, keep=["seen"], keys={"id": "id"})
    harbor, people = harbor_of(visits, roles, "id")
    (age,) = make_part("data", harbor.table, people, harbor.roles).quasi
    assert age.ladder.at(0).to_text().to_list() == [None, "90+", "88"]


@pytest.mark.parametrize(
    ("name", "cells", "rule"),
    [
        ("County", ["Suffolk", "Essex"], "B"),
        ("birthplace", ["Boston", "Salem"], "B"),
        ("admission_month", ["1", "2", "3"], "C"),
        ("when", ["Jan", "March", "September"], "C"),
        ("period", ["2021-Q1", "2021-Q2"], "C"),
        ("status", ["well", "ill", "left on 3/4/2021"], "C"),
        ("contact", ["a@example.org", "b@example.org"], "F"),
    ],
)
def test_what_cannot_be_coarsened_is_refused_whatever_is_accepted(name, cells, rule):
    for roles in (Roles({name: Quasi()}), Roles({}, keep=[name], accepted={name: "agreed"})):
        with pytest.raises(PrivacyError, match=rf"'{name}'.*\(rule {rule}\)"):
            harbor_of({name: cells}, roles)


def test_a_cell_that_cannot_be_read_is_not_passed_on():
    with pytest.raises(InputError, match="row 2, column 'age'"):
        harbor_of({"age": ["40", "ninety-five", "50"]})
    with pytest.raises(InputError, match="column 'yob'"):
        harbor_of({"yob": ["21", "55", "80"]})


def test_a_users_hierarchy_is_kept_above_the_floor():
    rows = [
        (30, "young", "*"),
        (35, "young", "*"),
        (87, "85-94", "*"),
        (93, "85-94", "*"),
        (99, "95-104", "*"),
    ]
    assert levels_of("age", [30, 35, 87, 93, 99], Quasi(Hierarchy.from_rows(rows))) == [
        ["30", "35", "87", "90+", "90+"],
        ["young", "young", "85+", "85+", "85+"],
        ["*"] * 5,
    ]
    rows = [
        ("02139", "Cambridge", "MA"),
        ("01104", "Springfield", "MA"),
        ("03601", "Acworth", "NH"),
    ]
    assert levels_of("zip", [row[0] for row in rows], Quasi(Hierarchy.from_rows(rows))) == [
        ["021**", "011**", "000**"],
        ["MA", "MA", "000**"],
    ]


def test_levels_are_described_in_words():
    columns = {"seen": ["2001-01-20", "2001-07-20", "2003-01-20", "2019-01-20", None]}
    harbor, people = harbor_of(columns, Roles({"seen": Quasi()}))
    (seen,) = harbor.described(make_part("data", harbor.table, people, harbor.roles)).quasi
    words = [level.description for level in seen.ladder.levels]
    assert words == ["years", "periods of 5 years", "periods of 20 years", "hidden"]


def test_the_users_own_limits_still_hold():
    days = ["2001-01-20", "2001-07-20", "2003-01-20", "2019-01-20"]
    assert levels_of("seen", days, Quasi("date", max_level=0)) == [["2001", "2001", "2003", "2019"]]
    coded = Hierarchy.builtin("date", bottom=2004)
    assert levels_of("seen", days, Quasi(coded))[0] == ["<2004"] * 3 + ["2019"]
    ages = [21, 22, 27, 83, 95]
    assert levels_of("age", ages, Quasi("age", min_level=1))[0][0] == "20 to 24"
    assert levels_of("age", ages, Quasi(Hierarchy.builtin("age", top=80)))[0][3:] == ["80+"] * 2
    assert levels_of("age", [21, 83], Quasi(Hierarchy.builtin("age", top=80)))[0] == ["21", "80+"]


@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from(
        [
            ("age", st.integers(0, 115).map(str), ["age", "number", None]),
            ("AgeMonths", st.integers(2, 1400).map(str), ["number", None]),
            (
                "dob",
                st.dates(date(1900, 1, 1), date(2020, 1, 1)).map(str),
                ["date", "prefix", None],
            ),
            ("birth_year", st.integers(1900, 2020).map(str), ["number", None]),
            (
                "zip",
                st.integers(1000, 9999).map("0{}".format),
                ["us-zip", "prefix", "number", None],
            ),
        ]
    ).flatmap(
        lambda kind: st.tuples(
            st.just(kind[0]),
            st.lists(kind[1] | st.sampled_from([None, "?"]), min_size=1, max_size=30),
            st.builds(Quasi, st.sampled_from(kind[2]), min_level=st.integers(0, 2)),
        )
    )
)
def test_no_level_goes_below_the_floor(case):
    assert set(levels_of(*case, missing=["?"])[-1]) == {"*"}


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        *(("age", [cell]) for cell in ("90", "91", "95+", "85 to 94", "[90-100)", "<100")),
        ("age in months", ["1,100"]),
        *(("date", [cell]) for cell in ("2021-03-04", "2021-Q1", "March 2021", "20210304")),
        *(("zip", [cell]) for cell in ("02139", "0213*", "036**", "941**")),
        ("birth", ["1920", "2015"]),
    ],
)
def test_the_recount_catches_each_fault(kind, cells):
    assert safe_harbor_failures("data", pl.DataFrame({"x": cells}), {"x": kind}, ["941"])


def test_the_checklist():
    columns = {"mrn": ["a", "b"], "city": ["Salem", "Lynn"], "age": [30, 95]}
    harbor, _ = harbor_of(columns, Roles({}, keep=["age"], keys={"mrn": "mrn"}), "mrn")
    assert len(harbor.checklist) == 18
    assert {rule.letter: dict(rule.done) for rule in harbor.checklist if rule.done} == {
        "B": {"city": "dropped"},
        "C": {"age": "90 years or older as one group"},
        "H": {"mrn": "replaced by random pseudonyms"},
    }
    text = repr(checklist_blocks(harbor.checklist))
    assert "actual knowledge" in text
    assert "complian" not in text


RECIPE = """
data = "stays.csv"
one_row_per_person = true
[privacy]
k = 5
preset = "safe-harbor"
[columns]
born = "quasi"
zip = { role = "quasi", hierarchy = "us-zip", max_level = 0 }
seen = "keep"
cost = "keep"
[[findings]]
mean = "cost"
by = "zip"
"""


def test_a_release_under_the_preset(tmp_path):
    draw = random.Random(1)
    rows = [
        (
            f"{draw.randint(1920, 1990)}-03-{draw.randint(13, 28)}",
            draw.choice(["02139", "02140", "03601", "94110"]),
            f"{draw.randint(1, 12)}/{draw.randint(13, 28)}/{draw.randint(2021, 2022)}",
            draw.randint(100, 140),
        )
        for _ in range(900)
    ]
    pl.DataFrame(rows, ["born", "zip", "seen", "cost"], orient="row").write_csv(
        tmp_path / "stays.csv"
    )
    (tmp_path / "recipe.toml").write_text(RECIPE)
    rt.release(tmp_path / "recipe.toml", tmp_path / "out")
    shared = pl.read_csv(tmp_path / "out/share/data.csv", infer_schema=False)
    assert set(shared["zip"]) == {"021**", "000**", "941**"}
    assert set(shared["seen"]) == {"2021", "2022"}
    assert min(int(label.lstrip("<")[:4]) for label in shared["born"]) >= FIRST
    report = (tmp_path / "out/internal/report.html").read_text()
    assert "actual knowledge" in report
    assert "1 of 1 finding held" in report
