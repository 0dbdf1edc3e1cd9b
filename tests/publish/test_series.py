"""`--after`: releases that a reader can lay side by side."""

import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt

RECIPE = """
data = "t.csv"
person = "id"
[privacy]
k = 11
max_dropped = 0.05
[columns]
id = "drop"
age = { role = "quasi", hierarchy = "age" }
sex = "quasi"
ill = { role = "sensitive", distinct_l = 2 }
"""


def patients(count, start=0, **fixed):
    random = np.random.default_rng([count, start])
    table = pl.DataFrame(
        {
            "id": np.arange(start, start + count),
            "age": random.integers(20, 80, count),
            "sex": random.choice(["F", "M"], count),
            "ill": random.choice(["flu", "gout", "HIV"], count),
        }
    )
    return table.with_columns(**{name: pl.lit(value) for name, value in fixed.items()})


def shown(folder):
    """Each released person's rows."""
    table = pl.read_csv(folder / "share/data.csv", infer_schema=False)
    people = pl.read_parquet(folder / "internal/people-data.parquet")["person"]
    rows = defaultdict(list)
    for person, row in zip(people, table.select("age", "sex", "ill").rows(), strict=True):
        rows[int(person)].append(row)
    return rows


def assert_safe(folders, k):
    releases = [shown(folder) for folder in folders]
    groups = defaultdict(list)
    for person in set().union(*releases):
        history = tuple(frozenset(row[:2] for row in r.get(person, ())) for r in releases)
        groups[history].append(person)
    for people in groups.values():
        assert len(people) >= k
        for release in releases:
            assert len({row[2] for person in people for row in release.get(person, ())}) != 1
    assert rt.verify(folders[-1]).complete


@pytest.fixture
def first(steward):
    run = steward(RECIPE, t=patients(600), out="q1")
    assert run.status == 0, run.err
    return run.folder


def test_newcomers_get_levels_of_their_own(steward, first):
    run = steward(RECIPE, "--after", first, t=pl.concat([patients(600), patients(60, 1000)]))
    before, after = shown(first), shown(run.folder)
    assert all(after[person] == rows for person, rows in before.items())
    assert sum(person >= 1000 for person in after) >= 57
    assert "This is release 2" in run.report()
    assert_safe([first, run.folder], 11)


def test_newcomers_who_share_a_diagnosis_fail(steward, first):
    released = patients(600).filter(pl.col("id").is_in(list(shown(first))))
    table = pl.concat([released, patients(11, 1000, ill="HIV")])
    assert steward(RECIPE, t=table, out="alone").status == 0
    run = steward(RECIPE, "--after", first)
    assert (run.status, "11 newcomers" in run.err, run.folder.exists()) == (1, True, False)


def test_too_few_newcomers_wait_and_come_later(steward, first):
    table = pl.concat(
        [patients(600).filter(pl.col("id").is_in(list(shown(first)))), patients(7, 1000)]
    )
    second = steward(RECIPE, "--after", first, t=table, out="q2")
    assert "7 newcomers must wait" in second.out
    assert set(shown(second.folder)) == set(shown(first))
    kept = shutil.move(first, first.with_name("archived"))
    third = steward(RECIPE, "--after", second.folder, t=pl.concat([table, patients(7, 2000)]))
    assert {1000, 2000} <= set(shown(third.folder))
    assert_safe([kept, second.folder, third.folder], 11)


def test_one_departure_is_covered_and_many_are_refused(steward, first):
    leaver = next(iter(shown(first)))
    run = steward(RECIPE, "--after", first, t=patients(600).filter(pl.col("id") != leaver))
    assert len(set(shown(first)) - set(shown(run.folder))) >= 11
    assert_safe([first, run.folder], 11)
    run = steward(RECIPE, "--after", first, t=patients(600).filter(pl.col("id") % 9 > 0), out="no")
    assert (run.status, "left or changed" in run.err, "max_dropped = " in run.err) == (
        1,
        True,
        True,
    )


def test_a_cohort_keeps_its_labels_when_new_values_move_the_bands(steward):
    recipe = RECIPE.replace('hierarchy = "age"', 'hierarchy = "number"')
    first = steward(recipe, t=patients(600), out="q1").folder
    far = patients(300, 1000).with_columns(pl.col("age") * 37)
    run = steward(recipe, "--after", first, t=pl.concat([patients(600), far]))
    after = shown(run.folder)
    assert all(after[person] == rows for person, rows in shown(first).items())


