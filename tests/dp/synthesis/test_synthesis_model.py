from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from reticent.dp.schema import Declared
from reticent.dp.synthesis.axes import axis_of, possible_units, values_of
from reticent.dp.synthesis.junction import JunctionTree
from reticent.dp.synthesis.marginals import Measured
from reticent.dp.synthesis.model import Model, dealt
from reticent.dp.synthesis.pooling import pooled


def marginal(joint, clique):
    return np.einsum(joint, range(joint.ndim), clique).ravel()


@given(st.lists(st.integers(1, 4), min_size=2, max_size=6), st.data())
def test_the_tree_gives_the_marginals_of_the_whole_product(sizes, data):
    columns = range(len(sizes))
    wider = [*combinations(columns, 2), *combinations(columns, 3)]
    chosen = data.draw(st.lists(st.sampled_from(wider), unique=True, max_size=8))
    cliques = [(c,) for c in columns] + sorted(chosen, key=len)
    random = np.random.default_rng(0)
    factors = [random.random([sizes[c] for c in clique]) ** 4 for clique in cliques]
    joint = np.einsum(*(x for pair in zip(factors, cliques, strict=True) for x in pair), columns)
    found = JunctionTree(sizes, cliques).marginals(np.concatenate([f.ravel() for f in factors]))
    assert found == pytest.approx(
        np.concatenate([marginal(joint / joint.sum(), c) for c in cliques])
    )


def test_a_cycle_of_noisy_marginals_is_fitted_as_a_general_solver_fits_it():
    random, sizes = np.random.default_rng(1), (2, 3, 2, 3)
    truth = random.dirichlet(np.ones(36)).reshape(sizes) * 10_000
    cliques = [(0,), (1,), (2,), (3,), (0, 1), (1, 2), (2, 3), (0, 3)]
    measured = []
    for clique in cliques:
        counts, deviation = marginal(truth, clique), 20.0 * len(clique)
        noisy = random.normal(counts, deviation)
        measured.append(Measured(clique, noisy, np.full(len(noisy), deviation**2)))
    model = Model(measured[:4])
    for each in measured[4:]:
        model.add(each)
    model.fit(300)

    def error(cells):
        joint = cells.reshape(sizes) / cells.sum() * model.rows
        return sum(
            ((marginal(joint, m.clique) - m.counts) ** 2 / m.variance).sum() for m in measured
        )

    best = minimize(error, np.ones(36), bounds=[(0, None)] * 36).x.reshape(sizes)
    sample = model.sample(100_000)
    for clique in cliques:
        assert model.shares(clique) == pytest.approx(marginal(best / best.sum(), clique), abs=2e-4)
        assert sample.counts(clique) / 100_000 == pytest.approx(model.shares(clique), abs=5e-3)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=8).filter(any), st.integers(1, 300))
def test_values_are_dealt_to_within_one_row(weights, rows):
    counts = np.bincount(
        dealt(np.zeros(rows, np.int64), np.array([weights], float)), None, len(weights)
    )
    assert (np.abs(counts - rows * np.array(weights) / sum(weights)) < 1).all()


@given(
    st.integers(-(10**5), 10**5),
    st.integers(1, 10**6),
    st.sampled_from([1, 10, 1000]),
    st.sampled_from([None, 1, 7, 200]),
    st.data(),
)
def test_a_drawn_value_lies_in_its_cell_and_on_its_decimal_place(low, width, scale, bins, data):
    column = Declared(bounds=[low / scale, (low + width) / scale], bins=bins).column
    unit = data.draw(st.sampled_from(possible_units(column)))
    axis = axis_of(column, unit)
    cells = np.arange(axis.size, dtype=np.int32).repeat(5)
    codes = axis.codes(cells)
    assert (axis.cells(codes) == cells).all()
    assert not ((codes[:-5].astype(np.int64) + column.first) % unit).any()
    assert values_of(codes, column, unit).is_between(column.low, column.high).all()


@given(
    st.lists(st.integers(-50, 500), min_size=2, max_size=40),
    st.sampled_from(["categories", "bins", "scale"]),
)
def test_every_pool_has_a_cell_to_draw(noisy, layout):
    pools = pooled(np.array(noisy, float), 10.0, 1000.0, layout)
    every = np.arange(pools.of_cell.max() + 1, dtype=np.int32).repeat(3)
    assert (pools.weights >= 0).all()
    assert (pools.of_cell[pools.cells(every)] == every).all()
