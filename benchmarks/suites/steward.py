"""A steward's commands on a real export, and the measuring of risk.

Parts:
- export: `scan`, `risk`, `release` and `verify` of diabetes130, warm, each from its file, as
  multiples of the time that `pandas.read_csv` takes to read the same uncompressed file.
- risk: all of `rt.risk.assess` on raw Adult, against one run of pycanon's k, l and t.

Rivals:
- PYCANON_PYTHON: a Python with pycanon 1.3.

Data: health/diabetes130.csv.gz and microdata/adult/adult.csv.
"""

import gzip
import math
from collections.abc import Iterator
from functools import partial

import pandas as pd

import reticent as rt
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import warm
from benchmarks.suites._microdata import read_text


def export(run: Run) -> Iterator[Table]:
    lines = gzip.decompress(run.data("health/diabetes130.csv.gz").read_bytes()).splitlines(True)
    data, recipe, out = run.work / "diabetes130.csv", run.work / "recipe.toml", run.work / "out"
    data.write_bytes(b"".join(lines[:5000] if run.quick else lines))
    reading = warm(partial(pd.read_csv, data), run.repeats).seconds
    found = rt.scan(data)
    quasi, sensitive = (
        found.table.filter(role=role)["column"].to_list() for role in ("quasi", "sensitive")
    )
    assess = partial(rt.risk.assess, quasi=quasi, sensitive=sensitive, person=found.person)
    rows = []
    for name, call, most in [
        ("scan", partial(rt.scan, data, recipe, force=True), 10),
        ("risk", partial(assess, data, missing=found.missing), 10),
        ("release", partial(rt.release, recipe, out, force=True), 30),
        ("verify", partial(rt.verify, out), 10),
    ]:
        seconds = warm(call, run.repeats).seconds
        rows.append(Row(name, seconds / reading, at_most=most, note=f"{seconds:.2f} s"))
    yield Table(f"diabetes130, as multiples of `pandas.read_csv` ({reading:.3f} s).", rows)


def risk(run: Run) -> Iterator[Table]:
    data, sensitive = run.data("microdata/adult/adult.csv"), "occupation"
    frame = read_text(data)
    quasi = [name for name in frame.columns if name != sensitive][: 2 if run.quick else None]
    seconds, ours = warm(
        partial(rt.risk.assess, frame, quasi=quasi, sensitive=sensitive), run.repeats
    )
    pycanon = find_rival("pycanon")
    theirs = pycanon and pycanon.call("measure", data=data, quasi=quasi, sensitive=sensitive)
    if theirs:
        worst = ours.sensitive[sensitive]
        for name, figure in {"k": ours.k, "l": worst.distinct_l, "t": worst.t}.items():
            if not math.isclose(figure, theirs[name], rel_tol=1e-9):
                raise BenchmarkError(f"{name} is {figure}, but pycanon finds {theirs[name]}.")
    yield Table(
        "k, l and t of raw Adult, from a frame of text, in seconds.",
        [Row("rt.risk.assess", seconds, theirs and theirs["seconds"], times=50)],
        pycanon and pycanon.label,
    )


PARTS = {"export": export, "risk": risk}
