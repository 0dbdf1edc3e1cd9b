"""From a job to labels and kept rows: choosing what must be protected, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reticent.check.claim import History
from reticent.core.arrays import Mask
from reticent.core.errors import InputError
from reticent.core.grouping import group
from reticent.core.randomness import permutation
from reticent.core.unit import People
from reticent.protect.by_class import can_pass_by_class, recoder_of
from reticent.protect.global_recoding import ClassSorter, at_levels, can_pass, recode_globally
from reticent.protect.histories import HistorySorter
from reticent.protect.job import Job, Part
from reticent.protect.landscape import Sorter
from reticent.protect.linkage import linkage_of
from reticent.protect.problem import Problem, QuasiColumn, Recoded, Recoding
from reticent.protect.series import Cohort, Series, merged


@dataclass(frozen=True, eq=False)
class Solution:
    problems: tuple[Problem, ...]
    """For each table, what was protected; a cap on rows per person shows in `eligible`."""
    tables: tuple[Recoded, ...]
    """These cover every quasi column, also one that `person-columns` leaves unprotected."""
    optimal: bool
    cohorts: tuple[Cohort, ...]
    history: History | None
    joins_people: bool


class Solver:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.linkage = linkage_of(job)
        self.history = self.linkage.history if self.linkage else None
        self._by_class = job.standard.method != "global"
        if self._by_class and self.linkage:
            cause = "a series of releases" if job.series else "rows that a pseudonym joins"
            fix = "release once, outside a series" if job.series else "drop the pseudonym"
            raise InputError(
                f'method = "{job.standard.method}" cannot protect {cause}: labels that differ from '
                f'class to class would make histories unique. Use method = "global", or {fix}.'
            )
        if job.person_columns_only and self.history != "person-columns":
            raise InputError(
                'linkable = "person-columns" is for rows that a pseudonym joins, and none does '
                "here. Remove the setting."
            )
        self.problems = tuple(map(self._problem, job.parts))
        if job.person_columns_only and not any(problem.quasi for problem in self.problems):
            raise InputError(
                'linkable = "person-columns" would protect nothing: no quasi column is constant '
                "for every person. Make one so (a birth year in place of an age), or drop the "
                "pseudonym."
            )
        for part in job.parts:
            if not part.quasi and not (self.linkage and any(p.quasi for p in job.parts)):
                raise InputError(
                    f"No column of {part.table.origin.name} is a quasi-identifier, so nothing in "
                    "it would be protected. Name the columns that an outsider could know, such "
                    "as age, sex and area."
                )
        self.series = None
        if job.past and self.linkage:
            self.series = Series(job, job.past, self.problems, self.linkage)
        self.stuck: Cohort | None = None
        """The cohort that could not be released, if one could not."""

    def _problem(self, part: Part) -> Problem:
        quasi = part.quasi
        if self.job.person_columns_only:
            quasi = tuple(column for column in quasi if _constant(column, part.people))
        eligible = _within_cap(part.people, self.job.max_rows_per_person, self.job.series)
        return Problem(part.people, quasi, part.sensitive, self.job.standard, part.caps, eligible)

    def _sorters(self, problems: Sequence[Problem]) -> list[Sorter]:
        if self.series:
            return [self.series.sorter(problems)]
        if self.linkage:
            return [HistorySorter(problems, self.linkage)]
        return [ClassSorter(problem) for problem in problems]

    def _recode(self, problems: Sequence[Problem]) -> Recoding | None:
        answers = []
        attempts = (
            (recoder_of(problem).recode() for problem in problems)
            if self._by_class
            else map(recode_globally, self._sorters(problems))
        )
        for answer in attempts:
            if answer is None:
                return None
            answers.append(answer)
        tables = tuple(table for answer in answers for table in answer.tables)
        return Recoding(tables, all(answer.optimal for answer in answers))

    def can_pass(self) -> bool:
        """A quick test that is enough for `solve` to succeed."""
        if self.series:
            return self.solve() is not None
        if self._by_class:
            return all(map(can_pass_by_class, self.problems))
        return all(map(can_pass, self._sorters(self.problems)))

    def solve(self) -> Solution | None:
        """The least-damaged answer, or None if the standard cannot be met."""
        everyone = Cohort(1, 0, self.problems)
        cohorts: list[Cohort] = []
        spent = [0] * len(self.problems)
        for cohort in self.series.cohorts() if self.series else [everyone]:
            newcomers = self.series is not None and cohort.release == self.series.release
            if newcomers and cohort.people < self.job.standard.k:
                cohorts.append(cohort)
                continue
            problems = tuple(
                p if p.budget is None else replace(p, budget=p.budget - used)
                for p, used in zip(cohort.problems, spent, strict=True)
            )
            if (recoding := self._recode(problems)) is None:
                self.stuck = cohort
                return None
            for at, (problem, table) in enumerate(zip(problems, recoding.tables, strict=True)):
                spent[at] += int(np.count_nonzero(problem.candidates & ~table.kept))
            cohorts.append(replace(cohort, recoding=recoding))
        answers = [cohort.recoding for cohort in cohorts if cohort.recoding]
        if not any(table.kept.any() for answer in answers for table in answer.tables):
            return None
        tables = answers[0].tables
        if len(answers) > 1:
            tables = tuple(merged(cohorts, at) for at in range(len(tables)))
        return Solution(
            self.problems,
            tuple(map(_with_unprotected, self.job.parts, self.problems, tables)),
            all(answer.optimal for answer in answers),
            tuple(cohorts),
            self.history,
            self.linkage is not None and self.linkage.joins_people,
        )


def _constant(column: QuasiColumn, people: People) -> bool:
    finest = column.ladder.at(0)
    return (
        group([people.codes, finest.codes], [people.count, len(finest.values)]).size == people.count
    )


def _within_cap(people: People, cap: int | None, series: bool) -> Mask | None:
    """At most `cap` rows of each person: a fair choice, or in a series always their first."""
    if cap is None or people.rows.max() <= cap:
        return None
    shuffled = (np.arange if series else permutation)(len(people.codes))
    by_person = shuffled[np.argsort(people.codes[shuffled], kind="stable")]
    turn = np.arange(len(by_person)) - np.repeat(np.cumsum(people.rows) - people.rows, people.rows)
    chosen = np.zeros(len(by_person), np.bool_)
    chosen[by_person[turn < cap]] = True
    return chosen


def _with_unprotected(part: Part, problem: Problem, recoded: Recoded) -> Recoded:
    """Add the quasi columns that were left out of the problem, at their finest allowed level."""
    protected = {column.name for column in problem.quasi}
    others = tuple(column for column in part.quasi if column.name not in protected)
    if not others:
        return recoded
    rest = at_levels(replace(problem, quasi=others), np.zeros(len(others), np.int64), recoded.kept)
    labels = {column.name: column for column in (*recoded.labels, *rest.labels)}
    return Recoded(
        tuple(labels[column.name] for column in part.quasi),
        recoded.kept,
        {**recoded.levels, **rest.levels},
        {**recoded.descriptions, **rest.descriptions},
        {**recoded.column_losses, **rest.column_losses},
        {**recoded.truths, **rest.truths},
    )
