"""Releases whose rows a reader can join."""

import tempfile
from collections import Counter
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from tests import oracle
from tests.publish.test_release import forge

TREE = {"a": ["a", "ab", "*"], "b": ["b", "ab", "*"], "c": ["c", "c", "*"]}


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    k=st.integers(2, 3),
    objective=st.sampled_from(["loss", "discernibility"]),
    households=st.booleans(),
)
def test_units_are_dropped_whole_and_the_search_is_optimal(seed, k, objective, households):
    random = np.random.default_rng(seed)
    units = [0, 0, *random.integers(16, size=24).tolist()]
    columns = [random.choice(list(TREE), 26, p=[0.6, 0.3, 0.1]).tolist() for _ in range(2)]

    def kept_of(labels):
        held = oracle.histories(labels, units)
        sharing = Counter(held.values())
        return [row for row, unit in enumerate(units) if sharing[held[unit]] >= k]

    best = oracle.best_score(columns, [TREE, TREE], kept_of, 13, objective, [1, 1])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pl.DataFrame({"u": units, "x": columns[0], "y": columns[1]}).write_csv(folder / "t.csv")
        (folder / "h.csv").write_text("\n".join(map(";".join, TREE.values())))
        (folder / "r.toml").write_text(f"""
            data = "t.csv"
            {"one_row_per_person = true" if households else 'person = "u"'}
            privacy = {{ k = {k}, max_dropped = 0.5, objective = "{objective}" }}
            columns.u = "pseudonym"
            columns.x = {{ role = "quasi", hierarchy = "h.csv" }}
            columns.y = {{ role = "quasi", hierarchy = "h.csv" }}""")
        if best is None:
            with pytest.raises(rt.PrivacyError, match="cannot be met"):
                rt.release(folder / "r.toml", folder / "out")
            return
        result = rt.release(folder / "r.toml", folder / "out")
        assert getattr(result, objective) == pytest.approx(best)
        held = oracle.histories(result.table.select("x", "y").rows(), result.table["u"])
        assert min(Counter(held.values()).values()) >= k
        assert rt.verify(folder / "out").complete


RECIPE = """
data = "patients.csv"
person = "id"
[privacy]
k = 3
max_dropped = 0.3
[columns]
id = "pseudonym"
age = { role = "quasi", hierarchy = "age" }

[tables.visits]
data = "visits.csv"
person = "patient"
[tables.visits.columns]
number = { role = "pseudonym", key = "visit" }
patient = "pseudonym"
day = { role = "keep", shift_dates = true }
ward = "quasi"

[tables.diagnoses]
data = "diagnoses.csv"
person = "patient"
[tables.diagnoses.columns]
patient = "drop"
visit = "pseudonym"
code = "sensitive"
"""


def hospital(most_visits):
    random = np.random.default_rng(most_visits)
    ids = np.arange(100, 220)
    patient = np.repeat(ids, random.integers(1, most_visits + 1, len(ids)))
    number = np.arange(len(patient)) + 5000
    return {
        "patients": {"id": ids, "age": random.integers(20, 60, len(ids))},
        "visits": {
            "number": number,
            "patient": patient,
            "day": np.datetime64("2024-01-01") + random.integers(0, 300, len(patient)),
            "ward": random.choice(["east", "west"], len(patient)),
        },
        "diagnoses": {
            "patient": patient,
            "visit": number,
            "code": random.choice(["flu", "gout", "cold", "burn", "rash", "acne"], len(patient)),
        },
    }


def test_three_tables_still_join_under_fresh_pseudonyms(steward, reticent):
    tables = hospital(2)
    run = steward(RECIPE, **tables)
    assert run.status == 0, run.err
    patients, visits, diagnoses = run.table(), run.table("visits"), run.table("diagnoses")
    assert set(visits["patient"]) == set(patients["id"])
    assert set(diagnoses["visit"]) == set(visits["number"])
    key = pl.read_csv(run.folder / "internal/pseudonyms.csv")
    source = dict(key.select("pseudonym", "id").rows())
    true_code = dict(zip(tables["diagnoses"]["visit"], tables["diagnoses"]["code"], strict=True))
    assert all(true_code[source[visit]] == code for visit, code in diagnoses.rows())
    joined = visits.join(patients, left_on="patient", right_on="id")
    held = oracle.histories(joined.select("age", "ward").rows(), joined["patient"])
    assert min(Counter(held.values()).values()) >= 3
    assert reticent("verify", run.folder).status == 0
    assert reticent("verify", run.folder / "share").status == 0
    assert not set(steward(RECIPE, out="again").table()["id"]) & set(patients["id"])


