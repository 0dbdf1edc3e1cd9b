"""Every stored format opens as it was first written. See `tests/stored/README.md`."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import reticent as rt
from reticent.handover.manifest import read_manifest, sealed
from reticent.handover.public_claim import stored_claim

pytestmark = pytest.mark.usefixtures("stored")


def test_no_file_names_a_place_on_a_machine(stored):
    place = re.compile(rb"(?<![\w.<])/(home|Users|tmp|work|root|var|opt)/|[A-Z]:\\\\?Users")
    assert not [f for f in stored.rglob("*") if f.is_file() and place.search(f.read_bytes())]


@pytest.mark.parametrize(
    ("folder", "finding"),
    [
        ("release", "t = 0.6 on 'illness'"),
        ("sealed", "k = 5, counted in people"),
        ("parts", "k = 5, counted in people, over 96 rows"),
        ("tables", "(2 of 15) keeps its interval"),
        ("rounded", "table.xlsx says the same"),
        ("plan", "k = 5, counted in rows"),
        ("synthetic", "100 rows"),
        ("hidden", "No file in share/ was changed"),
        ("encoded-field", "No file in share/ was changed"),
    ],
)
def test_folders_verify(folder, finding):
    assert finding in rt.verify(folder).summary()
    assert "No file in share/ was changed" in rt.verify(f"{folder}/share").summary()


def test_a_stored_seal_still_fits_and_shows_damage():
    internal = Path("sealed/internal")
    manifest, claim = read_manifest(internal), stored_claim(Path("sealed/share/README.html"))
    assert (sealed(manifest, internal), sealed(claim)) == (manifest, claim)
    (internal / "labels.parquet").write_bytes(b"")
    assert sealed(manifest, internal) != manifest


def test_a_series_goes_on_with_the_same_pseudonyms_and_shifts(reticent):
    ran = reticent(
        *["release", "recipe.toml", "--data", "visits-3.csv", "--after", "release", "-o", "third"]
    )
    assert ran.status == 0, ran.err
    assert rt.verify("third").complete
    before, after = (set(pl.read_csv(f"{f}/share/data.csv").rows()) for f in ("release", "third"))
    assert (len(before), len(after)) == (120, 144)
    assert {(row[0], *row[4:]) for row in before} < {(row[0], *row[4:]) for row in after}


def test_a_recipe_with_its_hierarchy_and_policy():
    rt.release("recipe.toml", "again")
    manifest = json.loads(Path("again/internal/manifest.json").read_bytes())
    assert (manifest["rows_in"], manifest["rows_dropped"]) == (96, 2)
    policy = rt.Policy.read("policy.toml")
    assert policy.never == ["name"]
    assert [(rule.k, rule.epsilon) for rule in policy.allow] == [(5, None), (None, 1)]


def test_a_ledger_remembers_its_schema_and_charges():
    ledger = rt.dp.Ledger.open("visits.ledger")
    schema = rt.dp.Schema.read("schema.toml")
    assert all(ledger.schema.column(name) == schema.column(name) for name in schema.columns)
    assert ledger.statement().table.select("epsilon", "delta").rows() == [(0.5, 0), (10, 1e-9)]
    with pytest.raises(rt.PrivacyError):
        rt.dp.query("visits-1.csv", ledger=ledger, count=True, epsilon=90)
    rt.dp.query("visits-1.csv", ledger=ledger, count=True, epsilon=89.5)
    assert ledger.statement().left.epsilon == 0


def test_an_auditor_remembers_its_answers():
    assert rt.tables.Auditor.open("cost.audit").history().table["answered"].to_list() == [True]
    visits = pl.read_csv("visits-1.csv")
    north = visits.filter(region="N")
    assert (
        rt.tables.Auditor.open("cost.audit").sum(where={"region": "N"}).value == north["cost"].sum()
    )
    one = north.filter(job="chief").row(0, named=True)
    with pytest.raises(rt.PrivacyError):
        rt.tables.Auditor.open("cost.audit").sum(
            where={"region": "N"}, exclude={"job": "chief", "age": one["age"]}
        )


@pytest.mark.parametrize("level", ["record", "field", "exact", "blindfold"])
def test_stored_encodings_match_new_ones_under_the_stored_key(reticent, level):
    fields = "name" if level == "blindfold" else "name,born:date,zip:code"
    for line in (
        f"link encode names.csv --key test.key --id id --fields {fields} --level {level} -o new",
        f"link match encoded-{level}/share new/share -o pairs.csv",
        f"link resolve pairs.csv encoded-{level} new -o ids.csv",
    ):
        ran = reticent(*line.split())
        assert ran.status == 0, ran.err
    ids = pl.read_csv("ids.csv")
    assert sorted(ids["left_id"]) == pl.read_csv("names.csv")["id"].to_list()
    assert ids["left_id"].to_list() == ids["right_id"].to_list()
    old, new = (rt.link.Encodings.read(f).arrays for f in (f"encoded-{level}", "new"))
    hashed = {"exact": "exact", "blindfold": "digests"}.get(level, "filters")
    assert sorted(old[hashed].tolist()) == sorted(new[hashed].tolist())


def _keys(value):
    """The path of every key in a JSON value."""
    if isinstance(value, list):
        return {key for item in value for key in _keys(item)}
    if isinstance(value, dict):
        return {(key, *rest) for key, item in value.items() for rest in {(), *_keys(item)}}
    return set()


def _assert_keeps_the_keys(old, new):
    """Other people's programs read these files, so keys may be added and none may go."""
    assert _keys(json.loads(Path(old).read_bytes())) <= _keys(json.loads(Path(new).read_bytes()))


