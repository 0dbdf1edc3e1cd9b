"""Unbiased counts and itemset supports from randomized answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_ESTIMATED_CELLS, MAX_ESTIMATED_COLUMN_SETS
from reticent.core.result import Result
from reticent.io.load import TableLike
from reticent.protect.perturbation.reconstructing import mined
from reticent.protect.perturbation.subject import Perturbed
from reticent.report.words import count
from reticent.risk.randomizers import Transition


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Result):
    """Each `count` is unbiased, so it may be negative.

    Its `error` is the standard error from randomizing, if nobody has two rows that read the same.
    """

    table: pl.DataFrame
    rows: int

    def summary(self) -> str:
        return f"True counts, estimated from {count(self.rows, 'randomized row')}."


@dataclass(frozen=True, eq=False)
class Answers:
    name: str
    values: pl.Series
    places: Ints
    """Each row's position in `values`, or -1."""
    inverse: Floats | None
    """Of the transition's matrix, if the column was randomized."""


def counts(
    data: TableLike | Perturbed,
    *,
    columns: Sequence[str],
    transitions: Mapping[str, Transition] | None = None,
) -> Estimates:
    """Estimate how many rows truly hold each combination of values. Blanks are left out.

    Args:
        data: What `randomized_response` or `pram` returned, or its table.
        columns: The columns to cross. Those without a transition are taken to be true.
        transitions: How each column was randomized. A `Perturbed` knows it.
    """
    answers = answers_in(data, names(columns), transitions)
    if taken := [each.name for each in answers if each.name in ("count", "error")]:
        raise InputError(f"{listed(taken)} is the name of an output column. Rename it.")
    estimate, error = crossed(answers)
    cells = np.unravel_index(np.arange(estimate.size), estimate.shape)
    labels = {each.name: each.values.gather(at) for each, at in zip(answers, cells, strict=True)}
    table = pl.DataFrame({**labels, "count": estimate.ravel(), "error": error.ravel()})
    return Estimates(table, len(answers[0].places))


def itemsets(
    data: TableLike | Perturbed,
    *,
    columns: Sequence[str],
    min_count: float,
    max_length: int = 3,
    transitions: Mapping[str, Transition] | None = None,
) -> Estimates:
    """Find the sets of up to `max_length` items, each `column=value`, that reach `min_count`.

    Supports are estimated as by `counts`, level by level. Other arguments are as for `counts`.
    """
    require_number("min_count", min_count, above=0)
    require_number("max_length", max_length, least=1, whole=True)
    answers = answers_in(data, names(columns), transitions)
    found: list[tuple[list[str], float, float]] = []
    frequent: set[tuple[int, ...]] = {()}
    for size in range(1, min(int(max_length), len(answers)) + 1):
        grown = [
            (*known, added)
            for known in sorted(frequent)
            for added in range(known[-1] + 1 if known else 0, len(answers))
            if frequent.issuperset(combinations((*known, added), size - 1))
        ]
        if len(grown) > MAX_ESTIMATED_COLUMN_SETS:
            raise InputError("There are too many itemsets. Raise min_count or lower max_length.")
        frequent = set()
        for chosen in grown:
            own = [answers[at] for at in chosen]
            estimate, error = crossed(own)
            for cell in map(tuple, np.argwhere(estimate >= min_count).tolist()):
                items = [f"{a.name}={a.values[at]}" for a, at in zip(own, cell, strict=True)]
                found.append((items, estimate[cell], error[cell]))
                frequent.add(chosen)
    schema = pl.Schema({"items": pl.List(pl.String), "count": pl.Float64(), "error": pl.Float64()})
    table = pl.DataFrame(found, schema=schema, orient="row").sort("count", descending=True)
    return Estimates(table, len(answers[0].places))


def answers_in(
    data: TableLike | Perturbed,
    columns: Sequence[str],
    transitions: Mapping[str, Transition] | None,
) -> list[Answers]:
    table = mined(data)
    known = dict(data.transitions) if isinstance(data, Perturbed) else {}
    known |= {table.resolve(name): each for name, each in (transitions or {}).items()}
    if not columns:
        raise InputError("Name at least one column in `columns`.")
    if not all(isinstance(each, Transition) for each in known.values()) or not (
        known or transitions is not None or isinstance(data, Perturbed)
    ):
        raise InputError("Say how the columns were randomized: transitions={name: Transition}.")
    answers = []
    for column in map(table.column, dict.fromkeys(map(table.resolve, columns))):
        if (transition := known.get(column.name)) is None:
            if isinstance(data, Perturbed) and column.name in data.changed:
                raise InputError(
                    f"Column {column.name!r} was perturbed in a way counts cannot undo."
                )
            places = np.where(column.present, column.codes, -1).astype(np.int64)
            answers.append(Answers(column.name, column.values.drop_nulls(), places, None))
            continue
        if np.linalg.cond(transition.matrix) > 1e10:
            raise InputError(f"The answers in {column.name!r} no longer tell the values apart.")
        values, inverse = (
            pl.Series(transition.values),
            np.linalg.inv(transition.matrix).astype(np.float64),
        )
        answers.append(Answers(column.name, values, transition.places(column), inverse))
    return answers


def crossed(answers: Sequence[Answers]) -> tuple[Floats, Floats]:
    """The estimated table of true counts, and its standard errors."""
    shape = tuple(len(each.values) for each in answers)
    if math.prod(shape) > MAX_ESTIMATED_CELLS:
        raise InputError(
            f"Crossing {listed(each.name for each in answers)} gives more than "
            f"{MAX_ESTIMATED_CELLS:,} cells. Take fewer columns."
        )
    whole = np.all([each.places >= 0 for each in answers], axis=0)
    cells = np.zeros(int(whole.sum()), np.int64)
    for each in answers:
        cells = cells * len(each.values) + each.places[whole]
    seen = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    estimate = squares = seen.astype(np.float64)
    for axis, each in enumerate(answers):
        if each.inverse is not None:
            estimate = (estimate.swapaxes(axis, -1) @ each.inverse).swapaxes(axis, -1)
            squares = (squares.swapaxes(axis, -1) @ each.inverse**2).swapaxes(axis, -1)
    return estimate, np.sqrt(np.maximum(squares - estimate, 0))
