"""Cubes against grouping the rows directly, and their way to publication."""

import statistics
from collections import defaultdict
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from reticent.explore import Cube, cube

PLACES = [("Lyon", "France", "Europe"), ("Nice", "France", "Europe"), ("Ulm", "Germany", "Europe")]
PLACES += [("Lima", "Peru", "America")]
TREE = rt.Hierarchy.from_rows([(*place, "*") for place in PLACES])


@pytest.fixture(scope="module")
def business():
    draw = np.random.default_rng(0)
    places = [PLACES[at] for at in draw.integers(0, 4, 600)]
    return pl.DataFrame(places, ["city", "country", "continent"], orient="row").with_columns(
        day=pl.Series(np.datetime64("2017-01-01") + draw.integers(0, 1095, 600)),
        product=draw.choice(["TV", "PC", "VCR"], 600),
        income=draw.integers(1, 100, 600),
        buyer=draw.integers(0, 90, 600),
    )


@pytest.fixture(scope="module")
def sales(business):
    return cube(
        business,
        by=["city", "day", "product"],
        hierarchies={"city": ["country", "continent"]},
        levels={"day": "quarter"},
        sum="income",
        median="income",
        person="buyer",
    )


def mode(values):
    best = min(statistics.multimode(values))
    return best if values.count(best) > 1 or len(values) == 1 else None


MEASURES = {
    "sum": sum,
    "mean": statistics.mean,
    "min": min,
    "max": max,
    "midrange": lambda v: (min(v) + max(v)) / 2,
    "std": lambda v: statistics.stdev(v) if len(v) > 1 else None,
    "variance": lambda v: statistics.variance(v) if len(v) > 1 else None,
    "median": statistics.median,
    "mode": mode,
}


@given(
    st.lists(
        st.tuples(
            st.sampled_from(PLACES),
            st.sampled_from(["a", "b", None]),
            st.none() | st.integers(-5, 5),
        ),
        min_size=1,
        max_size=25,
    ),
    st.integers(0, 2),
    st.booleans(),
)
def test_every_measure_equals_that_of_the_rows(rows, level, diced):
    frame = pl.DataFrame(
        [(p[0], k, v) for p, k, v in rows], {"city": str, "k": str, "v": int}, orient="row"
    )
    made = cube(frame, by=["city", "k"], hierarchies={"city": TREE}, **dict.fromkeys(MEASURES, "v"))
    if diced:
        made, rows = made.dice({"k": rows[0][1]}), [row for row in rows if row[1] == rows[0][1]]
    groups = defaultdict(list)
    for place, _, value in rows:
        groups[place[level]].append(value)
    table = made.roll_up("k").roll_up("city", level).table
    assert sorted(table["city"]) == sorted(groups)
    for cell in table.iter_rows(named=True):
        values = [value for value in groups[cell["city"]] if value is not None]
        assert cell["count"] == len(groups[cell["city"]])
        for name, function in MEASURES.items():
            assert cell[f"v_{name}"] == pytest.approx(function(values) if values else None), name


def test_the_lectures_queries(business, sales):
    rows = business.with_columns(
        day=pl.col("day").dt.strftime("%Y-Q") + pl.col("day").dt.quarter().cast(str)
    )

    def expected(rows, *by):
        income = pl.col("income")
        cells = rows.group_by(by).agg(
            pl.len(), pl.col("buyer").n_unique(), s=income.sum(), m=income.median()
        )
        return sorted(cells.rows())

    start = sales.roll_up("city").roll_up("product")
    for found, wanted in [
        (start, expected(rows, "country", "day")),
        (start.roll_up("city"), expected(rows, "continent", "day")),
        (start.roll_up("day", "all"), expected(rows, "country")),
        (start.drill_down("city"), expected(rows, "city", "day")),
        (start.drill_down("product"), expected(rows, "country", "day", "product")),
        (sales.slice("product", "vcr"), expected(rows.filter(product="VCR"), "city", "day")),
        (
            sales.dice({"product": ["VCR", "PC"], "day": ["2018-Q2", "2018-Q3"]}),
            expected(
                rows.filter(pl.col("product") != "TV", pl.col("day").is_in(["2018-Q2", "2018-Q3"])),
                *("city", "day", "product"),
            ),
        ),
    ]:
        assert sorted(found.table.rows()) == wanted


