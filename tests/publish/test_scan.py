import tomllib

import numpy as np
import polars as pl
import pytest

import reticent as rt

HEADERS = {
    "english": ["patient_id", "name", "age", "sex", "zip", "diagnosis", "cost"],
    "german": ["Patientennummer", "Nachname", "Alter", "Geschlecht", "PLZ", "Diagnose", "Kosten"],
    "cryptic": [f"c{n}" for n in range(7)],
    "awkward": ["id", 'a"\n[b]', "age # x", "sex=1", "z.z", "diagnosis", "cost \\ $"],
}


def visits(headers, people=700):
    rng = np.random.default_rng(2)
    who = rng.integers(0, people, 2 * people)
    cells = [
        [f"Q{n:05}" for n in who],
        rng.choice(["Rossi", "Smith", "Chen", "Weber", "Aziz", "Khan"], people)[who],
        rng.integers(18, 90, people)[who],
        rng.choice(["F", "M"], people)[who],
        rng.integers(68101, 68140, people)[who],
        rng.choice(["asthma", "gout", "migraine", "?"], len(who)),
        rng.lognormal(6, 1, len(who)).round(2),
    ]
    return pl.DataFrame(dict(zip(headers, cells, strict=True)))


@pytest.mark.parametrize("headers", HEADERS.values(), ids=HEADERS)
def test_release_accepts_the_recipe_as_it_stands(headers, tmp_path, reticent):
    visits(headers).write_csv(tmp_path / "visits.csv")
    (tmp_path / "recipes").mkdir()
    path = tmp_path / "recipes" / "r.toml"
    run = reticent("scan", tmp_path / "visits.csv", "-o", path)
    assert run.status == 0, run.err
    recipe = tomllib.loads(path.read_text())
    roles = [role if isinstance(role, str) else role["role"] for role in recipe["columns"].values()]
    assert roles[:5] == ["drop", "drop", "quasi", "quasi", "quasi"]
    assert (recipe["data"], recipe["person"]) == ("../visits.csv", headers[0])
    assert recipe["missing"] == ["?"]
    assert "# it looks like" in path.read_text()
    assert not any(cell in run.out + path.read_text() for cell in ("Q00", "Rossi", "gout", "6810"))
    assert reticent("release", path, "-o", tmp_path / "out").status == 0
    assert reticent("verify", tmp_path / "out").status == 0


def test_nothing_is_overwritten(tmp_path):
    data, recipe = tmp_path / "visits.csv", tmp_path / "r.toml"
    visits(HEADERS["english"]).write_csv(data)
    recipe.write_text("mine")
    with pytest.raises(rt.InputError, match="--force"):
        rt.scan(data, recipe)
    with pytest.raises(rt.InputError, match="table being read"):
        rt.scan(data, data, force=True)
    assert recipe.read_text() == "mine"
    assert rt.scan(data, recipe, force=True).recipe == recipe.read_text()


@pytest.mark.parametrize(
    ("columns", "codes"),
    [
        ({"a": ["1", "7", "NA", "-99"]}, ("-99", "NA")),
        ({"a": ["1", "7", "NA", "3"], "country": ["ZA", "NA", "DE", "FR"]}, ()),
        ({"a": ["-120", "7", "-99", "3"], "pain": ["None", "Mild", "Bad", "Mild"]}, ()),
    ],
)
def test_a_code_is_missing_only_if_it_is_in_every_column(columns, codes):
    found = rt.scan(pl.DataFrame(columns))
    assert found.missing == codes
    assert not found.feasible


@pytest.mark.parametrize(
    ("file", "sex", "age", "gone"),
    [
        ("diabetes130.csv.gz", "gender", "age", {"encounter_id", "patient_nbr"}),
        ("nhanes.csv.gz", "Sex", "Age", {"ID", "AgeMonths"}),
        ("households.csv", "sex", "age", {"ori_hid"}),
    ],
)
def test_sex_and_age_bands_survive(file, sex, age, gone, public_data, tmp_path, reticent):
    rt.scan(public_data / "health" / file, tmp_path / "r.toml")
    rt.release(tmp_path / "r.toml", tmp_path / "out")
    assert reticent("verify", tmp_path / "out").status == 0
    shared = pl.read_csv(tmp_path / "out/share/data.csv", infer_schema=False)
    assert gone.isdisjoint(shared.columns)
    assert shared[sex].n_unique() == 2
    assert shared[age].n_unique() >= 4


def test_one_person_with_a_third_of_the_rows_is_capped(tmp_path):
    table = visits(HEADERS["english"])
    data, recipe = tmp_path / "visits.csv", tmp_path / "r.toml"
    pl.concat([table, *[table.head(1)] * 700]).write_csv(data)
    found = rt.scan(data, recipe)
    assert found.feasible
    assert "keeps at most" in found.summary()
    assert rt.release(recipe, tmp_path / "out").table["sex"].n_unique() == 2
    recipe.write_text(found.recipe.replace("max_rows_per_person", "# "))
    with pytest.raises(rt.PrivacyError, match="max_rows_per_person = "):
        rt.release(recipe, tmp_path / "uncapped")


def test_a_title_and_a_reason_for_a_visit_are_not_simply_kept():
    draw = np.random.default_rng(3).choice
    table = visits(HEADERS["english"]).unique("patient_id", maintain_order=True)
    table = table.with_columns(
        PREFIX=draw(["Mr.", "Mrs.", "Ms."], len(table)),
        REASONDESCRIPTION=draw(["Overdose", "Sprain", "Anemia"], len(table)),
    )
    assert rt.scan(table).table["role"].tail(2).to_list() == ["quasi", "sensitive"]


@pytest.mark.parametrize(("header", "spelling"), [("Case ID", "X{}{}"), ("name", "Ann{} Lee{}")])
def test_a_repeating_key_without_digits_is_the_person(header, spelling):
    table = visits(HEADERS["english"], people=600)
    letters = "abcdefghijklmnopqrstuvwxyz"
    pairs = (divmod(int(key[1:]), 26) for key in table["patient_id"])
    keys = pl.Series(header, [spelling.format(letters[a], letters[b]) for a, b in pairs])
    assert rt.scan(table.drop("patient_id", "name").with_columns(keys)).person == header


def test_a_few_blanks_in_a_key_do_not_turn_visits_into_people():
    table = visits(["id", *HEADERS["english"][1:]])
    with pytest.raises(rt.InputError, match="person is missing"):
        rt.scan(table.with_columns(pl.when(pl.int_range(pl.len()) != 7).then("id")))
