"""Queries. At an epsilon of `EXACT` the noise vanishes, so answers can be checked directly."""

import time
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reticent import InputError, PrivacyError, dp
from reticent.dp.bounding import fair_choice

EXACT = 1e11
COLUMNS = {"region": {"values": ["S", "N"]}, "cost": {"bounds": [0, 100]}}
TABLE = {"region": ["N", "N", "S", "S", "S"], "cost": [10, 30, 1, 2, 60]}
shared_fixture = settings(max_examples=25, suppress_health_check=list(HealthCheck))


@shared_fixture
@given(
    st.lists(
        st.tuples(
            st.none() | st.integers(0, 5),
            st.sampled_from(["N", "S", "E", None]),
            st.none() | st.integers(-80, 150),
        ),
        max_size=25,
    )
)
def test_answers_match_a_recount(ledger_for, rows):
    ledger = ledger_for({**COLUMNS, "cost": {"bounds": [-20, 100]}}, most=25)
    frame = pl.DataFrame(rows, {"pid": int, "region": str, "cost": int}, orient="row")
    asked = {"sum": "cost", "mean": "cost", "variance": "cost", "quantiles": {"cost": 0.3001}}
    ask = {"ledger": ledger, "epsilon": EXACT, "by": "region"}
    answer = dp.query(frame, count=True, people=True, **asked, **ask).table
    alone = dp.query(frame, sum="cost", **ask).table["cost_sum"]
    assert answer["region"].to_list() == ["S", "N"]
    for got, total in zip(answer.iter_rows(named=True), alone, strict=True):
        kept = [row for row in rows if row[0] is not None and row[1] == got["region"]]
        costs = np.clip([row[2] for row in kept if row[2] is not None], -20, 100)
        assert (got["count"], got["people"]) == (len(kept), len({row[0] for row in kept}))
        assert [got["cost_sum"], total] == pytest.approx([costs.sum()] * 2, abs=1e-4)
        if len(costs):
            assert got["cost_mean"] == pytest.approx(costs.mean(), abs=1e-4)
            assert got["cost_variance"] == pytest.approx(costs.var(), abs=1e-2)
            assert got["cost_p30.01"] == np.quantile(costs, 0.3001, method="inverted_cdf")


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("cost >= 10", 3),
        ("Cost<10", 2),
        ("cost = 30", 1),
        ("cost != 30", 4),
        ("cost is missing", 1),
        ("region == 'n'", 2),
        ("region in N, S", 5),
        ("region not in [N]", 3),
        (["region = S", "cost > 1.5"], 2),
        ("born in year <= 2001", 4),
        ("town = Ely", 3),
        ("day > 2024-01-02", 4),
    ],
)
def test_filters(ledger_for, where, expected):
    more = {
        "born in year": {"values": [2002, 2001, 2000]},
        "town": {"values": "unknown"},
        "day": {"bounds": [date(2024, 1, 1), date(2024, 12, 31)]},
    }
    table = {name: [*cells, None] for name, cells in TABLE.items()} | {
        "born in year": [2000, 2001, 2002] * 2,
        "town": ["Ely", "Rye"] * 3,
        "day": [date(2024, 1, day) for day in range(1, 7)],
    }
    answer = dp.query(
        table, ledger=ledger_for(COLUMNS | more), epsilon=EXACT, count=True, where=where
    )
    assert answer.table["count"][0] == expected


def test_histograms_and_dates(ledger_for):
    day = {"bounds": ["2024-01-01", "2024-12-31"], "bins": ["2024-07-01"]}
    ledger = ledger_for({"cost": {"bounds": [0, 100], "bins": [0, 10, 50, 100]}, "day": day})
    table = {
        "cost": [0, 9.99, 10, 100, 1e12],
        "day": [date(2024, 6, 28 + n) for n in (0, 1, 1, 1, 2)],
    }
    ask = {"ledger": ledger, "epsilon": EXACT}

    def counts(**asked):
        return dp.histogram(table, **asked, **ask).table[:, :2].rows()

    assert counts(columns="cost") == [("[0, 10)", 2), ("[10, 50)", 1), ("[50, 100]", 2)]
    assert counts(columns="cost", bins=2) == [("[0, 50)", 3), ("[50, 100]", 2)]
    assert counts(columns="day") == [
        ("[2024-01-01, 2024-07-01)", 5),
        ("[2024-07-01, 2024-12-31]", 0),
    ]
    middle = dp.query(table, mean="day", median="day", **ask).table
    assert middle.select("day_mean", "day_median").row(0) == (date(2024, 6, 29),) * 2


