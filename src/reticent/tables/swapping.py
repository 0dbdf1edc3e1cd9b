"""`rt.tables.swap`: people trade values, and the chosen marginals stay as they were."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Codes, Ints
from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.grouping import group
from reticent.core.guarantee import Guarantee
from reticent.core.randomness import permutation
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.io.load import TableLike, load
from reticent.report.words import count, percent
from reticent.tables.source import Spans, spans_of


@dataclass(frozen=True, eq=False, repr=False)
class Swapped(Result):
    """`table` holds the swapped columns and those of the marginals, with its rows shuffled."""

    table: pl.DataFrame
    guarantee: Guarantee
    swapped_people: int
    linked: float
    """The share of people whose swapped values a reader guesses from their other columns."""
    linked_before: float

    def summary(self) -> str:
        return (
            f"{count(self.swapped_people, 'person', 'people')} traded values. A reader who knows "
            f"the other columns guesses them for {percent(self.linked)} of people; before, "
            f"{percent(self.linked_before)}. There is no formal guarantee."
        )


def swap(
    data: TableLike,
    *,
    columns: str | Sequence[str],
    marginals: Spans,
    share: float = 0.2,
    person: str | None = None,
    one_row_per_person: bool = False,
) -> Swapped:
    """Let random pairs of people trade their values of `columns`, keeping every marginal exact.

    Partners agree in the other columns of each marginal that holds a swapped column.

    Args:
        columns: The columns whose values are traded, all together.
        marginals: The columns of each table of counts that must not change.
        share: The share of people to swap, as far as they have partners.
    """
    require_number("share", share, above=0, most=1)
    wanted = [names(columns), *spans_of(marginals)]
    table = load(data, expect=[name for span in wanted for name in span])
    people = people_of(table, person, one_row_per_person)
    moved, *spans = ({table.resolve(name) for name in span} for span in wanted)
    others = set().union(*spans) - moved
    if not moved or not len(table):
        raise InputError("Name a column to swap, in a table that has rows.")
    if people.column in moved | others:
        raise InputError(f"{people.column!r} identifies people, so it cannot be in the result.")
    matched = set().union(*(span for span in spans if span & moved)) - moved
    values, agreed, rest = (_combinations(table, each) for each in (moved, matched, others))
    row_of = np.zeros(people.count, np.int64)
    row_of[people.codes] = np.arange(len(table))
    own_row = row_of[people.codes]
    if (values[own_row] != values).any() or (agreed[own_row] != agreed).any():
        raise InputError(
            f"A person has rows that differ in {listed(sorted(moved | matched))}. People are "
            "swapped whole, so use columns that are the same in all of a person's rows."
        )
    # Partners have equally many rows, or counts of rows would change.
    strata = agreed[row_of].astype(np.int64) * (people.rows.max() + 1) + people.rows
    left, right = _pairs(
        strata, values[row_of], rest[row_of], int(np.ceil(share * people.count / 2))
    )
    if not len(left):
        raise PrivacyError(
            "These marginals leave nobody a partner whose swap would change the table. Keep fewer "
            "marginals, or add a column that shares none with the swapped ones."
        )
    row_of[left], row_of[right] = row_of[right], row_of[left]
    donor, order = row_of[people.codes], permutation(len(table))
    frame = pl.DataFrame(
        table.column(name).to_text().gather(donor[order] if name in moved else order)
        for name in table.frame.columns
        if name in moved | others
    )
    linked = _guessed(rest, values[donor], values, people)
    guarantee = Guarantee(
        (
            f"Random pairs of people traded their {listed(sorted(moved))}; the others' rows are "
            "as they were. The chosen marginals are exact, small counts too.",
            f"A reader who picks a row with a person's other values is right {percent(linked)} "
            "of the time.",
        ),
        people.description,
        "a reader who knows a person's other columns, and not who was swapped",
        formal=False,
    )
    return Swapped(frame, guarantee, 2 * len(left), linked, _guessed(rest, values, values, people))


def _combinations(table: Table, columns: set[str]) -> Codes:
    if not columns:
        return np.zeros(len(table), np.int32)
    encoded = [table.column(name) for name in sorted(columns)]
    return group([each.codes for each in encoded], [len(each.values) for each in encoded]).ids


def _pairs(strata: Ints, values: Codes, rest: Codes, wanted: int) -> tuple[Ints, Ints]:
    """Random pairs within strata, whose trade changes the table."""
    free, found = np.ones(len(strata), np.bool_), np.zeros((0, 2), np.int64)
    for _ in range(30):
        if len(found) >= wanted:
            break
        waiting = np.flatnonzero(free)[permutation(int(free.sum()))]
        waiting = waiting[np.argsort(strata[waiting], kind="stable")]
        rank = np.arange(len(waiting)) - np.searchsorted(strata[waiting], strata[waiting])
        first = np.flatnonzero(rank[:-1] % 2 == 0)
        a, b = waiting[first], waiting[first + 1]
        good = (strata[a] == strata[b]) & (values[a] != values[b]) & (rest[a] != rest[b])
        pairs = np.c_[a[good], b[good]]
        found = np.r_[found, pairs[permutation(len(pairs))]]
        free[pairs] = False
    return found[:wanted, 0], found[:wanted, 1]


def _guessed(rest: Codes, released: Codes, true: Codes, people: People) -> float:
    """The chance that a random released row with a person's other values has their true ones."""
    width = len(rest)
    pairs = group([np.r_[rest, rest], np.r_[released, true]], [width, width])
    hits = np.bincount(pairs.ids[:width], minlength=pairs.size)[pairs.ids[width:]]
    return float(np.average(hits / np.bincount(rest)[rest], weights=people.weights))
