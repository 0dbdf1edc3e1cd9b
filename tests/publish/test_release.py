"""`reticent release` and `reticent verify`, as a steward runs them."""

import hashlib
import json
import re
import shutil
import stat

import numpy as np
import polars as pl
import pytest

import reticent as rt
from reticent.protect.global_recoding import ClassSorter
from reticent.publish import writing
from tests import oracle

RECIPE = """
data = "visits.csv"
person = "id"
missing = ["?"]
[privacy]
k = 5
[columns]
id = "drop"
age = { role = "quasi", hierarchy = "age" }
ethnicity = { role = "quasi", hierarchy = "category", max_level = 0 }
ward = "keep"
illness = { role = "sensitive", distinct_l = 2, t = 0.6 }
"""


def visits(rows=400):
    random = np.random.default_rng(5)
    table = pl.DataFrame(
        {
            "id": [f"P{person:04}" for person in random.integers(0, 1500, rows)],
            "age": random.integers(20, 80, rows),
            "ethnicity": random.choice(["Northern", "Southern"], rows),
            "ward": random.choice(["01104", "NA", "=1+1", "<b>east</b>", "-3"], rows),
            "illness": random.choice(["flu", "gout", "@home", "?"], rows),
        }
    )
    rare = [("Z1", 33, "Islander", "annex", "kuru"), ("Z2", 34, "Islander", "annex", "flu")]
    return pl.concat([table, pl.DataFrame(rare, table.schema, orient="row")])


@pytest.fixture
def done(steward):
    run = steward(RECIPE, visits=visits())
    assert run.status == 0, run.err
    return run


def test_the_files_of_a_release(done, reticent):
    assert sorted(path.name for path in (done.folder / "share").iterdir()) == [
        "README.html",
        "data.csv",
    ]
    assert sorted(path.name for path in done.folder.iterdir()) == ["internal", "share"]
    assert stat.S_IMODE((done.folder / "internal").stat().st_mode) == 0o700
    table, manifest = done.table(), done.manifest()
    assert table.columns == ["age", "ethnicity", "ward", "illness"]
    assert set(table["ward"]) == {"01104", "NA", "'=1+1", "<b>east</b>", "-3"}
    assert manifest["rows_in"] - manifest["rows_dropped"] == len(table)
    assert (manifest["format_version"], manifest["optimal"]) == (1, True)
    people = pl.read_parquet(done.folder / "internal/people-data.parquet")["person"].to_list()
    for members in oracle.classes(table.select("age", "ethnicity").rows()):
        assert oracle.has_k(members, people, 5)
    assert reticent("verify", done.folder).status == 0


def test_nothing_of_a_dropped_row_or_of_the_machine_is_shared(done, tmp_path):
    for path in (done.folder / "share").iterdir():
        text = path.read_text("utf-8")
        for secret in ("Islander", "annex", "kuru", "P0", "visits.csv", tmp_path.name):
            assert secret not in text


def test_the_source_order_is_gone(done):
    people = pl.read_parquet(done.folder / "internal/people-data.parquet")["person"]
    place = {person.lower(): at for at, person in enumerate(visits()["id"])}
    assert abs(np.corrcoef([place[p] for p in people], range(len(people)))[0, 1]) < 0.3


def test_a_vanished_group_is_named_on_the_terminal_and_the_first_page(done):
    assert "Islander (2 rows)" in done.out
    assert "Islander (2 rows)" in done.report().split("Context and method")[0]


def test_pages_load_nothing_and_keep_text_as_text(done):
    for page in (done.report(), (done.folder / "share/README.html").read_text("utf-8")):
        assert not re.search(r"<script|<link|https?://|<b>east", page)
        assert not re.search(r"anonymous|compliant", page, re.IGNORECASE)


@pytest.mark.parametrize("kind", ["tsv", "csv.gz", "tsv.gz", "parquet", "xlsx"])
def test_each_format_verifies_and_can_be_read_in_again(steward, tmp_path, kind):
    run = steward(RECIPE, "--format", kind, visits=visits())
    assert rt.verify(run.folder).complete
    shared = run.folder / f"share/data.{kind}"
    again = rt.anonymize(shared, quasi=["age", "ethnicity"], k=5, one_row_per_person=True)
    assert (again.rows_dropped, again.loss) == (0, 0)


def forge(folder, edit):
    """Edit the data, and bring every checksum into line."""
    data = folder / "share/data.csv"
    old = hashlib.sha256(data.read_bytes()).hexdigest()
    edit(pl.read_csv(data, infer_schema=False)).write_csv(data)
    readme, path = folder / "share/README.html", folder / "internal/manifest.json"
    new = hashlib.sha256(data.read_bytes()).hexdigest()
    readme.write_text(readme.read_text("utf-8").replace(old, new), "utf-8")
    manifest = json.loads(path.read_text("utf-8"))
    manifest["sha256"] = {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in (data, readme)
    }
    path.write_text(json.dumps(manifest), "utf-8")


def first_row(column, value):
    return lambda table: table.with_columns(table[column].scatter(0, value))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (first_row("age", "41"), "k = 5 fails in"),
        (lambda table: table.with_columns(illness=pl.lit("flu")), "distinct_l = 2"),
        (first_row("illness", "unheard of"), "t = 0.6"),
        (lambda table: table.with_columns(name=pl.lit("x")), "columns are not"),
        (lambda table: table.head(20), "it has 20 rows"),
    ],
)
def test_verify_recounts_even_when_the_checksums_match(done, reticent, edit, message):
    forge(done.folder, edit)
    run = reticent("verify", done.folder)
    assert (run.status, message in run.err) == (1, True)


