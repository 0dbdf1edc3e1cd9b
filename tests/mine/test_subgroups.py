from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from reticent.core.protocols import LocalPatterns


def random_table(seed, rows, binary):
    random = np.random.default_rng(seed)
    target = random.integers(0, 2, rows) if binary else random.normal(size=rows)
    return pl.DataFrame(
        {
            "colour": random.choice(["red", "green", "blue", None], rows).tolist(),
            "shape": random.choice(["round", "flat"], rows),
            "size": [1, 2, 3, 10, *random.choice([1, 2, 3, 10, None], rows - 4).tolist()],
            "y": [0.0, 1.0, None, *map(float, target[3:])],
        }
    )


def brute_force(frame, longest, min_count, weight, sign, redundant):
    frame = frame.drop_nulls("y")
    y = frame["y"].to_numpy()
    tests = [frame[name] == v for name in ("colour", "shape") for v in set(frame[name]) - {None}]
    tests += [test for cut in (1, 2, 3) for test in (frame["size"] <= cut, frame["size"] > cut)]
    masks, quality = [test.fill_null(False).to_numpy() for test in tests], {}
    for length in range(1, longest + 1):
        for chosen in combinations(range(len(masks)), length):
            rows = np.all([masks[place] for place in chosen], axis=0)
            if rows.sum() >= min_count:
                quality[chosen] = rows.mean() ** weight * sign * (y[rows].mean() - y.mean())
    return sorted(
        (
            own
            for chosen, own in quality.items()
            if own > 1e-12
            and (
                redundant
                or all(
                    own > quality.get(p, 0) + 1e-12 for p in combinations(chosen, len(chosen) - 1)
                )
            )
        ),
        reverse=True,
    )


@given(
    st.integers(0, 999),
    st.sampled_from([40, 300, 1500]),
    st.booleans(),
    st.integers(1, 4),
    st.sampled_from([1, 5, 20]),
    st.sampled_from([0, 0.5, 1]),
    st.sampled_from([1, -1]),
    st.booleans(),
    st.sampled_from([1, 4, 30]),
)
def test_the_search_is_exact(seed, rows, binary, longest, min_count, weight, sign, redundant, top):
    frame = random_table(seed, rows, binary)
    result = rt.mine.subgroups(
        frame,
        target="y",
        top=top,
        max_length=longest,
        min_count=min_count,
        size_weight=weight,
        direction="higher" if sign > 0 else "lower",
        redundant=redundant,
    )
    expected = brute_force(frame, longest, min_count, weight, sign, redundant)[:top]
    assert result.table["quality"].to_list() == pytest.approx(expected)
    again = result.evaluate(frame)
    assert again["count"].equals(result.table["count"])
    assert again["quality"].to_list() == pytest.approx(expected)


def test_a_planted_subgroup_comes_first():
    frame = pl.DataFrame({"age": list(range(1, 101)) * 2, "zip": ["011", "012"] * 99 + ["013"] * 2})
    frame = frame.with_columns(ill=(pl.col("age") > 60) & (pl.col("zip") == "011"))
    result = rt.mine.subgroups(frame, target="ill", top=1)
    assert isinstance(result, LocalPatterns)
    assert result.names().to_list() == ["age > 60 and zip = 011"]
    assert result.filter(frame)["ill"].all()
    assert result.extend(frame.drop("ill")).to_series(-1).to_list() == frame["ill"].to_list()


def test_a_constant_target_has_no_subgroups():
    assert rt.mine.subgroups({"x": ["a", "b"] * 9, "y": [0.1] * 18}, target="y").table.is_empty()


def test_a_stray_text_among_numbers_is_named():
    table = {"age": [*map(str, range(20)), "unknown"], "y": list(range(21))}
    with pytest.raises(rt.InputError, match="row 21, column 'age' is not a number"):
        rt.mine.subgroups(table, target="y")
    assert rt.mine.subgroups(table, target="y", missing=["unknown"]).table.height


def test_a_column_of_ids_is_named_when_it_gives_too_many_conditions():
    table = {"id": [f"p{n}" for n in range(20_001)], "y": list(range(20_001))}
    with pytest.raises(rt.InputError, match="column 'id' gives 20,001"):
        rt.mine.subgroups(table, target="y", min_count=1)


def test_a_word_among_the_numbers_of_a_target_is_pointed_out():
    data = {"cost": ["1", "2", "n.k.", "4"], "ward": list("abab")}
    with pytest.raises(rt.InputError, match=r"row 3, column 'cost' is none"):
        rt.mine.subgroups(data, target="cost")
