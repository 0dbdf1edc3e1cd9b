import csv
from collections import defaultdict
from datetime import datetime
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.core.protocols import LocalPatterns
from reticent.mine import sequential

events = st.sets(st.sampled_from("abc"), min_size=1, max_size=2).map(sorted)
single = st.sampled_from("abcd").map(lambda item: [item])
databases = st.one_of(
    st.lists(st.lists(events, max_size=5), max_size=6),
    st.lists(st.lists(single, max_size=7), max_size=6),
)
gaps = st.sampled_from([None, None, 0, 1, 2])
VISITS = [["a", "b", "c"], ["a", "c"], ["b", "a", "c"], ["c"]]


def holders_by_brute_force(database, gap):
    holders = defaultdict(set)

    def walk(owner, pattern, after):
        sequence = database[owner]
        stop = len(sequence) if gap is None or not pattern else after + gap + 1
        for at, event in enumerate(sequence[after:stop], after):
            for size in range(1, len(event) + 1):
                for part in combinations(event, size):
                    holders[(*pattern, part)].add(owner)
                    walk(owner, (*pattern, part), at + 1)

    for owner in range(len(database)):
        walk(owner, (), 0)
    return holders


def one_item_less(pattern):
    for at, event in enumerate(pattern):
        for rest in combinations(event, len(event) - 1):
            yield pattern[:at] + ((rest,) if rest else ()) + pattern[at + 1 :]


def expected(database, gap, least, kind="frequent", lengths=range(1, 99)):
    holders = holders_by_brute_force(database, gap)
    absorbed = {
        smaller
        for pattern, owners in holders.items()
        for smaller in one_item_less(pattern)
        if kind == "closed" and smaller in holders and holders[smaller] <= owners
    }
    return {
        pattern: len(owners)
        for pattern, owners in holders.items()
        if len(owners) >= least and pattern not in absorbed and sum(map(len, pattern)) in lengths
    }


def counts(result):
    found = {tuple(map(tuple, events)): n for events, n in result.table["events", "count"].rows()}
    assert len(found) == result.table.height
    return found


def named(result):
    return dict(zip(result.names(), result.table["count"], strict=True))


@settings(max_examples=150)
@given(databases, gaps, st.integers(1, 3), st.sampled_from(["frequent", "closed"]), st.data())
def test_agrees_with_brute_force(database, gap, least, kind, data):
    shortest, longest = data.draw(st.sampled_from([(1, 98), (1, 98), (2, 3), (1, 1)]))
    options = {"kind": kind, "max_gap": gap, "min_length": shortest, "max_length": longest}
    right = expected(database, gap, least, kind, range(shortest, longest + 1))
    assert counts(rt.mine.sequences(database, min_count=least, **options)) == right

    top = data.draw(st.integers(1, 6))
    best = counts(rt.mine.sequences(database, min_count=least, top=top, **options))
    assert best.items() <= right.items()
    assert list(best.values()) == sorted(right.values(), reverse=True)[:top]


@given(databases, databases, gaps)
def test_patterns_are_found_again_in_other_data(mined, other, gap):
    result = rt.mine.sequences(mined, top=15, max_gap=gap)
    holders = holders_by_brute_force(other, gap)
    extended = result.extend(other)
    assert extended["events"].to_list() == other
    for name, pattern in zip(result.names(), counts(result), strict=True):
        assert set(extended[name].arg_true()) == holders[pattern]
    assert result.evaluate(other)["count"].to_list() == [len(holders[p]) for p in counts(result)]


def test_every_reference_count(public_data):
    with (public_data / "reference/pattern_counts.csv").open() as file:
        jobs = [job for job in csv.DictReader(file) if job["kind"] == "sequential"]
    assert jobs
    for job in jobs:
        path = next(public_data.glob(f"sequences/{job['dataset']}.*"))
        result = rt.mine.sequences(path, min_count=int(job["min_count"]))
        assert result.table.height == int(job["count"])


def test_without_a_gap_a_later_occurrence_counts():
    assert named(rt.mine.sequences([list("aaab")], min_count=1, max_gap=0))["a > b"] == 1


def test_the_threshold_is_not_rounded_and_empty_sequences_count():
    result = rt.mine.sequences([["a", "b"]] * 7 + [["c"]] * 17 + [[]], min_support=0.28)
    assert named(result) == {"c": 17, "a": 7, "b": 7, "a > b": 7}
    assert result.table["support"].to_list()[-1] == 0.28


@pytest.mark.parametrize("sequence", [list(range(40)), [list(range(40))]])
def test_an_oversized_result_is_refused_with_a_way_out(sequence):
    with pytest.raises(rt.InputError, match=r"closed.*top"):
        rt.mine.sequences([sequence], min_count=1)
    assert rt.mine.sequences([sequence], min_count=1, kind="closed").table["length"].item() == 40
    assert rt.mine.sequences([sequence], top=5).table.height == 5


@given(st.lists(st.text("abc", min_size=4, max_size=9), min_size=1, max_size=2), st.integers(1, 3))
def test_only_what_passes_the_limit_is_refused(texts, shortest):
    mine = partial(rt.mine.sequences, list(map(list, texts)), min_count=1, min_length=shortest)
    size = mine().table.height
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sequential, "MAX_ORDERED_PATTERNS", size)
        assert mine().table.height == size
        patch.setattr(sequential, "MAX_ORDERED_PATTERNS", size - 1)
        with pytest.raises(rt.InputError, match="more than"):
            mine()


