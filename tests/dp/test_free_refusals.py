"""Whatever is refused on public grounds is refused before the charge."""

import numpy as np
import polars as pl
import pytest

import reticent as rt

COLUMNS = {
    "x": {"bounds": [0, 1]},
    "a": {"values": list(range(20))},
    "b": {"values": list(range(20))},
    "size": {"bounds": [0, 1]},
    "y": {"values": [0, 1]},
}
_random = np.random.default_rng(0)
ROWS = pl.DataFrame({name: _random.integers(0, 20, 2000) for name in "ab"}).with_columns(
    x=0.5, size=0.5, y=((pl.col("a") % 3 + pl.col("b") % 2) > 1).cast(int)
)


@pytest.fixture
def few_totals(monkeypatch):
    for module in ("dp.noisy_totals", "dp.request", "mine.totals.tree"):
        monkeypatch.setattr(f"reticent.{module}.MAX_NOISY_TOTALS", 100)


@pytest.mark.usefixtures("few_totals")
@pytest.mark.parametrize(
    ("function", "asked"),
    [
        ("decision_tree", {"target": "y"}),
        ("decision_tree", {"target": "y", "columns": "a", "max_depth": 0}),
        ("naive_bayes", {"target": "a"}),
        ("naive_bayes", {"target": "x"}),
        ("kmeans", {"k": 99, "columns": "x"}),
        ("kmeans", {"k": 2}),
        ("linear_regression", {"target": "x"}),
        ("logistic_regression", {"target": "y"}),
        ("logistic_regression", {"target": "a", "columns": "x"}),
        ("itemsets", {"top": 5}),
        ("histogram", {"columns": ["a", "b"]}),
        ("query", {"mean": "a"}),
        ("synthesize", {"rows": 10**12}),
    ],
)
def test_a_refusal_costs_nothing(ledger_for, function, asked):
    ledger = ledger_for(COLUMNS | {"x": {"bounds": [0, 1], "bins": 60}})
    with pytest.raises(rt.InputError):
        getattr(rt.dp, function)(ROWS, ledger=ledger, epsilon=1, **asked)
    assert ledger.statement().table.is_empty()


@pytest.mark.usefixtures("few_totals")
def test_a_tree_that_outgrows_the_limit_splits_its_largest_nodes(ledger_for):
    asked = {"target": "y", "columns": ["a", "b"], "epsilon": 1e4}
    nodes = rt.dp.decision_tree(ROWS, ledger=ledger_for(COLUMNS), **asked).nodes
    mixed = [node for node in nodes if len(node.path) == 1 and node.counts.all()]
    largest = max(node.counts.sum() for node in mixed)
    (split,) = {node.path[:1] for node in nodes if len(node.path) == 2}
    assert len(mixed) > 1
    assert split in [node.path for node in mixed if node.counts.sum() == largest]


def test_an_answer_too_long_for_a_sheet_costs_nothing(ledger_for, reticent, tmp_path):
    ledger = ledger_for(COLUMNS)
    ROWS.write_csv(data := tmp_path / "rows.csv")
    asked = ["--by=x,a", "--bins=x:60000", "--count", "--epsilon=1", "-o", tmp_path / "a.xlsx"]
    assert "A sheet holds" in reticent("query", data, "--ledger", ledger.path, *asked).err
    assert ledger.statement().table.is_empty()
