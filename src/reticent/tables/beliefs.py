"""What a reader believes about a person, before and after seeing marginals.

People are independent draws from the prior. Given marginals, a person is then in each cell with
the probability of its expected share, which iterative proportional fitting finds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_TABLE_CELLS
from reticent.io.load import TableLike, load
from reticent.io.numbers import parse_numbers
from reticent.tables.dimensions import MISSING
from reticent.tables.layout import is_acyclic, widest
from reticent.tables.source import Source

PROBABILITY = "probability"
_MOST_SWEEPS = 500


@dataclass(frozen=True, eq=False)
class Beliefs:
    columns: list[str]
    labels: list[list[str]]
    counts: Floats
    """People, with one axis for each column."""
    prior: Floats
    prior_axes: frozenset[int]
    """The columns over which the prior is not uniform."""

    def posterior(self, marginals: Sequence[Sequence[int]]) -> Floats:
        fitted = self.prior * self.counts.sum()
        targets = [(span, margin(self.counts, span)) for span in widest(marginals)]
        for _ in range(_MOST_SWEEPS):
            misfit = 0.0
            for span, target in targets:
                now = margin(fitted, span)
                misfit = max(misfit, np.abs(now - target).max())
                fitted *= np.divide(target, now, out=np.zeros_like(now), where=now > 0)
            if misfit < 1e-10 * self.counts.sum():
                break
        return np.asarray(fitted / fitted.sum())

    def is_exact(self, marginals: Sequence[Sequence[int]]) -> bool:
        """Whether `posterior` is the posterior itself, and not its limit for many people."""
        spans, axes = widest(marginals), self.prior_axes
        cancels = any(axes <= set(span) for span in spans) or all(map(axes.isdisjoint, spans))
        return len(spans) <= 1 or (is_acyclic(spans) and cancels)


def margin(cells: Floats, span: Sequence[int]) -> Floats:
    return np.asarray(cells.sum(tuple(set(range(cells.ndim)) - set(span)), keepdims=True))


def beliefs_of(source: Source, prior: TableLike) -> Beliefs:
    sides = source.dimensions
    labels = [side.labels[:-1] for side in sides]
    stated, weights = _read_prior(prior, source.columns)
    for axis, texts in stated.items():
        labels[axis] = list(dict.fromkeys([*labels[axis], *texts]))
    shape = tuple(map(len, labels))
    if (size := math.prod(shape)) > MAX_TABLE_CELLS:
        raise InputError(
            f"The full table has {size:,} cells, and the limit is {MAX_TABLE_CELLS:,}. Use fewer "
            "columns or coarser categories."
        )
    cells = np.ravel_multi_index([side.codes for side in sides], shape)
    of_person = np.zeros(source.people.count, np.int64)
    of_person[source.people.codes] = cells
    if (of_person[source.people.codes] != cells).any():
        raise InputError(
            f"A person has rows that differ in {listed(source.columns)}. These marginals count "
            "people, so use columns that are the same in all of a person's rows."
        )
    counts = np.bincount(of_person, minlength=size).reshape(shape).astype(np.float64)
    chances = np.zeros([n if axis in stated else 1 for axis, n in enumerate(shape)])
    places = tuple(
        pl.Series(stated[axis], dtype=pl.Enum(each)).to_physical().to_numpy()
        if axis in stated
        else np.zeros(len(weights), np.int64)
        for axis, each in enumerate(labels)
    )
    np.add.at(chances, places, weights)
    chances = np.broadcast_to(chances, shape)
    if counts[chances == 0].any():
        raise InputError("The prior rules out a combination that the data hold. Give it a chance.")
    return Beliefs(source.columns, labels, counts, chances / chances.sum(), frozenset(stated))


def _read_prior(prior: TableLike, columns: list[str]) -> tuple[dict[int, list[str]], Floats]:
    if isinstance(prior, str) and prior == "uniform":
        return {}, np.ones(1)
    table = load(prior, expect=[PROBABILITY])
    chance = table.column(PROBABILITY)
    weights = parse_numbers(chance.values).to_numpy()[chance.codes]
    if not ((weights >= 0).all() and abs(weights.sum() - 1) <= 0.01):
        raise InputError(f"The prior's {PROBABILITY} must be numbers from 0 up that add up to 1.")
    found = {axis: name for axis, column in enumerate(columns) if (name := table.find(column))}
    if strange := set(table.frame.columns) - {chance.name, *found.values()}:
        raise InputError(f"The prior has {listed(strange)}, which is not among {listed(columns)}.")
    texts = {axis: table.column(name).to_text().fill_null(MISSING) for axis, name in found.items()}
    return {axis: text.to_list() for axis, text in texts.items()}, weights
