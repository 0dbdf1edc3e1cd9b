import csv
import tracemalloc
from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.core.protocols import LocalPatterns
from reticent.core.threads import cores
from reticent.mine import itemset_search

KINDS = ("frequent", "closed", "maximal")
BASKETS = st.lists(st.lists(st.integers(0, 7), max_size=9), max_size=25)


def brute_force(baskets, min_count, kind="frequent"):
    counts = Counter(
        part
        for basket in map(set, baskets)
        for size in range(1, len(basket) + 1)
        for part in combinations(sorted(basket), size)
    )
    frequent = {items: count for items, count in counts.items() if count >= min_count}
    absorbed = {
        part
        for items, count in frequent.items()
        for part in combinations(items, len(items) - 1)
        if kind == "maximal" or (kind == "closed" and frequent.get(part) == count)
    }
    return {items: count for items, count in frequent.items() if items not in absorbed}


def found(result):
    pairs = {tuple(items): count for items, count in result.table.select("items", "count").rows()}
    assert len(pairs) == result.table.height
    return pairs


@settings(max_examples=150)
@given(BASKETS, st.integers(1, 5), st.sampled_from(KINDS), st.data())
def test_constraints_select_what_brute_force_finds(baskets, min_count, kind, data):
    items = data.draw(st.permutations(sorted({item for basket in baskets for item in basket})))
    containing = items[: data.draw(st.integers(0, 2))]
    without = items[2 : 2 + data.draw(st.integers(0, 2))]
    shortest = data.draw(st.integers(1, 3))
    longest = data.draw(st.none() | st.integers(shortest, 5))
    top = data.draw(st.none() | st.integers(1, 12))
    expected = {
        items: count
        for items, count in brute_force(baskets, min_count, kind).items()
        if shortest <= len(items) <= (longest or 99)
        and set(containing) <= set(items)
        and not set(without) & set(items)
    }
    best = sorted(expected.items(), key=lambda pair: (-pair[1], len(pair[0]), pair[0]))[:top]
    result = rt.mine.itemsets(
        baskets,
        min_count=min_count,
        kind=kind,
        min_length=shortest,
        max_length=longest,
        containing=containing,
        without=without,
        top=top,
    )
    assert found(result) == dict(best)
    assert result.evaluate(baskets).equals(result.table)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("items", "min_count"), [(12, 30), (60, 3), (400, 1), (3000, 2)])
def test_sparse_and_dense_baskets_with_little_working_room(kind, items, min_count, monkeypatch):
    monkeypatch.setattr(
        itemset_search, "_FIRST_ROOM", dict.fromkeys(itemset_search._FIRST_ROOM, 16)
    )
    random = np.random.default_rng(items)
    baskets = [
        (random.random(random.integers(9)) ** 2 * items).astype(int).tolist() for _ in range(1500)
    ]
    result = rt.mine.itemsets(baskets, min_count=min_count, kind=kind)
    assert found(result) == brute_force(baskets, min_count, kind)


def test_reference_counts(public_data):
    with (public_data / "reference/pattern_counts.csv").open() as file:
        jobs = [job for job in csv.DictReader(file) if job["kind"] in KINDS]
    assert len(jobs) == 24
    for job in jobs:
        path = public_data / f"baskets/{job['dataset']}.dat"
        result = rt.mine.itemsets(path, min_count=int(job["min_count"]), kind=job["kind"])
        assert result.table.height == int(job["count"]), job


def test_the_threshold_is_not_rounded():
    result = rt.mine.itemsets([["A", "B"]] * 7 + [["C"]] * 18, min_support=0.28)
    assert found(result) == {("A",): 7, ("B",): 7, ("A", "B"): 7, ("C",): 18}


def test_an_item_in_every_basket_is_reported_and_empty_baskets_count():
    assert found(rt.mine.itemsets([["a"], ["a", "b"]], min_count=2)) == {("a",): 2}
    assert rt.mine.itemsets([["a"], [], [], ["a"]], min_count=1).table["support"].item() == 0.5


@pytest.mark.parametrize("baskets", [[], [[]], [["a"], ["b"]]])
def test_nothing_frequent_is_an_empty_table(baskets):
    result = rt.mine.itemsets(baskets, min_count=2)
    assert result.table.columns == ["items", "count", "support"]
    assert result.table.is_empty()
    assert result.filter(baskets).is_empty()


@pytest.mark.parametrize("baskets", [[range(40)], [set(range(40)) - {gap} for gap in range(40)]])
def test_too_many_itemsets_are_refused_with_the_way_out(baskets):
    with pytest.raises(rt.InputError, match=r"closed.*top"):
        rt.mine.itemsets(baskets, min_count=1)
    assert (
        rt.mine.itemsets(baskets, top=50).table["items"].list.len().to_list() == [1] * 40 + [2] * 10
    )
    assert rt.mine.itemsets(baskets, min_count=1, kind="maximal").table.height == len(baskets)


def test_memory_follows_the_input_and_not_items_times_baskets():
    random = np.random.default_rng(0)
    cells = (random.random((200_000, 5)) ** 3 * 50_000).astype(np.int32)
    frame = pl.DataFrame({"items": cells})
    rt.mine.itemsets(frame.head(), min_count=1)
    tracemalloc.start()
    result = rt.mine.itemsets(frame, min_count=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.table.height > 40_000
    assert peak < 10 * cells.nbytes + 32 * 2**20 * cores()


def test_the_data_is_the_bridge():
    sales = pl.DataFrame({"till": [1, 2, 1, 3, 2], "bought": ["tea", "tea", "jam", "ham", "jam"]})
    result = rt.mine.itemsets(sales, basket="till", item="bought", min_count=2, min_length=2)
    assert isinstance(result, LocalPatterns)
    assert result.extend(sales)["{jam, tea}"].to_list() == [True, True, True, False, True]
    assert result.filter(sales, matching=False)["bought"].to_list() == ["ham"]
    assert result.evaluate([["tea"], ["ham"]])["count"].to_list() == [0]
    other = rt.mine.itemsets([["jam", "tea"]], min_count=1, min_length=2)
    assert result.compare(other)["difference"].to_list() == pytest.approx([-1 / 3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "how common"),
        ({"min_count": 0}, "min_count"),
        ({"min_support": 5}, "at most 1"),
        ({"top": 3, "kind": "maximal"}, "threshold"),
        ({"min_count": 1, "kind": "close"}, "Did you mean 'closed'"),
        ({"min_count": 1, "without": ["Tea"]}, "no basket holds"),
        ({"min_count": 1, "without": ["tea"], "containing": "tea"}, "both"),
        ({"min_count": 1, "min_length": 3, "max_length": 2}, "max_length"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(rt.InputError, match=message):
        rt.mine.itemsets([["tea", "jam"]], **arguments)
