import numpy as np
import polars as pl
import pytest

import reticent as rt
from reticent import col, ops
from reticent.algebra import cross_validated, search


@rt.operator(flow="derives")
def correlation(data: pl.DataFrame, column: str) -> float:
    return abs(np.corrcoef(data[column], data["y"])[0, 1])


def noise(seed, signal=0.0):
    values = np.random.default_rng(seed).normal(size=(11, 40))
    return rt.source(
        {f"x{n}": values[n] for n in range(10)} | {"y": values[10] + signal * values[3]}
    )


def best_column(data, **options):
    over = {"name": [f"x{n}" for n in range(10)]}
    return search(data, lambda rows, name: rows.pipe(correlation, name), over=over, **options)


def test_variants_are_ranked_as_if_run_one_by_one(private, counted):
    watched, calls = counted

    def build(rows, age, ward):
        chosen = rows.pipe(watched, age).pipe(
            ops.select, (col("age") > age) & (col("ward") == ward)
        )
        return chosen, chosen.pipe(ops.score, "cost")

    found = search(private, build, over={"age": range(30, 100, 20), "ward": ["north", "west"]})
    assert calls == [30, 50, 70, 90]
    for (age, ward, quality), plan in zip(found.table[:, :3].rows(), found.plans, strict=True):
        assert quality == build(private, age, ward)[0].run()["cost"].mean()
        assert quality == plan.run()["cost"].mean()
    assert found.table["quality"].is_sorted(descending=True, nulls_last=True)
    assert found.table["efficient"][0]


def test_the_permutation_test_allows_for_the_whole_search():
    real = best_column(noise(0, signal=1.5), permute="y", permutations=19)
    assert (real.settings, real.p_value) == ({"name": "x3"}, 0.05)
    # Testing the winner alone would put nine in ten of these at 0.2 or below.
    chances = [best_column(noise(s), permute="y", permutations=9).p_value for s in range(20)]
    assert sum(p <= 0.2 for p in chances) <= 9


def test_a_time_budget_ends_the_search():
    found = best_column(noise(0), time_limit=1e-9, permute="y")
    assert (found.table.height, found.variants, found.p_value) == (1, 10, None)


def test_a_winner_chosen_on_private_data_is_private(private, protected, tmp_path):
    def build(rows, ward):
        return rows.pipe(ops.select, col("ward") == ward)

    def size(plan):
        return plan.pipe(ops.aggregate).pipe(ops.score, "count")

    over = {"ward": ["north", "west"]}
    assert search(protected, build, over=over, quality=size).best.share(tmp_path / "a").table.height
    on_private = search(private, lambda p, ward: (protected, size(build(p, ward))), over=over)
    with pytest.raises(rt.PrivacyError, match="chosen_by_search"):
        on_private.best.share(tmp_path / "b")
    chosen = search(private, build, over=over, quality=size).best
    assert not chosen.pipe(rt.anonymize, quasi=["age"]).protected
    among_versions = search(
        private,
        lambda p, k: p.pipe(rt.anonymize, quasi=["age"], k=k),
        over={"k": [5, 9999]},
        quality=size,
    )
    assert among_versions.table["error"].is_null().to_list() == [True, False]
    assert not among_versions.best.protected


def test_cross_validation_among_operators():
    def build(rows, dimensions, method):
        def judge(train, test):
            projection = train.pipe(rt.mine.reduce_dimensions, dimensions=dimensions, columns=names)
            parts = [f"component_{n + 1}" for n in range(dimensions)]
            model = projection.pipe(rt.mine.regress, target="y", columns=parts, method=method)
            return model.pipe(ops.evaluate, test.pipe(ops.extend, projection)).pipe(
                ops.score, "rmse"
            )

        return cross_validated(rows, judge, folds=3)

    names = [f"x{n}" for n in range(10)]
    over = {"dimensions": [1, 10], "method": ["linear", "neighbours"]}
    found = search(noise(1, signal=9), build, over=over, lowest=True)
    assert found.settings == {"dimensions": 10, "method": "linear"}


@pytest.mark.parametrize(
    ("over", "message"),
    [({"a": []}, "alternatives"), ({"a": range(10**12)}, "at most"), ({"a": [1]}, "a number")],
)
def test_bad_searches(private, over, message):
    with pytest.raises(rt.ReticentError, match=message):
        search(private, lambda rows, a: rows, over=over)
