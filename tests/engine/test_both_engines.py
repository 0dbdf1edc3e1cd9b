"""Every job on Polars and on Spark, each compared with the same job in memory.

All that needs Spark is in this module, so that one cluster serves the whole suite.
"""

import json
import os
import shutil
import signal
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import reticent as rt
from reticent.engine import spark_session, streamed

MASTER = "local-cluster[2,1,1024]"
same_rows = partial(assert_frame_equal, check_row_order=False)


@pytest.fixture(scope="module")
def spark():
    pytest.importorskip("pyspark")
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        pytest.skip("Spark needs Java")
    with spark_session(MASTER) as session:
        yield session


@pytest.fixture(params=["polars", "spark"])
def engine(request):
    session = request.getfixturevalue("spark") if request.param == "spark" else None
    return SimpleNamespace(
        spark=session,
        streamed=partial(streamed, spark=session),
        flags=["--spark", MASTER] if session else [],
    )


def test_a_release_is_that_of_memory(engine, visits, make, tmp_path, reticent):
    recipe, out = make.recipe(tmp_path / "recipe.toml"), tmp_path / "out"
    expected = rt.release(recipe, tmp_path / "memory", data=visits.file)
    done = rt.release(recipe, out, data=visits.folder, spark=engine.spark)
    for name in ("levels", "loss", "discernibility", "rows_in", "rows_dropped", "guarantee"):
        assert getattr(done, name) == getattr(expected, name)
    assert done.rows_dropped
    assert done.table["sex"].has_nulls()
    same_rows(done.table, expected.table)
    assert done.summary().split("\n")[:-3] == expected.summary().split("\n")[:-3]
    assert len(list(done.data.iterdir())) > 1
    assert sorted(path.name for path in out.iterdir()) == ["internal", "share"]
    verified = reticent("verify", out, *engine.flags)
    assert verified.status == 0
    assert f"k = 5, counted in people, over {done.table.height:,} rows" in verified.out


def test_a_kept_column_that_undoes_a_release_is_refused(engine, visits, make, tmp_path, reticent):
    frame = visits.frame.with_columns(cost=2027 - pl.col("age"))
    data, recipe = make.folder(frame, tmp_path / "data"), make.recipe(tmp_path / "recipe.toml")
    done = reticent("release", recipe, "--data", data, "-o", tmp_path / "out", *engine.flags)
    assert done.status == 1
    assert "'cost' in data: it gives back the coarsened column 'age'" in done.err
    assert not (tmp_path / "out").exists()


def test_risk_is_that_of_memory(engine, visits):
    asked = {"quasi": ["age", "sex", "region"], "sensitive": ["illness", "cost"], "person": "pid"}
    expected = rt.risk.assess(visits.file, missing=["?"], **asked)
    found = rt.risk.assess(engine.streamed(visits.folder), missing=["?"], **asked)
    assert_frame_equal(found.table, expected.table)
    assert (found.rows, found.sensitive) == (expected.rows, expected.sensitive)
    assert found.exposure.average_risk == pytest.approx(expected.exposure.average_risk)
    assert asdict(found.exposure) | {"average_risk": 0} == asdict(expected.exposure) | {
        "average_risk": 0
    }
    assert_frame_equal(found.uniques.table, expected.uniques.table)
    assert found.uniques.people_by_size == expected.uniques.people_by_size


def test_an_executors_refusal_reaches_the_user(engine, visits, make, tmp_path, reticent):
    frame = visits.frame.with_columns(pl.when(pl.int_range(pl.len()) != 4321).then("pid"))
    data = make.folder(frame, tmp_path / "data")
    done = reticent("risk", data, "--quasi", "age", "--person", "pid", *engine.flags)
    assert done.status == 2
    assert "column 'pid': the person is missing" in done.err


