"""Itemsets and rules, beside pyfim and mlxtend.

Parts:
- reference: every reference job, warm, from Python lists of integers to the columnar result.
- texts: the same jobs, with the items as texts.
- rules: rules of one consequent at a confidence of 0.75, from lists of integers.
- mlxtend: two of the reference jobs. The rival runs once.
- scale: the whole command on 1 and 10 million generated baskets, with its peak memory, and the
  time to refuse a result that is too large.

Rivals:
- PYFIM_PYTHON: a Python with pyfim 6.28. The faster of its FP-growth and its Eclat counts.
- MLXTEND_PYTHON: a Python with mlxtend 0.25.

Data: baskets/*.dat and reference/pattern_counts.csv.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.harness.process import RETICENT, process
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table, mean_row
from benchmarks.harness.timing import warm
from reticent.io.baskets import Item
from reticent.mine.itemset_search import Kind

_RULE_JOBS = [
    ("retail", 88),
    ("retail", 9),
    ("T10I4D100K", 100),
    ("chess", 1918),
    ("mushroom", 1625),
    ("accidents10k", 3000),
]


def _lists(path: Path, texts: bool = False) -> list[list[Item]]:
    return [
        list(map(str if texts else int, line.split())) for line in path.read_text().splitlines()
    ]


def _ours(
    run: Run, path: Path, min_count: int, kind: Kind, texts: bool = False
) -> tuple[float, int]:
    mine = partial(rt.mine.itemsets, _lists(path, texts), min_count=min_count, kind=kind)
    seconds, found = warm(mine, run.repeats)
    return seconds, found.table.height


def reference(run: Run, texts: bool = False) -> Iterator[Table]:
    rival = find_rival("pyfim")
    jobs = pl.read_csv(run.data("reference/pattern_counts.csv")).filter(
        pl.col("kind") != "sequential"
    )
    rows = []
    for name, min_count, kind, expected in jobs.rows()[: 2 if run.quick else None]:
        path, job = run.data(f"baskets/{name}.dat"), f"{name} {min_count} {kind}"
        seconds, found = _ours(run, path, min_count, kind, texts)
        if found != expected:
            raise BenchmarkError(f"{job}: we found {found:,} itemsets, not {expected:,}.")
        theirs = rival and rival.call(
            "itemsets", data=path, min_count=min_count, kind=kind, repeats=run.repeats, texts=texts
        )
        rows.append(Row(job, seconds, theirs and theirs["seconds"], 1, note=f"{found:,} sets"))
    yield Table(
        f"Itemsets, warm, from lists of {'texts' if texts else 'integers'}, in seconds.",
        [*rows, mean_row("**geometric mean**", rows, 3)],
        rival and rival.label,
    )


def rules(run: Run) -> Iterator[Table]:
    rival, rows = find_rival("pyfim"), []
    for name, min_count in _RULE_JOBS[: 1 if run.quick else None]:
        path, asked = (
            run.data(f"baskets/{name}.dat"),
            {"min_count": min_count, "min_confidence": 0.75},
        )
        seconds, found = warm(partial(rt.mine.rules, _lists(path), **asked), run.repeats)
        theirs = rival and rival.call("rules", data=path, repeats=run.repeats, **asked)
        size = found.table.height
        if theirs and theirs["found"] != size:
            raise BenchmarkError(f"{name}: we found {size:,} rules, the rival {theirs['found']:,}.")
        job = f"{name} {min_count}"
        rows.append(Row(job, seconds, theirs and theirs["seconds"], 1, note=f"{size:,} rules"))
    yield Table("Rules, warm, from lists of integers, in seconds.", rows, rival and rival.label)


def mlxtend(run: Run) -> Iterator[Table]:
    rival = find_rival("mlxtend")
    rows = []
    for name, min_count in [("chess", 2900)] if run.quick else [("mushroom", 406), ("retail", 88)]:
        path = run.data(f"baskets/{name}.dat")
        seconds, found = _ours(run, path, min_count, "frequent")
        theirs = rival and rival.call("itemsets", data=path, min_count=min_count)
        if theirs and theirs["found"] != found:
            raise BenchmarkError(f"{name}: we found {found:,}, the rival {theirs['found']:,}.")
        target = None if run.quick else 100
        rows.append(Row(f"{name} {min_count}", seconds, theirs and theirs["seconds"], target))
    yield Table("Frequent itemsets, from lists, in seconds.", rows, rival and rival.label)


def _write_baskets(path: Path, count: int) -> None:
    """Eight draws a basket from 50,000 items, of which a few are common."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for _ in range(10):
            cells = (50_000 ** random.random((count // 10, 8))).astype(np.int32)
            pl.DataFrame(cells).write_csv(file, separator=" ", include_header=False)


def _refused(baskets: list[list[Item]]) -> None:
    try:
        rt.mine.itemsets(baskets, min_count=1)
    except rt.InputError:
        return
    raise BenchmarkError("A result past the limit was not refused.")


def scale(run: Run) -> Iterator[Table]:
    path, times, peaks = run.work / "baskets.dat", [], []
    for count in (10_000, 100_000) if run.quick else (1_000_000, 10_000_000):
        _write_baskets(path, count)
        output = ("-o", run.work / "found.parquet", "--force")
        done = process([RETICENT, "mine", "itemsets", path, "--min-support", "0.0001", *output])
        job, size = f"{count:,} baskets", f"a file of {path.stat().st_size / 1e6:,.0f} MB"
        times.append(Row(job, done.seconds))
        bound = 10 * peaks[0].ours if peaks else None
        peaks.append(Row(job, done.megabytes, at_most=bound, note=size))
    for name in ("chess", "retail"):
        seconds, _ = warm(partial(_refused, _lists(run.data(f"baskets/{name}.dat"))), 1)
        times.append(Row(f"refusing {name} at a count of 1, warm", seconds))
    yield Table("`reticent mine itemsets` at a support of 0.01%, in seconds.", times)
    yield Table("Its peak memory, in MB.", peaks)


PARTS = {
    "reference": reference,
    "texts": partial(reference, texts=True),
    "rules": rules,
    "mlxtend": mlxtend,
    "scale": scale,
}
