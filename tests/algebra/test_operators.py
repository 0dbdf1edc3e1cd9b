"""What holds for every operator, and what each of `rt.ops` computes."""

import functools
import inspect
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from reticent import col, ops
from reticent.algebra.library import LIBRARY, everything, operator_of
from reticent.algebra.listing import page


@pytest.mark.parametrize("operator", everything(), ids=lambda operator: operator.name)
def test_conformance(operator):
    function = operator.function
    assert operator_of(function) is operator
    assert not hasattr(function, "__wrapped__")
    assert inspect.getdoc(function)
    assert set(operator.hints) == {*operator.parameters.parameters, "return"}
    takes, gives = operator.signature.split(" -> ")
    assert takes
    assert gives not in ("None", "object")
    parameters = set(operator.parameters.parameters)
    if operator.protects:
        strength = {"k": {"k"}, "cells": {"min_count"}, "differential": {"epsilon", "ledger"}}
        assert strength.get(operator.flow, set()) <= parameters
        assert "seed" not in parameters
        assert operator.flow == "differential" or {"person", "one_row_per_person"} <= parameters
    else:
        assert "ledger" not in parameters
        assert "guarantee" not in getattr(operator.returns, "__dataclass_fields__", ())
    if operator.mining:
        assert {"min_count", "min_support", *operator.mining.size[1:]} <= parameters


def test_the_catalogue_in_the_docs_is_current():
    written = (Path(__file__).parents[2] / "docs" / "operators.md").read_text("utf-8")
    assert written == page(), "Run: python -m reticent.algebra.listing > docs/operators.md"
    assert set(LIBRARY) <= set(rt.algebra.catalogue()["operator"])


