from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from reticent.dp import Ledger, samplers


@pytest.fixture
def ledger_for(tmp_path):
    """Make a ledger: of people with `most` rows in column `pid`, or of one row each."""
    numbers = count()

    def make(columns, *, most=None, epsilon=1e12, delta=1e-3, **settings):
        unit = (
            {"person": "pid", "max_rows_per_person": most} if most else {"one_row_per_person": True}
        )
        schema = {**unit, "columns": columns, **settings}
        path = tmp_path / f"{next(numbers)}.ledger"
        return Ledger.create(path, schema=schema, epsilon=epsilon, delta=delta)

    return make


@pytest.fixture
def seeded(monkeypatch):
    """Repeatable draws from OpenDP's laws, for tests whose chance of failing has no formula.

    The real samplers are audited in test_audits.py and test_coverage.py.
    """
    random = np.random.default_rng(0)

    def adding(draw):
        return lambda _, __, scale: (
            lambda totals: totals + np.rint(draw(0, scale, len(totals))).astype(int)
        )

    def make_noisy_max(_, __, measure, scale):
        draw = (
            random.exponential if measure == samplers.measures.max_divergence() else random.gumbel
        )
        return lambda scores: np.argmax(scores + scale * draw(size=len(scores)))

    laws = SimpleNamespace(
        make_laplace=adding(random.laplace),
        make_gaussian=adding(random.normal),
        make_noisy_max=make_noisy_max,
    )
    monkeypatch.setattr(samplers, "measurements", laws)
    monkeypatch.setattr(samplers, "_DRAWS_AT_ONCE", 10**9)
    monkeypatch.setattr("reticent.core.randomness.os", SimpleNamespace(urandom=random.bytes))