def test_a_joint_job_runs_under_the_stored_identities():
    names = ["north", "south", "west"]

    def play(number, name):
        assert rt.joint.Identity.read(name).public == Path(name, "public.txt").read_text().strip()
        return rt.joint.run("job.toml", f"visits-{number}.csv", identity=name, via="mail")

    with ThreadPoolExecutor(3) as pool:
        next(pool.map(play, [1, 2, 3], names)).save("new.json")
    assert json.loads(Path("new.json").read_bytes()) == json.loads(
        Path("joint-result.json").read_bytes()
    )
    _assert_keeps_the_keys("joint-result.opened.json", "new.opened.json")


def test_risk_figures_keep_their_keys(reticent):
    reticent(*["risk", "visits-1.csv", "--quasi", "age,region", "--person", "id", "-o", "new.json"])
    _assert_keeps_the_keys("risk.json", "new.json")


def test_a_store_opens_and_treats_an_older_version_s_results_as_stale():
    store = rt.Store("store")
    with pytest.raises(rt.InputError, match="stale"):
        store.get(1)
    baskets = rt.source([["tea", "milk"], ["tea"], ["tea", "milk", "jam"]])
    found = baskets.pipe(rt.mine.itemsets, min_count=1).run(store=store)
    assert store.find("itemsets")["id"].to_list() == [2]
    assert store.prune() == 1
    assert store.get(2).table.equals(found.table)


def test_randomized_reports_give_the_same_estimates():
    shares = rt.dp.Frequencies("region", values=["N", "S"], epsilon=1)
    found = rt.dp.estimate("reports-frequencies.csv", question=shares)
    assert (found.reports, found.rejected, found.table["count"].to_list()) == (96, 0, [35, 65, -4])
    mean = rt.dp.Mean("cost", bounds=(0, 100), epsilon=1)
    found = rt.dp.estimate("reports-mean.csv", question=mean)
    assert found.table.row(0) == pytest.approx((50, 28.356, 71.644), abs=1e-3)


def test_beliefs_about_a_graph():
    graph = rt.surprise.read_graph("edges.txt")
    beliefs = rt.surprise.Beliefs.read("beliefs-graph.json")
    assert beliefs.information(graph.subgraph(range(3, 9))) == pytest.approx(1.65996, abs=1e-4)


@pytest.mark.parametrize(
    "kind",
    ["graph", "matrix", "values", "subgroups", "cells", "counts", "edges", "relations", "series"],
)
def test_beliefs_know_their_pattern(kind):
    """These files name classes and fields, so to rename one is to change the format."""
    beliefs = rt.surprise.Beliefs.read(f"beliefs-{kind}.json")
    pattern = beliefs.known[-1]
    assert beliefs.information(pattern) < 2
    beliefs.sample(seed=1)
    beliefs.update(pattern).save("again.json")
