"""Carrying out a job: solve it, refuse columns that would undo it, and shuffle the rows."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reticent.check.claim import Claim
from reticent.core.arrays import Codes, Ints
from reticent.core.guarantee import Guarantee
from reticent.core.randomness import permutation
from reticent.engine.counted import rows_by
from reticent.protect.advice import refusal
from reticent.protect.guarantees import claim_of, guarantee_of
from reticent.protect.job import Job, Part
from reticent.protect.objections import require_one_row_each, screened
from reticent.protect.objectives import discernibility, overall_loss
from reticent.protect.problem import Problem, Recoded
from reticent.protect.solving import Solution, Solver
from reticent.risk.classes import classes_of
from reticent.risk.drop_rates import GroupDrops, drop_rates, groups_of, is_grouping
from reticent.risk.screening import Screening


@dataclass(frozen=True, eq=False)
class ProtectedPart:
    part: Part
    problem: Problem
    recoded: Recoded
    claim: Claim
    screening: Screening
    rows: Ints
    """The source's rows that are released, in their new order."""

    @property
    def rows_dropped(self) -> int:
        return self.problem.rows_in - len(self.rows)

    @cached_property
    def classes(self) -> Codes:
        """Each input row's class."""
        labels = [column for column in self.recoded.labels if column.name in self.claim.quasi]
        return classes_of(labels, self.part.people).groups.ids

    @cached_property
    def group_drops(self) -> list[GroupDrops]:
        """How each group fared, for every column that divides people into groups."""
        part = self.part
        exposed = [column for n in part.exposed if is_grouping(column := part.table.column(n))]
        columns = [*(groups_of(column.whole_ladder) for column in part.quasi), *exposed]
        dropped = np.flatnonzero(~self.recoded.kept)
        return [drop_rates(column, dropped) for column in columns]

    def labels(self) -> dict[str, pl.Series]:
        """The quasi columns as released."""
        return {column.name: column.take(self.rows).to_enum() for column in self.recoded.labels}

    def people(self) -> pl.DataFrame | None:
        """Each released row's person and weight, as the checker takes them."""
        people = self.part.people
        if people.ids is None:
            return None
        person = people.ids.gather(people.codes[self.rows])
        return pl.DataFrame({"person": person, "weight": people.weights[self.rows]})


@dataclass(frozen=True, eq=False)
class Protected:
    job: Job
    solution: Solution
    parts: tuple[ProtectedPart, ...]
    guarantee: Guarantee
    search_seconds: float

    @property
    def rows_in(self) -> int:
        return sum(each.problem.rows_in for each in self.parts)

    @property
    def rows_dropped(self) -> int:
        return sum(each.rows_dropped for each in self.parts)

    @property
    def loss(self) -> float:
        columns = [(each, column) for each in self.parts for column in each.part.quasi]
        losses = [each.recoded.column_losses[column.name] for each, column in columns]
        return overall_loss(losses, [column.importance for _, column in columns])

    @property
    def discernibility(self) -> int:
        sizes = [rows_by(p.classes, 0, p.problem.repeats, p.recoded.kept) for p in self.parts]
        return discernibility(np.concatenate(sizes), self.rows_in)

    @property
    def levels(self) -> Mapping[str, int]:
        """By column; a further table's columns are named `table.column`."""
        return {
            f"{each.part.name}.{name}" if at else name: level
            for at, each in enumerate(self.parts)
            for name, level in each.recoded.levels.items()
        }


def _shuffled(recoded: Recoded) -> Ints:
    rows = np.flatnonzero(recoded.kept)
    return rows.take(permutation(len(rows)))


def protect(job: Job) -> Protected:
    for part in job.parts:
        require_one_row_each(part)
    started = time.perf_counter()
    solver = Solver(job)
    if (solution := solver.solve()) is None:
        raise refusal(solver)
    seconds = time.perf_counter() - started
    with ThreadPoolExecutor(1) as beside:
        orders = beside.map(_shuffled, solution.tables)
        screenings = screened(job, solution)
    parts = []
    for part, problem, recoded, screening, rows in zip(
        job.parts, solution.problems, solution.tables, screenings, orders, strict=True
    ):
        claim = claim_of(job, solution, part, problem)
        parts.append(ProtectedPart(part, problem, recoded, claim, screening, rows))
    return Protected(job, solution, tuple(parts), guarantee_of(job, solution), seconds)
