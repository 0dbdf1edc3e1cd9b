"""The smallest sets of columns that single people out (SUDA's minimal sample uniques)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Codes
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.grouping import number_keys
from reticent.core.limits import MAX_UNIQUES_WORK
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.core.unit import People
from reticent.report.words import count
from reticent.risk._uniques import SEVERAL, credit, extend_keys, split_off
from reticent.risk.classes import Classes, classes_of

# Work is counted in visits to a distinct combination, not in seconds, so that results repeat.
_USUAL_WORK = 150_000_000
_WORK_PER_SET = 5_000


@dataclass(frozen=True, eq=False, repr=False)
class Uniques(Result):
    """Who is unique, and through which columns. It holds column names and counts, but no cell."""

    table: pl.DataFrame
    """`columns`, `size` and `people`: those whom the set singles out though no part of it does.
    Smallest sets first, then those with most people."""
    people_unique: int
    """Those who are unique over all the columns together."""
    people_by_size: tuple[int, ...]
    """At position i, the people whose smallest such set has i + 1 columns."""
    contributions: Mapping[str, float]
    """The share of the SUDA score that comes from sets with each column, largest first."""
    max_size: int
    """The size up to which every set was tried."""
    smallest_by_row: Codes
    """The size of the smallest set that singles out each row's person by that row; 0 if none."""

    @property
    def people_beyond(self) -> int:
        """Unique people who need more than `max_size` columns."""
        return self.people_unique - sum(self.people_by_size)

    def summary(self) -> str:
        return (
            f"Unique over all {count(len(self.contributions), 'column')}: "
            f"{count(self.people_unique, 'person', 'people')}, of whom "
            f"{sum(self.people_by_size):,} through at most {count(self.max_size, 'column')}."
        )


def minimal_uniques(
    columns: Sequence[Encoded], people: People, max_size: int | None = None
) -> Uniques:
    """Find each set of columns in which one person alone holds their values, and no smaller does.

    Sets of up to `max_size` columns are tried; by default as many as take about a second. A
    missing value is a value of its own.
    """
    return uniques_of(columns, classes_of(columns, people), max_size)


def uniques_of(columns: Sequence[Encoded], classes: Classes, max_size: int | None) -> Uniques:
    """As `minimal_uniques`, for rows that are already grouped by all of `columns`."""
    first, people = classes.groups.first, classes.people
    owners = np.where(classes.heads == 1, people.codes.take(first), SEVERAL).astype(np.int32)
    # A constant column parts nobody, unless there is only one person to begin with.
    alone = np.count_nonzero(people.rows) == 1
    useful = [column for column in columns if alone or len(column.values) > 1]
    depth = _depth(len(useful), classes.count, max_size)
    found, smallest = _search(useful, first, owners, people.count, depth)
    depth = depth if depth < len(useful) else min(max_size or len(columns), len(columns))

    by_person = np.full(people.count, depth + 1, np.int32)
    np.minimum.at(by_person, owners[smallest > 0], smallest[smallest > 0])
    found.sort(key=lambda entry: (len(entry[0]), -entry[1]))
    sets = pl.Series([names for names, _ in found], dtype=pl.List(pl.String))
    singled = pl.Series([people for _, people in found], dtype=pl.Int64)
    return Uniques(
        table=pl.DataFrame({"columns": sets, "size": sets.list.len(), "people": singled}),
        people_unique=classes.people_in(classes.heads == 1),
        people_by_size=tuple(np.bincount(by_person, minlength=depth + 2)[1:-1].tolist()),
        contributions=_contributions([column.name for column in columns], found),
        max_size=depth,
        smallest_by_row=smallest.take(classes.groups.ids),
    )


def _depth(width: int, combinations: int, wanted: int | None) -> int:
    def deepest(budget: int) -> int:
        for size in range(1, width + 1):
            budget -= math.comb(width, size) * (combinations + _WORK_PER_SET)
            if budget < 0:
                return max(size - 1, 1)
        return width

    if wanted is None:
        return deepest(_USUAL_WORK)
    if min(wanted, width) > deepest(MAX_UNIQUES_WORK):
        raise InputError(
            f"There are too many sets of up to {wanted} of these {width} columns to try. Ask for "
            f"sets of at most {deepest(MAX_UNIQUES_WORK)}, or name fewer columns."
        )
    return min(wanted, width)


def _search(
    columns: Sequence[Encoded], first: Codes, owners: Codes, people: int, depth: int
) -> tuple[list[tuple[list[str], int]], Codes]:
    """The sets with their people, and the size of each combination's smallest set."""
    codes = [column.codes.take(first) for column in columns]
    smallest, credited = np.zeros(len(first), np.int32), np.zeros(people, np.int32)
    # For each set of columns, one bit per combination: whether the set singles it out. A set
    # that leaves nobody to single out has no entry, and nor has any set that contains it.
    unique = {frozenset[int](): np.zeros(len(first) // 8 + 1, np.uint8)}
    found: list[tuple[list[str], int]] = []
    tried = 0

    def visit(chosen: frozenset[int], rows: Codes, ids: Codes, groups: int) -> None:
        nonlocal tried
        # Adding only earlier columns reaches every set after all of its subsets.
        for added in range(min(chosen, default=len(columns))):
            wider = chosen | {added}
            parts = [wider - {left_out} for left_out in wider]
            if not all(part in unique for part in parts):
                continue
            tried += 1
            show(f"{tried:,} sets tried")
            size = len(columns[added].values)
            keys, space = extend_keys(rows, ids, codes[added], size), groups * size
            if space <= len(rows):  # Few enough to serve as the groups' numbers.
                finer = keys.astype(np.int32)
            else:
                finer, firsts = number_keys(keys, space)
                space = len(firsts)
            alone, open_rows, open_ids = split_off(rows, finer, space, owners, len(wider) < depth)
            flags = np.bitwise_or.reduce([unique[part] for part in parts])
            if singled := credit(alone, flags, len(wider), smallest, owners, credited, tried):
                found.append(([columns[at].name for at in sorted(wider)], singled))
            if len(open_rows):
                unique[wider] = flags
                visit(wider, open_rows, open_ids, space)

    if (owners != SEVERAL).any():
        with progress("Looking for columns that single people out") as show:
            visit(frozenset(), np.arange(len(first), dtype=np.int32), np.zeros_like(first), 1)
    return found, smallest


def _contributions(names: list[str], found: list[tuple[list[str], int]]) -> dict[str, float]:
    """A set of s among d columns scores in proportion to (d - s)! for each of its people."""
    scores, total = dict.fromkeys(names, 0.0), 0.0
    for columns, people in found:
        score = people / math.perm(len(names), len(columns))
        total += score
        for name in columns:
            scores[name] += score
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    return {name: score / total if score else 0.0 for name, score in ranked}
