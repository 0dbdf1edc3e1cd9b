"""Cell suppression of sums under p = 10% and a count of 3, beside pytauargus.

Parts:
- suppress: `rt.tables.tabulate` from a frame, warm, with its audit, against pytauargus's modular
  method from columns in memory, without one. The rival is timed once, with and without its
  protection against lone contributors; so is our largest table.

Rivals:
- PYTAUARGUS_PYTHON: a Python with pytauargus 0.6.

Data: tables/10x10x5.csv, 50x50.csv, 20x20x10.csv and 50x50x10.csv.gz, with one row for each
contributor, their categories in A, B and C, and their amount in V.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

import reticent as rt
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import once, warm

SMALLER = ("10x10x5", "50x50", "20x20x10")
TIMED, LARGE = "20x20x10", "50x50x10"


def suppress(run: Run) -> Iterator[Table]:
    names = SMALLER[:2] if run.quick else SMALLER
    paths = {name: run.data(f"tables/{name}.csv") for name in names}
    ours = {name: warm(_job(pl.read_csv(path)), run.repeats) for name, path in paths.items()}
    large = None if run.quick else once(_job(pl.read_csv(run.data(f"tables/{LARGE}.csv.gz"))))
    rival = find_rival("pytauargus")
    for singletons in (True, False) if rival else (True,):
        times, values = [], []
        for name, (seconds, result) in ours.items():
            secondary = result.cells.filter(status="secondary")["value"]
            their_seconds = their_value = None
            if rival:
                work = run.work / f"{name}-{singletons}"
                theirs = rival.call("suppress", data=paths[name], work=work, singletons=singletons)
                _require_same_rules(name, result.cells, theirs["cells"])
                their_seconds = theirs["seconds"]
                their_value = sum(value for *_, value, status in theirs["cells"] if status == "M")
            times.append(Row(name, seconds, their_seconds, 4 if name == TIMED else None))
            values.append(Row(name, secondary.sum(), their_value, note=f"{len(secondary)} cells"))
        if large:
            allowed = 3 * times[-1].rival if rival else None
            note = f"the target is 3 times the rival's time for {TIMED}"
            times.append(Row(LARGE, large.seconds, at_most=allowed, note=note))
        together = sum(row.rival for row in values) if rival else None
        values.append(Row("together", sum(row.ours for row in values), together, 1))
        label = rival.label if rival else None
        setting = f"the rival {'with' if singletons else 'without'} singleton protection"
        yield Table(f"Seconds; {setting}.", times, label)
        yield Table(f"The value of secondary cells; {setting}.", values, label)


def _job(frame: pl.DataFrame) -> partial[rt.tables.ProtectedTable]:
    by = frame.columns[:-1]
    return partial(rt.tables.tabulate, frame, by=by, sum="V", p_percent=10, one_row_per_person=True)


def _require_same_rules(name: str, ours: pl.DataFrame, theirs: list[list[Any]]) -> None:
    sensitive = {tuple(labels) for *labels, _, status in theirs if status == "U"}
    width = len(theirs[0]) - 2
    if {row[:width] for row in ours.filter(status="sensitive").rows()} != sensitive:
        raise BenchmarkError(f"{name}: the two sides find different sensitive cells.")


PARTS = {"suppress": suppress}
