import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.joint import compare, intersection, intersection_size, rehearse, secure_sum
from reticent.joint.intersecting import on_curve
from reticent.joint.shares import Shares, words

few = settings(max_examples=15)


def rows(count, most):
    edges = st.sampled_from([0, 1, -1, most, -most])
    return st.lists(st.tuples(*[st.integers(-most, most) | edges] * count), max_size=70)


def split(table, count):
    return dict(zip("abcd", np.array(table, np.int64).reshape(-1, count).T, strict=False))


@few
@given(rows(4, 2**61 - 1), st.sampled_from(["masks", "ring"]))
def test_sums(table, protocol):
    totals = rehearse(lambda p, v: secure_sum(p, v, decimals=0, protocol=protocol), split(table, 4))
    assert [total.tolist() for total in totals.values()] == [list(map(sum, table))] * 4


def test_whole_and_fractional_values_add_up():
    assert rehearse(secure_sum, {"a": [2], "b": [2.5], "c": [0]})["a"] == [4.5]
    assert rehearse(secure_sum, dict.fromkeys("abc", -29_999_999_999))["a"] == -89_999_999_997


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"a": [1], "b": [2]}, "at least three"),
        ({"a": [4e10], "b": [2], "c": [0]}, "could overflow"),
        ({"a": [np.nan], "b": [2], "c": [0]}, "finite numbers"),
        ({"a": ["1"], "b": [2], "c": [0]}, "finite numbers"),
        ({"a": [1], "b": [2, 3], "c": [0]}, "different numbers of values"),
    ],
)
def test_sums_that_are_refused(inputs, message):
    with pytest.raises(rt.ReticentError, match=message):
        rehearse(secure_sum, inputs)


def test_parties_with_other_decimals_get_no_total():
    with pytest.raises(rt.joint.RunError, match="same settings"):
        rehearse(lambda p, d: secure_sum(p, [1], decimals=d), {"a": 2, "b": 2, "c": 3})


@few
@given(rows(2, 2**28))
def test_scalar_products(table):
    products = rehearse(rt.joint.scalar_product, split(table, 2), dealer=True)
    assert set(products.values()) == {sum(x * y for x, y in table)}


@pytest.mark.parametrize(("value", "message"), [(2**32, "could overflow"), (0.5, "not whole")])
def test_products_that_are_refused(value, message):
    with pytest.raises(rt.InputError, match=message):
        rehearse(rt.joint.scalar_product, {"a": [value], "b": [1]}, dealer=True)


@few
@given(rows(2, 2**62 - 1))
def test_comparisons(table):
    above = rehearse(lambda p, v: compare(p, v, decimals=0), split(table, 2), dealer=True)
    assert above["a"].tolist() == above["b"].tolist() == [x > y for x, y in table]


@few
@given(rows(3, 2**60))
def test_steps_on_three_holders_shares(table):
    def steps(party, own):
        shares, own = Shares(party), words(own.copy())
        found = shares.negative(own), shares.zero(own), shares.shifted(own, 20)
        return shares.open_numbers(np.stack(found)).T.tolist()

    found = rehearse(steps, split(table, 3), dealer=True)["b"]
    for total, (negative, zero, shifted) in zip(map(sum, table), found, strict=True):
        assert (negative, zero) == (total < 0, total == 0)
        assert shifted - (total >> 20) in (0, 1)


keys = st.lists(st.integers(0, 40), max_size=30)


@few
@given(keys, keys, st.booleans())
def test_intersections(left, right, dealer):
    def both(party, own):
        return intersection(party, own), intersection_size(party, own)

    common = sorted(map(str, set(left) & set(right)))
    found = rehearse(both, {"a": left, "b": right}, dealer=dealer)
    assert found["a"] == found["b"] == (common, len(common))


@pytest.mark.parametrize("dealer", [False, True])
def test_repeats_lopsided_sets_and_spellings(dealer):
    for inputs in (
        {"a": ["a", "a", "a"], "b": ["a"]},
        {"a": range(1000), "b": [7]},
        {"a": [7], "b": range(1000)},
        {"a": ["P17 ", "", None], "b": ["p17", "", None]},
    ):
        assert rehearse(intersection_size, inputs, dealer=dealer) == {"a": 1, "b": 1}


def test_keys_in_several_blocks_keep_their_order(monkeypatch):
    monkeypatch.setattr("reticent.joint.intersecting._BLOCK", 7)
    found = rehearse(intersection, {"a": range(100, 200), "b": range(150, 300)})
    assert found["a"] == found["b"] == [str(key) for key in range(150, 200)]


def test_three_holders_intersect_with_a_dealer():
    inputs = {"a": range(0, 60, 2), "b": range(0, 60, 3), "c": range(0, 60, 5)}
    assert rehearse(intersection, inputs, dealer=True)["c"] == ["0", "30"]


def test_keys_fall_on_the_curve_and_never_on_its_twist():
    prime = 2**255 - 19
    for point in on_curve([str(number) for number in range(40)]):
        u = int.from_bytes(point, "little")
        assert pow(u**3 + 486662 * u**2 + u, (prime - 1) // 2, prime) == 1