@pytest.fixture
def ledger(tmp_path):
    """So large a budget that the noise is nil, and nobody's rows are capped."""
    columns = {
        "region": {"values": ["N", "S", "E", "W"]},
        "sex": {"values": ["F", "M"]},
        "illness": {"values": "unknown"},
        "cost": {"bounds": [0, 100], "step": 1},
        "age": {"bounds": [0, 100]},
    }

    def make(most=20):
        schema = {"person": "pid", "max_rows_per_person": most, "columns": columns}
        return rt.dp.Ledger.create(
            tmp_path / f"{most}.ledger", schema=schema, epsilon=1e12, delta=1e-3
        )

    return make


def test_a_query_is_that_of_memory_and_is_charged_once(engine, visits, ledger):
    ledger = ledger()
    asked = {"by": ["region", "illness"], "where": "cost >= 10", "count": True, "people": True}
    asked |= {"sum": "cost", "median": "cost", "ledger": ledger, "epsilon": 1e9, "delta": 1e-6}
    found = rt.dp.query(engine.streamed(visits.folder), **asked).table
    assert ledger.statement().table.height == 1
    expected = rt.dp.query(visits.file, **asked).table
    exact = ["region", "illness", "count", "people", "cost_sum"]
    assert found.height == 12
    assert_frame_equal(found[exact], expected[exact])
    assert (found["cost_median"] - expected["cost_median"]).abs().max() <= 3


