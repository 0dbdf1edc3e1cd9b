from itertools import count

import pytest

from reticent.dp import Ledger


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
