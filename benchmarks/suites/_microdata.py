"""Generalization jobs on the public microdata, in the forms that each side takes."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import polars as pl
import tomlkit

import reticent as rt
from benchmarks.harness.run import Run

REDRAWN_SHARE = 0.1


@dataclass(frozen=True)
class Job:
    """`folder` holds the hierarchies. `model` is spelled as in the reference: k5, rl4_3, te0.2."""

    folder: Path
    data: Path
    quasi: tuple[str, ...]
    sensitive: str = ""
    model: str = "k5"
    max_dropped: float = 0.05
    objective: str = "loss"

    def __str__(self) -> str:
        return f"{self.folder.name}, {self.model}, {self.max_dropped:.0%}, {self.objective}"

    @property
    def kind(self) -> str:
        return re.split(r"\d", self.model)[0]

    @property
    def parameters(self) -> list[str]:
        return self.model.removeprefix(self.kind).split("_")

    @property
    def k(self) -> int:
        return int(self.parameters[0]) if self.kind == "k" else 1

    @property
    def hierarchy_prefix(self) -> Path:
        return self.folder / f"{self.folder.name}_hierarchy_"

    def hierarchy(self, column: str) -> Path:
        return Path(f"{self.hierarchy_prefix}{column}.csv")

    def arguments(self) -> dict[str, Any]:
        """The keywords of `rt.anonymize`."""
        return {
            "quasi": {name: rt.Hierarchy.read(self.hierarchy(name)) for name in self.quasi},
            "sensitive": {self.sensitive: self._sensitive_model()} if self.sensitive else {},
            "k": self.k,
            "max_dropped": self.max_dropped,
            "objective": self.objective,
            "one_row_per_person": True,
        }

    def _sensitive_model(self) -> Any:
        match self.kind, self.parameters:
            case "dl", [l]:
                return rt.DistinctL(int(l))
            case "el", [l]:
                return rt.EntropyL(float(l))
            case "rl", [c, l]:
                return rt.RecursiveCL(float(c), int(l))
            case "te", [t]:
                return rt.TCloseness(float(t), distance="equal")
            case "th", [t]:
                tree = rt.Hierarchy.read(self.hierarchy(self.sensitive))
                return rt.TCloseness(float(t), distance="hierarchy", hierarchy=tree)
        raise ValueError(f"unknown model {self.model}")

    def write_recipe(self, path: Path) -> Path:
        """A recipe for the job's k, which keeps every column that is not quasi."""
        columns = {
            name: {"role": "quasi", "hierarchy": str(self.hierarchy(name))}
            if name in self.quasi
            else "keep"
            for name in header(self.data)
        }
        privacy = {"k": self.k, "max_dropped": self.max_dropped, "objective": self.objective}
        recipe = {"data": str(self.data), "one_row_per_person": True}
        path.write_text(
            tomlkit.dumps(recipe | {"privacy": privacy, "columns": columns}), encoding="utf-8"
        )
        return path


def read_text(path: Path, *, has_header: bool = True) -> pl.DataFrame:
    return pl.read_csv(path, separator=";", infer_schema=False, has_header=has_header)


def header(path: Path) -> list[str]:
    return pl.scan_csv(path, separator=";", infer_schema=False).collect_schema().names()


def dataset_job(run: Run, name: str, keep: tuple[str, ...] = ()) -> Job:
    """k = 5 with 5% dropped, on every column but those kept."""
    data = run.data(f"microdata/{name}/{name}.csv")
    return Job(data.parent, data, tuple(column for column in header(data) if column not in keep))


def reference_jobs(run: Run) -> dict[Job, float]:
    """Each job of the reference, and its proven optimum."""
    jobs = {}
    with run.data("reference/arx_optima.csv").open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines):
            files = dataset_job(run, row["dataset"])
            job = Job(
                files.folder,
                files.data,
                tuple(row["quasi"].split()),
                row["sensitive"],
                row["model"],
                float(row["max_dropped"]),
                row["objective"],
            )
            jobs[job] = float(row["score"])
    return jobs


def write_lookalike(source: Path, rows: int, path: Path) -> Path:
    """Resample rows, then redraw a share of cells from their column, with a fixed seed.

    Plain copies would leave the distinct combinations as few as in the source, and so flatter a
    search that works on those.
    """
    frame = read_text(source)
    random = np.random.default_rng(0)
    drawn = random.integers(frame.height, size=rows)
    columns = []
    for column in frame:
        redrawn = random.random(rows) < REDRAWN_SHARE
        donors = np.where(redrawn, random.integers(frame.height, size=rows), drawn)
        columns.append(column.cast(pl.Categorical).gather(donors))
    pl.DataFrame(columns).write_csv(path, separator=";")
    return path


def loss_of_labels(job: Job, rows_in: int, labels: dict[str, dict[str, int]]) -> float:
    """The loss of a global generalization, from how many released rows bear each label."""
    factors = []
    for name, released in labels.items():
        tree = read_text(job.hierarchy(name), has_header=False)
        leaves = next(Counter(level) for level in tree if set(released) <= set(level))
        lost = sum(n * (leaves[label] - 1) / (tree.height - 1) for label, n in released.items())
        dropped = rows_in - sum(released.values())
        factors.append(1 + (lost + dropped) / rows_in)
    return geometric_mean(factors) - 1