def test_a_small_plan_loads_no_other_capability():
    program = (
        "import sys, reticent as rt\n"
        "rt.source({'a': [1]}).pipe(rt.ops.select, rt.col('a') > 0).run()\n"
        "assert not {'sklearn', 'numba', 'matplotlib', 'scipy', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_steps_that_cannot_follow_are_refused_when_built(private, tmp_path):
    itemsets = private.pipe(rt.mine.itemsets, min_count=5)
    with pytest.raises(rt.SignatureError, match=r"gives Patterns \(Itemsets\).*'rank'"):
        itemsets.pipe(rt.explore.discretize)
    assert {"rank", "extend", "mine.rules"} <= set(itemsets.followers())
    (file := tmp_path / "a.csv").write_text("A title\n\nAge;Sex\n1;f\n2;m\n")
    (plain := tmp_path / "b.csv").write_text("Age,Sex\n1,f\n2,m\n")
    for message, build in {
        "Age., .Sex": lambda: rt.source(file).pipe(ops.select, col("aged") > 1),
        "column .sexx": lambda: rt.source(plain).pipe(rt.anonymize, quasi=["sexx"]),
        "column 'age'": lambda: private.pipe(ops.project, "sex").pipe(ops.segment, by="age"),
        "column 'id'": lambda: private.pipe(ops.project, "age").pipe(rt.anonymize, quasi=["age"]),
        "column 'who'": lambda: rt.source(plain, person="who"),
        "Did you mean 'min_count'": lambda: private.pipe(rt.mine.itemsets, mincount=3),
        "required": lambda: private.pipe(ops.segment),
        "not an operator": lambda: private.pipe(len),
        "same columns": lambda: private.pipe(ops.union, rt.source(plain)),
        "Mined as mined": lambda: private.pipe(ops.extend, private),
        "takes no 'cluster'": lambda: private.pipe(ops.reduce, itemsets, cluster=1),
        "must return a plan": lambda: private.pipe(ops.segment, by="sex").pipe(ops.for_each, repr),
    }.items():
        with pytest.raises(rt.SignatureError, match=message):
            build()


def test_a_function_of_ones_own(private, counted):
    watched, calls = counted
    plan = private.pipe(watched)
    assert not calls
    assert plan.run().height == 400
    with pytest.raises(rt.SignatureError, match="annotations"):
        rt.operator(lambda data: data)
    with pytest.raises(rt.SignatureError, match="not an operator"):
        private.pipe(functools.wraps(watched)(lambda data: data))


def test_a_plan_has_a_limit(private):
    with pytest.raises(rt.InputError, match="at most 100 steps"):
        functools.reduce(lambda plan, _: plan.pipe(ops.project, "id"), range(200), private)


ROWS = st.lists(st.tuples(st.none() | st.integers(0, 3), st.none() | st.integers(0, 3)), max_size=8)


@given(ROWS, ROWS)
def test_relational_operators_agree_with_sqlite(ours, theirs):
    a, b = (pl.DataFrame(r, {"*": int, "^v": int}, orient="row") for r in (ours, theirs))
    key, value = col("*"), col("^v")
    with closing(sqlite3.connect(":memory:")) as database:
        for name, rows in (("a", ours), ("b", theirs)):
            database.execute(f"CREATE TABLE {name} (k, v)")
            database.executemany(f"INSERT INTO {name} VALUES (?, ?)", rows)
        for query, result in {
            "* FROM a WHERE NOT (k > 1 OR v = 2)": ops.select(a, ~((key > 1) | (value == 2))),
            "* FROM a WHERE k IN (0, 3) AND v IS NULL": ops.select(
                a, key.is_in({0, 3}) & value.is_missing()
            ),
            "v FROM a": ops.project(a, without="*"),
            "* FROM a JOIN b USING (k)": ops.join(a, b, on="*"),
            "* FROM a LEFT JOIN b USING (k)": ops.join(a, b, on="*", how="left"),
            "* FROM a WHERE k IN (SELECT k FROM b)": ops.join(a, b, on="*", how="semi"),
            "* FROM a UNION ALL SELECT * FROM b": ops.union(a, b),
            "* FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE a.k IS b.k AND a.v IS b.v)": (
                ops.difference(a, b)
            ),
            "k, count(*), total(v), max(v) * 1.0 FROM a GROUP BY k": ops.aggregate(
                a, by="*", sum="^v", max="^v"
            ),
            "count(*), avg(v) FROM a": ops.aggregate(a, mean="^v"),
        }.items():
            expected = database.execute(f"SELECT {query}").fetchall()
            assert sorted(result.rows(), key=repr) == sorted(expected, key=repr), query


def test_a_comparison_never_passes_over_what_it_cannot_read():
    frame = pl.DataFrame({"age": ["30", "90+"], "day": ["2027-01-02", "3/1/2027"]})
    for condition in (col("age") > 40, col("day") > date(2027, 1, 1)):
        with pytest.raises(rt.InputError) as refusal:
            ops.select(frame, condition)
        assert "90+" not in str(refusal.value)
    assert ops.select(frame, col("day") > date(2027, 1, 1), strict=False).height == 1
    with pytest.raises(rt.InputError, match="with &"):
        _ = 1 < col("age") < 5
    with pytest.raises(rt.InputError, match=r"rt\.col"):
        rt.source(frame).pipe(ops.select, pl.col("age") > 1)


def test_transposing_twice_changes_nothing():
    frame = pl.DataFrame({"gene": ["a", "*"], "t1": [1.0, 2.0], "t2": [3.0, None]})
    turned = ops.transpose(frame, column="gene", name="time")
    assert turned.rows() == [("t1", 1, 2), ("t2", 3, None)]
    assert ops.transpose(turned, column="time", name="gene").equals(frame)


def test_nested_loops_see_their_own_segments(private, visits):
    def by_ward(people):
        wards = people.pipe(ops.segment, by="ward")
        return wards.pipe(
            ops.for_each, lambda ward: people.pipe(ops.difference, ward).pipe(ops.aggregate)
        )

    result = private.pipe(ops.segment, by="sex").pipe(ops.for_each, by_ward).run()
    assert result.height == 6
    for sex, ward, count in result.iter_rows():
        assert count == visits.filter(pl.col("sex") == sex, pl.col("ward") != ward).height


def test_accuracy_is_that_of_evaluate(private):
    model = private.pipe(rt.mine.classify, target="ward", columns=["age"], method="tree")
    slow = model.pipe(ops.evaluate, private).pipe(ops.score, "accuracy")
    assert model.pipe(ops.accuracy, private).run() == pytest.approx(slow.run())


def test_vectors():
    frame = pl.DataFrame({"x": [0, 3, 1], "y": [0, 4, 0]})
    assert ops.distance(frame[0], frame[1]) == 5
    assert ops.nearest(frame, frame[0], top=2).rows() == [(0, 0, 0), (1, 0, 1)]
    assert ops.contains(frame[1:], frame[0], radius=1)
    assert not ops.contains(frame[1:], frame[0])
    assert ops.combine(frame, ops.coarsen(frame, size=1)).row(1) == (3, 4, 3.5)


def test_generated_rows_follow_the_clusters():
    draw, far = np.random.default_rng(0), np.arange(400) < 100
    frame = pl.DataFrame({"x": draw.normal(50 * far, 2), "kind": np.where(far, "far", "near")})
    drawn = rt.source(frame).pipe(rt.mine.cluster, k=2).pipe(ops.generate, rows=4000).run()
    outer = drawn.filter(kind="far")["x"]
    assert (len(outer) / 4000, outer.mean(), outer.std()) == pytest.approx((0.25, 50, 2), rel=0.15)
    assert not drawn["x"].is_in(frame["x"].implode()).any()


def test_folds_and_shuffles_keep_people_whole(private, visits):
    held = [private.pipe(ops.fold, index=at, folds=3, held_out=True).run() for at in range(3)]
    assert sum(part["id"].n_unique() for part in held) == 200
    shuffled = private.pipe(ops.shuffle, ["age", "cost"]).run()
    assert shuffled.select("id", "age").n_unique() == 200
    for column in ("age", "cost"):
        assert not shuffled[column].equals(visits[column])
    assert shuffled.sort("id", "cost")["cost"].equals(visits.sort("id", "cost")["cost"])


def test_for_each_stacks_whatever_each_segment_gives():
    parts = ops.segment(pl.DataFrame({"*": ["a", "b", "a", None], "n": [1, 2, 3, 4]}), by="*")
    numbers = ops.for_each(parts, lambda part: 2 if len(part) == 2 else 0.5)
    assert numbers.rows() == [("a", 2), ("b", 0.5), (None, 0.5)]
    own = [("a", 1), ("a", 3), ("b", 2), (None, 4)]
    assert ops.for_each(parts, lambda part: ops.project(part, "n")).rows() == own
    mixed = ops.for_each(parts, lambda part: part if len(part) == 2 else ops.project(part, "n"))
    assert mixed.rows() == own
    assert ops.for_each(ops.segment(parts.table.clear(), by="*"), len).columns == ["*"]


def test_generated_rows_follow_their_clusters():
    draw = np.random.default_rng(0)
    far, x = np.arange(2_000) < 500, draw.normal(size=2_000)
    rows = {"x": x + 50 * far, "y": 2 * x + 90 * far, "kind": np.where(far, "far", "near")}
    drawn = ops.generate(rt.mine.cluster(rows, k=2, columns=[*rows]), rows=8_000)
    near = drawn.filter(kind="near")
    assert near["cluster"].n_unique() == 1
    assert near.height == pytest.approx(6_000, rel=0.03)
    assert near["x"].std() == pytest.approx(1, rel=0.1)
    assert np.allclose(near["y"], 2 * near["x"], atol=1e-4)
    assert drawn.filter(kind="far")["x"].mean() == pytest.approx(50, abs=0.2)
