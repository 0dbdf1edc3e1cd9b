"""Differentially private queries, and learners, beside OpenDP, plain Polars and diffprivlib.

The job is a count, a sum and a mean of 10 million generated rows in 1,000 groups, at epsilon 1,
from a frame in memory. Our time includes the ledger's write to disk.

Parts:
- capped: a million people with ten rows on average, in random order, capped at eight. The rival
  is timed once. Memory is the peak of a whole process that starts from a Parquet file.
- single: one row per person, beside the same query with no privacy in each of Polars' engines.
- command: `reticent query` as a whole process, on CSV files of three sizes.
- learners: a histogram and each learner on six columns of numbers, at epsilon 1. diffprivlib keeps
  no ledger, and its tree splits at random.

Rivals:
- DIFFPRIVLIB_PYTHON: a Python with diffprivlib, scikit-learn<1.7, pandas and pyarrow.
- OPENDP_PYTHON: a Python with opendp[polars] 0.16.

Data: generated.
"""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.harness.process import RETICENT, Command, process, whole_process
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import warm

GROUPS, MOST_ROWS, BOUNDS = 1000, 8, [0.0, 100.0]
JOB = {"by": "region", "count": True, "sum": "cost", "mean": "cost", "epsilon": 1}


def _frame(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "pid": random.integers(0, rows // 10, rows),
            "region": random.integers(0, GROUPS, rows),
            "cost": random.gamma(2, 15, rows).round(2),
        }
    )


def _rows(run: Run) -> int:
    return 100_000 if run.quick else 10_000_000


def _ledger(run: Run, name: str, values: list[int] | list[str], **unit: object) -> rt.dp.Ledger:
    schema = {**unit, "columns": {"region": {"values": values}, "cost": {"bounds": BOUNDS}}}
    return rt.dp.Ledger.create(run.work / name, schema=schema, epsilon=1000)


def _capping(run: Run) -> rt.dp.Ledger:
    return _ledger(run, "capped", list(range(GROUPS)), person="pid", max_rows_per_person=MOST_ROWS)


def _command(run: Run, data: str, ledger: rt.dp.Ledger) -> Command:
    asked = ["--by=region", "--count", "--sum=cost", "--mean=cost", "--epsilon=1", "--force"]
    return [
        RETICENT,
        "query",
        run.work / data,
        "--ledger",
        ledger.path,
        *asked,
        "-o",
        run.work / "a.csv",
    ]


def _require_near(who: str, counted: float, expected: int) -> None:
    # The noise on 1,000 counts adds up to a few thousand at most.
    if abs(counted - expected) > 15_000:
        raise BenchmarkError(f"{who} counted {counted:,} rows, not about {expected:,}.")


def capped(run: Run) -> Iterator[Table]:
    frame, ledger, rival = _frame(_rows(run)), _capping(run), find_rival("opendp")
    kept = int(np.bincount(frame["pid"]).clip(0, MOST_ROWS).sum())
    seconds, answer = warm(partial(rt.dp.query, frame, ledger=ledger, **JOB), run.repeats)
    _require_near("We", answer.table["count"].sum(), kept)
    frame.write_parquet(data := run.work / "rows.parquet")
    peak = process(_command(run, data.name, ledger)).megabytes
    their_seconds = their_peak = None
    if rival:
        job = {"data": data, "groups": GROUPS, "most_rows": MOST_ROWS, "bounds": BOUNDS}
        finished = process(rival.command("grouped", **job))
        theirs = json.loads(finished.output)
        _require_near("The rival", theirs["rows"], kept)
        their_seconds, their_peak = theirs["seconds"], finished.megabytes
    rows = [
        Row("seconds", seconds, their_seconds, None if run.quick else 15),
        Row("peak MB", peak, their_peak, at_most=2000),
    ]
    yield Table(f"{frame.height:,} rows, capped per person.", rows, rival and rival.label)


def single(run: Run) -> Iterator[Table]:
    numbered = _frame(_rows(run)).drop("pid")
    names = pl.Series([f"region {number}" for number in range(GROUPS)])
    named = numbered.with_columns(region=names.gather(numbered["region"]))
    cost, rows = pl.col("cost"), []
    for job, frame, values in (("numbers", numbered, range(GROUPS)), ("texts", named, names)):
        ledger = _ledger(run, job, list(values), one_row_per_person=True)
        seconds, answer = warm(partial(rt.dp.query, frame, ledger=ledger, **JOB), run.repeats)
        _require_near("We", answer.table["count"].sum(), frame.height)
        for engine in ("in-memory", "streaming"):
            plain = frame.lazy().group_by("region").agg(pl.len(), sum=cost.sum(), mean=cost.mean())
            theirs = warm(partial(plain.collect, engine=engine), run.repeats).seconds
            limit = None if run.quick else 1.5 * theirs
            rows.append(Row(f"groups are {job}; Polars {engine}", seconds, theirs, at_most=limit))
    title = f"{numbered.height:,} rows, one per person, in seconds. The target is 1.5 times Polars."
    yield Table(title, rows, f"Polars {pl.__version__}, no privacy")


def command(run: Run) -> Iterator[Table]:
    ledger, rows = _capping(run), []
    for size in (_rows(run) // 1000, _rows(run) // 10, _rows(run)):
        _frame(size).write_csv(run.work / "rows.csv")
        done = whole_process(_command(run, "rows.csv", ledger), 1)
        rows.append(Row(f"{size:,} rows", done.seconds, note=f"{done.megabytes:,.0f} MB"))
    yield Table("`reticent query` on a CSV file, capped per person, in seconds.", rows)


def learners(run: Run) -> Iterator[Table]:
    rival, random, columns = find_rival("diffprivlib"), np.random.default_rng(0), list("abcdef")
    described = {name: {"bounds": [-5, 5]} for name in [*columns, "amount"]}
    schema = {"one_row_per_person": True, "columns": described | {"kind": {"values": [0, 1]}}}
    ledger = rt.dp.Ledger.create(run.work / "learners", schema=schema, epsilon=1000)
    jobs = {
        "histogram": {"columns": columns[0]},
        "naive_bayes": {"target": "kind"},
        "decision_tree": {"target": "kind"},
        "kmeans": {"k": 3},
        "linear_regression": {"target": "amount"},
        "logistic_regression": {"target": "kind"},
    }
    for size in (_rows(run) // 1000, _rows(run) // 10):
        points = random.normal(size=(size, len(columns)))
        amount = points @ np.linspace(0, 0.8, len(columns)) + random.normal(0, 0.5, size)
        frame = pl.DataFrame(points, columns).with_columns(amount=amount, kind=(amount > 0) * 1)
        frame.write_parquet(data := run.work / "points.parquet")
        given = {"data": data, "columns": columns, "bounds": [-5, 5], "repeats": run.repeats}
        report, rows = rival.call("learn", **given) if rival else {}, []
        for name, asked in jobs.items():
            job = partial(getattr(rt.dp, name), frame, ledger=ledger, epsilon=1, columns=columns)
            seconds, model = warm(partial(job, **asked), run.repeats)
            theirs, note = report.get(name, {}), ""
            if "accuracy" in theirs:
                ours = model.evaluate(frame)["accuracy"][0]
                note = f"accuracy {ours:.2f} against {theirs['accuracy']:.2f}"
            rows.append(Row(name, seconds, theirs.get("seconds"), note=note))
        yield Table(f"{size:,} rows, in seconds.", rows, rival and rival.label)


PARTS = {"capped": capped, "single": single, "command": command, "learners": learners}
