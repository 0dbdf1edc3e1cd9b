"""Releases of tables that are not loaded: streamed on one machine, and on Spark.

The table has one row a person: age, sex, area and job are quasi-identifiers (about 290,000
combinations with the sensitive illness), and a cost is kept. A release includes the screening of
kept columns, the check of the written files, and the reports.

Parts:
- streamed: `reticent release` as a whole process, once each on 10 and 100 million rows. It needs
  about 4 GB of free disk.
- spark: a release of 10 million rows on `local-cluster[2,1,2048]`, beside a bare group-by of the
  same columns and a rewrite in random order, in the same session. Each side is warmed on a small
  table, and timed once.

Rivals: Spark itself, from the extra `spark`, with Java 17.

Data: generated.
"""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.harness.process import RETICENT, process
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from reticent.engine import spark_session

MASTER = "local-cluster[2,1,2048]"
COUNTED = ["age", "sex", "area", "job", "illness"]
RECIPE = """one_row_per_person = true
[columns]
serial = "drop"
age = { role = "quasi", hierarchy = "age" }
sex = "quasi"
area = { role = "quasi", hierarchy = "prefix" }
job = "quasi"
illness = "sensitive"
cost = "keep"
"""
_FILE_ROWS = 2_000_000


def _skewed(random: np.random.Generator, values: list[str], rows: int) -> pl.Series:
    shares = 1 / np.arange(1, len(values) + 1)
    return pl.Series(values).gather(random.choice(len(values), rows, p=shares / shares.sum()))


def _table(work: Path, rows: int) -> Path:
    random, folder = np.random.default_rng(0), work / f"rows-{rows}"
    folder.mkdir()
    (work / "recipe.toml").write_text(RECIPE)
    for start in range(0, rows, _FILE_ROWS):
        size = min(_FILE_ROWS, rows - start)
        columns = {
            "serial": np.arange(start, start + size),
            "age": random.integers(0, 90, size),
            "sex": _skewed(random, ["F", "M"], size),
            "area": _skewed(random, [f"{n // 10 + 1}{n % 10}0" for n in range(50)], size),
            "job": _skewed(random, [f"job {letter}" for letter in "abcdefgh"], size),
            "illness": _skewed(random, ["none", "flu", "gout", "asthma"], size),
            "cost": random.gamma(2, 300, size).astype(np.int64),
        }
        pl.DataFrame(columns).write_parquet(folder / f"part-{start:012}.parquet")
    return folder


def streamed(run: Run) -> Iterator[Table]:
    sizes, done = (20_000, 200_000, 2_000_000) if run.quick else (20_000, 10**7, 10**8), []
    for rows in sizes:
        data, out = _table(run.work, rows), run.work / "out"
        command = [RETICENT, "release", run.work / "recipe.toml", "--data", data, "-o", out]
        done.append(process(command))
        if f"of {rows:,} rows" not in done[-1].output:
            raise BenchmarkError(f"The release did not count {rows:,} rows.")
        shutil.rmtree(data)
        shutil.rmtree(out)
    (_, small, large), (_, fewer, more) = done, sizes
    yield Table(
        "A streamed release, as a whole process",
        [
            Row(f"{fewer:,} rows, seconds", small.seconds),
            Row(f"{fewer:,} rows, peak MB", small.megabytes),
            Row(f"{more:,} rows, seconds", large.seconds),
            Row(f"{more:,} rows, peak MB", large.megabytes, at_most=4000),
            Row(
                "growth of the time, for ten times the rows",
                large.seconds / small.seconds,
                at_most=10,
            ),
        ],
    )


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def spark(run: Run) -> Iterator[Table]:
    from pyspark.sql.functions import rand

    rows = 200_000 if run.quick else 10**7
    with spark_session(MASTER) as session:

        def bare(data: Path) -> None:
            frame = session.read.parquet(str(data)).drop("serial")
            frame.groupBy(COUNTED).count().toArrow()
            frame.orderBy(rand()).write.parquet(f"{data}-bare")

        def ours(data: Path) -> None:
            rt.release(run.work / "recipe.toml", f"{data}-ours", data=data, spark=session)

        for data in (_table(run.work, 50_000), _table(run.work, rows)):
            times = [_seconds(lambda job=job, data=data: job(data)) for job in (ours, bare)]
    row = Row(f"{rows:,} rows, seconds", *times, times=0.5)
    yield Table("A release on Spark", [row], rival="a bare group-by and shuffled rewrite")


PARTS = {"streamed": streamed, "spark": spark}
