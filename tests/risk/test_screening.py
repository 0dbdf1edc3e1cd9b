import hashlib

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.risk.identifiers import Kind, detect
from reticent.risk.screening import screen

N = 600
RNG = np.random.default_rng(5)
AGE = RNG.integers(0, 90, N)
EACH = range(N)


def screened(columns, person=None, dropped=(), linkable=False):
    """Screen `x` beside `age` in bands of 20."""
    table = Table(pl.DataFrame(columns))
    age = table.column("age")
    bands = age.relabel((age.values.cast(pl.Int64) // 20).cast(pl.String))
    return screen(
        table,
        people_of(table, person, person is None),
        exposed=[name for name in columns if name not in ("age", person, *dropped)],
        coarsened=[(age, bands)],
        dropped=dropped,
        linkable=linkable,
    )


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["fine"] * (N - 1) + ["ask a.b@example.org"], Kind.EMAIL),
        ([str(n) for n in range(N - 1)] + ["123-45-6789"], Kind.NATIONAL_NUMBER),
        ([f"(402) 555-{n:04}" for n in EACH], Kind.PHONE),
        ([f"10.0.{n // 200}.{n % 200}" for n in EACH], Kind.IP_ADDRESS),
        ([f"https://example.org/{n}" for n in EACH], Kind.URL),
        ([f"{n} Mill Road" for n in EACH], Kind.ADDRESS),
        (["Maria Rossi", "Ken Smith", "Wei Chen", "Anna Roth", "Omar Aziz"] * 120, Kind.NAME),
        (40 + RNG.random(N), Kind.COORDINATE),
        (RNG.permutation(N), Kind.CODE),
        ([f"P{n:03}" for n in EACH], Kind.CODE),
        ([hashlib.sha256(bytes(n)).hexdigest()[:10] for n in EACH], Kind.CODE),
        ([f"fell at home and waited {n} minutes for help" for n in EACH], Kind.FREE_TEXT),
    ],
)
def test_identifiers_are_found_under_a_bland_header(cells, kind):
    table = Table(pl.DataFrame({"v7": cells}))
    assert detect(table.column("v7"), people_of(table, None, True)).kind is kind


@pytest.mark.parametrize(
    "cells",
    [
        12 * AGE + RNG.integers(0, 12, N),
        np.where(AGE < 10, 12.0 * AGE + RNG.integers(0, 12, N), np.nan),
        2026 - AGE - RNG.integers(0, 2, N),
        RNG.permutation(90)[AGE],
        AGE + RNG.normal(0, 2, N),
        AGE >= 65,
        [f"{2026 - age}-03-{n % 28 + 1:02}" for n, age in enumerate(AGE)],
    ],
)
def test_what_gives_back_an_age_is_refused_in_any_row_order(cells):
    frame = pl.DataFrame({"age": AGE, "x": cells})
    (objection,) = screened(frame.to_dict()).objections
    assert "gives back the coarsened column 'age'" in objection.reason
    assert screened(frame.reverse().to_dict()).objections == (objection,)


@given(st.integers(12, 500), st.integers(0, 10_000))
def test_ordinary_columns_pass(rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(0, 90, rows)
    columns = {
        "age": age,
        "height": (75 + 6 * np.minimum(age, 17) + rng.normal(0, 5, rows)).round(1),
        "score": rng.integers(0, 100, rows),
        "cost": rng.lognormal(7, 1, rows).round(2),
        "los": rng.poisson(4, rows),
        "v1": rng.integers(9_000, 250_000, rows),
        "has_phone": rng.choice(["yes", "no"], rows),
        "diagnosis": [f"{rng.choice(list('EIJK'))}{rng.integers(10, 99)}.1" for _ in age],
    }
    found = screened(columns)
    assert (found.objections, found.blank_patterns) == ((), ())


def test_part_of_a_dropped_identifier_is_refused():
    ssn = [f"{n + 100}-45-{n * 7919 % 9000 + 1000}" for n in EACH]
    found = screened({"age": AGE, "ssn": ssn, "x": [s[-4:] for s in ssn]}, dropped=["ssn"])
    assert "dropped column 'ssn'" in found.objections[0].reason


def test_a_value_that_ties_rows_is_refused_unless_they_are_linked_anyway():
    who = np.arange(N) // 3
    columns = {"age": AGE[who], "id": who, "income": RNG.integers(9_000, 99_000, N)[who]}
    assert "ties" in screened(columns, "id").objections[0].reason
    assert not screened(columns, "id", linkable=True).objections


def test_a_question_for_children_is_reported_not_refused():
    found = screened({"age": AGE, "x": np.where(AGE < 10, RNG.integers(0, 4, N), np.nan)})
    assert not found.objections
    assert found.blank_patterns == ("Blanks in 'x' narrow 'age' within a released label.",)
