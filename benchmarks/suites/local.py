"""Labels chosen class by class, beside ARX and anonypy, at k = 5.

Parts:
- labels: `method = "local"` against ARX's local transformation, in steps of 0.1% of the rows (the
  targets) and of 1% (faster, and it loses more). ARX has the best of three runs; on fars, one.
- ranges: `method = "ranges"` against anonypy's Mondrian, which is timed once. It would take
  minutes on all of fars, so both sides get the same 20,000 rows of it, drawn with a fixed seed.
- scale: both methods on 100,000 and on a million Adult-like rows.

Ours is all of `rt.anonymize` from a frame of text, with its check; the rivals' tables are loaded
before the clock starts. Each side's mean cell loss is counted here, from the labels that it wrote.

Rivals:
- ARX_CLASSPATH: the ARX 3.9.2 library and its dependencies; `java` and `javac` on the PATH.
- ANONYPY_PYTHON: a Python with anonypy and pandas.

Data: microdata/NAME/ for adult, fars and cahousing, each with NAME.csv and
NAME_hierarchy_COLUMN.csv, separated by semicolons.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import mean

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import once, warm
from benchmarks.suites._arx import find_arx
from benchmarks.suites._microdata import Job, dataset_job, read_text, write_lookalike

Coverage = Callable[[str], int]
"""How many leaves a label covers."""

ARX_STEP = 0.001
FARS_SAMPLE = 20_000
ADULT_LOSS = {"local": 0.0283, "ranges": 0.014}


def labels(run: Run) -> Iterator[Table]:
    arx = find_arx(run)
    losses, times = [], []
    for job in _jobs(run):
        name = job.folder.name
        table, seconds = _ours(run, job, "local")
        loss, bound = _loss(job, table, _in_tree), ADULT_LOSS["local"] if name == "adult" else None
        if not arx:
            losses.append(Row(name, loss, at_most=bound))
            times.append(Row(name, seconds))
            continue
        for step in (ARX_STEP, 0.01):
            their_seconds, written = arx.local(job, 1 if name == "fars" else 3, step)
            title = f"{name}, ARX in steps of {step:.1%}"
            losses.append(Row(title, loss, _loss(job, read_text(written), _in_tree), 1, bound))
            times.append(Row(title, seconds, their_seconds, 10 if step == ARX_STEP else None))
    rival = arx.label if arx else None
    yield Table("Local recoding: mean cell loss.", losses, rival)
    yield Table("Local recoding: all of rt.anonymize, warm, in seconds.", times, rival)


def ranges(run: Run) -> Iterator[Table]:
    anonypy = find_rival("anonypy")
    losses, times = [], []
    for job in _jobs(run):
        name = job.folder.name
        if name == "fars":
            sample = run.work / "fars.csv"
            read_text(job.data).sample(FARS_SAMPLE, seed=0).write_csv(sample, separator=";")
            job, name = replace(job, data=sample), f"fars, {FARS_SAMPLE:,} rows"
        table, seconds = _ours(run, job, "ranges")
        their_seconds = their_loss = None
        if anonypy:
            numbers = [q for q in job.quasi if _numbers(_tree(job, q)) is not None]
            theirs = anonypy.call(
                "ranges", data=job.data, quasi=job.quasi, numbers=numbers, k=job.k
            )
            their_seconds = theirs["seconds"]
            their_loss = _loss(job, _as_our_labels(theirs["classes"], job, numbers), _spanned)
        bound = ADULT_LOSS["ranges"] if name == "adult" else None
        losses.append(Row(name, _loss(job, table, _spanned), their_loss, 1, bound))
        times.append(Row(name, seconds, their_seconds, 30))
    rival = anonypy.label if anonypy else None
    yield Table("Ranges: mean cell loss, from the leaves covered.", losses, rival)
    yield Table("Ranges: all of rt.anonymize, warm, in seconds.", times, rival)


def scale(run: Run) -> Iterator[Table]:
    adult, rows = _jobs(run)[0], []
    for method in ADULT_LOSS:
        _ours(replace(run, repeats=1), adult, method)
    for size in (1_000, 10_000) if run.quick else (100_000, 1_000_000):
        frame = read_text(write_lookalike(adult.data, size, run.work / "adult.csv"))
        for method in ADULT_LOSS:
            seconds, result = once(partial(rt.anonymize, frame, method=method, **adult.arguments()))
            note = f"mean cell loss {mean(result.column_losses.values()):.4f}"
            rows.append(Row(f"{method}, {size:,} rows", seconds, note=note))
    yield Table("All of rt.anonymize on Adult-like rows, once, in seconds.", rows)


def _jobs(run: Run) -> list[Job]:
    jobs = [dataset_job(run, "adult", keep=("occupation",))]
    for name in () if run.quick else ("fars", "cahousing"):
        job = dataset_job(run, name)
        jobs.append(replace(job, quasi=tuple(q for q in job.quasi if job.hierarchy(q).exists())))
    return jobs


def _ours(run: Run, job: Job, method: str) -> tuple[pl.DataFrame, float]:
    call = partial(rt.anonymize, read_text(job.data), method=method, **job.arguments())
    seconds, result = warm(call, run.repeats)
    if min(Counter(result.table.rows()).values()) < job.k:
        raise BenchmarkError(f"{job}: a class has fewer than {job.k} rows.")
    return result.table, seconds


def _tree(job: Job, column: str) -> pl.DataFrame:
    return read_text(job.hierarchy(column), has_header=False)


def _numbers(tree: pl.DataFrame) -> np.ndarray | None:
    leaves = tree.to_series().cast(pl.Float64, strict=False)
    return None if leaves.has_nulls() else leaves.sort().to_numpy()


def _loss(job: Job, table: pl.DataFrame, coverage: Callable[[pl.DataFrame], Coverage]) -> float:
    """A dropped row loses 1 in every cell."""
    rows, losses = read_text(job.data).height, []
    for name in job.quasi:
        tree = _tree(job, name)
        covered = coverage(tree)
        lost = sum(
            count * (1 if label == "*" else (covered(label) - 1) / (tree.height - 1))
            for label, count in table[name].value_counts().rows()
        )
        losses.append((lost + rows - table.height) / rows)
    return mean(losses)


def _in_tree(tree: pl.DataFrame) -> Coverage:
    return Counter(label for row in tree.rows() for label in set(row)).__getitem__


def _spanned(tree: pl.DataFrame) -> Coverage:
    leaves = _numbers(tree)

    def covered(label: str) -> int:
        if leaves is None:
            return tree.height if "(rare)" in label else len(label.split(" | "))
        ends = [float(number) for number in re.findall(r"-?[\d.]+", label)]
        low = -np.inf if label.startswith("<=") else ends[0]
        high = np.inf if label.startswith(">=") or label.endswith("+") else ends[-1]
        return int(np.searchsorted(leaves, high, "right") - np.searchsorted(leaves, low))

    return covered


def _as_our_labels(classes: list[dict], job: Job, numbers: list[str]) -> pl.DataFrame:
    def label(name: str, text: str) -> str:
        return re.sub(r"(?<=\d)-", " to ", text) if name in numbers else text.replace(",", " | ")

    rows = [
        [label(name, each[name][0]) for name in job.quasi]
        for each in classes
        for _ in range(each["count"])
    ]
    return pl.DataFrame(rows, list(job.quasi), orient="row")


PARTS = {"labels": labels, "ranges": ranges, "scale": scale}
