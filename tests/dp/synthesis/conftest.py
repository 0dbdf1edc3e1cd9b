from itertools import count

import numpy as np
import polars as pl
import pytest

import reticent as rt


@pytest.fixture(autouse=True)
def repeatable(seeded):
    """How good a fitted model is has no simple law, so no bound on it could be made safe."""


@pytest.fixture
def ledger_for(tmp_path):
    numbers = count()

    def create(columns, epsilon=1e6, **schema):
        unit = {} if "person" in schema else {"one_row_per_person": True}
        return rt.dp.Ledger.create(
            tmp_path / f"{next(numbers)}.ledger",
            schema={**unit, **schema, "columns": columns},
            epsilon=epsilon,
            delta=1e-3,
        )

    return create


@pytest.fixture
def visits():
    """Draws people whose ward follows their age and whose cost, often 0, follows their ward."""

    def draw(size, seed=0):
        random = np.random.default_rng(seed)
        age = random.integers(0, 90, size)
        ward = np.where(age < 18, 0, random.integers(1, 3, size))
        cost = np.round(random.exponential(100 * 3**ward) * (random.random(size) < 0.6), 2)
        return pl.DataFrame(
            {
                "age": age,
                "ward": np.array(["children", "eyes", "heart"])[ward],
                "cost": cost,
                "day": pl.Series(random.integers(19_723, 20_089, size)).cast(pl.Date),
            }
        )

    return draw


@pytest.fixture
def declared():
    return {
        "ward": {"values": ["children", "eyes", "heart", "unused"]},
        "age": {"bounds": [0, 110]},
        "day": {"bounds": ["2024-01-01", "2024-12-31"], "format": "%d.%m.%Y"},
        "cost": {"bounds": [0, 100_000]},
    }
