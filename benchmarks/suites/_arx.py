"""ARX, through `rivals/ArxDriver.java`."""

import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.process import Command, process
from benchmarks.harness.run import Run
from benchmarks.suites._microdata import Job

_DRIVER = Path(__file__).parents[1] / "rivals" / "ArxDriver.java"


class Searched(NamedTuple):
    seconds: float
    score: float


@dataclass(frozen=True)
class Arx:
    driver: Command
    label: str
    work: Path

    def search(
        self, jobs: Sequence[Job], repeats: int, algorithm: str = "OPTIMAL"
    ) -> dict[Job, Searched]:
        """Each job's median time and best score, in one JVM that has run every job once before."""
        command = [*self.driver, "search", self._write(jobs, algorithm), str(repeats + 1)]
        lines = process(command).output.splitlines()
        warm = [Searched(*map(float, line.split())) for line in lines[len(jobs) :]]
        return {
            job: Searched(
                statistics.median(run.seconds for run in warm[index :: len(jobs)]),
                min(run.score for run in warm[index :: len(jobs)]),
            )
            for index, job in enumerate(jobs)
        }

    def local(self, job: Job, rounds: int, step: float) -> tuple[float, Path]:
        """The least time of local recoding in one JVM, and the table that it gives."""
        jobs, table = self._write([job], "OPTIMAL"), self.work / "arx-local.csv"
        command = [*self.driver, "local", jobs, table, str(rounds), str(step)]
        return min(map(float, process(command).output.split())), table

    def release_command(self, job: Job) -> Command:
        """The command that reads, searches, writes a CSV file and prints the score."""
        return [*self.driver, "release", self._write([job], "OPTIMAL"), self.work / "arx.csv"]

    def _write(self, jobs: Sequence[Job], algorithm: str) -> Path:
        path = self.work / "arx-jobs.tsv"
        with path.open("w", encoding="utf-8") as lines:
            for job in jobs:
                table = job.data, job.hierarchy_prefix, " ".join(job.quasi), job.sensitive
                model = job.kind, " ".join(job.parameters), job.max_dropped
                print(*table, *model, job.objective, algorithm, sep="\t", file=lines)
        return path


def find_arx(run: Run) -> Arx | None:
    """ARX with our driver compiled, or None when ARX_CLASSPATH is unset."""
    if not (classpath := os.environ.get("ARX_CLASSPATH")):
        return None
    classes = run.work / "classes"
    process(["javac", "-proc:none", "-cp", classpath, "-d", classes, _DRIVER])
    driver = ["java", "-cp", f"{classes}{os.pathsep}{classpath}", _DRIVER.stem]
    return Arx(driver, f"ARX {process([*driver, 'version']).output.strip()}", run.work)