def test_people_are_capped_across_files_and_at_random(engine, make, ledger, tmp_path):
    people = pl.int_range(3000, eager=True) % 1000
    rows = {
        "pid": "p" + people.cast(pl.String),
        "region": pl.Series(["N", "S", "E"]).gather(pl.int_range(3000, eager=True) // 1000),
    }
    folder = make.folder(pl.DataFrame(rows), tmp_path / "data")
    asked = {"by": "region", "count": True, "ledger": ledger(most=1), "epsilon": 1e6}
    counts = rt.dp.query(engine.streamed(folder), **asked).table["count"]
    assert counts.sum() == 1000
    assert counts[:3].min() > 230  # Seven deviations below a third.


def test_synthetic_rows_follow_the_source(engine, visits, ledger, make, tmp_path, reticent):
    frame = visits.frame.with_columns(
        sex=pl.when(region="N").then(pl.lit("F")).otherwise(pl.lit("M"))
    )
    data, out = make.folder(frame, tmp_path / "data"), tmp_path / "out"
    asked = ["--ledger", ledger().path, "--epsilon", 1e6, "--columns", "region,sex,age"]
    assert reticent("synthesize", data, *asked, "-o", out, *engine.flags).status == 0
    drawn = pl.read_csv(out / "share" / "data.csv")
    assert drawn.height == frame.height
    assert drawn["age"].dtype == pl.Int64
    assert ((drawn["region"] == "N").fill_null(False) == (drawn["sex"] == "F")).mean() > 0.98
    manifest = json.loads((out / "internal" / "manifest.json").read_text())
    assert (manifest["rows_in"], manifest["rows_capped"]) == (frame.height, 0)
    assert manifest["total_variation"]["2"] < 0.08


def test_a_table_is_that_of_memory(engine, visits, make, tmp_path):
    giant = (pl.col("region") == "Isle") & (pl.col("region").cum_count().over("region") == 1)
    frame = visits.frame.with_columns(
        cost=pl.when(giant).then(90_000).otherwise(pl.col("cost") / 4)
    )
    asked = {"by": ["region", "sex"], "sum": "cost", "p_percent": 10, "person": "pid"}
    expected = rt.tables.tabulate(frame, **asked)
    found = rt.tables.tabulate(engine.streamed(make.folder(frame, tmp_path / "data")), **asked)
    assert "x" in found.table["value"]
    assert_frame_equal(found.table, expected.table)
    same = ["value", "people", "status"]
    assert_frame_equal(found.cells[same], expected.cells[same])
    found.share(tmp_path / "out")
    assert rt.verify(tmp_path / "out").checked


def test_a_cube_is_that_of_memory(engine, visits):
    asked = {"by": ["age", "illness"], "sum": "cost", "mean": "age", "std": "cost", "max": "age"}
    found = rt.explore.cube(engine.streamed(visits.folder), **asked)
    expected = rt.explore.cube(visits.frame, **asked)
    assert_frame_equal(found.table, expected.table)
    assert_frame_equal(found.roll_up("age").table, expected.roll_up("age").table)


def test_itemsets_are_those_of_memory(engine, visits):
    asked = {"columns": ["sex", "region", "illness", "ward"], "min_count": 25}
    found = rt.mine.itemsets(engine.streamed(visits.folder), **asked)
    expected = rt.mine.itemsets(visits.file, **asked).table.cast({"items": pl.List(pl.String)})
    assert found.table["items"].list.len().max() == 4
    same_rows(found.table, expected)


def test_a_plans_relational_steps_are_those_of_memory(engine, visits, make, tmp_path):
    from reticent.algebra.ops import relational as ops

    frame = visits.frame.select("pid", "age", "illness", "cost")
    prices = pl.DataFrame({"age": ["20", "21", "21", None], "cost": [1, 2, 3, 4]})
    folders = [make.folder(f, tmp_path / name) for name, f in (("a", frame), ("b", prices))]

    def planned(rows, others):
        rows = rt.source(rows, person="pid").pipe(ops.select, where=rt.col("cost") >= 10)
        joined = rows.pipe(
            ops.join, other=rt.source(others, public="a price list"), on=["age"], how="left"
        )
        return joined.pipe(
            ops.aggregate, by=["age", "illness"], mean=["cost_right"], sum=["cost"], max=["cost"]
        )

    found = planned(*map(engine.streamed, folders)).run()
    assert found["age"].has_nulls()
    same_rows(found, planned(frame, prices).run())


def test_a_job_in_memory_never_collects_a_spark_frame(spark):
    with pytest.raises(rt.InputError, match="does not take a Spark frame"):
        rt.anonymize(spark.range(50), quasi=["id"], one_row_per_person=True)


def test_links_on_spark_are_those_of_one_machine(spark):
    key, names = (
        rt.link.Key(bytes(range(32))),
        pl.Series([f"{n * 7919 % 100_003:x}son" for n in range(400)]),
    )
    people = pl.DataFrame({"id": range(400), "surname": names, "given": names.str.reverse()})
    sides = [
        rt.link.encode(rows, key=key, id="id", fields=["surname", "given"])
        for rows in (people[:300], people[100:])
    ]
    found = rt.link.match(*sides, spark=spark)
    assert found.table.height >= 190
    assert_frame_equal(found.table, rt.link.match(*sides, blocking=True).table)


def test_a_release_of_a_spark_frame_survives_a_killed_executor(
    spark, visits, make, tmp_path, monkeypatch
):
    from reticent.publish import parts

    tried, killed, shuffle = tmp_path / "tried", tmp_path / "killed", parts.permutation

    def fatal(count):
        """Once some parts are written, kill this executor, and its shuffled blocks with it."""
        with tried.open("a") as file:
            file.write("x")
        if tried.stat().st_size > 1 and not killed.exists():
            killed.touch()
            # Python's worker is forked by a daemon, which the executor started.
            executor = int(Path(f"/proc/{os.getppid()}/stat").read_text().split()[3])
            assert b"ExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
            os.kill(executor, signal.SIGKILL)
            killed.write_text("an executor")
            os._exit(1)
        return shuffle(count)

    if not Path("/proc/self/stat").exists():
        pytest.skip("The executor is found through /proc")
    monkeypatch.setattr(parts, "permutation", fatal)
    recipe = make.recipe(tmp_path / "recipe.toml")
    done = rt.release(recipe, tmp_path / "out", data=spark.read.parquet(str(visits.folder)))
    assert killed.read_text() == "an executor"
    same_rows(done.table, rt.release(recipe, tmp_path / "memory", data=visits.file).table)
    assert rt.verify(tmp_path / "out").complete
