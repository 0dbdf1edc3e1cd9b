"""Linear masking: a random projection, and the general form A D B + C."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError, listed
from reticent.io.load import TableLike
from reticent.protect.perturbation.additive import ONE_DRAW, unit_noise
from reticent.protect.perturbation.grids import on_grid, significant
from reticent.protect.perturbation.subject import Perturbed, Subject
from reticent.risk.filtering import standardized
from reticent.risk.randomizers import Noise


def project(
    data: TableLike,
    *,
    columns: Sequence[str],
    dimensions: int,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Replace the columns by `dimensions` random mixtures, named `component_1` and so on.

    Distances between the standardized rows survive roughly. The matrix is drawn, used and
    forgotten. Blanks are refused. Other arguments are as for `noise`.
    """
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    width = len(subject.columns)
    if width < 2:
        raise InputError("A projection mixes columns, so it needs at least two.")
    require_number("dimensions", dimensions, least=1, most=width - 1, whole=True)
    secret = unit_noise("normal", width, int(dimensions)) / math.sqrt(dimensions)
    mixed = standardized(_complete(subject)) @ secret
    named = zip(_components(subject, mixed), mixed.T, strict=True)
    trial = subject.trial(on_grid(name, numbers, 0.1) for name, numbers in named)
    done = (
        f"{listed(subject.columns)} was standardized and projected onto {dimensions:g} secret "
        "random directions."
    )
    repeats = "All rows are projected alike, so a person's equal rows can be told to be equal."
    return subject.result(trial, done, trial.known_samples(2 * width), repeats)


def mask(
    data: TableLike,
    *,
    columns: Sequence[str],
    a: Any = None,
    b: Any = None,
    c: Any = None,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Return A D B + C, where D holds the columns. None of the three is kept in the result.

    Args:
        a: Mixes rows: an array or a SciPy sparse matrix, with a column for each row of D. The
            attacks take each output row to be about the row that weighs most in it.
        b: Mixes columns: an array with a row for each. The output is named `component_1` and on.
        c: What is added: an array of the output's shape, or an `rt.risk.Noise` to draw from.

    Blanks are refused. Other arguments are as for `noise`.
    """
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    parts = [letter for letter, part in zip("ABC", (a, b, c), strict=True) if part is not None]
    if not parts:
        raise InputError("Give at least one of a, b and c, or nothing would change.")
    masked, rows = _complete(subject), np.arange(len(subject.table))
    if a is not None:
        if subject.keep:
            raise InputError("`keep` cannot be used with `a`, whose rows are not the source's.")
        a = _matrix("a", a, None, len(masked))
        masked, rows = np.asarray(a @ masked), np.asarray(abs(a).argmax(axis=1)).ravel()
    if b is not None:
        masked = np.asarray(masked @ _matrix("b", b, masked.shape[1], None))
    shown = subject.columns if b is None else _components(subject, masked)
    if isinstance(c, Noise):
        draws = unit_noise(c.distribution, subject.people.count, masked.shape[1])
        masked = masked + c.overall_sd * draws[subject.people.codes[rows]]
        changed = [on_grid(n, own, c.overall_sd) for n, own in zip(shown, masked.T, strict=True)]
    else:
        masked = masked if c is None else np.asarray(masked + _matrix("c", c, *masked.shape))
        changed = [
            pl.Series(n, significant(own, 6)) for n, own in zip(shown, masked.T, strict=True)
        ]
    trial = subject.trial(changed, rows)
    done = f"{listed(subject.columns)} was masked as A D B + C, using {' and '.join(parts)}."
    attacks = trial.on_numbers() if b is None else trial.known_samples()
    repeats = "The matrices take no account of who has several rows, which may be averaged."
    return subject.result(trial, done, attacks, ONE_DRAW if isinstance(c, Noise) else repeats)


def _complete(subject: Subject) -> Floats:
    matrix = np.column_stack([subject.numbers(name) for name in subject.columns])
    if len(blanks := np.argwhere(np.isnan(matrix))):
        origin, (row, column) = subject.table.origin, blanks[0]
        raise InputError(
            f"{origin.name}, row {origin.row_number(int(row))}, column "
            f"{subject.columns[column]!r}: a blank cannot be mixed. Fill it in or remove the row."
        )
    return matrix


def _components(subject: Subject, mixed: Floats) -> tuple[str, ...]:
    shown = tuple(f"component_{at + 1}" for at in range(mixed.shape[1]))
    if taken := [name for name in shown if name in subject.keep]:
        raise InputError(f"{listed(taken)} is the name of an output column. Rename the kept one.")
    return shown


def _matrix(name: str, given: Any, rows: int | None, columns: int | None) -> Any:
    sparse = hasattr(given, "tocsr")
    try:
        matrix = given.tocsr() if sparse else np.asarray(given, np.float64)
    except (TypeError, ValueError):
        matrix, sparse = np.empty(0), False
    shape = matrix.shape
    fits = len(shape) == 2 and all(shape) and shape == (rows or shape[0], columns or shape[1])
    if not fits or not (np.abs(matrix.data if sparse else matrix) < 1e50).all():
        wanted = f"{rows or 'any'} by {columns or 'any'}"
        raise InputError(f"`{name}` must be a matrix of finite numbers, {wanted}.")
    return matrix
