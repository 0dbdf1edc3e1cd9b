"""Each measure against its definition, worked out the slow way."""

import math
from collections import Counter, defaultdict
from itertools import accumulate, combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.core.columns import encode
from reticent.core.errors import InputError
from reticent.core.unit import People
from reticent.risk import assess
from reticent.risk.reidentification import exposure

QUASI = list("abcd")
SCHEMA = dict.fromkeys(["id", *QUASI, "s"], pl.String)


def tables(quasi_values, sensitive_values=("x",)):
    row = st.tuples(
        st.sampled_from("ABCDEFGHIJKL"),
        *[st.sampled_from(quasi_values)] * len(QUASI),
        st.sampled_from(sensitive_values),
    )
    rows = st.lists(row, min_size=1, max_size=40)
    return rows.map(lambda rows: pl.DataFrame(rows, SCHEMA, orient="row"))


def grouped(frame, columns, person):
    """The rows of each class, as (row number, person, sensitive value)."""
    classes = defaultdict(list)
    for at, row in enumerate(frame.to_dicts()):
        classes[tuple(row[c] for c in columns)].append(
            (at, row[person] if person else at, row["s"])
        )
    return classes


PERSON = st.sampled_from(["id", None])


@given(tables(["x", None]), PERSON, st.integers(1, 5))
def test_exposure(frame, person, k):
    classes = grouped(frame, "ab", person)
    risk, weakest = defaultdict(float), defaultdict(lambda: math.inf)
    for rows in classes.values():
        held = Counter(who for _, who, _ in rows)
        for who, n in held.items():
            risk[who] = max(risk[who], n / len(rows))
            weakest[who] = min(weakest[who], len(rows) // max(held.values()))
    found = assess(frame, quasi=["a", "b"], person=person, k=k).exposure
    assert (found.people, found.classes) == (len(risk), len(classes))
    assert found.smallest_k == min(weakest.values())
    assert found.people_at_risk == sum(value < k for value in weakest.values())
    assert found.people_unique == sum(value == 1 for value in risk.values())
    assert found.highest_risk == max(risk.values())
    assert found.average_risk == pytest.approx(sum(risk.values()) / len(risk))
    assert found.histogram[0] == ("1", sum(value == 1 for value in weakest.values()))
    assert sum(n for _, n in found.histogram) == len(risk)


def distribution(rows, weights, key=str):
    mass = defaultdict(float)
    for _, who, value in rows:
        mass[key(value)] += weights[who]
    return defaultdict(float, {value: m / sum(mass.values()) for value, m in mass.items()})


@settings(max_examples=150)
@given(
    tables(["x", None], ["hiv", "HIV", "flu", "cold", None])
    | tables(["x", None], ["-3", "1", "1.0", "2", "10", "7", None]),
    PERSON,
)
def test_l_and_t_of_every_class(frame, person):
    classes = grouped(frame, "ab", person)
    everyone = [row for rows in classes.values() for row in rows]
    weights = {who: 1 / n for who, n in Counter(who for _, who, _ in everyone).items()}
    answered = [row for row in everyone if row[2]]
    whole = distribution(answered, weights)
    result = assess(frame, quasi=["a", "b"], sensitive="s", person=person)
    assert ("s_ordered_t" in result.table) == any(row[2][-1].isdigit() for row in answered)
    open_to = {1: set(), 2: set()}
    for found in result.table.to_dicts():
        members = classes[found["a"], found["b"]]
        rows = [row for row in members if row[2]]
        if not rows:
            assert found["s_distinct_l"] is found["s_t"] is None
            continue
        shares = distribution(rows, weights, str.lower).values()
        held = [{v.lower() for _, p, v in rows if p == who} for _, who, _ in rows]
        if set.intersection(*held):
            shares = [1]
        open_to.get(len(shares), set()).update(who for _, who, _ in members)
        assert found["s_distinct_l"] == len(shares)
        assert found["s_entropy_l"] == pytest.approx(math.prod(p**-p for p in shares))
        assert found["s_probabilistic_l"] == pytest.approx(1 / max(shares))
        own = distribution(rows, weights)
        apart = sum(abs(own[value] - whole[value]) for value in whole) / 2
        assert found["s_t"] == pytest.approx(apart, abs=1e-8)
        if "s_ordered_t" in found:
            own, ranked = distribution(rows, weights, float), distribution(answered, weights, float)
            carried = accumulate(own[value] - ranked[value] for value in sorted(ranked))
            apart = sum(map(abs, carried)) / max(len(ranked) - 1, 1)
            assert found["s_ordered_t"] == pytest.approx(apart, abs=1e-8)
    overall = result.sensitive["s"]
    assert (overall.homogeneous_people, overall.two_value_people) == tuple(
        map(len, open_to.values())
    )
    assert (overall.distinct_l, overall.t) == (
        result.table["s_distinct_l"].min(),
        result.table["s_t"].max(),
    )


@settings(max_examples=150)
@given(tables(["x", "y", None]), PERSON, st.integers(1, 5))
def test_minimal_uniques(frame, person, most):
    singled, expected = {}, {}
    smallest, smallest_of_person = [0] * len(frame), {}
    for size in range(1, min(most, 4) + 1):
        for columns in combinations(QUASI, size):
            classes = grouped(frame, columns, person).values()
            singled[columns] = {
                r for rows in classes if len({r[1] for r in rows}) == 1 for r in rows
            }
            parts = [singled.get(part, ()) for part in combinations(columns, size - 1)]
            for at, who, _ in singled[columns].difference(*parts):
                expected.setdefault(columns, set()).add(who)
                smallest[at] = smallest[at] or size
                smallest_of_person.setdefault(who, size)
    found = assess(frame, quasi=QUASI, person=person, max_set_size=most).uniques
    sets = {tuple(columns): people for columns, _, people in found.table.iter_rows()}
    assert sets == {columns: len(who) for columns, who in expected.items()}
    assert found.smallest_by_row.tolist() == smallest
    sizes = Counter(smallest_of_person.values())
    assert list(found.people_by_size) == [sizes[size + 1] for size in range(min(most, 4))]
    scores = {columns: n * math.factorial(4 - len(columns)) for columns, n in sets.items()}
    for name, share in found.contributions.items():
        own = sum(score for columns, score in scores.items() if name in columns)
        assert share == pytest.approx(own / max(sum(scores.values()), 1))


@given(tables(["x", "y", None], ["1", "2", "3", None]))
def test_the_order_of_rows_changes_nothing(frame):
    one, other = (
        assess(f, quasi=QUASI, sensitive="s", person="id") for f in (frame, frame.reverse())
    )
    assert one.table.equals(other.table)
    assert (one.exposure, one.sensitive) == (other.exposure, other.sensitive)


@pytest.mark.parametrize(
    ("ids", "k"), [([0] * 12, 1), ([0] * 15 + [*range(1, 11), 1, 2, 3], 1), (range(11), 11)]
)
def test_k_counts_people(ids, k):
    assert assess(pl.DataFrame({"id": ids, "a": "x"}), quasi="a", person="id").k == k


def test_people_who_are_gone_do_not_count():
    # As many rows as the whole table has people, though not one each.
    people = People(np.array([0, 0, 2], np.int32), 3, "id")
    found = exposure([encode(pl.Series(["x", "x", "y"]))], people, 2)
    assert (found.people, found.people_unique, found.smallest_k) == (2, 2, 1)


def test_no_rows_have_no_risk():
    found = exposure([], People(np.zeros(0, np.int32), 5, "id"), 2)
    assert (found.people, found.average_risk, found.highest_risk) == (0, 0, 0)


def test_a_value_and_a_blank_are_not_diverse():
    result = assess(pl.DataFrame({"a": "x", "s": ["HIV", ""]}), quasi="a", sensitive="s")
    assert result.sensitive["s"].distinct_l == 1


def test_a_wide_table_gets_right_classes_and_a_bounded_search():
    frame = pl.DataFrame(np.vstack([np.eye(65, dtype=int)] * 2)[:-1])
    result = assess(frame, quasi=frame.columns)
    assert (result.exposure.classes, result.exposure.people_unique) == (65, 1)
    assert result.uniques.table.rows() == [(["column_64"], 1, 1)]
    assert f"Only sets of up to {result.uniques.max_size} columns" in result.summary()
    with pytest.raises(InputError, match="too many sets"):
        assess(frame, quasi=frame.columns, max_set_size=20)
