"""Guarantees flowing through plans, and what `share` writes."""

import json

import polars as pl
import pytest
from sklearn.cluster import KMeans

import reticent as rt
from reticent import col, ops

WARDS = {"ward": ["north", "south", "west"], "floor": [1, 2, 2]}


def anonymized(plan, **options):
    return plan.pipe(rt.anonymize, **{"quasi": ["age", "sex"], "keep": ["ward"], **options})


def everything_in(folder):
    return "".join(file.read_text("utf-8") for file in folder.iterdir())


def test_a_protected_result_is_shared_with_its_guarantee(visits, tmp_path):
    visits.write_csv(file := tmp_path / "hidden-name.csv")
    chosen = rt.source(file, person="id").pipe(ops.select, col("name") != "SECRET-7")
    plan = anonymized(chosen).pipe(rt.mine.itemsets, min_count=50)
    assert "Table -> Patterns; protected: k = 11" in plan.explain()
    shared = plan.share(out := tmp_path / "out")
    assert pl.read_csv(shared.data)["count"].equals(plan.run().table["count"])
    text = everything_in(shared.share)
    assert "at least 11 people" in text
    assert "computed from it" in text
    assert "SECRET" not in text
    assert "hidden-name" not in text
    assert json.loads((out / "internal/manifest.json").read_text())["job"] == "plan"
    with pytest.raises(rt.InputError, match="already exists"):
        plan.share(out)


@pytest.mark.parametrize("format", ["csv", "tsv.gz", "parquet", "xlsx"])
def test_formats(protected, tmp_path, format):
    means = protected.pipe(ops.aggregate, by="age").pipe(ops.aggregate, mean="count")
    assert means.share(tmp_path / "a", format=format).table.height == 1
    assert protected.share(tmp_path / "b", format=format).table.equals(protected.run().table)


@rt.operator
def undeclared(data: pl.DataFrame) -> pl.DataFrame:
    return data


@rt.operator(flow="derives")
def dropped(result: rt.Anonymized) -> float:
    return result.rows_dropped


def test_each_way_back_to_private_names_its_step(private, protected, visits, tmp_path):
    oldest = private.pipe(ops.aggregate, max="age").pipe(ops.score, "age_max")
    clusters = private.pipe(rt.mine.cluster, k=2, columns=["ward"])
    mixed = protected.pipe(ops.join, private, on="ward")
    by_sex = protected.pipe(ops.segment, by="sex")
    rows = rt.source(visits.unique("id"), one_row_per_person=True)
    twin = private.pipe(ops.project, ["sex", "cost"])
    padding = rt.source(visits, public="made up")
    visits.write_csv(file := tmp_path / "v.csv")
    fitted = KMeans(2).fit([[0], [1]])
    cases = [
        ("source", private.pipe(ops.aggregate, by="sex")),
        ("join", mixed.pipe(ops.aggregate)),
        ("join", protected.pipe(ops.join, visits, on="ward")),
        ("join", protected.pipe(ops.join, str(file), on="ward")),
        ("join", anonymized(mixed, one_row_per_person=True)),
        ("select", protected.pipe(ops.select, col("age") < oldest)),
        ("select", protected.pipe(ops.select, col("ward").is_in(visits["ward"]))),
        ("extend", protected.pipe(ops.extend, clusters)),
        ("extend", protected.pipe(ops.extend, clusters.run())),
        ("mine.cluster", protected.pipe(rt.mine.cluster, method=fitted)),
        ("union", protected.pipe(ops.union, anonymized(private, k=20))),
        ("for_each", by_sex.pipe(ops.for_each, lambda _: private)),
        ("undeclared", protected.pipe(undeclared)),
        ("dropped", protected.pipe(dropped)),
        ("attribute", protected.pipe(ops.attribute, "loss")),
        ("anonymize", anonymized(private, k=oldest)),
        ("union", anonymized(rows.pipe(ops.union, rows))),
        ("union", anonymized(private.pipe(ops.union, padding))),
        ("join", anonymized(rows.pipe(ops.join, rt.source(WARDS, public="a plan"), on="ward"))),
        ("join", anonymized(private.pipe(ops.join, twin, on="sex"))),
        ("extend", anonymized(private.pipe(ops.extend, clusters))),
        ("source", anonymized(private, one_row_per_person=True)),
        ("source", anonymized(private, person="name")),
    ]
    for culprit, plan in cases:
        with pytest.raises(rt.PrivacyError, match=rf"Step #\d+, {culprit},"):
            plan.share(tmp_path / "out", accept="no reason makes a private result shareable")
        assert not (tmp_path / "out").exists()


