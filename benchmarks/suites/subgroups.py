"""Subgroup discovery, beside pysubgroup.

Parts:
- adult: the ten best subgroups, warm, from a table of text in each side's own kind of frame. Age
  is given in decades unless it is the target, so that both search the same conditions, and both
  must find the same qualities.

Rivals:
- PYSUBGROUP_PYTHON: a Python with pysubgroup 0.9. The faster of its Apriori and its depth-first
  search counts.

Data: microdata/adult/adult.csv.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table, mean_row
from benchmarks.harness.timing import warm

JOBS = [
    (target, positive, size_weight)
    for target, positive in (("salary-class", ">50K"), ("age", None))
    for size_weight in (1, 0.5)
]
DEPTH, TIMES = 3, 5


def adult(run: Run) -> Iterator[Table]:
    rival = find_rival("pysubgroup")
    source = pl.read_csv(run.data("microdata/adult/adult.csv"), separator=";")
    times, rows = None if run.quick else TIMES, []
    for target, positive, weight in JOBS[:1] if run.quick else JOBS:
        decades = pl.format("{}0s", pl.col("age") // 10)
        frame = source.with_columns(age=decades) if positive else source
        job = {"target": target, "positive": positive, "size_weight": weight}
        search = partial(rt.mine.subgroups, max_length=DEPTH, min_count=1, redundant=True)
        seconds, ours = warm(partial(search, frame, **job), run.repeats)
        theirs = None
        if rival:
            frame.write_csv(saved := run.work / "adult.csv")
            theirs = rival.call("subgroups", data=saved, depth=DEPTH, repeats=run.repeats, **job)
            if not np.allclose(theirs["qualities"], ours.table["quality"]):
                raise BenchmarkError(f"{job}: we found {ours.table}, the rival {theirs}.")
        name, method = f"{target}, size weight {weight}", theirs["method"] if theirs else ""
        rows.append(Row(name, seconds, theirs and theirs["seconds"], times, note=method))
    yield Table(
        f"The ten best subgroups of Adult, of up to {DEPTH} conditions, warm, in seconds.",
        [*rows, mean_row("**geometric mean**", rows, times)],
        rival and rival.label,
    )


PARTS = {"adult": adult}
