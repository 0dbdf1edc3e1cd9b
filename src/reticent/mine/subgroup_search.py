"""Turning a table into bit sets, and running the search for subgroups on every core."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.bits import BLOCK_BITS, BLOCK_WORDS, Words, empty_words
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.limits import MAX_COVER_CELLS, MAX_SUBGROUP_CONDITIONS
from reticent.core.progress import progress
from reticent.core.threads import cores, mapped
from reticent.mine import _subgroups as kernels
from reticent.mine.conditions import Condition, cuts_of, holds_numbers, numbers_of


@dataclass(frozen=True)
class Aim:
    top: int
    longest: int
    min_count: int
    size_weight: float
    redundant: bool


class Choices(NamedTuple):
    """A column's conditions."""

    column: Encoded
    conditions: list[Condition]
    slots: Ints
    """Each value's condition or, in a column of numbers, its bin; -1 for none."""


class Best(NamedTuple):
    conditions: list[Condition]
    size: int
    mean: float


def choices_of(column: Encoded, categorical: Collection[str], bins: int, min_count: int) -> Choices:
    if column.name in categorical or not holds_numbers(column):
        common = (column.counts >= min_count) & (column.counts < len(column))
        common[column.values.count() :] = False
        conditions = [Condition(column.name, "=", value) for value in column.values.filter(common)]
        return Choices(column, conditions, np.where(common, np.cumsum(common) - 1, -1))
    numbers = numbers_of(column)
    cuts = cuts_of(numbers, column, bins)
    conditions = [Condition(column.name, "<=", cut) for cut in cuts.tolist()]
    conditions += [Condition(column.name, ">", cut) for cut in cuts.tolist()]
    slots = np.where(np.isnan(numbers) | (not conditions), -1, np.searchsorted(cuts, numbers))
    return Choices(column, conditions, slots)


def best_subgroups(
    columns: Sequence[Choices], outcomes: Floats, aim: Aim, *, binary: bool
) -> list[Best]:
    """The subgroups in which the mean outcome is highest. A row whose outcome is NaN is in none."""
    conditions = [condition for choices in columns for condition in choices.conditions]
    _require_room(columns, len(conditions), len(outcomes))
    known = ~np.isnan(outcomes)
    total, longest = int(known.sum()), min(aim.longest, max(len(conditions), 1))
    places, lead, ordered = _order(outcomes, known, binary=binary)
    blocks = len(ordered) // BLOCK_BITS
    width, workers = blocks * BLOCK_WORDS, cores()
    bits = empty_words((len(conditions) + 1 + workers * (longest + 1)) * width)
    sets = bits.reshape(-1, width)
    _fill(sets, columns, places, known)

    mean = outcomes[known].mean()
    gains = np.array([ordered[0], ordered[lead * BLOCK_BITS]]) - mean if binary else ordered - mean
    sizes = np.arange(total + 1).clip(1)
    weights = (sizes / total) ** aim.size_weight / sizes
    shape = np.array([len(conditions), blocks, lead, aim.min_count, longest, aim.redundant])
    floors = np.zeros(workers + 1)

    def work(worker: int) -> list[tuple[float, list[int]]]:
        qualities, kept = np.zeros(aim.top + 1), np.zeros((aim.top + 1, longest + 1), np.int64)
        listed = np.tile(np.arange(len(conditions)), (longest + 1, 1))
        kernels.search(
            bits, (len(conditions) + 1 + worker * (longest + 1)) * width, shape, gains, weights,
            worker, floors, qualities, kept, listed, np.zeros(listed.shape),
            *np.zeros((3, longest + 1), np.int64),
        )  # fmt: skip
        return list(zip((-qualities[:-1]).tolist(), kept[:-1].tolist(), strict=True))

    with progress("Searching for subgroups"):
        heaps = mapped(work, range(workers), stop=lambda: floors.fill(np.inf))
    best = []
    for _, (length, *chosen) in sorted(entry for heap in heaps for entry in heap)[: aim.top]:
        if length:
            cover = np.bitwise_and.reduce(sets[chosen[:length]]).astype("<u8").view(np.uint8)
            own = ordered.compress(np.unpackbits(cover, bitorder="little").view(np.bool_))
            best.append(Best([conditions[at] for at in chosen[:length]], len(own), own.mean()))
    return best


def _require_room(columns: Sequence[Choices], conditions: int, rows: int) -> None:
    if conditions > MAX_SUBGROUP_CONDITIONS or conditions * rows > MAX_COVER_CELLS:
        widest = max(columns, key=lambda choices: len(choices.conditions))
        raise InputError(
            f"{conditions:,} conditions on {rows:,} rows are too many; column "
            f"{widest.column.name!r} gives {len(widest.conditions):,}. Leave columns out (ignore), "
            "raise min_count, or take a sample."
        )


def _order(outcomes: Floats, known: Mask, *, binary: bool) -> tuple[Ints, int, Floats]:
    """Each row's bit, the number of blocks of hits if binary, and the outcome at each bit."""
    places, lead = np.empty(len(outcomes), np.int64), 0
    if binary:
        hit = outcomes == np.nanmax(outcomes)
        hits, others = np.flatnonzero(hit), np.flatnonzero(~hit)
        lead = -(-len(hits) // BLOCK_BITS)
        places[hits], places[others] = np.arange(len(hits)), np.arange(len(others))
        places[others] += lead * BLOCK_BITS
    else:
        places[np.argsort(-outcomes)] = np.arange(len(outcomes))
    ordered = np.full((places.max() // BLOCK_BITS + 1) * BLOCK_BITS, np.nanmin(outcomes))
    ordered[places[known]] = outcomes[known]
    return places, lead, ordered


def _fill(sets: Words, columns: Sequence[Choices], places: Ints, known: Mask) -> None:
    """A set per condition, then that of all rows. The next takes the values without a condition."""
    everyone = sum(len(choices.conditions) for choices in columns)
    width, first = sets.shape[1], 0
    sets.fill(0)
    offsets = np.array([everyone + 1, everyone]) * width
    kernels.set_rows(known.astype(np.int32), places, offsets, sets.ravel())
    for column, conditions, slots in columns:
        offsets = np.where(slots < 0, everyone + 1, first + slots) * width
        kernels.set_rows(column.codes, places, offsets, sets.ravel())
        own = sets[first : first + len(conditions)]
        if conditions and conditions[0].relation != "=":
            cuts = len(conditions) // 2
            below = np.bitwise_or.accumulate(own[: cuts + 1])
            own[:cuts], own[cuts:] = below[:cuts], below[cuts] ^ below[:cuts]
        own &= sets[everyone]
        first += len(conditions)
