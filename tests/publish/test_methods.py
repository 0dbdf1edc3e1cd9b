"""The methods that choose labels class by class, through recipes."""

import numpy as np
import polars as pl
import pytest

from reticent.check.ranges import in_range, in_set

METHODS = ("local", "ranges", "microaggregation", "tree")


def visits():
    random = np.random.default_rng(6)
    people = random.integers(150, size=300)
    return {
        "id": people,
        "age": random.integers(20, 97, size=150)[people],
        "change": random.normal(size=300).round(2),
        "illness": random.choice(["flu", "gout", "acne"], size=300),
    }


def recipe(method, id_role="drop", privacy=""):
    return f"""
        data = "data.csv"
        person = "id"
        [privacy]
        k = 4
        method = "{method}"
        {privacy}
        [columns]
        id = "{id_role}"
        age = "quasi"
        change = "quasi"
        illness = {{ role = "sensitive", distinct_l = 2 }}
    """


@pytest.mark.parametrize("method", METHODS)
def test_a_release_verifies_and_its_report_tells_what_labels_give_away(steward, reticent, method):
    run = steward(recipe(method), data=visits())
    assert run.status == 0, run.err
    classes = run.table().group_by("age", "change").agg(pl.len(), pl.col("illness").n_unique())
    assert classes["len"].min() >= 4
    assert classes["illness"].min() >= 2
    assert reticent("verify", run.folder).status == 0
    assert reticent("verify", run.folder / "share").status == 0
    assert reticent("compare", run.folder.parent / "recipe.toml", "--k", "3,4").status == 0
    by_labels = method in ("local", "ranges")
    assert ("knows the method" if by_labels else "nearest released row") in run.report()
    readme = (run.folder / "share/README.html").read_text("utf-8")
    assert ("may overlap" if by_labels else "shrink variances") in readme


@pytest.mark.parametrize("settings", [{"id_role": "pseudonym"}, {"privacy": "series = true"}])
def test_histories_need_global_labels(steward, settings):
    run = steward(recipe("local", **settings), data=visits())
    assert run.status == 2
    assert 'method = "global"' in run.err
    assert not (run.folder / "share").exists()


@pytest.mark.parametrize(
    ("truth", "value", "true", "false"),
    [
        (in_range, "5", ["5", "*", "5 to 9", "[-3, 5]", "5+", ">=-1", "<=5"], ["4", "6+", "<=4"]),
        (in_range, "2020-02-11", ["2020-02-10 to 2020-02-12"], ["2020-02-12+", "x to y", None]),
        (in_set, "a", ["a", "b | a", "a | (rare)"], ["ab", "b | c", "(rare)", None]),
    ],
)
def test_the_checker_reads_labels(truth, value, true, false):
    covers = truth(pl.DataFrame({"value": [value], "label": [value]}))
    released = pl.Series(true + false)
    expected = [True] * len(true) + [False] * len(false)
    assert covers(pl.Series([value] * len(released)), released).to_list() == expected
