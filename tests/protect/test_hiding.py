from itertools import combinations

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.protect.hiding import hide
from reticent.protect.pattern_check import check_patterns

ITEMS = "abcde"
BASKETS = st.lists(st.sets(st.sampled_from(ITEMS)), min_size=3, max_size=25)
SETS = [set(items) for size in range(1, 6) for items in combinations(ITEMS, size)]
PICKS = st.lists(st.lists(st.sampled_from(ITEMS), min_size=2, max_size=3, unique=True), max_size=3)


def count(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets)


def name(items):
    return "{" + ", ".join(sorted(items)) + "}"


def mined(baskets, min_count, confidence, hidden):
    sets = [s for s in SETS if count(baskets, s) >= min_count]
    sets = [s for s in sets if not any(set(secret) <= s for secret in hidden)]
    return set(map(name, sets)) | {
        f"{name(s - {item})} => {name(item)}"
        for s in sets
        for item in s
        if len(s) > 1 and count(baskets, s) / count(baskets, s - {item}) >= confidence
    }


@settings(max_examples=30)
@given(BASKETS, PICKS, PICKS, st.integers(1, 4), st.sampled_from([0.3, 0.7, 1]), st.booleans())
def test_secrets_fall_and_side_effects_are_exact(
    baskets, sets, chains, min_count, confidence, block
):
    baskets, sets = [*baskets, set(ITEMS)], sets or [["a", "b"]] * (not chains)
    rules = [(chain[:-1], chain[-1:]) for chain in chains]
    result = hide(
        baskets,
        itemsets=sets,
        rules=rules,
        min_count=min_count,
        min_confidence=confidence,
        method="block" if block else "delete",
        one_row_per_person=True,
    )
    after = result.table["items"].to_list()
    assert all(count(after, items) < min_count for items in sets)
    for left, right in rules:
        both = count(after, left + right)
        assert both < min_count or both / count(after, left) < confidence
    assert len(after) == len(baskets)
    assert all(count(after, items) <= count(baskets, items) for items in SETS)
    assert sum(map(len, baskets)) - sum(map(len, after)) == result.removed * (not block)
    assert sum(basket.count("?") for basket in after) == result.removed * block
    named = {f"{name(left)} => {name(right)}" for left, right in rules}
    old, new = (mined(each, min_count, confidence, sets) - named for each in (baskets, after))
    assert (set(result.lost["pattern"]), set(result.ghosts["pattern"])) == (old - new, new - old)
    assert not result.guarantee.formal


def test_the_item_that_others_need_is_spared_and_the_attack_is_measured():
    baskets = [["a", "b", "c"]] * 6 + [["a", "b"]] * 4 + [["b"]] * 20 + [["a"]] * 20
    result = hide(baskets, itemsets=[["a", "b"]], min_count=7, one_row_per_person=True)
    assert (result.removed, result.lost.height) == (4, 0)
    assert count(result.table["items"], "abc") == 6
    assert result.secrets.select("count_before", "count", "suspects").row(0) == (10, 6, 3)
    assert "one of 3 suspects" in result.summary()
    wider = hide(baskets, itemsets=[["a", "b"]], min_count=7, margin=0.5, one_row_per_person=True)
    assert wider.secrets["count"].item() == 2


def test_neither_the_person_nor_the_order_is_handed_back():
    table = {"id": [f"p{n // 2}" for n in range(60)], "n": list(range(10, 70)), "x": ["a"] * 60}
    result = hide(table, itemsets=[["x=a"]], min_count=1, person="id")
    assert sorted(shown := result.table["items"].explode()) == [f"n={n}" for n in table["n"]]
    assert not shown.is_sorted()
    assert result.people_changed == 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"itemsets": [["a"]], "one_row_per_person": False}, "who the rows are about"),
        ({}, "Name what to hide"),
        ({"itemsets": ["a", "b"]}, "Name patterns as"),
        ({"itemsets": [["A"]]}, "no basket holds"),
        ({"itemsets": [[]]}, "empty"),
        ({"rules": [(["a"], ["b"])]}, "min_confidence"),
        ({"rules": [(["a"], ["a"])], "min_confidence": 0.5}, "both sides"),
        ({"itemsets": [["a"]], "method": "block"}, "an item already"),
    ],
)
def test_bad_requests_are_named(arguments, message):
    with pytest.raises(rt.InputError, match=message):
        hide([["a", "b", "?"]], **{"min_count": 1, "one_row_per_person": True} | arguments)


