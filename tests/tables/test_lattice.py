import numpy as np
import pytest

import reticent as rt
from reticent.tables.lattice import Lattice, _basis
from reticent.tables.layout import lay_out
from reticent.tables.problem import pose
from reticent.tables.rules import Rules
from reticent.tables.source import read_source
from tests.tables.table_oracle import random_rows


@pytest.mark.parametrize("by", [["a", "b", "c"], [["a", "b"], ["b", "c"], ["a", "c"]]])
@pytest.mark.parametrize("seed", range(3))
def test_the_basis_spans_all_changes_and_walks_keep_every_bound(seed, by):
    source = read_source(random_rows(seed, (5, 4, 4), 300), by, None, None, "id", False)
    layout = lay_out(source)
    problem = pose(layout, Rules(True, 3), source.attested(layout.labels))
    draws = np.random.default_rng(seed).random(len(problem.values))
    movable, frozen = problem.filled & (draws < 0.8), draws < 0.05
    basis = _basis(problem, movable).toarray()
    assert not (problem.lines @ basis.T).any()
    assert not basis[:, ~movable].any()
    free = movable.sum() - np.linalg.matrix_rank(problem.lines[:, movable].toarray())
    assert np.linalg.matrix_rank(basis) == len(basis) == free

    lattice, cells = Lattice(problem), np.flatnonzero(movable & ~frozen)
    found = {c: lattice.move(c, 2.0, movable, frozen, np.ones(len(draws))) for c in cells}
    found = {cell: change for cell, change in found.items() if change is not None}
    assert found
    for cell, change in found.items():
        assert change[cell] >= 2
        assert (change >= -problem.room).all()
        assert not change[frozen | ~movable].any()
        assert not (problem.lines @ change).any()


@pytest.mark.parametrize("seed", range(4))
def test_counts_proved_on_the_lattice_pass_the_audit_without_any_hint(seed, monkeypatch):
    monkeypatch.setattr("reticent.tables.suppression._WORTH_A_LATTICE", 0)
    data = random_rows(seed, (5, 4, 3), 200)
    table = rt.tables.tabulate(data, by=["a", "b", "c"], person="id").table
    assert "x" in table["value"]
    assert rt.tables.audit(table, data=data, person="id").safe
