"""Every job on Polars and on Spark, each compared with the same job in memory.

All that needs Spark is in this module, so that one cluster serves the whole suite.
"""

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
from reticent.engine import scan, spark_session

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
        scan=partial(scan, spark=session),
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
    assert done.summary().split("\n")[:-2] == expected.summary().split("\n")[:-3]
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
    found = rt.risk.assess(engine.scan(visits.folder), missing=["?"], **asked)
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


def test_a_release_of_a_spark_frame_survives_a_killed_executor(
    spark, visits, make, tmp_path, monkeypatch
):
    from reticent.publish import parts

    tried, killed, shuffle = tmp_path / "tried", tmp_path / "killed", parts.permutation

    def fatal(count):
        """Once some parts are written, kill this executor, and its shuffled blocks with it."""
        with tried.open("a") as file:
            file.write("x")
        if tried.stat().st_size > 2 and not killed.exists():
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
