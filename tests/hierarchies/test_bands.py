import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.errors import InputError
from reticent.hierarchies.hierarchy import Hierarchy


def holds(label, x):
    """Read a label as a person would."""
    if label == "*":
        return True
    if found := re.fullmatch(r"(\S+) to (<?)(\S+)", label):
        low, high = float(found[1]), float(found[3])
        return low <= x < high or (x == high and not found[2])
    if found := re.fullmatch(r"\[(\S+), (\S+)([)\]])", label):
        low, high = float(found[1]), float(found[2])
        return low <= x < high or (x == high and found[3] == "]")
    if label.startswith("<"):
        return x < float(label[1:])
    if label.startswith(">=") or label.endswith("+"):
        return x >= float(label.strip(">=+"))
    return x == float(label)


def assert_true(levels, numbers):
    for level in levels:
        shown = set(level)
        for label, x in set(zip(level, numbers, strict=True)):
            assert [other for other in shown if holds(other, x)] == [label]
        for label in shown:
            assert label[0] not in "=+-@" or math.isfinite(float(label))
            assert not re.fullmatch(r"\d+[-/]\d+", label)


NUMBERS = st.one_of(
    st.lists(st.integers(-50, 200), min_size=1, max_size=80),
    st.lists(st.integers(-9999, 9999).map(lambda n: n / 100), min_size=1, max_size=80),
    st.lists(st.floats(-1e14, 1e14), min_size=1, max_size=20).map(lambda xs: xs * 5),
    st.lists(st.integers(0, 40).map(lambda n: 2**n // 99), min_size=50, max_size=90),
)


@given(NUMBERS)
def test_each_number_is_under_exactly_one_label_in_any_row_order(labels, numbers):
    levels = labels("number", numbers)
    assert_true(levels, numbers)
    assert labels("number", numbers[::-1]) == [level[::-1] for level in levels]


@given(
    st.lists(st.integers(0, 1100).map(lambda n: n / 10) | st.integers(0, 110), min_size=1),
    st.sampled_from(["age", "number"]),
    st.none() | st.integers(0, 40),
    st.none() | st.integers(41, 100) | st.just(60.5),
    st.sampled_from([None, [0.1, 0.5], [3, 9, 27], [1, 50]]),
)
def test_options_keep_labels_true(labels, numbers, kind, bottom, top, widths):
    levels = labels(Hierarchy.builtin(kind, top=top, bottom=bottom, widths=widths), numbers)
    assert_true(levels, numbers)
    for level in levels:
        pairs = list(zip(level, numbers, strict=True))
        assert top is None or len({label for label, x in pairs if x >= top}) <= 1
        assert bottom is None or len({label for label, x in pairs if x < bottom}) <= 1


def test_ages(labels):
    levels = labels("age", range(105))
    assert [level[60] for level in levels[:-1]] == [
        *("60", "60 to 64", "60 to 69", "60 to 79", "40 to 79")
    ]
    assert [level[104] for level in levels] == ["104", "90+", "90+", "80+", "80+", "*"]


def test_top_coding_loses_detail_but_another_spelling_does_not(fitted):
    ladder = fitted(Hierarchy.builtin("age", top=90), ["39", "039", "39.0", "91", "95", None])
    assert ladder.leaves == 4
    assert ladder.levels[0].labels.to_list() == ["39", "90+", None]
    assert ladder.levels[0].leaves.tolist() == [1, 2, 1]


@pytest.mark.parametrize("shape", ["normal", "income", "zeros", "far"])
def test_levels_are_useful_and_blind_to_extremes(labels, shape):
    random = np.random.default_rng(1)
    numbers = {
        "normal": random.normal(170, 9, 2000),
        "income": random.lognormal(10, 1.3, 2000),
        "zeros": random.lognormal(8, 1, 2000) * (random.random(2000) < 0.3),
        "far": np.append(random.normal(1000, 5, 1940), random.normal(1e9, 1e8, 60)),
    }[shape].round(2)
    levels = labels("number", [*numbers, -7654321.5, 987654321987.5])
    assert len(levels) >= 5
    assert len(set(levels[1])) >= 12
    assert levels[1:] == labels("number", [*numbers, -123456.5, 1e14])[1:]
    for level in levels[1:-1]:
        assert level[-2].startswith("<")
        assert level[-1].endswith("+")
        assert level.count(level[-1]) > 5


@pytest.mark.parametrize(
    ("cells", "merged"),
    [
        (["[0-10)", "[10-20)", "[20-30)", "[30-40)", ">40"], ["<20", "20 to <40", ">40"]),
        (["0-49", "50-99", "100-149", "150-999", "more 999"], ["<100", "100 to 999", ">999"]),
        (
            ["Under $1,000", "$1,000-$4,999", "$5,000-$9,999", "$10,000-$19,999", "$20,000+"],
            ["<5000", "5000 to 19999", "20000+"],
        ),
        (["under 5", "5 to 9", "10–19", "20-79 years", "80+"], ["<10", "10 to 79", "80+"]),
        (["(0,5]", "(5,10]", "(10,15]", "(15,20]", "(20,25]"], ["<=10", "(10, 20]", ">20"]),
    ],
)
def test_bands_merge_with_their_neighbours(labels, cells, merged):
    assert labels("number", cells)[1] == [merged[0], merged[0], merged[1], merged[1], merged[2]]


def test_bands_that_a_spreadsheet_takes_for_dates_are_respelled(labels):
    assert labels("age", ["1-9", "10-19"])[0] == ["1 to 9", "10 to 19"]


def test_bands_follow_given_widths_and_top(labels):
    cells = [f"[{n}-{n + 10})" for n in range(0, 100, 10)]
    assert labels(Hierarchy.builtin("age", widths=[30]), cells)[1][3] == "30 to <60"
    assert labels(Hierarchy.builtin("age", top=70), cells)[0][6:] == ["[60-70)", *["70+"] * 3]
    with pytest.raises(InputError, match="one side of 75"):
        labels(Hierarchy.builtin("age", top=75), cells)


@pytest.mark.parametrize("oldest", ["85+", ">84", "85 and over"])
def test_no_edge_cuts_an_open_end_of_the_source(labels, oldest):
    levels = labels("age", [*range(85), oldest])
    assert [level[-1] for level in levels] == ["85+", "85+", "80+", "80+", "80+", "*"]


@pytest.mark.parametrize("cell", ["secret", "999", "-3", "30-20"])
def test_a_bad_cell_is_located_and_not_quoted(fitted, cell):
    with pytest.raises(InputError, match=r"row 2, column 'x'.*missing = ") as error:
        fitted("age", ["5", cell])
    assert cell not in str(error.value)
    assert fitted("age", ["5", cell], missing=[cell]).levels[0].labels.to_list() == ["5", None]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("age", {"widths": [5, 12]}),
        ("age", {"widths": []}),
        ("age", {"widths": 5}),
        ("age", {"top": "old"}),
        ("age", {"top": 10, "bottom": 20}),
        ("date", {"top": "soon"}),
        ("date", {"date_order": "ymd"}),
        ("category", {"top": 3}),
        ("aeg", {}),
    ],
)
def test_bad_options_are_refused(name, options):
    with pytest.raises(InputError):
        Hierarchy.builtin(name, **options)


def test_commas_are_read_only_where_sure(labels):
    assert labels("number", ["1,5", "1,250"])[0] == ["1.5", "1.25"]
    assert labels("number", ["52,000", "1,250"])[0] == ["52000", "1250"]
    assert labels(Hierarchy.from_rows([(1.5, "*")]), ["1,50"])[0] == ["1.5"]
    with pytest.raises(InputError, match="decimals or thousands"):
        labels("number", ["7", "1,250"])
