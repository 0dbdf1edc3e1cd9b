"""Perturbation in a recipe: what leaves, what is claimed, and what is refused."""

import html
import re

import numpy as np
import polars as pl
import pytest

import reticent as rt
from reticent.publish.perturbing_settings import METHODS
from reticent.report.words import number

KEYS = {
    "noise": "level = 0.5",
    "correlated_noise": "level = 0.5",
    "multiplicative_noise": "level = 0.3",
    "personal_noise": 'levels = "wish"',
    "randomized_response": "truth = 0.5",
    "pram": "truth = 0.5",
    "rank_swap": "window = 0.3",
    "swap": 'share = 0.8\nwithin = ["age"]',
    "block": "share = 0.5",
    "rounding": 'base = 10\nto = "random"',
}
REASON = "agreed with the board"


def step(method="noise", keys=None, columns='["cost"]', accept=REASON):
    named = "" if method == "sample" else f"columns = {columns}\n"
    keys = KEYS[method] if keys is None else keys
    return f'[[perturb]]\nmethod = "{method}"\n{named}accept = "{accept}"\n{keys}\n'


def recipe(*steps, person="drop", privacy="", cost='"keep"'):
    return f"""
data = "visits.csv"
person = "id"
[privacy]
k = 5
{privacy}
[columns]
id = "{person}"
age = {{ role = "quasi", max_level = 0 }}
cost = {cost}
stay = "keep"
wish = "drop"
tag = {{ role = "keep", accept = "lets the test follow rows" }}
{"".join(steps)}"""


def visits(people=300):
    """The last person stands out, and is dropped."""
    random = np.random.default_rng(3)
    cost = random.integers(101, 121, people)
    return pl.DataFrame(
        {
            "id": [f"P{at}" for at in range(people)],
            "age": [*random.choice([30, 40, 50], people - 1), 99],
            "cost": [*cost[:-1], 987_654],
            "stay": cost - 100 + random.integers(0, 3, people),
            "wish": random.choice([0.5, 1], people),
            "tag": [f"t{at}" for at in range(people)],
        }
    )


def beside_source(run, source):
    assert run.status == 0, run.err
    return run.table().join(source.cast(pl.String), on="tag", suffix="_true")


def shared_text(run):
    return html.unescape("".join(p.read_text("utf-8") for p in (run.folder / "share").iterdir()))


def test_every_method_of_a_recipe_is_tried_here():
    assert {*KEYS, "sample"} == set(METHODS)


@pytest.mark.parametrize("method", KEYS)
def test_a_method_changes_its_column_alone_says_so_and_is_attacked(method, steward, reticent):
    run = steward(recipe(step(method)), visits=visits())
    both = beside_source(run, visits())
    assert both.height == 299
    assert both["cost"].ne_missing(both["cost_true"]).mean() > 0.25
    assert both["stay"].equals(both["stay_true"])
    assert both["age"].equals(both["age_true"])
    # The dropped person lends neither a value nor their weight in the spread.
    assert both["cost"].cast(pl.Float64).max() < 1000
    report, shared = run.report(), shared_text(run)
    assert all("no formal guarantee" in text for text in (run.out, report, shared))
    assert REASON in report
    assert "ecord linkage" in report
    assert not re.search(f"{REASON}|ecord linkage|987654", shared)
    assert reticent("verify", run.folder).status == 0
    assert reticent("verify", run.folder / "share").status == 0


def test_share_says_nothing_of_the_draws(steward):
    text = recipe(step(), step("randomized_response", columns='["stay"]'))
    runs = [steward(text, out=out, visits=visits()) for out in "ab"]
    assert not runs[0].table().sort("tag")["cost"].equals(runs[1].table().sort("tag")["cost"])
    pages = [(run.folder / "share/README.html").read_text("utf-8") for run in runs]
    assert len({re.sub("[0-9a-f]{64}", "", page) for page in pages}) == 1
    assert {path.name for path in (runs[0].folder / "share").iterdir()} == {
        "README.html",
        "data.csv",
    }
    assert "together" in runs[0].report()


def test_the_terminal_shows_the_strongest_attack(steward):
    """A kept column that follows the noisy one gives it back, however much noise there is."""
    source = visits().with_columns(tag=pl.lit("t"))
    run = steward(recipe(step(keys="level = 5")), visits=source)
    recovered = re.search(r"cost, known samples: .* recovers ([\d.]+)%", run.out)
    assert float(recovered[1]) > 90


def test_perturbation_never_counts_towards_k(steward):
    plain = steward(recipe(), out="plain", visits=visits()).manifest()
    noisy = steward(recipe(step(keys="level = 50"))).manifest()
    for fact in ("tables", "levels", "rows_dropped", "loss"):
        assert noisy[fact] == plain[fact]
    assert noisy["guarantee"]["promises"] == plain["guarantee"]["promises"]


@pytest.mark.parametrize("method", KEYS)
def test_averaging_a_persons_repeats_does_not_undo_it(method, steward):
    source = pl.concat([visits(100)] * 4)
    run = steward(recipe(step(method), person="pseudonym"), visits=source)
    assert run.status == 0, run.err
    assert run.table().group_by("id").agg(pl.col("cost").n_unique())["cost"].max() == 1