def test_pivoting(business, sales):
    years = sales.roll_up("day", "year")
    one, other = years.pivot("city", ["day", "product"]), years.pivot("city", ["product", "day"])
    assert one.columns[1:4] == ["2017 / PC", "2017 / TV", "2017 / VCR"]
    assert one["2018 / TV"].to_list() == other["TV / 2018"].to_list()
    assert one.row(-1)[::10] == ("Total", 600)
    # A margin is measured on its rows: medians and people do not add up.
    assert years.pivot("city", "day", "income_median")[-1, -1] == business["income"].median()
    assert years.pivot("city", "day", "people")[-1, -1] == business["buyer"].n_unique()
    awkward = cube({"*": ["Total", None, "x"], "b": ["*", "^a$", "Total"]}, by=["*", "b"])
    assert awkward.pivot("*", "b").shape == (4, 5)


def test_drilling_across_and_through(business, sales):
    returns = cube(
        {"product": ["TV", "TV", "Radio"], "refund": [1, 2, 4]}, by="product", sum="refund"
    )
    both = {
        row[0]: row[1:]
        for row in sales.drill_across(returns).select("product", "count", "refund_sum").rows()
    }
    assert both["TV"] == (business.filter(product="TV").height, 3)
    assert both["Radio"] == (None, 4)
    with pytest.raises(rt.InputError, match="same level"):
        sales.drill_across(sales.roll_up("city"))
    behind = sales.slice("product", "PC").roll_up("city").drill_through({"city": "France"})
    assert behind.equals(business.filter(product="PC", country="France"))


def test_large_numbers_stay_exact():
    values = [10**9 + 0.5, 10**9 + 1.5, 10**9 + 2.5]
    made = cube(
        {"k": ["a", "b", "b"], "v": values, "n": [2**53, 1, 2]}, by="k", variance="v", sum="n"
    )
    assert made.roll_up("k").table.row(0) == (3, 2**53 + 3, 1)


def test_the_lectures_medians_and_mode():
    often = pl.Enum(["never", "seldom", "rarely", "often", "usually", "always"])
    said = pl.Series(
        ["never"] * 3 + ["rarely", "rarely", "often", "usually", "usually", "always"], dtype=often
    )
    assert cube({"k": [1] * 9, "said": said}, by="k", median="said").table[0, -1] == "rarely"
    colours = ["blue", "red", "blue", "yellow", "green", "blue", "red"]
    assert cube({"k": [1] * 7, "c": colours}, by="k", mode="c", distinct="c").table.row(0) == (
        1,
        7,
        "blue",
        4,
    )


def test_labels_are_those_of_a_release_in_natural_order():
    frame = pl.DataFrame({"age": np.arange(300) % 100})
    release = rt.anonymize(frame, quasi=["age"], k=25, max_dropped=0, one_row_per_person=True)
    cells = cube(frame, by="age", levels=release.levels).table
    assert set(cells["age"]) == set(release.table["age"])
    assert cube(frame, by="age").table["age"].to_list() == list(range(100))
    assert cube({"d": [date(2020, 1, 2)]}, by="d").table.row(0) == (date(2020, 1, 2), 1)


def test_empty_and_missing():
    empty = cube(pl.DataFrame(schema={"k": str, "v": float}), by="k", mean="v", median="v", min="v")
    assert empty.table.is_empty()
    assert empty.roll_up("k").table.row(0) == (0, None, None, None)
    assert cube({"k": [None, None], "v": [None, None]}, by="k", sum="v").table.row(0) == (
        None,
        2,
        None,
    )


def test_many_dimensions():
    frame = pl.DataFrame(np.random.default_rng(0).integers(0, 40, (50, 14)))
    assert cube(pl.concat([frame, frame]), by=frame.columns).table["count"].to_list() == [2] * 50


def test_bad_input(business, sales):
    for message, call in {
        "at least one": lambda: cube(business, by=[]),
        "row 1, column 'city': this is not a number": lambda: cube(business, by="day", sum="city"),
        "no hierarchy": lambda: cube(business, by="city", hierarchies={"city": ["product"]}),
        "not in use": lambda: cube(business, by="day", hierarchies={"city": TREE}),
        "identifies people": lambda: cube(business, by="buyer", person="buyer"),
        "of its own": lambda: cube({"count": [1]}, by="count"),
        "infinite": lambda: cube({"k": [1], "v": [np.inf]}, by="k", sum="v"),
        "Did you mean 'city'": lambda: sales.roll_up("cty"),
        "no level 'week'": lambda: sales.roll_up("day", "week"),
        "finest": lambda: sales.drill_down("city"),
        "Drill down": lambda: sales.roll_up("day", 0),
        "No row has": lambda: sales.slice("city", "Rome"),
        "another for its columns": lambda: sales.pivot("city", "city"),
    }.items():
        with pytest.raises(rt.InputError, match=message):
            call()


