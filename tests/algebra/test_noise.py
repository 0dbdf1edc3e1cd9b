"""Differentially private steps in plans."""

from datetime import date

import polars as pl
import pytest

import reticent as rt
from reticent import col, ops

SCHEMA = {
    "person": "id",
    "max_rows_per_person": 2,
    "columns": {
        "sex": {"values": ["f", "m"]},
        "ward": {"values": ["north", "south", "west"]},
        "age": {"bounds": [0, 100]},
        "cost": {"bounds": [0, 50]},
    },
}


@pytest.fixture
def ledger(tmp_path):
    return rt.dp.Ledger.create(tmp_path / "ledger", schema=SCHEMA, epsilon=1e6, delta=1e-3)


def spent(ledger):
    return float(ledger.statement().spent.epsilon)


def test_budgets_add_up_and_an_answer_is_paid_once(private, ledger, tmp_path):
    counts, costs = (
        private.pipe(rt.dp.query, ledger=ledger.path, epsilon=epsilon, by="ward", **asked)
        for epsilon, asked in ((0.5, {"count": True}), (0.25, {"sum": "cost"}))
    )
    both = counts.pipe(ops.join, costs, on="ward")
    assert "protected: epsilon = 0.75" in both.explain()
    seen = both.run()
    shared = both.share(tmp_path / "out")
    assert shared.table.equals(seen)
    assert spent(ledger) == 0.75
    assert "epsilon = 0.75" in str(shared.guarantee)
    generalized = private.pipe(rt.anonymize, quasi=["age"], keep=["ward"])
    assert not counts.pipe(ops.join, generalized, on="ward").protected


@pytest.mark.parametrize(
    ("operator", "options"),
    [
        (rt.dp.query, {"mean": "cost", "where": "age > 30"}),
        (rt.dp.synthesize, {"columns": ["sex", "ward"]}),
        (rt.dp.histogram, {"columns": "age"}),
        (rt.dp.itemsets, {"top": 3}),
        (rt.dp.naive_bayes, {"target": "sex"}),
        (rt.dp.decision_tree, {"target": "sex"}),
        (rt.dp.kmeans, {"k": 2, "columns": ["age", "cost"]}),
        (rt.dp.linear_regression, {"target": "cost"}),
        (rt.dp.logistic_regression, {"target": "sex"}),
    ],
)
def test_a_stored_answer_costs_nothing(visits, ledger, tmp_path, operator, options):
    def shared(folder):
        plan = rt.source(visits, person="id").pipe(ops.select, col("age") > 25)
        plan = plan.pipe(operator, ledger=ledger, epsilon=5, delta=1e-6, **options)
        return plan.share(tmp_path / folder, store=rt.Store(tmp_path / "store")).table

    assert shared("a").equals(shared("b"))
    assert spent(ledger) == 5


def test_only_steps_within_a_person_may_come_before(private, ledger, tmp_path):
    def counted(plan):
        return plan.pipe(rt.dp.query, ledger=ledger, epsilon=1, count=True)

    oldest = private.pipe(ops.aggregate, max="age").pipe(ops.score, "age_max")
    wards = private.pipe(ops.project, ["id", "ward"])
    for culprit, plan in [
        ("discretize", private.pipe(rt.explore.discretize, columns="age", method="equal-height")),
        ("impute", private.pipe(rt.mine.impute)),
        ("join", private.pipe(ops.join, wards, on="ward")),
        ("join", private.pipe(ops.join, wards, on="ward", how="semi")),
        ("join", private.pipe(ops.join, wards, on="id", one_match=True)),
        ("select", private.pipe(ops.select, col("age") < oldest)),
        ("aggregate", private.pipe(ops.aggregate, by="ward")),
        ("fold", private.pipe(ops.fold, index=0)),
    ]:
        for door in (counted(plan).run, lambda plan=plan: counted(plan).share(tmp_path / "out")):
            with pytest.raises(rt.PrivacyError, match=culprit):
                door()
    assert spent(ledger) == 0
    for plan in (
        private.pipe(rt.explore.discretize, columns="age", edges=[40]),
        private.pipe(ops.join, private.pipe(ops.aggregate, by="id"), on="id"),
        private.pipe(ops.join, rt.source({"ward": ["west"]}, public="a list"), on="ward"),
    ):
        assert counted(plan).protected
        counted(plan).run()


def test_one_bad_cell_changes_neither_a_message_nor_other_rows(ledger, tmp_path):
    rows = [f"{person};{30 + person % 2 * 20};1,5" for person in range(100)]
    (file := tmp_path / "a.csv").write_text("\n".join(["id;age;cost", *rows, "x;old;1.2.3"]))
    older = rt.source(file, person="id").pipe(ops.select, (col("age") > 40) & (col("id") >= 0))
    answer = older.pipe(rt.dp.query, ledger=ledger, epsilon=1e5, count=True, sum="cost").run()
    assert answer.table.select("count", "cost_sum").row(0) == pytest.approx((50, 75), abs=0.5)


def test_dates_are_read_in_the_schemas_format(tmp_path):
    day = {"bounds": [date(2027, 1, 1), date(2027, 12, 31)], "format": "%d/%m/%Y"}
    schema = {"one_row_per_person": True, "columns": {"day": day}}
    ledger = rt.dp.Ledger.create(tmp_path / "ledger", schema=schema, epsilon=1e6)
    (file := tmp_path / "a.csv").write_text(
        "day,x\n01/06/2027,a\n06/01/2027,a\n02/07/2027,a\n?,a\n"
    )
    late = rt.source(file).pipe(ops.select, col("day") > date(2027, 3, 1))
    by_plan = late.pipe(
        rt.dp.query, ledger=ledger, epsilon=1e5, count=True, where="day is not missing"
    )
    assert by_plan.run().table["count"].item() == 2


def test_a_policy_sees_the_total_and_the_columns_asked_about(private, ledger, tmp_path):
    rule = {"recipients": "*", "purposes": "*", "columns": ["ward"], "epsilon": 0.3}
    use = {"policy": rt.Policy(allow=[rule]), "recipient": "a", "purpose": "b", "force": True}

    def count(epsilon, **options):
        return private.pipe(rt.dp.query, ledger=ledger, epsilon=epsilon, count=True, **options)

    for plan, message in [
        (count(0.2).pipe(ops.union, count(0.15)), "at most 0.3"),
        (count(0.1, where="Age > 30"), "does not list 'age'"),
    ]:
        with pytest.raises(rt.PrivacyError, match=message):
            plan.share(tmp_path / "out", **use)
    assert spent(ledger) == 0
    assert isinstance(
        count(0.2).pipe(ops.union, count(0.1)).share(tmp_path, **use).table, pl.DataFrame
    )