@given(BASKETS, st.integers(1, 6), st.integers(2, 4), st.integers(1, 3), st.booleans())
def test_the_check_fails_exactly_when_a_small_group_can_be_counted(baskets, least, k, each, closed):
    people = [place // each for place in range(len(baskets))][::-1]
    frame = pl.DataFrame({"who": people, "items": pl.Series(map(sorted, baskets), dtype=list[str])})
    found = rt.mine.itemsets(frame, min_count=least, kind="closed" if closed else "frequent")

    def group(held, lacked):
        pairs = zip(people, baskets, strict=True)
        return len({who for who, items in pairs if set(held) <= items and not set(lacked) & items})

    known = [set(), *(items for items in SETS if count(baskets, items) >= least)]
    small = any(
        0 < group(part, whole - part) < k for whole in known for part in known if part <= whole
    )
    result = check_patterns(found, frame, k=k, person="who")
    assert result.passed is not small
    assert all(0 < group(held, lacked) == size < k for held, lacked, size in result.table.rows())


def test_a_difference_of_two_large_counts_is_found_in_itemsets_and_rules():
    baskets = [["tea", "jam"]] * 49 + [["tea"]] + [["jam"]] * 20 + [[]] * 20
    for found in (rt.mine.itemsets(baskets, min_count=40), rt.mine.rules(baskets, min_count=40)):
        result = check_patterns(found, baskets, one_row_per_person=True)
        assert result.table.rows() == [(["tea"], ["jam"], 1)]
    with pytest.raises(rt.InputError, match="data that was mined"):
        check_patterns(found, baskets[1:], one_row_per_person=True)


def test_each_class_of_a_target_is_checked():
    table = {"ward": ["a"] * 30 + ["b"] * 60, "ill": [1] * 29 + [0] * 46 + [1] * 15}
    found = rt.mine.subgroups(table, target="ill")
    result = check_patterns(found, table, one_row_per_person=True)
    assert result.table.rows() == [(["ward = a"], ["ill = 1"], 1)]
    found = rt.mine.emerging(table, target="ill", min_count=20)
    result = check_patterns(found, table, one_row_per_person=True)
    assert result.table.rows() == [(["ward=a"], ["ill = 1"], 1)]


def test_nested_subgroups_are_taken_from_each_other():
    ages = [1] * 40 + [2] * 3 + [3] * 40
    table = {"age": ages, "cost": [10 * age for age in ages]}
    result = check_patterns(rt.mine.subgroups(table, target="cost"), table, one_row_per_person=True)
    assert result.table.rows() == [(["age > 1"], ["age > 2"], 3)]


def test_blocked_items_can_be_guessed_back_and_the_result_says_so():
    baskets = [[1, 2]] * 9
    result = hide(baskets, itemsets=[[1, 2]], min_count=5, method="block", one_row_per_person=True)
    assert result.secrets.select("count", "guessed_count").row(0) == (4, 9)
    assert "restores the counts of 1" in result.summary()


@pytest.mark.parametrize("method", ["delete", "block"])
def test_sharing_needs_a_reason_and_names_no_secret(tmp_path, method):
    baskets = [["tea", "jam", "=1+1"]] * 6 + [['<b>, "x'], []] * 3
    hidden = hide(
        baskets, itemsets=[["tea", "jam"]], min_count=3, method=method, one_row_per_person=True
    )
    for accept in (None, " ", True):
        with pytest.raises(rt.PrivacyError, match="accept"):
            hidden.share(tmp_path / "out", accept=accept)
    assert not (tmp_path / "out").exists()
    share = hidden.share(tmp_path / "out", accept="Under contract").share
    back = rt.mine.read_baskets(share / "data.csv", basket="basket", item="item").to_lists()
    assert len(back) == 12
    counts = [count(back, items) for items in (["tea", "jam"], ["'=1+1"], ['<b>, "x'])]
    assert counts == [2, 6, 3]
    readme = (share / "README.html").read_text("utf-8")
    report = (share.parent / "internal" / "report.html").read_text("utf-8")
    assert all(text in report and text not in readme for text in ("{jam, tea}", "Under contract"))
    with pytest.raises(rt.InputError, match="already exists"):
        hidden.share(tmp_path / "out", accept="Again")


def test_a_plan_hides_and_shares_only_with_a_reason(tmp_path):
    rows = pl.DataFrame({"who": range(6), "bought": [["tea", "jam"]] * 6})
    plan = rt.source(rows, person="who").pipe(rt.hide, itemsets=[["tea", "jam"]], min_count=3)
    with pytest.raises(rt.PrivacyError, match="accept"):
        plan.share(tmp_path / "out")
    shared = plan.share(tmp_path / "out", accept="Under contract")
    assert shared.table.columns == ["items"]
    assert count(shared.table["items"], ["tea", "jam"]) == 2
    assert "jam" not in (shared.share / "README.html").read_text("utf-8")