@pytest.fixture
def visits():
    """Peru's 40 rows are one person's. Every other row is a person of its own."""
    cities = ["Lima"] * 40 + ["Lyon", "Nice", "Ulm"] * 30 + ["Lyon"] * 5
    frame = {"id": [0] * 40 + list(range(1, 96)), "city": cities, "age": np.arange(135) % 70}
    frame["paid"] = ["yes"] * 130 + ["no"] * 5
    made = cube(frame, by=["city", "age", "paid"], hierarchies={"city": TREE}, person="id")
    return made.slice("paid", "yes").roll_up("city")


def test_tabulate_counts_a_views_people(visits):
    countries = visits.roll_up("age", "all")
    assert countries.table.filter(city="Peru").row(0) == ("Peru", 40, 1)
    published = rt.tables.tabulate(countries.view(), by="city", min_count=3, person="id")
    assert published.table["value"].to_list() == ["60", "x", "x", "130"]
    with pytest.raises(rt.InputError, match="not Cube"):
        rt.tables.tabulate(countries, by="city", one_row_per_person=True)


def test_query_counts_a_views_people(visits, tmp_path):
    schema = {"person": "id", "max_rows_per_person": 2}
    schema["columns"] = {"city": {"values": ["France", "Germany", "Peru"]}}
    ledger = rt.dp.Ledger.create(tmp_path / "ledger", schema=schema, epsilon=500)
    answer = rt.dp.query(
        visits.view(), ledger=ledger, epsilon=400, by="city", count=True, people=True
    )
    assert answer.table.select("city", "count", "people").rows() == [
        ("France", 60, 60),
        ("Germany", 30, 30),
        ("Peru", 2, 1),
    ]


def test_labels_fitted_to_the_data_leave_only_on_request(visits):
    banded = visits.roll_up("age")
    for learnt in (banded, banded.slice("age", banded.table["age"][0])):
        with pytest.raises(rt.InputError, match="fitted to the data"):
            learnt.view()
    assert set(banded.view(learnt_labels=True)["age"]) == set(banded.table["age"])


def test_a_view_at_the_finest_level():
    assert cube({"at": [datetime(2020, 1, 2, 9)]}, by="at").view().item() == date(2020, 1, 2)
    capped = cube(
        {"age": [30, 95]}, by="age", hierarchies={"age": rt.Hierarchy.builtin("age", top=90)}
    )
    with pytest.raises(rt.InputError, match="fitted to the data"):
        capped.view()
    assert capped.view(learnt_labels=True)["age"].to_list() == ["30", "90+"]


def test_one_person_changes_nobody_elses_row_of_a_view():
    rows = pl.DataFrame({"city": ["Ulm", "Nice", "Nice"], "country": ["DE", "fr", "FR"]})
    more = pl.concat([rows, *[rows[1]] * 3])
    one, other = (cube(each, by="city", hierarchies={"city": ["country"]}) for each in (rows, more))
    assert (
        one.roll_up("city").table["city"].to_list() != other.roll_up("city").table["city"].to_list()
    )
    assert one.roll_up("city").view().equals(other.roll_up("city").view()[:3])


def test_in_a_plan_cells_are_not_people(business, tmp_path):
    source = rt.source(business, person="buyer")
    cells = source.pipe(cube, by=["city", "product"]).pipe(Cube.roll_up, "city")
    assert cells.run().table.columns == ["product", "count", "people"]
    for plan in (cells, cells.pipe(rt.anonymize, quasi=["product"], k=2, person="count")):
        with pytest.raises(rt.PrivacyError):
            plan.share(tmp_path / "out")
    release = source.pipe(rt.anonymize, quasi=["city", "product"], k=3)
    shared = (
        release.pipe(cube, by=["city", "product"])
        .pipe(Cube.pivot, "city", "product")
        .share(tmp_path / "out")
    )
    assert shared.table[-1, -1] == release.run().table.height


def test_query_refuses_labels_fitted_to_the_data(visits, tmp_path):
    schema = {"person": "patient", "max_rows_per_person": 1, "columns": {"age": {"values": ["a"]}}}
    ledger = rt.dp.Ledger.create(tmp_path / "ledger", schema=schema, epsilon=1)
    view = visits.roll_up("age").view(learnt_labels=True)
    with pytest.raises(rt.PrivacyError, match="fitted to the data"):
        rt.dp.query(view, ledger=ledger, epsilon=1, by="age", count=True)