def test_noise_that_would_tie_unlinked_rows_together_is_refused(steward):
    run = steward(recipe(step()), visits=pl.concat([visits()] * 2))
    assert run.status == 1
    assert "max_rows_per_person = 1" in run.err
    assert not (run.folder / "share").exists()
    assert steward(recipe(step(), privacy="max_rows_per_person = 1\n")).status == 0


def test_k_holds_within_a_sample_of_whole_people(steward, reticent):
    source = pl.concat([visits()] * 2)
    run = steward(recipe(step("sample", "share = 0.4")), visits=source)
    assert run.status == 0, run.err
    shown = run.table()
    assert shown["tag"].n_unique() in (119, 120)
    assert shown.height == 2 * shown["tag"].n_unique()
    assert shown.group_by("age").agg(pl.col("tag").n_unique())["tag"].min() >= 5
    assert "120 of 300" in run.report()
    assert "120 of 300" not in shared_text(run)
    assert reticent("verify", run.folder).status == 0


def test_a_reason_for_perturbing_waives_no_objection(steward):
    source = visits().with_columns(cost=pl.format("ann{}@example.org", pl.int_range(300)))
    run = steward(recipe(step("block")), visits=source)
    assert run.status == 1
    assert "would undo the protection" in run.err


def test_findings_are_tested_on_the_perturbed_values(steward):
    finding = '[[findings]]\nmean = "cost"\n'
    run = steward(recipe(step("rounding", "base = 1000"), finding), visits=visits().head(299))
    assert "Findings that held: 0 of 1" in run.out, run.err


def test_perturbation_is_no_part_of_a_series(steward):
    first = steward(recipe(step()), out="first", visits=visits())
    for run in (
        steward(recipe(), "--after", first.folder),
        steward(recipe(step(), privacy="series = true")),
    ):
        assert run.status == 1
        assert "cannot be part of a series" in run.err


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (recipe(step(accept=" ")), 1, 'accept = "your reason"'),
        (recipe(step(columns='["age"]')), 2, "never counts towards k"),
        (recipe(step(), cost='"sensitive"'), 2, "never counts towards k"),
        (recipe(step(), step("block")), 2, "perturbed twice"),
        (recipe(step(columns='["cots"]')), 2, "no column 'cots'"),
        (recipe(step(columns='["tag"]')), 2, "column 'tag'"),
        (recipe(step(columns="[]")), 2, "needs `columns`"),
        (recipe(step("nois", "")), 2, "'noise'"),
        (recipe(step(keys="levle = 1")), 2, "'level'"),
        (recipe(step(keys="level = 1\nseed = 1")), 2, "no key 'seed'"),
        (recipe(step(keys='level = 1\ntable = "x"')), 2, "there is none"),
        (recipe(step(keys='level = "much"')), 2, "level must be a number"),
        (recipe(step("rounding", "")), 2, "needs 'base'"),
        (recipe(step("swap", "share = 1\nwithin = 3")), 2, "within"),
        (recipe(step("pram", "matrix = 3")), 2, "A matrix reads"),
        (recipe(step("randomized_response", "truth = 0.5\nvalues = [[1], {}]")), 2, "values"),
        (recipe(step("sample", "share = 2")), 2, "at most 1"),
        (recipe(step("sample", "share = 1") * 2), 2, "two samples"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else None,
)
def test_refusals_name_the_cause(text, status, words, steward):
    run = steward(text, visits=visits())
    assert (run.status, words in run.err) == (status, True), run.err
    assert not (run.folder / "share").exists()


def test_a_further_table_is_perturbed_unless_another_shows_the_column(steward):
    def linked(column):
        table = '[tables.bills]\ndata = "bills.csv"\n'
        table += f'columns = {{ id = "pseudonym", {column} = "keep" }}\n'
        text = recipe(
            step(keys='level = 1\ntable = "bills"', columns=f'["{column}"]'),
            table,
            person="pseudonym",
        )
        return steward(
            text, visits=visits(), bills=visits().select("id", pl.col("cost").alias(column))
        )

    assert "also released in the table 'data'" in linked("cost").err
    run = linked("fee")
    assert run.status == 0, run.err
    both = run.table().join(run.table("bills"), on="id")
    assert (both["cost"].cast(pl.Float64) != both["fee"].cast(pl.Float64)).mean() > 0.9
    rt.verify(run.folder)


def test_what_safe_harbor_governs_is_not_perturbed(steward):
    source = visits().rename({"cost": "mother_age"}).with_columns(mother_age=pl.col("stay") + 75)
    text = recipe(step(), privacy='preset = "safe-harbor"').replace("cost", "mother_age")
    run = steward(text, visits=source.with_columns(tag=pl.lit("t")))
    assert run.status == 1
    assert "cannot be perturbed" in run.err


def test_a_sample_is_judged_against_everyone_and_its_weights_are_scaled(steward):
    finding = '[[findings]]\nmean = "cost"\n'
    text = 'weight = "stay"\n' + recipe(step("sample", "share = 0.25"), finding)
    source = visits().with_columns(stay=3)
    run = steward(text, visits=source)
    assert run.status == 0, run.err
    assert set(run.table()["stay"]) == {"12"}
    assert "divided by 0.25" in shared_text(run)
    assert number(source["cost"].mean()) in run.report()
