"""What private learners find at an ordinary budget, and what their results hold."""

import pickle

import numpy as np
import polars as pl
import pytest

from reticent import InputError, PrivacyError, dp
from reticent.core.protocols import Mined
from reticent.mine.totals.kmeans import Box
from reticent.mine.totals.records import Numeric

pytestmark = pytest.mark.usefixtures("seeded")

COLUMNS = {
    "a": {"values": ["p", "q", "r"]},
    "c": {"values": ["no", "yes"]},
    "x": {"bounds": [0, 100]},
    "y": {"bounds": [0, 300]},
    "note": {"values": "unknown"},
}
LEARNERS = [
    (dp.naive_bayes, {"target": "c"}),
    (dp.decision_tree, {"target": "c"}),
    (dp.logistic_regression, {"target": "c"}),
    (dp.linear_regression, {"target": "y"}),
    (dp.kmeans, {"k": 2}),
    (dp.itemsets, {"top": 5}),
]


def sample(rows, seed):
    random = np.random.default_rng(seed)
    x = random.normal(random.choice([25, 75], rows), 8).clip(0, 100)
    a = random.choice(["p", "q", "r"], rows, p=[0.7, 0.2, 0.1])
    y = 20 + 2 * x + 30 * (a == "q") + random.normal(0, 5, rows)
    c = np.where(random.logistic(size=rows) < (x - 50) / 8, "yes", "no")
    return pl.DataFrame({"a": a, "c": c, "x": x, "y": y})


TRAIN, TEST = sample(30_000, 0), sample(2000, 1)


@pytest.mark.parametrize("delta", [0, 1e-7])
@pytest.mark.parametrize(("learn", "asked"), LEARNERS)
def test_learners_find_what_is_there(ledger_for, learn, asked, delta):
    ledger = ledger_for(COLUMNS, epsilon=3)
    result = learn(TRAIN, ledger=ledger, epsilon=2, delta=delta, **asked)
    assert isinstance(result, Mined)
    assert (result.epsilon, result.delta) == (2, delta)
    assert result.guarantee.formal
    assert ledger.statement().spent == dp.Cost.of(2, delta)
    assert len(pickle.dumps(result)) < 50_000, "a result must hold no rows"
    measures = result.evaluate(TEST)
    if learn is dp.kmeans:
        assert sorted(result.table["x"]) == pytest.approx([25, 75], abs=2)
    elif learn is dp.itemsets:
        assert result.table["items"][0].to_list() == ["a=p"]
        assert {("a=p", "c=no"), ("a=p", "c=yes")} < set(map(tuple, result.table["items"]))
        assert result.table["support"].to_list() == pytest.approx(measures["support"], abs=0.05)
    else:
        assert measures[0, 1] > 0.9
    assert result.extend(TEST).height == TEST.height
    with pytest.raises(PrivacyError):
        learn(TRAIN, ledger=ledger, epsilon=2, **asked)


@pytest.mark.parametrize(("learn", "asked"), LEARNERS)
def test_no_rows_or_only_bad_cells_still_give_a_result(ledger_for, learn, asked):
    bad = {name: ["?", None] for name in TRAIN.columns}
    for data in (TRAIN[:0], bad):
        result = learn(data, ledger=ledger_for(COLUMNS), epsilon=0.1, **asked)
        assert result.summary()
        assert result.extend(TEST).height == TEST.height


def test_a_filter_and_a_file(ledger_for, tmp_path):
    TRAIN[:2000].write_csv(tmp_path / "a.csv")
    ask = {"ledger": ledger_for(COLUMNS), "epsilon": 1e9, "where": "a = q"}
    model = dp.linear_regression(tmp_path / "a.csv", target="Y", columns="x", **ask)
    rows = TRAIN[:2000].filter(a="q")
    expected = np.polyfit(rows["x"], rows["y"], 1)[::-1]
    assert model.table["coefficient"].to_list() == pytest.approx(expected, abs=1e-3)


def test_a_person_is_a_basket_of_distinct_items(ledger_for):
    ledger = ledger_for({"item": {"values": ["tea", "milk", "07", "jam"]}}, most=2)
    table = {
        "pid": [1] * 9 + [2, 2, 3, 3],
        "item": ["tea"] * 8 + ["milk", "tea", "milk", "tea", "x"],
    }
    found = dp.itemsets(table, item="item", top=3, ledger=ledger, epsilon=1e9)
    expected = [(["tea"], 3), (["milk"], 2), (["milk", "tea"], 2)]
    assert found.table.select("items", "count").rows() == expected
    assert found.evaluate(table)["count"].to_list() == [3, 2, 2]


@pytest.mark.parametrize(
    ("learn", "asked"),
    [
        (dp.naive_bayes, {"target": "x"}),
        (dp.decision_tree, {"target": "c", "max_depth": 0}),
        (dp.logistic_regression, {"target": "a"}),
        (dp.linear_regression, {"target": "y", "columns": ["note"]}),
        (dp.kmeans, {"k": 2, "columns": ["a"]}),
        (dp.itemsets, {"top": 3, "item": "a"}),
        (dp.itemsets, {"top": 3, "columns": "note"}),
    ],
)
def test_refusals_are_free(ledger_for, learn, asked):
    ledger = ledger_for(COLUMNS)
    with pytest.raises(InputError):
        learn(TRAIN, ledger=ledger, epsilon=1, **asked)
    assert ledger.statement().table.is_empty()


def test_a_model_too_wide_for_its_noise_costs_nothing(ledger_for):
    ledger = ledger_for(COLUMNS | {"a": {"values": list(range(3500))}})
    with pytest.raises(InputError, match="noisy totals"):
        dp.logistic_regression(TRAIN, target="c", ledger=ledger, epsilon=1)
    assert ledger.statement().table.is_empty()


def test_ties_between_centres_do_not_follow_other_rows():
    random = np.random.default_rng(0)
    for width, k in random.integers(2, 14, (400, 2)):
        box = Box(tuple(Numeric(str(at), 0, 1) for at in range(width)), scale=True)
        centres = random.choice([-1.0, 1.0], (k, width))
        points = random.integers(0, 11, (random.choice([5, 50, 500]), width)) / 5 - 1
        assert np.array_equal(box.nearest(points, centres)[1:], box.nearest(points[1:], centres))


def test_two_codings_of_an_accent_are_one_item(ledger_for):
    with pytest.raises(InputError, match="differ"):
        ledger_for({"item": {"values": ["\xe9", "e\u0301"]}})
    ledger = ledger_for({"item": {"values": ["e\u0301"]}})
    found = dp.itemsets({"item": ["e\u0301", "\xe9"]}, top=1, ledger=ledger, epsilon=1e9)
    assert found.table["count"].to_list() == [2]
