"""Synthetic tables at epsilon 1 and delta 1e-9, beside mbi and dpmm.

Parts:
- mst, aim: from a frame to synthetic rows: the time, and the mean total variation of all marginals
  of 2 and 3 columns, counted here. Ours are means over the repeats. The rival runs once.
  dpmm is cut to a 1 MB model and 100 steps of fitting, so it is quicker and errs more than it can.
- command: all of `reticent synthesize`, with its report, on the table and on ten copies of it.

Rivals:
- MBI_PYTHON: a Python with mbi and pandas.
- DPMM_PYTHON: a Python 3.11 with dpmm.

Data: synthesis/adult.csv and synthesis/adult-domain.json.
"""

import json
from collections.abc import Iterator
from itertools import combinations
from statistics import mean
from typing import Any

import polars as pl

import reticent as rt
from benchmarks.harness.process import RETICENT, process
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import warm_samples
from reticent.dp.mechanisms import rho_for

_COST = {"epsilon": 1, "delta": 1e-9}
_DATA, _SIZES = "synthesis/adult.csv", "synthesis/adult-domain.json"


def mst(run: Run) -> Iterator[Table]:
    yield _beside(run, "mst", "mbi", {"rho": rho_for(*_COST.values())}, 10, {2: 0.055, 3: None})


def aim(run: Run) -> Iterator[Table]:
    yield _beside(run, "aim", "dpmm", _COST, 4, {2: 0.05, 3: 0.11})


def command(run: Run) -> Iterator[Table]:
    source, file, rows = pl.read_csv(run.data(_DATA)), run.work / "data.csv", []
    common = ["--ledger", _ledger(run).path, "--epsilon", "1", "--delta", "1e-9", "--force"]
    for copies in (1,) if run.quick else (1, 10):
        pl.concat([source] * copies).write_csv(file)
        for method in ("mst", "aim"):
            done = process(
                [RETICENT, "synthesize", file, *common, "--method", method, "-o", run.work]
            )
            job = f"{method.upper()}, {copies * source.height:,} rows"
            rows.append(Row(job, done.seconds, note=f"{done.megabytes:.0f} MB"))
    yield Table("The whole command, once each, in seconds.", rows)


def _beside(
    run: Run, method: str, name: str, cost: dict[str, Any], times: int, most: dict[int, Any]
) -> Table:
    source, ledger = pl.read_csv(run.data(_DATA)), _ledger(run)
    ours = list(
        warm_samples(
            lambda: rt.dp.synthesize(source, ledger=ledger, method=method, **_COST), run.repeats
        )
    )
    seconds = theirs = None
    if rival := find_rival(name):
        files = {"data": run.data(_DATA), "sizes": run.data(_SIZES), "out": run.work / "rival.csv"}
        seconds = rival.call("synthesize", **files, **cost, quick=run.quick)
        theirs = pl.read_csv(files["out"])
    rows = [Row("seconds", mean(each.seconds for each in ours), seconds, times)]
    rows += [
        Row(
            f"{width}-way total variation",
            mean(_variation(source, each.value.table, width) for each in ours),
            None if theirs is None else _variation(source, theirs, width),
            at_most=limit,
        )
        for width, limit in most.items()
    ]
    return Table(f"{method.upper()} on Adult.", rows, rival and rival.label)


def _ledger(run: Run) -> rt.dp.Ledger:
    sizes = json.loads(run.data(_SIZES).read_text())
    columns = {name: {"values": list(range(size))} for name, size in sizes.items()}
    schema = {"one_row_per_person": True, "columns": columns}
    return rt.dp.Ledger.create(run.work / "ledger", schema=schema, epsilon=1000, delta=1e-6)


def _variation(source: pl.DataFrame, drawn: pl.DataFrame, width: int) -> float:
    both = pl.concat(
        side.select(source.columns).cast(pl.Int64).with_columns(weight=sign / side.height)
        for sign, side in ((1, source), (-1, drawn))
    )
    return mean(
        both.group_by(names).agg(pl.sum("weight"))["weight"].abs().sum() / 2
        for names in combinations(source.columns, width)
    )


PARTS = {"mst": mst, "aim": aim, "command": command}