def test_a_table_of_many_blocks(ledger_for):
    rows = np.arange(1_300_001)
    frame = pl.DataFrame({"region": rows % 3 - 1, "cost": rows % 101})
    ledger = ledger_for(COLUMNS | {"region": {"values": [1, -1]}})
    answer = dp.query(frame, ledger=ledger, epsilon=EXACT, by="region", sum="cost").table
    expected = [frame.filter(region=region)["cost"].sum() for region in (1, -1)]
    assert answer["cost_sum"].to_list() == pytest.approx(expected, abs=1e-3)


def test_outputs_for_0_and_1_lie_on_one_grid(ledger_for):
    ledger = ledger_for({"g": {"values": list(range(200))}, "v": {"bounds": [0, 1]}})
    for value in (0.0, 1.0, 1 / 3):
        table = {"g": range(200), "v": [value] * 200}
        sums = dp.query(table, ledger=ledger, epsilon=1, by="g", sum="v").table["v_sum"].to_numpy()
        assert np.array_equal(sums, np.rint(sums * 1e9) / 1e9)


def test_sums_neither_wrap_nor_depend_on_order(ledger_for, monkeypatch):
    monkeypatch.setattr("reticent.dp.samplers.add_noise", lambda totals, *_, **__: totals)

    def total(cells, high):
        ledger = ledger_for({"v": {"bounds": [-high, high]}})
        return dp.query({"v": cells}, ledger=ledger, epsilon=1, sum="v").table["v_sum"][0]

    assert total(np.ones(128, np.int8), 1) == 128
    assert total(np.full(50, 1e38, np.float32), 1e38) == pytest.approx(5e39)
    assert total([1e12, float("inf"), -1e300, 7], 100) == 107
    values = np.random.default_rng(0).normal(size=1000) * 10.0 ** np.arange(-5, 5).repeat(100)
    assert total(values, 1e5) == total(values[::-1], 1e5) == total(np.sort(values), 1e5)


def test_an_outlier_a_new_label_and_the_order_of_rows_change_no_group_or_width(ledger_for):
    ledger = ledger_for(COLUMNS)
    odd = {
        "region": ["Atlantis", "N", *TABLE["region"]][::-1],
        "cost": [5, 1e12, *TABLE["cost"]][::-1],
    }
    ask = {"ledger": ledger, "epsilon": 1, "by": "region", "sum": "cost"}
    for table in (TABLE, odd, pl.DataFrame(odd, strict=False).cast({"region": pl.Categorical})):
        answer = dp.query(table, **ask).table
        assert answer["region"].to_list() == ["S", "N"]
        assert answer["region"].dtype == pl.String
        width = answer["cost_sum_high"] - answer["cost_sum"]
        assert width.to_list() == pytest.approx([100 * np.log(20)] * 2)


def test_every_statistic_and_every_repeat_is_charged(ledger_for):
    ledger = ledger_for(COLUMNS, epsilon=2)
    one = dp.preview(ledger, epsilon=1, count=True).table["error"][0]
    three = dp.query(TABLE, ledger=ledger, epsilon=1, count=True, people=True, sum="cost")
    assert (three.epsilon, three.delta, one) == (1, 0, 3)
    assert three.table["count_high"][0] - three.table["count"][0] == 9
    assert "epsilon 1," in str(three.guarantee)
    sums = {
        dp.query(TABLE, ledger=ledger, epsilon=0.01, sum="cost").table[0, 0] for _ in range(100)
    }
    assert len(sums) == 100
    with pytest.raises(PrivacyError, match="left is epsilon 0,"):
        dp.query(TABLE, ledger=ledger, epsilon=1e-6, count=True)