def test_dates_always_have_months_quarters_and_years():
    days = cube({"day": ["2024-01-15", "2024-02-03", None]}, by="day")
    levels = {"month": ["2024-M01", "2024-M02"], "quarter": ["2024-Q1"] * 2, "year": ["2024"] * 2}
    for level, labels in levels.items():
        assert days.roll_up("day", level).view()["day"].to_list() == [*labels, None]
    dates = cube({"On": ["2024-01-15"], "Kind": ["a"], "Cost": [3]}, by=["on", "kind"], sum="cost")
    assert dates.at({"on": "day"}).pivot("on", "kind", "cost_sum").row(0) == ("2024-01-15", 3, 3)


def test_a_slice_of_dates_that_other_rows_settle_is_fitted():
    days = cube({"day": ["01/02/2024", "13/02/2024"], "who": [1, 2]}, by="day")
    for fitted in (days.slice("day", "2024-02-01"), days.roll_up("day")):
        with pytest.raises(rt.InputError, match="fitted to the data"):
            fitted.view()


def test_in_a_plan_a_view_feeds_tabulate_and_query(tmp_path):
    rows = pl.DataFrame({"id": np.arange(60) // 2, "city": ["Ulm", "Ulm", "Nice", "Nice"] * 15})
    rows.with_columns(
        country=pl.col("city").replace({"Ulm": "DE", "Nice": "FR"}), age=pl.col("id") + 20
    ).write_csv(file := tmp_path / "rows.csv")
    source = rt.source(file, person="id")
    cells = source.pipe(cube, by=["city", "age"], hierarchies={"city": ["country"]})
    cells = cells.pipe(Cube.roll_up, "city").pipe(Cube.dice, {"city": "DE"})
    schema = {"person": "id", "max_rows_per_person": 2, "columns": {"city": {"values": ["DE"]}}}
    ledger = rt.dp.Ledger.create(tmp_path / "ledger", schema=schema, epsilon=900)
    asked = {"ledger": ledger, "epsilon": 400, "by": "city", "count": True}
    view, fitted = cells.pipe(Cube.view), cells.pipe(Cube.view, learnt_labels=True)
    assert view.pipe(rt.dp.query, **asked).share(tmp_path / "noisy").table["count"].item() == 30
    table = fitted.pipe(rt.tables.tabulate, by="city").share(tmp_path / "table").table
    assert table.cast(pl.String).row(0) == ("DE", "30")

    of_cells = cells.pipe(cube, by="city").pipe(Cube.view)
    of_people = rt.source(file).pipe(cube, by="id").pipe(Cube.view)
    for plan in (
        fitted.pipe(rt.dp.query, **asked),
        of_cells.pipe(rt.tables.tabulate, by="city", person="id"),
        of_people.pipe(rt.tables.tabulate, by="city", person="id"),
    ):
        with pytest.raises(rt.PrivacyError, match="cannot come before"):
            plan.share(tmp_path / "refused")


def test_the_command(reticent, business, tmp_path):
    business.write_csv(data := tmp_path / "sales.csv", separator=";")
    options = ["--by", "City,product", "--sum", "income", "--hierarchy", "city=country,continent"]
    options += ["--level", "city=country", "--where", "city=Peru", "--where", "city=France"]
    ran = reticent("cube", data, *options, "--pivot", "product", "-o", out := tmp_path / "out.csv")
    assert "as confidential as the data" in ran.out
    assert pl.read_csv(out)[-1, -1] == business.filter(pl.col("city") != "Ulm")["income"].sum()
    assert "quarter" in reticent("cube", data, "--by", "day", "--show-levels").out
    assert reticent("cube", data, "--by", "day", "-o", data, "--force").status == 2


@pytest.mark.parametrize("name", ["age", "zip", "cost", "day"])
def test_typed_columns_roll_up_as_their_texts_do(name, tmp_path):
    draw = np.random.default_rng(0)
    rows = pl.DataFrame(
        {
            "age": pl.Series(draw.integers(0, 99, 300)).scatter(7, None),
            "zip": draw.integers(1_000, 12_000, 300),
            "cost": pl.Series(draw.normal(size=300).round(1)).scatter(3, np.nan),
            "day": pl.Series(draw.integers(19_000, 20_000, 300)).cast(pl.Date),
        }
    )
    plan, store = rt.source(rows).pipe(rt.explore.cube, by=name), rt.Store(tmp_path / "store")
    plan.run(store=store)
    typed = store.get(store.find("cube")["id"][0])
    spelled = rt.explore.cube(rows.fill_nan(None).cast(pl.String), by=name)
    assert typed.footprints.equals(spelled.footprints)
    assert typed.table["count"].equals(spelled.table["count"])
    assert typed.table[name].dtype == rows[name].dtype
    for level in range(1, typed.footprints.height):
        assert typed.roll_up(name, level).table.equals(spelled.roll_up(name, level).table)
