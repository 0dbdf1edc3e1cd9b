"""The table is Figure 1 of a Dagstuhl report on data mining, and its XY marginal Figure 2."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest

import reticent as rt
from tests.tables.table_oracle import people_in, random_rows

ONE = {"one_row_per_person": True}
FIGURE_1 = np.array([[[8, 5, 3], [4, 7, 0]], [[2, 1, 0], [2, 4, 0]], [[0, 1, 0], [3, 8, 2]]])
# The report prints 8 where its own Figure 1 gives 1 + 8, and a total of 39 for 50.
FIGURE_2 = [[12, 12, 3], [4, 5, 0], [3, 9, 2]]
PEOPLE = people_in(FIGURE_1, "yzx")


def marginal(*columns):
    return PEOPLE.group_by(columns).len("value")


def test_figure_2_is_the_marginal_of_figure_1():
    result = rt.tables.tabulate(PEOPLE, by=["y", "x"], min_count=2, **ONE)
    shown = result.table["value"].cast(int).to_numpy().reshape(4, 4)
    assert shown[:3, :3].tolist() == FIGURE_2
    assert shown[3, 3] == 50


def test_the_small_cells_of_figure_1_are_protected():
    result = rt.tables.tabulate(PEOPLE, by=["y", "z", "x"], **ONE)
    assert (result.table["value"].filter(result.cells["value"].is_in([1.0, 2.0])) == "x").all()
    assert rt.tables.audit(result.table, data=PEOPLE, **ONE).safe


@pytest.mark.parametrize(("rho2", "breaches"), [(0.24, 2), (0.3, 0)])
def test_figure_2_lifts_a_belief_from_five_percent(rho2, breaches):
    prior = pl.DataFrame(
        list(product(["x0", "x1", "x2"], ["y0", "y1", "y2"])), ["x", "y"], orient="row"
    )
    prior = prior.with_columns(probability=pl.Series([0.05, 0.15, 0.15, 0.05, *[0.12] * 5]))
    result = rt.tables.breach_test(
        PEOPLE, marginals=["x", "y"], sensitive=["x", "y"], prior=prior, rho1=0.05, rho2=rho2, **ONE
    )
    assert result.exact
    assert result.table.row(0)[:4] == ("x0", "y0", pytest.approx(0.05), pytest.approx(12 / 50))
    assert result.table["breach"].sum() == breaches


def test_two_marginals_give_frechets_bounds():
    bounds = rt.tables.cell_bounds([marginal("y", "x"), marginal("y", "z")]).table.sort(
        "y", "z", "x"
    )
    yx, yz, y = (FIGURE_1.sum(axis, keepdims=True) for axis in (1, 2, (1, 2)))
    assert bounds["high"].to_list() == np.minimum(yx, yz).ravel().tolist()
    assert bounds["low"].to_list() == np.maximum(yx + yz - y, 0).ravel().tolist()


def test_three_marginals_give_the_bounds_of_enumeration():
    fitting = []
    for corner in product(range(13), range(13), range(5), range(6)):
        first = np.zeros((3, 3), int)
        first[:2, :2] = np.reshape(corner, (2, 2))
        first[:2, 2] = FIGURE_1[:2, 0].sum(1) - first[:2].sum(1)
        first[2] = FIGURE_1[:, 0].sum(0) - first.sum(0)
        if (table := np.stack([first, FIGURE_2 - first], 1)).min() >= 0:
            fitting.append(table.ravel())
    result = rt.tables.cell_bounds([marginal(*pair) for pair in combinations("yzx", 2)])
    bounds = result.table.sort("y", "z", "x")
    assert bounds["low"].to_list() == np.min(fitting, 0).tolist()
    assert bounds["high"].to_list() == np.max(fitting, 0).tolist()


def test_marginals_that_disagree_are_refused():
    with pytest.raises(rt.InputError, match="No table has these marginals"):
        rt.tables.cell_bounds([{"a": ["u"], "value": [3]}, {"b": ["v"], "value": [4]}])


def test_the_posterior_is_that_of_all_possible_databases():
    people = [("a0", "b0", "c0"), ("a0", "b0", "c1"), ("a1", "b0", "c1"), ("a1", "b1", "c0")]

    def views(rows):
        return Counter(row[:2] for row in rows), Counter(row[1:] for row in rows)

    cells = list(product(["a0", "a1"], ["b0", "b1"], ["c0", "c1"]))
    first = [rows[0] for rows in product(cells, repeat=4) if views(rows) == views(people)]
    data = pl.DataFrame(people, list("abc"), orient="row")
    result = rt.tables.breach_test(
        data,
        marginals=[["a", "b"], ["b", "c"]],
        known="a",
        sensitive="c",
        prior="uniform",
        rho1=0.5,
        rho2=0.6,
        **ONE,
    )
    for a, c, _, posterior, _ in result.table.rows():
        assert posterior == pytest.approx(np.mean([row[2] == c for row in first if row[0] == a]))


@pytest.mark.parametrize("seed", range(4))
def test_the_chosen_marginals_are_safe_and_maximal(seed):
    data = random_rows(seed, (3, 3, 2, 3), 70)
    question = {
        "known": ["a", "b"],
        "sensitive": "d",
        "prior": "uniform",
        "rho1": 0.34,
        "rho2": 0.8,
    }
    result = rt.tables.safe_marginals(data, columns=list("abcd"), **question, **ONE)
    assert not rt.tables.breach_test(data, marginals=result.marginals, **question, **ONE).breached
    for span in (span for n in range(1, 5) for span in combinations("abcd", n)):
        if not any(set(span) <= set(chosen) for chosen in result.marginals):
            more = [*result.marginals, span]
            assert rt.tables.breach_test(data, marginals=more, **question, **ONE).breached
    assert result.table["value"].sum() == 70 * len(result.marginals)


def test_only_the_total_may_be_safe():
    result = rt.tables.safe_marginals(
        {"s": ["u"] * 9 + ["v"]},
        columns=["s"],
        sensitive="s",
        prior="uniform",
        rho1=0.5,
        rho2=0.8,
        **ONE,
    )
    assert result.table.rows() == [("Total", 10)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rho2": 0.05}, "rho2"),
        ({"known": "x"}, "also known"),
        ({"prior": {"x": ["x0"], "probability": [1]}}, "rules out"),
        ({"prior": {"x": ["x0"], "probability": [7]}}, "add up to 1"),
    ],
)
def test_bad_questions(change, message):
    question = {"marginals": "x", "sensitive": "x", "prior": "uniform", "rho1": 0.1, "rho2": 0.5}
    with pytest.raises(rt.InputError, match=message):
        rt.tables.breach_test(PEOPLE, **question | change, **ONE)
