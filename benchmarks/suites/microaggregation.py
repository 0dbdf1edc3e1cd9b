"""Microaggregation, beside sdcMicro's MDAV.

Parts:
- error: SSE/SST on the three reference tables at k = 3, 5 and 10, counted here from each output.
- speed: all of `rt.microaggregate` on 50,000 x 10 Gaussian numbers at k = 3. The rival runs once.
- memory: the peak of a process that draws a million such rows and microaggregates them.

Rivals:
- SDCMICRO_RSCRIPT: an Rscript with sdcMicro. Without it, the rival is the NumPy MDAV below.

Data: numeric/casc.csv, tarragona.csv and eia.csv, separated by semicolons.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.harness.process import process
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import Timed, once, warm

_DRIVER = Path(__file__).parents[1] / "rivals" / "sdcmicro.R"
_NOT_MEASURED = ("UTILNAME", "STATE", "YEAR", "MONTH")


def error(run: Run) -> Iterator[Table]:
    jobs = {}
    for name in ("casc",) if run.quick else ("casc", "tarragona", "eia"):
        frame = pl.read_csv(run.data(f"numeric/{name}.csv"), separator=";")
        frame = frame.drop(_NOT_MEASURED, strict=False).cast(pl.Float64)
        jobs |= {f"{name}, k = {k}": (frame, k) for k in (3, 5, 10)}
    label, theirs = _rival(run, list(jobs.values()))
    rows = []
    for (job, (frame, k)), rival in zip(jobs.items(), theirs, strict=True):
        ours = _sse_sst(frame, aggregate(frame, k).table, k)
        rows.append(Row(job, ours, _sse_sst(frame, rival.value, k), 1 / 0.95))
    yield Table("SSE/SST, in percent. The target is 5% below the rival's.", rows, label)


def speed(run: Run) -> Iterator[Table]:
    frame = gaussian(2_000 if run.quick else 50_000)
    label, (theirs,) = _rival(run, [(frame, 3)])
    rows = []
    for method, times in (("microaggregation", 10), ("tree", None)):
        seconds, result = warm(partial(aggregate, frame, 3, method), run.repeats)
        errors = (_sse_sst(frame, table, 3) for table in (result.table, theirs.value))
        note = "SSE/SST {:.2f}% against {:.2f}%".format(*errors)
        rows.append(Row(method, seconds, theirs.seconds, times, note=note))
    yield Table(f"{frame.height:,} x 10 at k = 3, in seconds.", rows, label)


def memory(run: Run) -> Iterator[Table]:
    size = 20_000 if run.quick else 1_000_000
    code = f"from {__name__} import aggregate, gaussian; aggregate(gaussian({size}), 3)"
    done = process([sys.executable, "-c", code])
    row = Row(f"{size:,} x 10", done.megabytes, at_most=2000, note=f"{done.seconds:.1f} s")
    yield Table("The peak of the whole process at k = 3, in megabytes.", [row])


def gaussian(rows: int) -> pl.DataFrame:
    return pl.DataFrame(np.random.default_rng(0).normal(size=(rows, 10)))


def aggregate(frame: pl.DataFrame, k: int, method: str = "microaggregation") -> rt.Microaggregated:
    return rt.microaggregate(
        frame, columns=frame.columns, k=k, method=method, one_row_per_person=True, max_dropped=0
    )


def _sse_sst(source: pl.DataFrame, means: pl.DataFrame, k: int) -> float:
    """The variance that the means lack. This needs no order of rows."""
    shown = means.to_numpy()
    if len(shown) != source.height or np.unique(shown, axis=0, return_counts=True)[1].min() < k:
        raise BenchmarkError(f"Rows are missing, or a class has fewer than {k}.")
    return 100 * float(1 - np.mean(shown.var(axis=0) / source.to_numpy().var(axis=0)))


def _rival(run: Run, jobs: Sequence[tuple[pl.DataFrame, int]]) -> tuple[str, list[Timed]]:
    if not (rscript := os.environ.get("SDCMICRO_RSCRIPT")):
        return "NumPy MDAV", [once(partial(_numpy_mdav, *job)) for job in jobs]
    files = [run.work / f"{at}.csv" for at in range(len(jobs))]
    arguments = []
    for file, (frame, k) in zip(files, jobs, strict=True):
        frame.write_csv(file)
        arguments += [file, file, str(k)]
    version, *seconds = process([rscript, _DRIVER, *arguments]).output.split()
    tables = [pl.read_csv(file, infer_schema=False).cast(pl.Float64) for file in files]
    return f"sdcMicro {version}", list(map(Timed, map(float, seconds), tables))


def _numpy_mdav(frame: pl.DataFrame, k: int) -> pl.DataFrame:
    source = frame.to_numpy()
    points, left = source / source.std(axis=0), np.arange(len(source))
    means, far = np.empty_like(source), None
    while len(left) >= 2 * k:
        centre = points.mean(axis=0) if far is None else far
        seed = points[((points - centre) ** 2).sum(axis=1).argmax()]
        near = np.argpartition(((points - seed) ** 2).sum(axis=1), k - 1)[:k]
        means[left[near]] = source[left[near]].mean(axis=0)
        points, left = np.delete(points, near, axis=0), np.delete(left, near)
        far = seed if far is None else None
    means[left] = source[left].mean(axis=0)
    return pl.DataFrame(means)


PARTS = {"error": error, "speed": speed, "memory": memory}
