"""Beliefs about linked tables: tuples are independent, given each entity's degree."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logit

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_SURPRISE_CELLS
from reticent.surprise.beliefs import BIT, Beliefs, generator
from reticent.surprise.margins import fit_margins
from reticent.surprise.relational.database import Database, Relationship

_MOST_ROUNDS, _BATCH = 300, 8192


@dataclass(frozen=True, eq=False)
class Linked:
    """These entities, listed by type, are all linked wherever their types are related."""

    members: tuple[Ints, ...]


@dataclass(frozen=True, eq=False, repr=False)
class RelationalBeliefs(Beliefs[Linked, list[Ints]]):
    """For each relationship: its types, each entity's group, and the log odds by groups."""

    labels: pl.Series
    starts: Ints
    types: tuple[tuple[int, ...], ...]
    groups: tuple[Ints, ...]
    logits: tuple[Floats, ...]

    def information(self, pattern: Linked) -> float:
        total = 0.0
        for types, groups, bits in zip(self.types, self.groups, self._bits, strict=True):
            sides = [pattern.members[kind] for kind in types]
            cells = bits[np.ix_(*(groups[side] for side in sides))]
            if cells.size and self.known:
                held = [self._held[:, side] for side in sides]
                for at in np.flatnonzero(np.all([each.any(axis=1) for each in held], axis=0)):
                    cells[np.ix_(*(each[at] for each in held))] = 0
            total += float(cells.sum())
        return total

    def update(self, pattern: Linked) -> Self:
        """Conditioned on the pattern's links, exactly."""
        after = replace(self, known=(*self.known, pattern))
        vars(after)["_bits"] = self._bits
        return after

    def sample(self, *, seed: int = 0) -> list[Ints]:
        """For each relationship, its tuples of entities."""
        random, drawn = generator(seed), []
        for types, groups, logits in zip(self.types, self.groups, self.logits, strict=True):
            sides = [np.arange(*self.starts[kind : kind + 2]) for kind in types]
            _require_small([len(side) for side in sides])
            chances = expit(logits[np.ix_(*(groups[side] for side in sides))])
            for held in self._held:
                chances[np.ix_(*(held[side] for side in sides))] = 1
            drawn.append(
                np.argwhere(random.random(chances.shape) < chances) + self.starts[[*types]]
            )
        return drawn

    def require_about(self, database: Database) -> None:
        types = tuple(relationship.types for relationship in database.relationships)
        if types != self.types or not self.labels.equals(database.labels):
            raise InputError("These beliefs are about other tables or columns. Leave them out.")

    @cached_property
    def _bits(self) -> list[Floats]:
        return [np.abs(log_expit(logits)) / BIT for logits in self.logits]

    @cached_property
    def _held(self) -> Mask:
        held = np.zeros((len(self.known), len(self.labels)), np.bool_)
        for row, pattern in zip(held, self.known, strict=True):
            row[np.concatenate(pattern.members)] = True
        return held


def most_information(beliefs: RelationalBeliefs, sets: list[Ints]) -> Floats:
    """What each set of entities would tell if none were known; infinite with wider tuples."""
    if not sets or max(map(len, beliefs.types)) > 2:
        return np.full(len(sets), np.inf)
    entities, total = np.concatenate(sets), np.zeros(len(sets))
    owners = np.arange(len(sets)).repeat(list(map(len, sets)))
    kinds = np.searchsorted(beliefs.starts, entities, "right") - 1
    for types, groups, bits in zip(beliefs.types, beliefs.groups, beliefs._bits, strict=True):
        down, across = (
            csr_array((np.ones(own.sum()), (owners[own], groups[entities[own]])), (len(sets), size))
            for own, size in zip((kinds == kind for kind in types), bits.shape, strict=True)
        )
        possible = np.nan_to_num(bits, posinf=0)
        for part in (slice(at, at + _BATCH) for at in range(0, len(sets), _BATCH)):
            total[part] += across[part].multiply(down[part] @ possible).sum(axis=1)
    return total


def degree_beliefs(database: Database) -> RelationalBeliefs:
    groups, logits = zip(*(_fit(database, each) for each in database.relationships), strict=True)
    return RelationalBeliefs(
        "an analyst who knows every entity's degree in every relationship",
        (),
        database.labels,
        database.starts,
        tuple(relationship.types for relationship in database.relationships),
        groups,
        logits,
    )


def _fit(database: Database, relationship: Relationship) -> tuple[Ints, Floats]:
    counts = np.bincount(relationship.tuples.ravel(), minlength=len(database.labels))
    spans = [slice(*database.starts[kind : kind + 2]) for kind in relationship.types]
    degrees = [counts[span] for span in spans]
    *own, logits = fit_margins(*degrees) if len(degrees) == 2 else _fit_many(degrees)
    groups = np.zeros(len(counts), np.int64)
    for span, side in zip(spans, own, strict=True):
        groups[span] = side
    return groups, np.asarray(logits, float)


def _fit_many(degrees: list[Ints]) -> list[Ints | Floats]:
    """Each side's groups, then the log odds: a sum of multipliers, fitted one side at a time."""
    sums, groups, sizes = zip(
        *(np.unique(side, False, True, True) for side in degrees), strict=True
    )
    _require_small([len(side) for side in sums])
    weights = reduce(np.multiply.outer, [side.astype(float) for side in sizes])
    logits = reduce(np.add.outer, [np.where(side > 0, 0, -np.inf) for side in sums])
    logits += logit(min(degrees[0].sum() / weights.sum(), 0.5))
    for _ in range(_MOST_ROUNDS):
        worst = 0.0
        for axis, (wanted, size) in enumerate(zip(sums, sizes, strict=True)):
            others = tuple(at for at in range(len(sums)) if at != axis)
            chances = expit(logits)
            lack = wanted * size - (weights * chances).sum(axis=others)
            slope = (weights * chances * (1 - chances)).sum(axis=others)
            logits += np.expand_dims((lack / (slope + 1e-12)).clip(-1, 1), others)
            worst = max(worst, np.abs(lack / size).max())
        if worst < 1e-8:
            break
    return [*groups, logits]


def _require_small(shape: list[int]) -> None:
    if math.prod(shape) > MAX_SURPRISE_CELLS:
        raise InputError(
            f"A relationship has over {MAX_SURPRISE_CELLS:,} combinations. Use fewer columns in it."
        )
