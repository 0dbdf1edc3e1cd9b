"""Joint computation between real processes, beside MPyC and openmined.psi.

Times run from connected parties to the answer at every holder, with encryption and the dealer's
work included, over a folder and over a relay on 127.0.0.1. MPyC's channels are not encrypted.

Parts:
- arithmetic: a sum of a million values among three parties; a scalar product of 100,000 values
  and 10,000 comparisons, between two holders and a dealer. MPyC's slow jobs are timed once.
- intersection: the size of the intersection of two sets of 100,000 keys, with and without a
  dealer. The rival, and we without a dealer, are timed once.

Rivals:
- MPYC_PYTHON: a Python with mpyc, numpy and gmpy2.
- PSI_PYTHON: a Python with openmined.psi and numpy.

Data: generated.
"""

import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness.process import RETICENT
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from reticent import joint

JOBS = {
    "sum": partial(joint.secure_sum, decimals=0),
    "product": joint.scalar_product,
    "compare": partial(joint.compare, decimals=0),
    "size": lambda party, keys: joint.intersection_size(party, keys.tolist()),
}


def _party(
    settings: dict[str, Any], folder: Path, via: str, job: str, data: Path, runs: int
) -> Any:
    with joint.connect(settings, identity=folder, via=via, timeout=120) as party:
        if party.name == party.dealer:
            return joint.deal(party)
        own, spans = np.load(data)[party.holders.index(party.name)], []
        for _ in range(runs):
            for holder in party.holders:
                party.announce(holder, "ready")
            start = time.monotonic()
            answer = JOBS[job](party, own)
            spans.append([start, time.monotonic()])
        return spans, int(np.sum(answer))


class _Parties:
    def __init__(self, run: Run, pool: ProcessPoolExecutor, relay: str) -> None:
        self.run, self.pool = run, pool
        self.ways = {"folder": str(run.work / "shared"), "relay": relay}
        self.keys = {name: joint.identity(run.work / name).public for name in "abc"}

    def time(self, job: str, data: Path, way: str, expected: int, *, dealer: bool) -> float:
        names = "ab" if job == "size" and not dealer else "abc"
        settings = {"name": job, "task": "custom", "parties": {n: self.keys[n] for n in names}}
        settings |= {"dealer": "c"} if dealer else {}
        runs = 1 if len(names) == 2 else 1 + self.run.repeats
        parts = [
            self.pool.submit(_party, settings, self.run.work / n, self.ways[way], job, data, runs)
            for n in names
        ]
        spans, answers = zip(*filter(None, (part.result() for part in parts)), strict=True)
        _require(job, expected, *answers)
        seconds = np.max(spans, axis=0)[:, 1] - np.min(spans, axis=0)[:, 0]
        return float(np.median(seconds[-self.run.repeats :]))


@contextmanager
def _parties(run: Run) -> Iterator[_Parties]:
    command = [RETICENT, "joint", "relay", "--host", "127.0.0.1", "--port", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as relay,
        ProcessPoolExecutor(3, get_context("spawn")) as pool,
    ):
        try:
            assert relay.stdout
            yield _Parties(run, pool, relay.stdout.readline().split()[-1])
        finally:
            relay.terminate()


def _require(job: str, expected: int, *answers: int) -> None:
    if set(answers) != {expected}:
        raise BenchmarkError(f"{job}: the answers are {answers}, not {expected}.")


def arithmetic(run: Run) -> Iterator[Table]:
    rival, rows, data = find_rival("mpyc"), [], run.work / "values.npy"
    with _parties(run) as parties:
        for job, title, count, times in [
            ("sum", "sum of {:,} values", 1_000_000, 20),
            ("product", "scalar product of {:,}", 100_000, 20),
            ("compare", "{:,} comparisons", 10_000, 50),
        ]:
            count //= 100 if run.quick else 1
            np.save(data, values := np.random.default_rng(0).integers(0, 100, (3, count)))
            left, right, _ = values
            plain = {"sum": values, "product": left * right, "compare": left > right}[job]
            expected, theirs = int(plain.sum()), None
            if rival:
                repeats = run.repeats if job == "product" else 1
                report = rival.call("measure", job=job, data=data, repeats=repeats)
                _require(job, expected, report["answer"])
                theirs = report["seconds"]
            for way in parties.ways:
                ours = parties.time(job, data, way, expected, dealer=job != "sum")
                rows.append(Row(f"{title.format(count)}, {way}", ours, theirs, times))
    yield Table("Seconds", rows, rival.label if rival else None)


def intersection(run: Run) -> Iterator[Table]:
    rival, data = find_rival("psi", "openmined.psi"), run.work / "keys.npy"
    count, theirs = 1000 if run.quick else 100_000, None
    keys = np.random.default_rng(0).choice(10**12, count * 3 // 2, replace=False)
    np.save(data, [keys[:count], keys[-count:]])
    if rival:
        report = rival.call("size", data=data)
        _require("size", count // 2, report["answer"])
        theirs = report["seconds"]
    with _parties(run) as parties:
        rows = [
            Row(
                f"common keys of {count:,} each, {'a dealer' if dealer else 'no dealer'}, {way}",
                parties.time("size", data, way, count // 2, dealer=dealer),
                theirs,
                3,
            )
            for dealer in (True, False)
            for way in parties.ways
        ]
    yield Table("Seconds", rows, rival.label if rival else None)


PARTS = {"arithmetic": arithmetic, "intersection": intersection}