def test_verify_fails_on_any_edit_and_on_an_added_file(done):
    data = done.folder / "share/data.csv"
    original = data.read_bytes()
    for edited in (original.replace(b"01104", b"01105", 1), b"\xff" + original, b""):
        data.write_bytes(edited)
        with pytest.raises(rt.PrivacyError, match=r"data\.csv was changed"):
            rt.verify(done.folder)
    data.write_bytes(original)
    (done.folder / "share/key.txt").write_text("x")
    with pytest.raises(rt.PrivacyError, match=r"key\.txt was added"):
        rt.verify(done.folder)


def test_share_alone_says_what_it_could_not_check(done, tmp_path, reticent):
    received = shutil.copytree(done.folder / "share", tmp_path / "received")
    run = reticent("verify", received)
    assert run.status == 0
    assert re.search(r"Could not check.*k in people.*t = 0.6 on 'illness'", run.out, re.DOTALL)
    forge(done.folder, first_row("age", "41"))
    assert reticent("verify", done.folder / "share").status == 1


def test_verify_refuses_what_is_no_release(done, tmp_path, reticent):
    assert reticent("verify", tmp_path / "nowhere").status == 2
    manifest = done.folder / "internal/manifest.json"
    for text, message in (
        (json.dumps({**done.manifest(), "format_version": 99}), "Upgrade"),
        (json.dumps({**done.manifest(), "tables": 3}), "damaged"),
        ("{", "damaged"),
    ):
        manifest.write_text(text)
        run = reticent("verify", done.folder)
        assert (run.status, message in run.err) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('ward = "keep"\n', "", "no role to 'ward'"),
        ('ward = "keep"', 'ward = "keep"\nbed = "drop"', "no column 'bed'"),
        ('ward = "keep"', 'ward = "kep"', "keep"),
        ("k = 5", "kk = 5", "kk"),
        ("k = 5", 'k = "five"', "privacy.k"),
        ("k = 5", "k = ", "line 6"),
        ('person = "id"', "", "who the rows are about"),
        ('"age" }', '"age", distinct_l = 2 }', "role 'sensitive'"),
        ('hierarchy = "age"', 'hierarchy = "ages.csv"', "ages.csv"),
        ('hierarchy = "category"', 'hierarchy = "age"', "visits.csv, row 2, column 'ethnicity'"),
        ("visits.csv", "gone.csv", "gone.csv"),
        ('id = "drop"', 'id = "keep"', "identifies the person"),
        ("t = 0.6", "t = 6", "column 'illness'"),
        ("k = 5", 'linkable = "person-columns"', "accept"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(steward, old, new, message):
    run = steward(RECIPE.replace(old, new), visits=visits())
    assert (run.status, message in run.err, run.folder.exists()) == (2, True, False), run.err


def test_a_standard_that_cannot_be_met_exits_1_and_leaves_nothing(steward):
    run = steward(RECIPE.replace("k = 5", "k = 300"), visits=visits())
    assert (run.status, "would meet it" in run.err, run.folder.exists()) == (1, True, False)


def test_a_kept_column_that_gives_back_a_coarsened_one_is_refused(steward):
    table = visits().with_columns(months=pl.col("age") * 12 + pl.int_range(pl.len()) % 12)
    run = steward(RECIPE + 'months = "keep"', visits=table)
    assert (run.status, "'months'" in run.err, run.folder.exists()) == (1, True, False)
    run = steward(RECIPE + 'months = { role = "keep", accept = "agreed by the board" }')
    assert "agreed by the board" in run.report()
    assert "agreed by the board" not in (run.folder / "share/README.html").read_text("utf-8")


def test_nothing_is_overwritten_without_force_or_by_a_failed_run(done, steward):
    before = done.table()
    assert steward(RECIPE).status == 2
    assert steward(RECIPE.replace("k = 5", "k = 300"), "--force").status == 1
    assert done.table().equals(before)
    assert steward(RECIPE, "--force").status == 0
    assert not done.table().equals(before)


def test_the_check_catches_a_wrong_search(steward, monkeypatch):
    monkeypatch.setattr(ClassSorter, "kept", lambda self, _: [self.problems[0].candidates])
    run = steward(RECIPE, visits=visits())
    assert (run.status, "check failed" in run.err, run.folder.exists()) == (1, True, False)


def test_the_check_catches_cells_that_changed_rows(steward, monkeypatch):
    honest = writing.shared_frame
    monkeypatch.setattr(
        writing, "shared_frame", lambda *job: honest(*job).with_columns(pl.col("ward").reverse())
    )
    run = steward(RECIPE, visits=visits())
    assert (run.status, "'ward' does not say" in run.err, run.folder.exists()) == (1, True, False)


def test_names_in_another_case_and_another_data_file(steward, tmp_path):
    run = steward(RECIPE, "--data", tmp_path / "next.csv", next=visits().rename(str.upper))
    assert run.table().columns == ["AGE", "ETHNICITY", "WARD", "ILLNESS"]


def test_a_hierarchy_file_lies_beside_the_recipe_and_may_list_a_missing_code(steward, tmp_path):
    (tmp_path / "kinds.csv").write_text("Northern;*\nSouthern;*\nIslander;*\n?;*\n")
    table = visits().with_columns(pl.col("ethnicity").replace("Southern", "?"))
    run = steward(RECIPE.replace('"category"', '"kinds.csv"'), visits=table)
    assert set(run.table()["ethnicity"]) == {"Northern", None}


def test_the_function_returns_what_the_command_prints(done, tmp_path):
    result = rt.release(tmp_path / "recipe.toml", tmp_path / "again")
    assert (result.levels, result.loss) == (done.manifest()["levels"], done.manifest()["loss"])
    assert result.table.shape == done.table().shape
    assert "Kept" in repr(result)
