"""Noise, PRAM and rank swapping, beside sdcMicro.

Parts:
- speed: each method from a frame in memory, warm, on the generated table of `everything`. Ours
  also draws from the operating system, shuffles the rows and attacks them; the rival does not.

Rivals:
- SDCMICRO_RSCRIPT: an Rscript with sdcMicro.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cases import cases_of
from benchmarks.cases.inputs import Inputs
from benchmarks.harness.process import process
from benchmarks.harness.run import Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import warm

_DRIVER = Path(__file__).parents[1] / "rivals" / "sdcmicro_perturb.R"
_METHODS = ("noise", "correlated_noise", "pram", "rank_swap")


def speed(run: Run) -> Iterator[Table]:
    cases = cases_of("perturb")
    for size in (500,) if run.quick else (500, 200_000):
        inputs, label, theirs = Inputs(size, run.work), None, {}
        if rscript := os.environ.get("SDCMICRO_RSCRIPT"):
            version, *said = process(
                [rscript, _DRIVER, inputs.csv, str(run.repeats)]
            ).output.split()
            label = f"sdcMicro {version}"
            theirs = dict(zip(said[::2], map(float, said[1::2]), strict=True))
        rows = []
        for method in _METHODS:
            name = f"rt.perturb.{method}"
            seconds = warm(cases[name].call(name, inputs), run.repeats).seconds
            rows.append(Row(method, seconds, theirs.get(method), times=1))
        yield Table(f"{size:,} rows, in seconds.", rows, label)


PARTS = {"speed": speed}