def test_a_table_that_changes_is_bounded_again(ledger_for):
    ledger = ledger_for(COLUMNS, most=2)
    frame = pl.DataFrame(TABLE).with_columns(pid=pl.int_range(5))
    ask = {"ledger": ledger, "epsilon": EXACT, "count": True, "sum": "cost"}
    assert dp.query(frame, **ask).table.select("count", "cost_sum").row(0) == pytest.approx(
        (5, 103)
    )
    frame = frame.with_columns(pid=pl.Series(["7", "07", "7.0", " 7", "7"]), cost=1e9)
    assert dp.query(frame, **ask).table.select("count", "cost_sum").row(0) == pytest.approx(
        (2, 200)
    )
    assert dp.query(frame, where="region = N", **ask).table["count"][0] == 2


def test_every_choice_of_a_persons_rows_is_equally_likely():
    people = np.tile(np.arange(6000, dtype=np.int32), 4)
    chosen = Counter(map(tuple, fair_choice(people, 2).reshape(4, -1).T.tolist()))
    assert {sum(choice) for choice in chosen} == {2}
    assert len(chosen) == 6
    assert all(abs(times - 1000) < 170 for times in chosen.values())


@given(st.lists(st.integers(0, 6), max_size=40), st.integers(1, 5))
def test_capping_keeps_all_it_may(people, most):
    people = np.array(people, np.int32)
    kept = np.bincount(people[fair_choice(people, most)], minlength=7)
    assert kept.tolist() == np.bincount(people, minlength=7).clip(0, most).tolist()


def test_unlisted_groups_are_shown_for_many_people_not_for_many_rows(ledger_for):
    ledger = ledger_for({"town": {"values": "unknown"}, **COLUMNS}, most=200)
    table = {
        "pid": [*range(300), *[999] * 200],
        "town": ["Rye", "Ely"] * 150 + ["Secret"] * 200,
        "region": ["N"] * 500,
    }
    ask = {"ledger": ledger, "by": ["town", "region"], "people": True}
    answer = dp.query(table, epsilon=200, delta=1e-9, **ask)
    assert answer.table[:, :2].rows() == [("Ely", "N"), ("Rye", "N")]
    assert (answer.epsilon, answer.delta) == (200, 1e-9)
    for nobody in (pl.DataFrame(table)[:0], pl.DataFrame(table)[-5:]):
        empty = dp.query(
            nobody.with_columns(cost=1), epsilon=1, delta=1e-9, median="cost", mean="cost", **ask
        ).table
        assert (empty.height, empty["town"].dtype) == (0, pl.String)


def test_a_preview_is_free_and_tells_the_width(ledger_for):
    ledger = ledger_for(COLUMNS, most=3, epsilon=1)
    asked = {"epsilon": 0.6, "by": "region", "count": True, "sum": "cost", "variance": "cost"}
    preview = dp.preview(ledger, median="cost", **asked)
    assert preview.affordable
    assert not dp.preview(ledger, epsilon=2, count=True).affordable
    assert ledger.statement().table.is_empty()
    row = dp.query(TABLE | {"pid": range(5)}, ledger=ledger, median="cost", **asked).table[0]
    widths = [(row[f"{name}_high"] - row[name])[0] for name in ("count", "cost_sum")]
    assert preview.table["error"][:2].to_list() == pytest.approx(widths)


def test_delta_is_spent_only_where_it_lessens_the_noise(ledger_for):
    columns = {f"v{n}": {"bounds": [0, 1]} for n in range(40)}
    ledger = ledger_for(columns)
    table = {name: [1] for name in columns}
    assert dp.query(table, ledger=ledger, epsilon=1, delta=1e-6, sum="v0").delta == 0
    assert dp.query(table, ledger=ledger, epsilon=1, delta=1e-6, sum=list(columns)).delta == 1e-6
    assert float(ledger.statement().spent.delta) == 1e-6