def test_pseudonyms_stay_the_same_through_a_series(steward):
    recipe = RECIPE.replace('id = "drop"', 'id = "pseudonym"')
    first = steward(recipe, t=patients(600), out="q1")
    second = steward(
        recipe, "--after", first.folder, t=pl.concat([patients(600), patients(60, 900)])
    )
    assert set(first.table().rows()) < set(second.table().rows())


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("k = 11", "k = 5", 1, "cannot be lower"),
        ('{ role = "sensitive", distinct_l = 2 }', '"keep"', 1, "must stay sensitive"),
        ('sex = "quasi"', 'sex = "keep"', 1, "must stay one"),
        ("k = 11", "k = 90", 1, "No release can follow"),
        ('person = "id"', "one_row_per_person = true", 2, "needs `person`"),
    ],
)
def test_a_recipe_that_would_undo_the_series_is_refused(steward, first, old, new, status, message):
    run = steward(RECIPE.replace(old, new), "--after", first)
    assert (run.status, message in run.err) == (status, True)


def test_force_never_replaces_the_earlier_release(steward, first):
    assert steward(RECIPE, "--after", first, "--force", out="q1").status == 2


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), repeats=st.booleans())
def test_histories_stay_safe_while_people_come_go_and_change(seed, repeats):
    random = np.random.default_rng(seed)
    recipe = RECIPE.replace("k = 11", "k = 3\nseries = true").replace("0.05", "0.7")
    with tempfile.TemporaryDirectory() as scratch:
        folder, done = Path(scratch), []
        (folder / "r.toml").write_text(recipe)
        everyone = patients(160, seed)
        for quarter in range(3):
            table = everyone.head(100 + 30 * quarter).filter(
                random.random(100 + 30 * quarter) > 0.04
            )
            older = pl.Series((random.random(len(table)) < 0.05) * 9)
            table = table.with_columns(pl.col("age") + older)
            if repeats:
                table = pl.concat([table, table.head(40).with_columns(ill=pl.lit("cold"))])
            table.write_csv(folder / "t.csv")
            rt.release(folder / "r.toml", folder / str(quarter), after=done[-1] if done else None)
            done.append(folder / str(quarter))
            assert_safe(done, 3)


@pytest.mark.parametrize("age", ['age = "drop"', ""], ids=["dropped", "renamed"])
def test_a_new_column_may_not_stand_in_for_a_former_quasi_column(steward, first, age):
    table = patients(600).with_columns(months=pl.col("age") * 12).drop([] if age else "age")
    recipe = RECIPE.replace('age = { role = "quasi", hierarchy = "age" }', age)
    run = steward(recipe + 'months = "keep"', "--after", first, t=table)
    assert (run.status, "'months' is new" in run.err, run.folder.exists()) == (1, True, False)
    assert steward(recipe + 'months = "drop"', "--after", first).status == 0


def test_the_same_people_under_new_ids_are_not_newcomers(steward, first):
    run = steward(RECIPE, "--after", first, t=patients(600).with_columns(pl.col("id") + 5000))
    assert (run.status, "No id in 'id'" in run.err, run.folder.exists()) == (2, True, False)


def test_a_protected_column_that_starts_to_vary_is_not_shown_in_full(steward):
    recipe = RECIPE.replace('id = "drop"', 'id = "pseudonym"')
    recipe = recipe.replace("k = 11", 'k = 11\nlinkable = "person-columns"\naccept = "an enclave"')
    visits = pl.concat([patients(600)] * 2)
    first = steward(recipe, t=visits, out="q1").folder
    birthday = patients(600).head(1).with_columns(pl.col("age") + 1)
    run = steward(recipe, "--after", first, t=pl.concat([visits, birthday]))
    assert (run.status, "they protected 'age'" in run.err, run.folder.exists()) == (1, True, False)


def test_dates_that_safe_harbor_coarsened_stay_coarse(steward):
    plain = RECIPE + 'admitted = "keep"'
    harbor = plain.replace("k = 11", 'k = 11\npreset = "safe-harbor"')
    table = patients(600).with_columns(admitted=pl.date(2024, 3, pl.col("id") % 28 + 1))
    first = steward(harbor, t=table, out="q1").folder
    run = steward(plain, "--after", first)
    assert (run.status, "must stay under the Safe Harbor" in run.err) == (1, True)
    assert steward(harbor, "--after", first).status == 0
