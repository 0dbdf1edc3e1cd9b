"""Whole-process timing, from start-up to exit, with peak memory."""

import statistics
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.run import BenchmarkError

Command = Sequence[str | Path]

RETICENT = Path(sysconfig.get_path("scripts")) / "reticent"
_LAUNCHER = Path(__file__).with_name("_launcher.py")
_REPOSITORY = Path(__file__).parents[2]


class Finished(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def process(command: Command) -> Finished:
    """Run a command once, from the repository's root. A megabyte is 10**6 bytes."""
    done = subprocess.run(
        [sys.executable, "-IS", _LAUNCHER, *command],
        cwd=_REPOSITORY,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise BenchmarkError(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    output, _, usage = done.stdout.rpartition("\n")
    seconds, peak = usage.split()
    return Finished(float(seconds), int(peak) / 1e6, output)


def whole_process(command: Command, repeats: int) -> Finished:
    """The median time and highest peak of `repeats` runs, after one that fills caches on disk."""
    process(command)
    runs = [process(command) for _ in range(repeats)]
    return Finished(
        statistics.median(run.seconds for run in runs),
        max(run.megabytes for run in runs),
        runs[-1].output,
    )
