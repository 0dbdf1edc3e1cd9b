"""Whether mined counts, or differences between them, describe fewer than k people."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Codes, Mask
from reticent.core.errors import InputError
from reticent.core.grouping import order_by
from reticent.core.limits import MAX_COMPARED_PATTERNS, MAX_DISCLOSURES
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.io.baskets import Baskets, BasketsLike
from reticent.mine.basket_patterns import BasketPatterns
from reticent.mine.contrast import EmergingPatterns, classes
from reticent.mine.item_lists import ItemLists
from reticent.mine.occurring import OccurringPatterns
from reticent.mine.subgroup_discovery import Subgroups
from reticent.protect._channels import small_parts
from reticent.protect.basket_people import people_per_basket

_Row = tuple[list[str], list[str], int]
_Side = tuple[list[str], list[str], Mask]
_SCHEMA = pl.Schema(
    {"with": pl.List(pl.String), "without": pl.List(pl.String), "people": pl.Int64()}
)
_STRETCH = 8192


@dataclass(frozen=True, eq=False, repr=False)
class PatternCheck(Result):
    """`table` lists the small groups: the `people` who are `with` some things, `without` others."""

    table: pl.DataFrame
    k: int
    complete: bool
    """False if the list was cut short."""

    @property
    def passed(self) -> bool:
        return self.table.is_empty()

    def summary(self) -> str:
        if self.passed:
            return (
                f"No pattern, and no difference of patterns, describes fewer than {self.k} people. "
                "This is a check of these counts alone, not a guarantee."
            )
        return (
            f"{'' if self.complete else 'More than '}{self.table.height:,} groups of fewer than "
            f"{self.k} people can be counted from these patterns. Raise min_count, lower "
            "max_length, or mine with differential privacy."
        )


def check_patterns(
    patterns: OccurringPatterns[Any],
    data: BasketsLike,
    *,
    k: int = 11,
    person: str | None = None,
    one_row_per_person: bool = False,
) -> PatternCheck:
    """Look for groups of 1 to k - 1 people that a reader of a mined result could count.

    If 50 baskets hold tea and 49 hold tea and jam, the counts describe the one without jam.

    Args:
        patterns: A result of `rt.mine` that lists patterns.
        data: The data that was mined.
        k: The fewest people that a count may describe.
        person: The column that says whose row or basket it is.
        one_row_per_person: State that nobody has more than one row, or basket.
    """
    require_number("k", k, least=2, most=2**31, whole=True)
    if isinstance(patterns, BasketPatterns):
        found = _among_items(patterns, data, int(k), person, one_row_per_person)
    elif isinstance(patterns, OccurringPatterns):
        found = _among_patterns(patterns, data, int(k), person, one_row_per_person)
    else:
        raise InputError(f"Give patterns from rt.mine to check, not {type(patterns).__name__}.")
    rows = list(islice(found, MAX_DISCLOSURES + 1))
    table = pl.DataFrame(rows[:MAX_DISCLOSURES], _SCHEMA, orient="row").unique(maintain_order=True)
    return PatternCheck(table.sort("people", maintain_order=True), k, len(rows) <= MAX_DISCLOSURES)


def _require_mined(size: int, *totals: int) -> None:
    if size not in totals:
        raise InputError(
            f"The patterns were mined from {totals[0]:,} records, and this data has {size:,}. Give "
            "the data that was mined; if a record has several rows, name the person column."
        )


def _sides(target: str, positive: object, masks: tuple[Mask, Mask]) -> list[_Side]:
    """Counts are given for each class, so each is checked alone."""
    label = [f"{target} = {positive}"]
    return [(label, [], masks[0]), ([], label, masks[1])]


def _among_items(
    patterns: BasketPatterns, data: BasketsLike, k: int, person: str | None, one_each: bool
) -> Iterator[_Row]:
    baskets = patterns.as_baskets(data)
    people = people_per_basket(baskets, person, one_each).codes
    sides: list[_Side] = [([], [], np.ones(len(baskets), np.bool_))]
    if not isinstance(patterns, EmergingPatterns):
        _require_mined(len(baskets), patterns.total)
    elif patterns.target is None:
        _require_mined(len(baskets), patterns.total, patterns.total_other)
    else:
        masks = classes(baskets, patterns.target, patterns.positive)
        _require_mined(int(np.sum(masks)), patterns.total + patterns.total_other)
        sides = _sides(patterns.target, patterns.positive, masks)
    lists = ItemLists.of(patterns.item_lists(), baskets).outermost()
    for inside, outside, kept in sides:
        for held, lacked, count in _small_parts(lists, baskets.where(kept), people[kept], k):
            yield inside + held, outside + lacked, count


def _small_parts(lists: ItemLists, baskets: Baskets, people: Codes, k: int) -> Iterator[_Row]:
    """Any group that counts of a set's parts describe is a union of the set's finest groups.

    So if none of those is small, no pattern and no sum or difference within the set is.
    """
    by_person = np.argsort(people, stable=True)
    places = np.empty(len(people), np.int32)
    places[by_person] = np.arange(len(people))
    holders = places.repeat(baskets.lengths)[
        order_by(baskets.codes.view(np.int32), len(baskets.labels))
    ]
    # An item that the baskets lack has code -1, and so no holders.
    holder_starts = np.append(0, np.cumsum(baskets.counts))
    found = np.empty((MAX_DISCLOSURES + 1, 3), np.int64)
    room = np.empty((4, len(people) + 1), np.int64)
    used = small_parts(
        holder_starts, holders, lists.starts, lists.codes, people[by_person], k, room, found
    )
    labels = baskets.labels.cast(pl.String).to_list()
    for row, place, count in found[:used].tolist():
        basket = by_person[place]
        own = set(baskets.codes[baskets.starts[basket] : baskets.starts[basket + 1]].tolist())
        items = [code for code in lists[row].tolist() if code >= 0]
        yield (
            [labels[c] for c in items if c in own],
            [labels[c] for c in items if c not in own],
            count,
        )


def _among_patterns(
    patterns: OccurringPatterns[Any], data: Any, k: int, person: str | None, one_each: bool
) -> Iterator[_Row]:
    if patterns.table.height > MAX_COMPARED_PATTERNS:
        raise InputError(
            f"At most {MAX_COMPARED_PATTERNS:,} patterns of this kind can be compared pair by "
            'pair. Keep those that you will show, with rank(by="count", top=...).'
        )
    names, frame = patterns.names().to_list(), patterns.extend(data)
    people = people_of(Table(frame), person, one_each).codes
    covers = np.array([frame[name].to_numpy() for name in names], np.bool_).reshape(
        len(names), len(frame)
    )
    sides: list[_Side] = [([], [], np.ones(len(frame), np.bool_))]
    if isinstance(patterns, Subgroups):
        outcomes = patterns.outcomes(data)
        _require_mined(int((~np.isnan(outcomes)).sum()), patterns.total)
        sides = [([], [], ~np.isnan(outcomes))]
        if patterns.positive is not None:
            sides = _sides(patterns.target, patterns.positive, (outcomes == 1, outcomes == 0))
    elif person is None:
        _require_mined(len(frame), patterns.total)
    for inside, outside, kept in sides:
        for held, lacked, count in _small_differences(names, covers[:, kept], people[kept], k):
            yield inside + held, outside + lacked, count


def _small_differences(names: list[str], covers: Mask, people: Codes, k: int) -> Iterator[_Row]:
    """Take each cover from each that holds it, counting everybody and nobody as covers."""
    labels = [[], [], *([name] for name in names)]
    covers = np.vstack([np.ones(len(people), np.bool_), np.zeros(len(people), np.bool_), covers])
    shared = np.zeros((len(covers), len(covers)), np.int64)
    for first in range(0, len(people), _STRETCH):
        part = covers[:, first : first + _STRETCH].astype(np.float32)
        shared += (part @ part.T).astype(np.int64)
    sizes = shared.diagonal()
    rest = sizes[:, None] - sizes
    most_rows = np.sort(np.bincount(people))[::-1][: k - 1].sum()
    for wide, narrow in np.argwhere((shared == sizes) & (rest > 0) & (rest <= most_rows)):
        if (count := len(np.unique(people[covers[wide] & ~covers[narrow]]))) < k:
            yield labels[wide], labels[narrow], count