def test_what_stays_protected(private, protected, visits):
    wards = rt.source(WARDS, public="the floor plan")
    clusters = protected.pipe(rt.mine.cluster, method=KMeans(2))
    rows = rt.source(visits.unique("id"), one_row_per_person=True)
    costs = private.pipe(ops.aggregate, by="id", sum="cost")
    for plan in (
        protected.pipe(ops.join, wards, on="ward"),
        protected.pipe(ops.extend, clusters),
        protected.pipe(ops.union, anonymized(private, k=11)),
        protected.pipe(ops.segment, by="sex").pipe(ops.for_each, lambda p: p.pipe(ops.aggregate)),
        anonymized(private.pipe(ops.join, costs, on="id")),
        anonymized(private.pipe(rt.explore.discretize, columns="age", method="equal-height")),
        anonymized(rows.pipe(ops.join, wards, on="ward", one_match=True)),
        anonymized(private, quasi={"sex": rt.Hierarchy.from_rows([("f", "*"), ("m", "*")])}),
    ):
        assert plan.protected, plan
        plan.run()


def test_share_applies_the_checks_of_a_release(private, tmp_path):
    with pytest.raises(rt.PrivacyError, match="name"):
        anonymized(private, keep=["name"]).share(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_bins_that_tell_the_largest_value_are_not_shared(private, tmp_path):
    binned = private.pipe(rt.explore.discretize, columns="cost")
    for plan in (anonymized(binned, quasi="cost"), binned.pipe(rt.tables.tabulate, by="cost")):
        with pytest.raises(rt.PrivacyError, match="discretize, has edges that give away"):
            plan.share(tmp_path)
    assert binned.pipe(ops.fold, index=0).step["person"] == "id"


def test_accepting_a_method_does_not_accept_names(private, tmp_path):
    with pytest.raises(rt.PrivacyError, match="'name' looks like an identifier"):
        private.pipe(rt.perturb.noise, columns="age", keep="name", level=0.5).share(
            tmp_path, accept="a trial"
        )
    noisy = private.pipe(rt.perturb.noise, columns="age", keep=["sex", "cost"], level=0.5)
    assert noisy.share(tmp_path, accept="a trial").table.width == 3


def test_no_protection_inside_a_loop(private):
    with pytest.raises(rt.SignatureError, match="inside for_each"):
        private.pipe(ops.segment, by="ward").pipe(
            ops.for_each, lambda p: anonymized(p, person="id")
        )


def test_a_method_without_a_guarantee_needs_a_reason_and_draws_once(visits, tmp_path):
    visits.write_csv(file := tmp_path / "v.csv")
    answers = rt.source(file, person="id").pipe(rt.perturb.randomized_response, **ANSWERS)
    counts = answers.pipe(rt.perturb.counts, columns=["sex"])
    with pytest.raises(rt.PrivacyError, match="no formal guarantee"):
        counts.share(tmp_path / "out")
    seen = answers.run()
    shared = counts.share(tmp_path / "out", accept="a teaching example")
    assert shared.table.equals(rt.perturb.counts(seen, columns=["sex"]).table)
    assert "teaching example" in shared.report.read_text()
    assert "teaching example" not in everything_in(shared.share)
    visits[:100].write_csv(file)
    assert answers.run().table.height == 100


ANSWERS = {"columns": ["sex"], "truth": 0.7}


def test_a_protected_table_is_shared_alone_and_drawn_once(visits, private, tmp_path):
    table = private.pipe(rt.tables.tabulate, by=["sex", "ward"], min_count=5)
    assert "cells of at least 5 people" in table.explain()
    assert table.share(tmp_path / "a").table.columns == ["sex", "ward", "value"]
    other = private.pipe(rt.tables.tabulate, by=["sex", "ward"], min_count=90)
    assert not table.pipe(ops.union, other).protected
    store = rt.Store(tmp_path / "store")
    for _ in range(2):
        rounded = rt.source(visits, person="id").pipe(rt.tables.round_table, by="ward")
        rounded.run(store=store)
    assert store.find("round_table").height == 1


def test_a_figure_is_shared_like_its_rows(private, protected, tmp_path):
    from reticent.report.figures import Chart

    @rt.operator(flow="derives")
    def bars(data: pl.DataFrame) -> Chart:
        (chart := Chart()).panel().hist(data["sex"])
        return chart

    with pytest.raises(rt.PrivacyError):
        private.pipe(bars).share(tmp_path)
    assert protected.pipe(bars).share(tmp_path).data.read_text().count("<svg") == 1


def test_a_plan_draws_itself_without_its_settings(private):
    chart = anonymized(private.pipe(ops.select, col("name") != "SECRET-7")).plot()
    texts = [text.get_text() for text in chart.axes[0].texts]
    assert {"#2 select", "#3 anonymize", "private", "protected"} <= set(texts)
    assert "SECRET" not in "".join(texts)
    assert chart.svg()
