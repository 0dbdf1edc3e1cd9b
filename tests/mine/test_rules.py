from collections import Counter
from itertools import combinations
from math import inf

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from reticent.core.protocols import LocalPatterns
from reticent.mine import rule_splitting

BASKETS = st.lists(st.lists(st.sampled_from("abcdef"), max_size=7), min_size=1, max_size=20)


def parts(items, most=99):
    return [p for size in range(1, min(most, len(items)) + 1) for p in combinations(items, size)]


def counted(baskets):
    return Counter(part for basket in baskets for part in parts(sorted(set(basket))))


def by_sides(result):
    rows = {(tuple(left), tuple(right)): rest for left, right, *rest in result.table.rows()}
    assert len(rows) == result.table.height
    return rows


def expected_rules(baskets, sets, confidence, most):
    counts, n, expected = counted(baskets), len(baskets), {}
    for items in sets:
        for right in parts(items, min(most, len(items) - 1)):
            left = tuple(item for item in items if item not in right)
            both, a, c = counts[items] / n, counts[left] / n, counts[right] / n
            sure = counts[items] / counts[left]
            conviction = (1 - c) / (1 - sure) if sure < 1 else (inf if c < 1 else None)
            if sure >= confidence:
                measures = [both, sure, sure / c, both - a * c, conviction, a]
                expected[left, right] = [counts[items], *measures]
    return expected


@given(
    BASKETS,
    st.integers(1, 3),
    st.sampled_from([0, 0.5, 0.7, 1]),
    st.integers(1, 4),
    st.sampled_from(["baskets", "frequent", "closed", "maximal"]),
    st.booleans(),
)
def test_rules_are_those_of_brute_force(baskets, min_count, confidence, most, source, redundant):
    mined = rt.mine.itemsets(
        baskets, min_count=min_count, kind=source.replace("baskets", "frequent")
    )
    expected = expected_rules(baskets, map(tuple, mined.table["items"]), confidence, most)
    if not redundant:
        expected = {
            (left, right): row
            for (left, right), row in expected.items()
            if all(expected.get((p, right), [-1] * 3)[2] < row[2] for p in parts(left)[:-1])
        }
    result = rt.mine.rules(
        baskets if source == "baskets" else mined,
        min_count=min_count,
        min_confidence=confidence,
        max_consequent=most,
        redundant=redundant,
    )
    found = by_sides(result)
    assert found.keys() == expected.keys()
    assert all(found[rule] == pytest.approx(row) for rule, row in expected.items())
    assert result.evaluate(baskets).equals(result.table)


@given(BASKETS, st.integers(1, 9))
def test_top_rules_are_the_commonest(baskets, top):
    every = expected_rules(baskets, counted(baskets), 0.8, 1)
    counts = sorted((row[0] for row in every.values()), reverse=True)
    assert (
        rt.mine.rules(baskets, top=top, min_confidence=0.8).table["count"].to_list() == counts[:top]
    )


def test_lift_and_consequents_narrow_the_rules():
    baskets = [["tea", "jam", "bag"]] * 3 + [["ham", "bag"]] * 3
    result = rt.mine.rules(
        baskets, min_count=2, min_lift=2, predicting=["jam", "bag"], max_length=2
    )
    assert isinstance(result, LocalPatterns)
    assert result.names().to_list() == ["{tea} => {jam}"]
    assert result.filter(baskets).height == 3
    assert result.evaluate([["ham"]])["confidence"].to_list() == [None]


def test_too_many_rules_and_too_low_a_threshold_are_refused(monkeypatch):
    mined = rt.mine.itemsets([range(6)] * 3, min_count=2)
    with pytest.raises(rt.InputError, match="higher threshold"):
        rt.mine.rules(mined, min_count=1)
    monkeypatch.setattr(rule_splitting, "MAX_RULES", 100)
    with pytest.raises(rt.InputError, match=r"more than 100 rules.*top"):
        rt.mine.rules(mined)


@given(BASKETS, BASKETS, st.sampled_from([1, 1.5, 3]), st.booleans())
def test_emerging_patterns_are_those_of_brute_force(ours, theirs, min_growth, redundant):
    others = counted(theirs)
    growth = {
        items: count * len(theirs) / (others[items] * len(ours)) if others[items] else inf
        for items, count in counted(ours).items()
    }
    expected = {
        items: rate
        for items, rate in growth.items()
        if rate >= min_growth and (redundant or all(growth[p] < rate for p in parts(items)[:-1]))
    }
    settings = {"min_count": 1, "min_growth": min_growth, "redundant": redundant}
    frame = pl.DataFrame(
        {
            "items": [*ours, *theirs, ["a"]],
            "ill": ["Yes"] * len(ours) + ["no"] * len(theirs) + [None],
        },
        schema={"items": pl.List(pl.String), "ill": pl.String},
    )
    by_column = rt.mine.emerging(frame, target="ill", **settings)
    for result in (by_column, rt.mine.emerging(ours, against=theirs, **settings)):
        assert {tuple(i): g for i, g in result.table.select("items", "growth").rows()} == expected
    assert by_column.evaluate(frame).equals(by_column.table)


def test_classes_must_be_two_and_one_per_basket():
    sales = {"till": [1, 1, 2], "item": ["a", "b", "a"], "shop": ["N", "S", "S"]}
    settings = {"basket": "till", "item": "item", "target": "shop", "min_count": 1}
    for positive, message in [(None, "which value"), ("W", "No row"), ("N", "row 1.*one value")]:
        with pytest.raises(rt.InputError, match=message):
            rt.mine.emerging(sales, positive=positive, **settings)


@pytest.mark.parametrize("confidence", [0, 0.6, 1])
def test_only_rules_past_the_limit_are_refused(monkeypatch, confidence):
    baskets = [[1, 2, 3, 4, 5], [1, 2, 3, 4], [1, 2, 3], [1, 2, 6], [3, 6]]
    asked = {"min_count": 1, "min_confidence": confidence, "max_consequent": 3}
    table = rt.mine.rules(baskets, **asked).table
    monkeypatch.setattr(rule_splitting, "MAX_RULES", table.height)
    assert rt.mine.rules(baskets, **asked).table.equals(table)
    monkeypatch.setattr(rule_splitting, "MAX_RULES", table.height - 1)
    with pytest.raises(rt.InputError, match="more than"):
        rt.mine.rules(baskets, **asked)
