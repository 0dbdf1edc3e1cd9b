"""Reasons why a solved job may still not be released."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reticent.core.errors import PrivacyError
from reticent.core.unit import people_of
from reticent.io.cells import is_plain
from reticent.protect.job import Job, Part
from reticent.protect.problem import Recoded
from reticent.protect.solving import Solution
from reticent.risk.cells import Cells
from reticent.risk.headers import Topic, topics
from reticent.risk.identifiers import Kind, detect_in
from reticent.risk.screening import Objection, Screening, screen

_PERSONAL = (Kind.RECORD_NUMBER, Kind.NATIONAL_NUMBER)


def screened(job: Job, solution: Solution) -> list[Screening]:
    """For each table, what its kept columns give away. One that is not accepted is refused."""
    screenings = [_screened(part, job, solution) for part in job.parts]
    lines = [
        f"  - {objection.column!r} in {part.table.origin.name}: {objection.reason}"
        for part, screening in zip(job.parts, screenings, strict=True)
        for objection in screening.objections
        if objection.column not in part.accepted
    ]
    if lines:
        fix = 'Drop each, make it a quasi-identifier, or release it with accept = "your reason".'
        raise PrivacyError("\n".join(["These columns would undo the protection:", *lines, fix]))
    return screenings


def require_one_row_each(part: Part) -> None:
    """Do not take the holder's word for it where a person's own number repeats."""
    if part.people.column is not None:
        return
    for name in part.table.frame.columns:
        personal = not topics(name).isdisjoint((Topic.PERSON, Topic.RECORD_NUMBER))
        if (
            not personal
            or name in (*part.accepted, *part.keys)
            or not is_plain(part.table.frame[name])
        ):
            continue
        cells = Cells(part.table.column(name), part.people)
        repeats = cells.distinct < cells.filled
        if repeats and (found := detect_in(cells)) and found.kind in _PERSONAL:
            raise PrivacyError(
                f"Everyone is said to have one row, but {name!r} looks like a person's number, and "
                f"its {cells.filled:,} cells hold only {cells.distinct:,} values. Name it as the "
                'person; or, if it is not that, give it accept = "your reason".'
            )


def _screened(part: Part, job: Job, solution: Solution) -> Screening:
    shown = set(part.released) - set(part.keys)
    labels = solution.tables[job.parts.index(part)].labels
    own = screen(
        part.table,
        part.people,
        exposed=part.exposed,
        coarsened=[(part.table.column(each.name), each) for each in labels],
        dropped=[name for name in part.table.frame.columns if name not in shown],
        linkable=solution.history in ("multiset", "person-columns"),
        sensitive=[each.column.name for each in part.sensitive],
    )
    by_column: dict[str, Objection] = {}
    for objection in (*own.objections, *_across(part, job.parts, solution.tables)):
        by_column.setdefault(objection.column, objection)
    return replace(own, objections=tuple(by_column.values()))


def _across(part: Part, parts: Sequence[Part], tables: Sequence[Recoded]) -> Iterator[Objection]:
    """Objections to a table's columns, beside each person's first row of each joined table."""
    for other, recoded in zip(parts, tables, strict=True):
        ours, theirs = part.people.ids, other.people.ids
        joined = other is not part and part.keys and other.keys and recoded.labels
        if not joined or ours is None or theirs is None:
            continue
        first = np.unique(other.people.codes, return_index=True)[1]
        partner = ours.replace_strict(theirs, first, default=-1).to_numpy()[part.people.codes]
        rows = np.flatnonzero(partner >= 0)
        table, beside = part.table.take(rows), partner[rows]
        yield from screen(
            table,
            people_of(table, part.people.column, False),
            exposed=part.exposed,
            coarsened=[
                (other.table.column(labels.name).take(beside), labels.take(beside))
                for labels in recoded.labels
            ],
            dropped=(),
            linkable=True,
            sensitive=[each.column.name for each in part.sensitive],
        ).objections
