"""A linkage attack: matching a table's classes with the people of a second table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Mask
from reticent.core.columns import Encoded
from reticent.core.errors import InputError, listed
from reticent.core.grouping import group
from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.risk.classes import Classes, classes_of
from reticent.risk.labels import covered, refuse_beyond_limit


@dataclass(frozen=True)
class Linkage:
    """What matching on the shared quasi columns achieves. A *candidate* is a person in the second
    table whose values fit one of a person's rows.
    """

    other: str
    other_people: int
    columns: tuple[str, ...]
    people_matched: int
    """Those with any candidate."""
    people_named: int
    """Those with a row that has exactly one candidate."""
    people_one_to_one: int
    """Of those, the ones whose candidate fits nobody else."""
    people_confirmed: int | None
    """Of those named, the ones whose candidate has their id; None if the tables share no id."""
    expected_matches: float
    """Right guesses when picking a candidate at random, if those matched are in both tables."""
    unmatched_rows: tuple[tuple[str, int], ...]
    """Columns, with their rows whose cell fits no value at all: perhaps it is coded differently."""


def link(quasi: Sequence[Encoded], classes: Classes, other: Table) -> Linkage:
    """Match the `classes` of `quasi` with `other` on the columns they share."""
    ours = [column for column in quasi if other.find(column.name) is not None]
    if not ours:
        raise InputError(
            f"{other.origin.name} has none of the quasi columns "
            f"({listed(column.name for column in quasi)}). Give the shared columns the same names."
        )
    if not len(other):
        raise InputError(f"{other.origin.name} has no rows to link with.")
    if len(ours) < len(quasi):
        classes = classes_of(ours, classes.people)
    theirs = [other.column(column.name) for column in ours]
    person = other.find(classes.people.column) if classes.people.column else None
    others = classes_of(theirs, people_of(other, person, person is None))
    fits = [covered(our.values, their) for our, their in zip(ours, theirs, strict=True)]

    pairs = _fitting_pairs(ours, classes.groups.first, theirs, others.members.first, fits)
    matched, candidate = pairs["node"].to_numpy(), others.member_person.take(pairs["record"])
    distinct = group([matched, candidate], [classes.count, others.people.count]).first
    matched, candidate = matched.take(distinct), candidate.take(distinct)
    candidates = np.bincount(matched, minlength=classes.count)
    sole = np.zeros(classes.count, np.int32)
    sole[matched] = candidate
    named = candidates == 1
    exclusive = _fits_one_person(classes, matched, candidate, others.people.count)
    chance = np.where(candidates > 0, 1 / np.maximum(candidates, 1), 0)
    unmatched = [
        (column.name, len(column) - int(column.counts[fit["label"].unique().to_numpy()].sum()))
        for column, fit in zip(ours, fits, strict=True)
    ]
    return Linkage(
        other=other.origin.name,
        other_people=others.people.count,
        columns=tuple(column.name for column in ours),
        people_matched=classes.people_in(candidates > 0),
        people_named=classes.people_in(named),
        people_one_to_one=classes.people_in(named & exclusive.take(sole)),
        people_confirmed=_confirmed(classes, others.people, np.where(named, sole, -1)),
        expected_matches=float(classes.worst_by_person(chance.take(classes.member_class)).sum()),
        unmatched_rows=tuple(entry for entry in unmatched if entry[1]),
    )


def _fitting_pairs(
    ours: list[Encoded],
    classes: Codes,
    theirs: list[Encoded],
    records: Codes,
    fits: list[pl.DataFrame],
) -> pl.DataFrame:
    """Each class (`node`) with each `record` that fits it; both are given by their first rows.

    Records walk down a tree of the classes, one column a level, so no pair that already differs
    is looked at again.
    """
    node = np.zeros_like(classes)
    pairs = pl.DataFrame({"record": np.arange(len(records), dtype=np.int32)})
    pairs = pairs.with_columns(node=pl.lit(0, pl.Int32))
    # The columns whose values fit the fewest labels go first, which keeps the pairs few.
    steps = zip(ours, theirs, fits, strict=True)
    for our, their, fit in sorted(steps, key=lambda step: len(step[2]) / len(step[1].values)):
        labels = our.codes.take(classes)
        # Classes differ, so the last level's nodes are numbered as the classes are.
        level = group([node, labels], [len(classes), len(our.values)])
        edges = pl.DataFrame({"node": node[level.first], "label": labels[level.first]})
        edges = edges.with_columns(child=pl.int_range(level.size, dtype=pl.Int32))
        values = their.codes.take(records.take(pairs["record"].to_numpy()))
        labels_of_value = np.bincount(fit["value"].to_numpy(), minlength=len(their.values))
        refuse_beyond_limit(int(labels_of_value.take(values).sum()) - len(records))
        pairs = (
            pairs.with_columns(value=values)
            .join(fit, on="value")
            .join(edges, on=["node", "label"])
            .select("record", node="child")
        )
        node = level.ids
    return pairs


def _fits_one_person(classes: Classes, matched: Codes, candidate: Codes, count: int) -> Mask:
    """Which candidates fit the rows of exactly one person."""
    person = classes.people.codes.take(classes.groups.first).take(matched)
    shared = classes.heads.take(matched) > 1
    lowest, highest = np.full(count, classes.people.count, np.int32), np.full(count, -1, np.int32)
    np.minimum.at(lowest, candidate, np.where(shared, -1, person))
    np.maximum.at(highest, candidate, person)
    return np.asarray(lowest == highest)


def _confirmed(classes: Classes, others: People, sole: Codes) -> int | None:
    """The people whose class's sole candidate (-1 for none) has their own id."""
    ours, theirs = classes.people.ids, others.ids
    if ours is None or theirs is None:
        return None
    namesake = ours.replace_strict(theirs, range(len(theirs)), default=-2).to_numpy()
    if not (namesake >= 0).any():
        return None
    right = sole.take(classes.member_class) == namesake.take(classes.member_person)
    return len(np.unique(classes.member_person[right]))
