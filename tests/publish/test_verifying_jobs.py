"""`verify` on the folders of statistical tables and plans."""

import json

import pytest

import reticent as rt
from reticent.handover.manifest import checksum
from reticent.publish.example import write_example
from tests.tables.table_oracle import people_in, random_rows


def edit(out, name, old, new):
    """Change a shared file, and its checksum with it."""
    file, manifest = out / "share" / name, out / "internal/manifest.json"
    assert old in file.read_text("utf-8")
    file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")
    facts = json.loads(manifest.read_text("utf-8"))
    facts["sha256"][name] = checksum(file)
    manifest.write_text(json.dumps(facts), "utf-8")


@pytest.mark.parametrize(
    ("protect", "options"),
    [
        ("tabulate", {"by": [["a", "b"], ["b", "c"], ["a", "c"]]}),
        ("tabulate", {"by": ["a", "b"], "sum": "v", "dominance": (1, 70)}),
        ("tabulate", {"by": "c"}),
        ("round_table", {"by": ["a", "b"], "base": 10}),
    ],
)
def test_tables_are_audited_again(reticent, tmp_path, protect, options):
    data = random_rows(1, (4, 3, 2), 40)
    getattr(rt.tables, protect)(data, person="id", **options).share(tmp_path)
    assert rt.verify(tmp_path).complete
    assert "Verified in part" in reticent("verify", tmp_path / "share").out
    (tmp_path / "share/table.csv").write_text("edited")
    assert reticent("verify", tmp_path).status == reticent("verify", tmp_path / "share").status == 1


@pytest.mark.parametrize(("value", "fault"), [("9", "narrow"), ("8", "source"), ("?", "neither")])
def test_an_unsafe_table_fails_although_its_checksum_matches(tmp_path, value, fault):
    data = people_in([[1, 9], [9, 9]])
    rt.tables.tabulate(data, by=["r", "c"], one_row_per_person=True).share(tmp_path)
    edit(tmp_path, "table.csv", "r0,c1,x", f"r0,c1,{value}")
    with pytest.raises(rt.PrivacyError, match=fault):
        rt.verify(tmp_path)
    (tmp_path / "internal/contributions.parquet").write_text("damaged")
    with pytest.raises(rt.InputError, match="damaged"):
        rt.verify(tmp_path)


def test_plans(tmp_path):
    rows = rt.source(people_in([[11, 12], [13, 14]]), one_row_per_person=True)
    plan = rows.pipe(rt.anonymize, quasi=["r", "c"])
    plan.share(out := tmp_path / "rows")
    for folder in (out, out / "share"):
        assert "k = 11, counted in rows" in rt.verify(folder).summary()
    edit(out, "data.csv", "r0,c0\n", "")
    with pytest.raises(rt.PrivacyError, match="fewer than 11"):
        rt.verify(out)
    plan.pipe(rt.ops.aggregate, by="r").share(out := tmp_path / "counts")
    assert "guarantee itself" in rt.verify(out).unchecked[0]
    (out / "share/notes.txt").touch()
    with pytest.raises(rt.PrivacyError, match="added"):
        rt.verify(out / "share")


@pytest.mark.parametrize("part", ["", "share"])
def test_a_fault_of_ours_is_not_taken_for_damage(tmp_path, monkeypatch, part):
    def faulty(*_):
        raise ValueError("ours")

    rt.release(write_example(tmp_path, False), out := tmp_path / "out")
    monkeypatch.setattr("reticent.publish.verifying.guarantee_failures", faulty)
    with pytest.raises(ValueError, match="ours"):
        rt.verify(out / part)
    claim = out / ("share/README.html" if part else "internal/manifest.json")
    claim.write_text(claim.read_text("utf-8").replace("blocked_zips", "other"), "utf-8")
    with pytest.raises(rt.InputError, match="damaged"):
        rt.verify(out / part)