@pytest.mark.parametrize(
    ("asked", "error", "message"),
    [
        ({"count": False}, InputError, "at least one"),
        ({"sum": "cots"}, InputError, "Did you mean 'cost'"),
        ({"mean": "region"}, InputError, "needs `bounds`"),
        ({"by": "town"}, InputError, "needs a delta"),
        ({"by": "count"}, InputError, "two columns"),
        (
            {"by": ["cost", "count"], "bins": {"cost": 10**5}, "count": False, "sum": "cost"},
            InputError,
            "noisy totals",
        ),
        ({"by": "cost", "bins": {"cost": "quantile"}}, PrivacyError, "real values"),
        ({"by": "cost", "bins": {"cost": [1, 10, 60]}}, PrivacyError, "real values"),
        ({"where": pl.col("cost") > pl.col("cost").mean()}, PrivacyError, "other people"),
        ({"where": "cost > 100"}, InputError, "past the bounds"),
        ({"where": "cost > 1 and cost < 5"}, InputError, "on its own"),
        ({"where": "region = W"}, InputError, "lists no value"),
        ({"where": "region > N"}, InputError, "no order"),
        ({"where": "cost"}, InputError, "not understood"),
        ({"quantiles": {"cost": 90}}, InputError, "at most"),
        ({"epsilon": float("nan")}, InputError, "epsilon"),
        ({"epsilon": -1}, InputError, "epsilon"),
        ({"delta": 0.5}, InputError, "delta"),
        ({"by": "town", "delta": 1e-9}, InputError, "no column 'town' in the table"),
    ],
)
def test_refusals_are_free(ledger_for, asked, error, message):
    ledger = ledger_for(
        COLUMNS | {"town": {"values": "unknown"}, "count": {"values": list(range(99))}}
    )
    with pytest.raises(error, match=message):
        dp.query(TABLE, ledger=ledger, **{"epsilon": 1, "count": True} | asked)
    assert ledger.statement().table.is_empty()


def test_check_shows_what_is_lost(ledger_for):
    table = {
        "pid": [1, 1, 1, 2, None],
        "region": ["N", "W", None, "s", "N"],
        "cost": ["150", "-1", "x", "", "3"],
    }
    found = dp.check(table, ledger=ledger_for(COLUMNS, most=2))
    assert found.table.rows() == [("region", 1, 1, None, None, None), ("cost", 1, 1, 1, 1, -49)]
    assert (found.people, found.people_capped, found.rows_capped) == (2, 1, 1)
    assert (found.rows, found.rows_without_person) == (5, 1)
    assert not hasattr(found, "guarantee")
    assert "cannot be read" not in found.summary()
    spelled_out = dp.check(table | {"region": ["North"] * 5}, ledger=ledger_for(COLUMNS, most=2))
    assert "Most cells of 'region' cannot be read" in spelled_out.summary()


@pytest.mark.parametrize(
    ("common", "odd"),
    [
        (True, "?"),
        (Decimal("1.5"), Decimal("1.234")),
        (datetime(2024, 1, 1), "never"),
        (datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))),
        (7, [1]),
    ],
)
def test_one_cell_does_not_respell_the_others(ledger_for, common, odd):
    ask = {"ledger": ledger_for({"g": {"values": "unknown"}}), "epsilon": 50, "delta": 1e-12}
    without, with_it = (
        dp.query({"g": [*more, *[common] * 50]}, by="g", count=True, **ask).table["g"].to_list()
        for more in ([], [odd])
    )
    assert len(without) == 1
    assert without == with_it


def test_no_noise_is_drawn_before_a_slow_charge_ends_or_after_a_lost_race(ledger_for, monkeypatch):
    ledger, charge, spent = ledger_for(COLUMNS, epsilon=1), dp.Ledger.charge, []

    def overtaken(self, cost, purpose):
        time.sleep(0.05)
        charge(self, dp.Cost.of(0.25), "another process")
        charge(self, cost, purpose)

    def watched(totals, *_, **__):
        spent.append(ledger.statement().spent.epsilon)
        return totals

    monkeypatch.setattr(dp.Ledger, "charge", overtaken)
    monkeypatch.setattr("reticent.dp.samplers.add_noise", watched)
    dp.query(TABLE, ledger=ledger, epsilon=0.5, count=True)
    with pytest.raises(PrivacyError, match="does not cover"):
        dp.query(TABLE, ledger=ledger, epsilon=0.25, count=True)
    assert spent == [0.75]


@pytest.mark.parametrize("name", ["pid", *COLUMNS])
def test_a_column_of_lists_costs_nothing(ledger_for, name):
    ledger, table = ledger_for(COLUMNS, most=2), TABLE | {"pid": range(5)} | {name: [[1]] * 5}
    with pytest.raises(InputError, match="Flatten"):
        dp.query(table, ledger=ledger, epsilon=1, by="region", sum="cost")
    assert ledger.statement().table.is_empty()
