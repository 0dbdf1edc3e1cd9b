import os

import polars as pl
import pytest

import reticent as rt
from reticent import ops
from reticent.algebra.packing import UnpackableError, unpack
from reticent.io.load import TableLike


@pytest.fixture
def store(tmp_path):
    return rt.Store(tmp_path / "store")


def test_a_result_is_reused_until_its_file_changes(store, tmp_path, counted):
    watched, calls = counted
    (file := tmp_path / "costs.csv").write_text("a,b\n1,2\n")

    def run():
        return rt.source(file).pipe(watched).run(store=store).rows()

    assert (run(), run(), len(calls)) == ([(1, 2)], [(1, 2)], 1)
    (found,) = store.find("COSTS.csv", "watched")["id"]
    assert store.get(found).rows() == [(1, 2)]
    assert store.find("other").is_empty()
    before = file.stat()
    file.write_text("a,b\n1,3\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert store.find().is_empty()
    with pytest.raises(rt.InputError, match="stale"):
        store.get(found)
    assert run() == [(1, 3)]
    assert (store.prune(), store.find().height) == (1, 1)
    assert {path.stat().st_mode & 0o077 for path in [store.folder, *store.folder.rglob("*")]} == {0}


def test_frames_settings_versions_and_damage_all_count(store, counted, monkeypatch):
    watched, calls = counted
    for cell, tag in [(1, 0), (1, 0), (2, 0), (1, 1)]:
        assert rt.source({"a": [cell]}).pipe(watched, tag).run(store=store).item() == cell
    assert len(calls) == 3
    plan = rt.source({"a": [1]}).pipe(watched)
    for file in store.folder.rglob("*.parquet"):
        pl.DataFrame({"a": [9]}).write_parquet(file)
    assert plan.run(store=store).item() == 1
    monkeypatch.setattr("reticent.algebra.fingerprints.versions", lambda: "newer")
    plan.run(store=store)
    assert len(calls) == 5


def test_code_without_a_version_is_never_reused(store):
    outside = [1]

    @rt.operator
    def reading(data: pl.DataFrame) -> float:
        return outside.pop()

    plan = rt.source({"a": [1]}).pipe(reading)
    assert plan.run(store=store) == 1
    outside.append(2)
    assert plan.run(store=store) == 2


def test_a_stored_lower_support_answers_a_higher(store):
    baskets = [["a", "b"], ["a", "b", "c"], ["a"], ["c", "b"]]
    rt.source(baskets).pipe(rt.mine.itemsets, min_count=1).run(store=store)
    higher = rt.source(baskets).pipe(rt.mine.itemsets, min_count=2)
    stored = higher.run(store=store)
    assert store.find().height == 1
    assert sorted(stored.table.rows()) == sorted(higher.run().table.rows())
    assert rt.mine.rules(stored).table.height == rt.mine.rules(higher.run()).table.height


def test_a_protected_table_is_drawn_once_for_its_hierarchy(store, visits, tmp_path):
    (file := tmp_path / "sex.csv").write_text("f,*\nm,*\n")

    def run():
        quasi = {"age": "age", "sex": rt.Quasi(str(file), min_level=1)}
        return rt.source(visits, person="id").pipe(rt.anonymize, quasi=quasi).run(store=store)

    first, second = run(), run()
    assert second.table.equals(first.table)
    assert second.guarantee == first.guarantee
    file.write_text("f,any\nm,any\n")
    assert set(run().table["sex"]) == {"any"}


def test_results_of_two_draws_are_never_mixed(store, visits):
    def noisy():
        return rt.source(visits, person="id").pipe(rt.perturb.noise, columns=["age"], sd=5)

    noisy().pipe(ops.project, "age").run(store=store)
    again = noisy()
    drawn = again.run().table
    assert again.pipe(ops.project, "age").run(store=store).equals(drawn)


def test_a_model_leaves_only_its_table(store, private):
    plan = private.pipe(ops.project, "age").pipe(rt.mine.cluster, k=2)
    table = plan.run(store=store).table
    assert plan.run(store=store).assign({"age": [30]}).len() == 1
    assert store.get(store.find("cluster")["id"][0]).equals(table)


def test_only_our_data_classes_are_rebuilt():
    for module, name in (("pathlib", "Path"), ("reticent.algebra.store", "Path")):
        with pytest.raises(UnpackableError):
            unpack(["class", module, name, {}], [])


def test_a_store_takes_no_folder_that_is_in_use(tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(rt.InputError, match="other files"):
        rt.Store(tmp_path)


def test_a_folder_that_gains_a_file_makes_its_results_stale(tmp_path):
    @rt.operator(flow="derives", version="1")
    def counted(data: TableLike) -> int:
        return len(list(data.iterdir()))

    (folder := tmp_path / "graphs").mkdir()
    (folder / "a.txt").touch()
    rt.source(folder).pipe(counted).run(store=(store := rt.Store(tmp_path / "store")))
    assert store.find().height == 1
    (folder / "b.txt").touch()
    assert store.find().is_empty()
