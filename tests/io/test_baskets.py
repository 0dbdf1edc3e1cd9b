import enum
import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from reticent.io.baskets import read_baskets

SHOP = [["green tea", "jam"], ["jam"], ["green tea", "ham", "jam"], ["ham", "jam"]]


def sets(data, **reading):
    return [sorted(items) for items in read_baskets(data, **reading).to_lists().to_list()]


@given(
    st.lists(st.lists(st.integers(0, 9) | st.integers(-(2**40), 2**40))),
    st.sampled_from([list, tuple]),
)
def test_whole_numbers_come_back(baskets, kind):
    assert sets(list(map(kind, baskets))) == [sorted(set(items)) for items in baskets]


@given(
    st.lists(st.lists(st.integers(0, 30), min_size=1), min_size=1),
    st.sampled_from([" ", ",", ";", "\t"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_files_of_numbers_come_back(tmp_path_factory, baskets, separator, ending):
    path = tmp_path_factory.mktemp("baskets") / "baskets.dat"
    path.write_bytes(
        "".join(separator.join(map(str, items)) + ending for items in baskets).encode()
    )
    assert sets(path, layout="lines") == [sorted(set(items)) for items in baskets]


@pytest.mark.parametrize(
    "text",
    [
        "green tea,jam\njam\ngreen tea,ham,jam\nham,jam\n",
        "\ufeffgreen tea; jam;\r\njam;;\r\n;;\r\ngreen tea;ham;jam\r\nham;jam;",
        '"green tea","jam"\n"jam"\n"green tea","ham","jam"\n"ham","jam","jam"\n',
        "Item 1,Item 2,Item 3\ngreen tea,jam,\njam,,\ngreen tea,ham,jam\nham,jam,\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "shop.csv").write_bytes(text.encode())
    (tmp_path / "shop.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert sets(tmp_path / "shop.csv") == sets(tmp_path / "shop.csv.gz") == SHOP


def test_a_title_is_not_taken_for_a_basket(tmp_path):
    (tmp_path / "shop.csv").write_text("Sales in May\n" + "\n".join(map(",".join, SHOP)))
    with pytest.raises(rt.InputError, match=r"row 1.*title"):
        read_baskets(tmp_path / "shop.csv")


def test_every_shape_of_table():
    long = [(till, item) for till, items in enumerate(SHOP) for item in items][::-1]
    frame = pd.DataFrame(long, columns=["till", "item"])
    assert sets(frame, basket="till", item="item") == SHOP
    assert sets(pl.DataFrame({"id": range(4), "bought": SHOP})) == SHOP
    assert sets({item: [item in items for items in SHOP] for item in SHOP[2]}) == SHOP
    table = {"id": [1, 2], "a.+": ["x", "?"], "*": [None, 3]}
    assert sets(table, ignore=["id"], missing=["?"]) == [["a.+=x"], ["*=3"]]
    assert sets(np.array([[1, 2], [2, 3]])) == [[1, 2], [2, 3]]
    assert sets([[1, "a"], None, [1, None]]) == [["1", "a"], [], ["1"]]


@pytest.mark.parametrize("data", [["tea", "jam"], [1, 2], [[["a"]]], [[1], [[2]]], 5, None])
def test_what_is_not_baskets_is_refused(data):
    with pytest.raises(rt.InputError):
        read_baskets(data)


def test_a_single_line_is_a_basket(tmp_path):
    (tmp_path / "shop.csv").write_text("jam,tea\n")
    assert sets(tmp_path / "shop.csv") == [["jam", "tea"]]


class Whole(int):
    pass


class Hostile(str):
    def __hash__(self):
        raise AssertionError


class Drink(enum.Enum):
    TEA = "tea"


@pytest.mark.parametrize("kind", [list, tuple])
@pytest.mark.parametrize(
    ("baskets", "expected"),
    [
        ([[True, False], [True, 1]], [["false", "true"], ["1", "true"]]),
        ([[np.True_], [1]], [["true"], ["1"]]),
        ([[2**31 - 1, 2**31], [2**32 + 1, -1]], [[2**31 - 1, 2**31], [-1, 2**32 + 1]]),
        ([[2**70], [2**70 + 1]], [[str(2**70)], [str(2**70 + 1)]]),
        ([[0.5, 2**53 + 1]], [["0.5", str(2**53 + 1)]]),
        ([[np.int8(1), 300], [np.uint8(1), -3, Whole(2)]], [[1, 300], [-3, 1, 2]]),
        ([["b", Hostile("a")], [Drink.TEA, "tea"]], [["a", "b"], ["tea"]]),
        ([["a", pd.NA, None, float("nan"), ""], [pd.NaT]], [["a"], []]),
        ([[], ["a ", "a", "caf\u00e9"], ["cafe\u0301"]], [[], ["a", "caf\u00e9"], ["caf\u00e9"]]),
    ],
)
def test_odd_items_are_read_as_what_they_are(baskets, expected, kind):
    assert sets(list(map(kind, baskets))) == expected


@given(st.lists(st.lists(st.text("ab?\u00e9", min_size=1, max_size=2))))
def test_texts_come_back(baskets):
    assert sets(baskets, missing="?") == [sorted(set(items) - {"?"}) for items in baskets]


def test_a_list_that_holds_itself_and_broken_text_are_refused():
    endless = []
    endless.append(endless)
    for data in (endless, [[endless]], [["\ud800"]], [("\ud800", 1)]):
        with pytest.raises(rt.InputError):
            read_baskets(data)


@given(st.lists(st.text("ab\0\u00e9", min_size=1, max_size=27), max_size=40))
def test_texts_of_any_size_stay_apart(texts):
    baskets = [[text, text + "a", "a" + text] for text in texts]
    assert sets(baskets) == [sorted(set(items)) for items in baskets]


@pytest.mark.parametrize(
    ("last", "expected"),
    [("0 7 ", [0, 7]), ("007 7", ["007", "7"]), ("-1 9999999999", [-1, 9999999999]), ("x", ["x"])],
)
def test_the_last_line_decides_whether_a_file_holds_numbers(tmp_path, last, expected):
    (path := tmp_path / "baskets.dat").write_text("# made today\n" + "1  2\n\n" * 9 + last)
    first = list(map(type(expected[0]), (1, 2)))
    assert sets(path) == [first] * 9 + [expected]


def test_only_numbers_that_occur_are_items():
    assert read_baskets([[2, 9], [5]]).labels.to_list() == [2, 5, 9]