def test_a_column_of_lists_reads_like_lists():
    rows = [[["b", "a", "a"], [], ["c"]], [], [["a", None], ["c"]]]
    expected = rt.mine.sequences(rows, min_count=1)
    found = rt.mine.sequences(pl.DataFrame({"events": [*rows[:1], None, *rows[2:]]}), min_count=1)
    assert found.table.equals(expected.table)
    assert found.table.row(2) == ([["a"], ["c"]], 2, 2, 2 / 3)


def test_the_limit_also_holds_where_it_cannot_be_foreseen(monkeypatch):
    monkeypatch.setattr(sequential, "MAX_ORDERED_PATTERNS", 100)
    with pytest.raises(rt.InputError, match="more than 100 "):
        rt.mine.sequences([list("ab" * 20)], min_count=1)


@pytest.mark.parametrize(
    "text",
    [
        "a b c\na c\nb a c\nc\n",
        "\ufeffa  b c \r\n\r\na c\r\nb a c\r\nc",
        "a,b,c\na,c,\nb,a,c\nc,,\n",
        "# Exported today, by hand\na b c\na c\nb a c\nc\n",
        "# Exported today\na;b;c\na;c\nb;a;c\nc\n",
        "a b c -2\na c -2\nb a c -2\nc",
        "@ITEM=1=a\n@ITEM=2=b\n@ITEM=3=c\n# note\n1 -1 2 -1 3 -1 -2\n1 -1 3 -1 -2\n"
        "<0> 2 -1 <1> 1 -1 <4> 3 -1 -2\n3 -1 -2\n",
        "Case ID;Item;Time\n1;c;10\n1;a;1\n1;b;2\n2;a;1\n2;c;2\nNA;b;1\nNA;a;2\nNA;c;3\n4;c;1\n",
    ],
)
def test_files_read_like_lists(tmp_path, text):
    (path := tmp_path / "visits.txt").write_text(text, newline="")
    assert named(rt.mine.sequences(path, min_count=1)) == named(
        rt.mine.sequences(VISITS, min_count=1)
    )


@given(databases.filter(any))
def test_spmf_round_trip(tmp_path_factory, database):
    path = tmp_path_factory.mktemp("spmf") / "any.txt"
    lines = ("".join(f"{' '.join(event)} -1 " for event in row) + "-2\n" for row in database)
    path.write_text("".join(lines))
    result = rt.mine.sequences(path, min_count=2)
    assert (counts(result), result.total) == (expected(database, None, 2), len(database))


def test_a_table_is_never_read_as_lines(tmp_path):
    (path := tmp_path / "log.csv").write_text("patient,drug\n1,a\n1,b\n2,a\n")
    with pytest.raises(rt.InputError, match="--case"):
        rt.mine.sequences(path, min_count=1)
    assert named(rt.mine.sequences(path, min_count=2, case="patient", item="drug")) == {"a": 2}


def test_a_broken_spmf_line_is_named(tmp_path):
    (path := tmp_path / "cut.spmf").write_text("1 -1 2 -1 -2\n1 -1 -2 2 -1 -2\n")
    with pytest.raises(rt.InputError, match="row 2"):
        rt.mine.sequences(path, min_count=1)


def test_rows_of_one_time_are_one_event():
    days = [datetime(2024, 1, day) for day in (2, 1, 1, 5, 5, 6)]
    log = pd.DataFrame({"who": [1, 1, 1, 2, 2, 2], "drug": list("cbaabc"), "when": days})
    result = rt.mine.sequences(
        log, min_count=2, kind="closed", case="who", item="drug", time="when"
    )
    assert named(result) == {"a + b > c": 2}
    assert result.filter(log.iloc[1:])["who"].to_list() == [2, 2, 2]


def test_results_compose():
    result = rt.mine.sequences(VISITS, min_count=2)
    assert isinstance(result, LocalPatterns)
    longest = result.rank(by="length", top=1)
    assert named(longest) == {"a > c": 3}
    rest = longest.filter(VISITS, matching=False)
    assert named(rt.mine.sequences(rest, min_count=1)) == {"c": 1}
    compared = result.compare(rt.mine.sequences(rest, min_count=1))
    assert compared.drop_nulls().rows() == [("c", 1.0, 1.0, 0.0)]
    assert "5 frequent sequential patterns" in repr(result)


def test_items_keep_their_meaning():
    assert rt.mine.sequences([[10, 9]], top=9).table["events"].dtype == pl.List(pl.List(pl.Int64))
    assert set(named(rt.mine.sequences([["01", 1, 1.0, None]], top=9, max_length=1))) == {"01", "1"}
    assert rt.mine.sequences([["a", "b", "a > b"]], min_count=1).names().is_unique().all()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (VISITS, {}, "min_count"),
        (VISITS, {"min_count": 0.5}, "whole number"),
        (VISITS, {"min_count": 1, "kind": "closd"}, "Did you mean"),
        (VISITS, {"min_count": 1, "max_gap": -1}, "max_gap"),
        (["a b"], {"min_count": 1}, "split"),
        ([[[["a"]]]], {"min_count": 1}, "not a collection"),
        (7, {"min_count": 1}, "list of lists"),
    ],
)
def test_bad_input_is_explained(data, options, message):
    with pytest.raises(rt.InputError, match=message):
        rt.mine.sequences(data, **options)


def test_items_are_read_as_in_baskets():
    odd = [["caf\u00e9", pd.NA, np.float32(1)], ["cafe\u0301", None, 1]]
    names = rt.mine.sequences(odd, min_count=1).names()
    assert set(names) == {"1", "caf\u00e9", "caf\u00e9 > 1"}
