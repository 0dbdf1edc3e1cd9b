"""Randomizing categories: randomized response and the post-randomization method (PRAM)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from reticent.core.errors import InputError, listed
from reticent.core.randomness import uniform
from reticent.io.load import TableLike
from reticent.protect.perturbation.grids import significant
from reticent.protect.perturbation.subject import ALIKE, Perturbed, Subject
from reticent.report.words import percent
from reticent.risk.randomizers import Transition


def randomized_response(
    data: TableLike,
    *,
    columns: Sequence[str],
    truth: float,
    values: Sequence[Any] | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Keep each answer with the chance `truth`, or else draw one evenly from all the values.

    `values` lists the possible answers. Without it they are those in each column, and the output
    shows that each is held by someone. Answers come back as text, and blanks stay blank. Other
    arguments are as for `noise`.
    """
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    if values is not None and (isinstance(values, str) or not isinstance(values, Sequence)):
        raise InputError('`values` is a list of the possible answers, such as ["yes", "no"].')
    transitions = {
        name: Transition.response(_held(subject, name) if values is None else values, truth)
        for name in subject.columns
    }
    among = "those in the column" if values is None else listed(values, len(values))
    how = f"was kept with a chance of {percent(truth)}, and otherwise drawn evenly from {among}"
    return _randomized(subject, transitions, how)


def pram(
    data: TableLike,
    *,
    columns: Sequence[str],
    truth: float | None = None,
    matrix: Mapping[Any, Mapping[Any, float]] | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Change categories by a `matrix` of chances, `{true: {shown: chance}}`.

    With `truth` instead, an answer is kept with that chance, or else drawn by the column's own
    shares (to two significant digits), which therefore survive. That hides a rare value less well
    than `randomized_response` does. Other arguments are as for `noise`.
    """
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    if matrix is not None and truth is None:
        transitions = dict.fromkeys(subject.columns, Transition.of(matrix))
        rows = (
            f"{true} to {shown} {chance:g}"
            for true, row in matrix.items()
            for shown, chance in row.items()
        )
        return _randomized(subject, transitions, f"was redrawn with the chances {'; '.join(rows)}")
    if truth is None or matrix is not None:
        raise InputError("Give PRAM's chances in exactly one way: as `truth` or as `matrix`.")
    transitions = {}
    for name in subject.columns:
        held = _held(subject, name)
        counts = subject.table.column(name).counts[: len(held)]
        shares = significant(counts / counts.sum(), 2)
        transitions[name] = Transition.response(held, truth, shares / shares.sum())
    how = f"was kept with a chance of {percent(truth)}, and otherwise drawn by the column's shares"
    return _randomized(subject, transitions, how)


def _held(subject: Subject, name: str) -> list[str]:
    values = subject.table.column(name).values.drop_nulls().to_list()
    if len(values) < 2:
        raise InputError(
            f"Column {name!r} holds fewer than two values, so no answer could change. List the "
            "possible ones, or leave it out."
        )
    return values


def _randomized(subject: Subject, transitions: Mapping[str, Transition], how: str) -> Perturbed:
    changed = []
    for name, transition in transitions.items():
        units, size = subject.units([name]), len(transition.values)
        true = transition.places(subject.table.column(name))[units.first]
        if (true < 0).all():
            raise InputError(f"Column {name!r} holds no value. Leave it out.")
        # Row i of the matrix is laid out from i to i + 1, so that one search serves all rows.
        sums = transition.matrix.cumsum(axis=1)
        ends = (sums / sums[:, -1:] + np.arange(size)[:, None]).ravel()
        draws = np.maximum(true + uniform(len(true)), np.nextafter(true, size))
        shown = np.where(true < 0, size, np.searchsorted(ends, draws) % size)
        changed.append(pl.Series(name, [*transition.values, None]).gather(shown[units.ids]))
    trial = subject.trial(changed)
    done = f"Each answer in {listed(subject.columns)} {how}."
    result = subject.result(trial, done, trial.on_answers(transitions), ALIKE)
    return replace(result, transitions=transitions)
