"""Optimal generalization, beside ARX and anjana.

Parts:
- search: every job of the reference, warm: our search, and all of `rt.anonymize` from a frame of
  text, each against ARX's search of a table it has already loaded. Scores must equal the optimum.
- command: all of `reticent release`, with its check and report, against a process in which ARX
  reads, searches and writes; on Adult and on a million Adult-like rows.
- memory: the peak of `reticent release` on ten million rows of nine columns.
- anytime: a lattice too large to prove (mach2019, 16 columns), against ARX's genetic search.

Rivals:
- ARX_CLASSPATH: the ARX 3.9.2 library and its dependencies; `java` and `javac` on the PATH.
- ANJANA_PYTHON: a Python with anjana 1.2.3.

Data: reference/arx_optima.csv, and microdata/NAME/ for adult, fars and mach2019, each with
NAME.csv and NAME_hierarchy_COLUMN.csv, separated by semicolons.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import median

import reticent as rt
from benchmarks.harness.process import RETICENT, Command, process, whole_process
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table, mean_row
from benchmarks.harness.timing import once, warm, warm_samples
from benchmarks.suites._arx import find_arx
from benchmarks.suites._microdata import (
    Job,
    dataset_job,
    loss_of_labels,
    read_text,
    reference_jobs,
    write_lookalike,
)

# The genetic search, the best of ARX's three heuristics on mach2019; the loss is to four places.
GENETIC_LOSS = 0.5243
GENETIC_SECONDS = 20


def search(run: Run) -> Iterator[Table]:
    optima = reference_jobs(run)
    # Quick: the last job of each kind of model on Adult.
    by_kind = {job.kind: job for job in optima if job.folder.name == "adult"}
    jobs = list(by_kind.values() if run.quick else optima)
    arx = find_arx(run)
    theirs = arx.search(jobs, run.repeats) if arx else {}

    searches, calls = {}, {}
    for job in jobs:
        call = partial(rt.anonymize, read_text(job.data), **job.arguments())
        samples = list(warm_samples(call, run.repeats))
        _require_score("Reticent", job, getattr(samples[-1].value, job.objective), optima[job])
        if not samples[-1].value.optimal:
            raise BenchmarkError(f"{job}: Reticent did not prove its result optimal.")
        if arx:
            _require_score("ARX", job, theirs[job].score, optima[job])
        rival = theirs[job].seconds if arx else None
        searches[job] = Row(str(job), median(s.value.search_seconds for s in samples), rival)
        calls[job] = Row(str(job), median(s.seconds for s in samples), rival)

    label = arx.label if arx else None
    yield Table(
        "The search alone, warm, in seconds. No score is above the reference optimum.",
        _with_summary(searches, times=10),
        label,
    )
    yield Table(
        "All of `rt.anonymize` from a frame of text, against the rival's search alone, in seconds.",
        _with_summary(calls, times=5),
        label,
    )
    yield from _beside_anjana(run)


def command(run: Run) -> Iterator[Table]:
    arx = find_arx(run)
    rows = 100_000 if run.quick else 1_000_000
    times, peaks = [], []
    for name, job, target in [
        ("Adult", _adult(run), 1),
        (f"{rows:,} Adult-like rows", _adult_like(run, rows), 2),
    ]:
        ours = whole_process(_release_command(run, job), run.repeats)
        theirs = whole_process(arx.release_command(job), run.repeats) if arx else None
        manifest = json.loads((run.work / "out/internal/manifest.json").read_bytes())
        if theirs:
            _require_score("Reticent", job, manifest["loss"], float(theirs.output))
        note = f"loss {manifest['loss']:.4f}"
        times.append(Row(name, ours.seconds, theirs and theirs.seconds, target, note=note))
        peaks.append(Row(name, ours.megabytes, theirs and theirs.megabytes))
    label = arx.label if arx else None
    yield Table("The whole process, k = 5, 5% dropped, in seconds.", times, label)
    yield Table("Its peak memory, in MB.", peaks, label)


def memory(run: Run) -> Iterator[Table]:
    rows = 200_000 if run.quick else 10_000_000
    done = process(_release_command(run, _adult_like(run, rows)))
    name = f"{rows:,} Adult-like rows of 9 columns"
    yield Table(
        "Peak memory of `reticent release`, in MB.",
        [Row(name, done.megabytes, at_most=4000, note=f"{done.seconds:.1f} s")],
    )


def anytime(run: Run) -> Iterator[Table]:
    job = dataset_job(run, "mach2019")
    if run.quick:
        job = replace(job, data=write_lookalike(job.data, 2000, run.work / "small.csv"))
    arx = find_arx(run)
    # These runs are long, and the genetic search is random: its best of three counts.
    theirs = arx.search([job], min(run.repeats, 3), "BEST_EFFORT_GENETIC")[job] if arx else None
    # Our limit covers the search only, so leave room under half for the rest of the call.
    limit = 0.4 * (theirs.seconds if theirs else GENETIC_SECONDS)

    call = partial(rt.anonymize, read_text(job.data), **job.arguments())
    call(time_limit=1)
    times, losses = [], []
    for name, settings, target in [
        (f"time_limit = {limit:.1f}", {"time_limit": limit}, 2),
        ("default settings", {}, None),
    ]:
        seconds, result = once(partial(call, **settings))
        times.append(Row(name, seconds, theirs and theirs.seconds, target))
        losses.append(
            Row(
                name,
                round(result.loss, 4),
                theirs and round(theirs.score, 4),
                at_most=None if run.quick else GENETIC_LOSS,
                note="proven optimal" if result.optimal else "",
            )
        )
    label = f"{arx.label}, genetic" if arx else None
    yield Table("mach2019, 16 columns, k = 5, 5% dropped, in seconds.", times, label)
    yield Table("The loss reached.", losses, label)


def _beside_anjana(run: Run) -> Iterator[Table]:
    if not (anjana := find_rival("anjana")):
        return
    job = _adult(run)
    frame = read_text(job.data)
    seconds, ours = warm(partial(rt.anonymize, frame, **job.arguments()), run.repeats)
    theirs = anjana.call(
        "anonymize",
        data=job.data,
        hierarchies={name: job.hierarchy(name) for name in job.quasi},
        k=job.k,
        max_dropped=job.max_dropped,
        repeats=run.repeats,
    )
    rows = [
        Row("seconds", seconds, theirs["seconds"], times=2),
        Row("loss", ours.loss, loss_of_labels(job, frame.height, theirs["labels"]), times=1),
    ]
    yield Table("Adult, k = 5, 5% dropped, warm, from a frame of text.", rows, anjana.label)


def _with_summary(rows: dict[Job, Row], times: float) -> list[Row]:
    """The rows, then the mean and the worst of those that the targets cover."""
    covered = [row for job, row in rows.items() if job.max_dropped]
    summary = [
        mean_row(f"**geometric mean** of {len(covered)} jobs that drop rows", covered, times)
    ]
    if covered[0].ratio is not None:
        worst = min(covered, key=lambda row: row.ratio or 0)
        summary.append(replace(worst, job=f"**worst** of those: {worst.job}", times=2))
    return [*rows.values(), *summary]


def _require_score(side: str, job: Job, score: float, optimum: float) -> None:
    # ARX rounds to ten decimals. Its arithmetic also fails some classes whose entropy is exactly
    # ln l, so there a lower score than the reference is right.
    below = side == "Reticent" and job.kind == "el" and score < optimum
    if not below and not math.isclose(score, optimum, rel_tol=1e-8):
        raise BenchmarkError(f"{job}: {side} scored {score}, but the optimum is {optimum}.")


def _adult(run: Run) -> Job:
    return dataset_job(run, "adult", keep=("occupation",))


def _adult_like(run: Run, rows: int) -> Job:
    adult = _adult(run)
    return replace(adult, data=write_lookalike(adult.data, rows, run.work / "adult-like.csv"))


def _release_command(run: Run, job: Job) -> Command:
    recipe = job.write_recipe(run.work / "recipe.toml")
    return [RETICENT, "release", recipe, "-o", run.work / "out", "--force"]


PARTS = {"search": search, "command": command, "memory": memory, "anytime": anytime}