def test_each_person_has_one_date_shift(steward):
    tables = hospital(2)
    run = steward(RECIPE, **tables)
    source = dict(pl.read_csv(run.folder / "internal/pseudonyms.csv")["pseudonym", "id"].rows())
    true_day = dict(zip(tables["visits"]["number"], tables["visits"]["day"].tolist(), strict=True))
    shifts = {
        (patient, (date.fromisoformat(day) - true_day[source[number]]).days)
        for number, patient, day, _ in run.table("visits").rows()
    }
    days = [days for _, days in shifts]
    assert len(shifts) == len(run.table())
    assert all(0 < abs(shift) <= 180 for shift in days)
    assert len(set(days)) > 30


def test_verify_sees_rows_given_to_another_pseudonym(steward, reticent):
    run = steward(RECIPE, **hospital(2))
    forge(
        run.folder, lambda table: table.with_columns(table["id"].clone().scatter(0, table["id"][1]))
    )
    assert "histories" in reticent("verify", run.folder).err


def test_long_histories_are_refused_with_the_ways_out(steward, reticent):
    run = steward(RECIPE, **hospital(90))
    assert (run.status, run.folder.exists()) == (1, False)
    for way in ("max_rows_per_person", "person-columns"):
        assert way in run.err
    weaker = RECIPE.replace("k = 3", 'k = 3\nlinkable = "person-columns"\naccept = "an enclave"')
    run = steward(weaker.replace('"sensitive"', '"keep"'))
    assert run.status == 0, run.err
    assert run.table()["age"].value_counts()["count"].min() >= 3
    assert "Not protected, since they vary within a person: ward" in run.out
    assert "are unique" in run.out
    assert reticent("verify", run.folder).status == 0
    assert reticent("verify", run.folder / "share").status == 0


def test_households_that_share_a_history_must_be_diverse_in_each_class(steward):
    """Every husband is ill: both the class of men and those households together look diverse."""
    couples = [(h, sex, ill) for h in range(4) for sex, ill in (("M", "HIV"), ("F", "flu"))]
    singles = [(h, "MF"[h % 2], ["HIV", "flu", "gout"][h % 3]) for h in range(10, 40)]
    recipe = """
        data = "t.csv"
        one_row_per_person = true
        privacy = { k = 3, max_dropped = 0.3 }
        columns = { home = "pseudonym", sex = { role = "quasi", max_level = 0 }, ill = "sensitive" }
    """
    run = steward(recipe, t=pl.DataFrame(couples + singles, ["home", "sex", "ill"], orient="row"))
    assert run.table()["home"].n_unique() == len(run.table()) == 30


def test_synthea_is_refused_whole_and_released_by_person_columns(steward, public_data):
    folder = public_data / "health" / "synthea"
    roles = {
        "patients": {"Id": '"pseudonym"', "BIRTHDATE": '"quasi"', "GENDER": '"quasi"'},
        "encounters": {
            "Id": '{ role = "pseudonym", key = "encounter" }',
            "PATIENT": '"pseudonym"',
            "ENCOUNTERCLASS": '"quasi"',
        },
        "conditions": {"PATIENT": '"pseudonym"', "ENCOUNTER": '"pseudonym"', "CODE": '"keep"'},
    }

    def columns(name):
        names = pl.read_csv(folder / f"{name}.csv", n_rows=0).columns
        return "\n".join(f"{column} = {roles[name].get(column, repr('drop'))}" for column in names)

    def recipe(privacy):
        text = f"data = '{folder}/patients.csv'\nperson = 'Id'\n[privacy]\n{privacy}\n"
        text += f"[columns]\n{columns('patients')}\n"
        for name in ("encounters", "conditions"):
            text += f"[tables.{name}]\ndata = '{folder}/{name}.csv'\nperson = 'PATIENT'\n"
            text += f"[tables.{name}.columns]\n{columns(name)}\n"
        return text

    run = steward(recipe(""))
    assert (run.status, "person-columns" in run.err) == (1, True)
    run = steward(recipe("linkable = 'person-columns'\naccept = 'a secure enclave'"))
    assert run.status == 0, run.err
    assert run.table().group_by("BIRTHDATE", "GENDER").len()["len"].min() >= 11
    assert rt.verify(run.folder).complete
