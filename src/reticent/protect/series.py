"""A further release of a series: every cohort gets levels of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.check.release import listed_in
from reticent.core.arrays import Codes, Mask
from reticent.core.columns import Encoded, encode, factorize
from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.grouping import group
from reticent.core.text import folded_name
from reticent.core.unit import People
from reticent.hierarchies.ladder import Level
from reticent.protect.global_recoding import labelling
from reticent.protect.histories import HistorySorter, Shown
from reticent.protect.job import EarlierTable, Job, Past
from reticent.protect.linkage import Linkage
from reticent.protect.problem import Problem, QuasiColumn, Recoded, Recoding, share_of


@dataclass(frozen=True, eq=False)
class Cohort:
    """The people who were first shown in one release."""

    release: int
    people: int
    problems: tuple[Problem, ...]
    recoding: Recoding | None = None
    """None while too few newcomers wait for the next release."""


class Series:
    def __init__(self, job: Job, past: Past, problems: Sequence[Problem], linkage: Linkage) -> None:
        self._job, self._past, self._problems, self._linkage = job, past, problems, linkage
        people = linkage.people[len(problems) :]
        self._earlier = [self._shown(*pair) for pair in zip(past.tables, people, strict=True)]
        self.release = past.releases + 1
        self._first_shown = np.full(linkage.units, self.release)
        for table, shown, codes in zip(past.tables, self._earlier, people, strict=True):
            np.minimum.at(self._first_shown, codes[shown.problem.candidates], table.release)
        self._require_returning()
        self._require_still_protected()
        if not self.sorter(problems).past_holds():
            raise PrivacyError(
                "No release can follow: in the earlier ones, some people's histories already fail "
                "this standard, as happens when their rows carry different labels. Start a new "
                "series with `series = true` under [privacy], for other recipients."
            )

    def _require_returning(self) -> None:
        """Under new ids everyone would pass for a newcomer, and get a second set of labels."""
        now = np.concatenate(self._linkage.people[: len(self._problems)])
        if not (self._first_shown[now] < self.release).any():
            raise InputError(
                f"No id in {self._job.parts[0].people.column!r} was in the earlier releases. A "
                "series needs the same id for a person each time, so export the ids as before. If "
                "these really are all other people, release them without --after."
            )

    def _require_still_protected(self) -> None:
        """`person-columns` shows a quasi column in full once it varies within a person."""
        for part, problem in zip(self._job.parts, self._problems, strict=True):
            before = set(self._past.labels.filter(part=part.name)["column"])
            opened = before - {folded_name(column.name) for column in problem.quasi}
            if names := [q.name for q in part.quasi if folded_name(q.name) in opened]:
                raise PrivacyError(
                    f"This recipe would undo the earlier releases: they protected {listed(names)}, "
                    'and linkable = "person-columns" would not, since it varies within a person. '
                    "Make it the same in all of a person's rows, or drop it."
                )

    def _shown(self, table: EarlierTable, codes: Codes) -> Shown:
        (part,) = (part for part in self._job.parts if part.name == table.part)
        sensitive = tuple(
            replace(each, column=encode(table.sensitive[each.column.name]))
            for each in part.sensitive
            if each.column.name in table.sensitive.columns
        )
        own = group([codes], [self._linkage.units])
        shown = table.classes.is_not_null().to_numpy()
        problem = Problem(People(own.ids, own.size), (), sensitive, self._job.standard, (), shown)
        classes = table.classes.fill_null(0).cast(pl.Int32).to_numpy()
        return Shown(problem, group([classes], [int(classes.max()) + 1]), table.has_quasi)

    def sorter(self, problems: Sequence[Problem]) -> HistorySorter:
        return HistorySorter(problems, self._linkage, self._earlier)

    def cohorts(self) -> Iterator[Cohort]:
        """Oldest first. Those shown before share one `max_dropped`; newcomers have their own."""
        now = self._linkage.people[: len(self._problems)]
        firsts = [self._first_shown[codes] for codes in now]
        tables = list(zip(self._job.parts, self._problems, firsts, now, strict=True))
        for release in range(1, self.release + 1):
            problems, members = [], []
            for part, problem, first, people in tables:
                eligible = problem.candidates & (first == release)
                members.append(people[eligible])
                own = replace(problem, eligible=eligible)
                if release < self.release:
                    returning = np.count_nonzero(problem.candidates & (first < self.release))
                    labels = self._past.labels.filter(cohort=release, part=part.name)
                    own = replace(
                        own,
                        quasi=tuple(
                            _carried(q, labels.filter(column=folded_name(q.name)))
                            for q in own.quasi
                        ),
                        budget=share_of(own.standard.max_dropped, int(returning)),
                        caps=own.caps if release == 1 else (),
                    )
                problems.append(own)
            if people_in := len(np.unique(np.concatenate(members))):
                yield Cohort(release, people_in, tuple(problems))


def _carried(column: QuasiColumn, before: pl.DataFrame) -> QuasiColumn:
    """A ladder that starts from a cohort's last labels, since new values can move the bands."""
    if before.is_empty():
        return column
    ladder = column.ladder
    known = before.select("value", old="label", seen=True)
    rungs = [
        labelling(ladder, level).join(
            known, on="value", how="left", nulls_equal=True, maintain_order="left"
        )
        for level in range(len(ladder.levels))
    ]
    agreement = [len(r.filter("seen", pl.col("label").eq_missing(pl.col("old")))) for r in rungs]
    start = int(np.argmax(agreement))
    base, rung = ladder.levels[start], rungs[start]
    if agreement[start] < rung["seen"].count():
        labels = rung.select(pl.when("seen").then("old").otherwise("label")).to_series()
        codes, distinct = factorize(labels)
        base = Level(codes, distinct, np.bincount(codes), "as in the earlier releases")
    levels = [*ladder.levels[:start], base]
    for level in ladder.levels[start + 1 :]:
        if levels[-1].refines(level):
            levels.append(level)
    whole = (*column.whole_ladder.levels[: column.min_level], *levels)
    return QuasiColumn(replace(ladder, levels=whole), column.importance, column.min_level + start)


def merged(cohorts: Sequence[Cohort], table: int) -> Recoded:
    """One table with every cohort's rows under that cohort's labels."""
    answers = [(c.problems[table], c.recoding.tables[table]) for c in cohorts if c.recoding]
    problem, first = answers[0]
    labels, descriptions, losses, truths = [], {}, {}, {}
    for at, name in enumerate(column.name for column in problem.quasi):
        labels.append(_stitched([(p.candidates, r.labels[at]) for p, r in answers]))
        descriptions[name] = ", or ".join(dict.fromkeys(r.descriptions[name] for _, r in answers))
        losses[name] = 1 - sum(1 - r.column_losses[name] for _, r in answers)
        used = [labelling(p.quasi[at].whole_ladder, r.levels[name]) for p, r in answers]
        truths[name] = listed_in(*used)
    kept = np.logical_or.reduce([recoded.kept for _, recoded in answers])
    return Recoded(tuple(labels), kept, first.levels, descriptions, losses, truths)


def _stitched(pieces: Sequence[tuple[Mask, Encoded]]) -> Encoded:
    lookup, values = factorize(pl.concat([column.values.alias("label") for _, column in pieces]))
    codes, start = pieces[0][1].codes.copy(), 0
    for rows, column in pieces:
        codes[rows] = column.codes[rows] + start
        start += len(column.values)
    return replace(pieces[0][1], codes=lookup[codes], values=values)
