import numpy as np
import polars as pl
import pytest

import reticent as rt


@pytest.fixture(scope="session")
def visits():
    """Two rows each of 200 people. `name` and `note` are what must never leave."""
    draw = np.random.default_rng(0)
    people = np.repeat(np.arange(200), 2)
    return pl.DataFrame(
        {
            "id": people + 1000,
            "name": [f"SECRET-{person}" for person in people],
            "age": draw.integers(20, 80, 200)[people],
            "sex": draw.choice(["f", "m"], 200)[people],
            "ward": draw.choice(["north", "south", "west"], 400),
            "cost": draw.integers(1, 5, 400) * 10,
        }
    )


@pytest.fixture
def private(visits):
    return rt.source(visits, person="id")


@pytest.fixture
def protected(private):
    return private.pipe(rt.anonymize, quasi=["age", "sex"], keep=["ward"], k=11)


@pytest.fixture
def counted():
    """An operator that changes nothing, and the list of its calls."""
    calls = []

    @rt.operator(flow="derives", rows="own", version="1")
    def watched(data: pl.DataFrame, tag: int = 0) -> pl.DataFrame:
        calls.append(tag)
        return data

    return watched, calls
