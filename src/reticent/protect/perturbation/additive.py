"""Additive noise: independent, correlated, or at a level that each person chooses."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError, listed
from reticent.core.randomness import normal, uniform
from reticent.core.threads import mapped
from reticent.io.load import TableLike
from reticent.protect.perturbation.grids import on_grid, significant
from reticent.protect.perturbation.subject import Perturbed, Subject
from reticent.report.words import number
from reticent.risk.filtering import standardized
from reticent.risk.matrices import filled
from reticent.risk.randomizers import Noise

_WORTH_THREADS = 20_000
ONE_DRAW = (
    "All rows of a person got the same noise, so averaging them does not remove it. Their "
    "differences survive: who knows one of a person's values learns the others, and the last "
    "digits may show which rows belong together."
)


def noise(
    data: TableLike,
    *,
    columns: Sequence[str],
    level: float | None = None,
    sd: float | None = None,
    distribution: str = "normal",
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Add independent noise to each column. Blanks stay blank.

    Args:
        data: A file, or a Polars, pandas or Arrow table.
        columns: The columns to change.
        level: The noise's standard deviation, as a multiple of each column's.
        sd: Give this instead for a standard deviation in the columns' own unit.
        distribution: "normal", "uniform" or "laplace".
        person: The column that identifies a person. It is not returned.
        one_row_per_person: State this instead if nobody has two rows.
        keep: Columns to return unchanged. All others are left out.
        missing: Texts that mean a missing value, besides the empty one.
    """
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    if level is not None and sd is None:
        noises = _relative(subject, level, distribution)
    elif sd is not None and level is None:
        noises = dict.fromkeys(subject.columns, Noise(sd, distribution))
    else:
        raise InputError("Give the amount of noise in exactly one way: as `level` or as `sd`.")
    draws = unit_noise(distribution, subject.people.count, len(noises))
    return _added(subject, noises, draws, f"Independent {distribution} noise")


def correlated_noise(
    data: TableLike,
    *,
    columns: Sequence[str],
    level: float,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Add normal noise with the columns' own correlations, which filtering cannot single out.

    Correlations survive, and so does an exact sum between columns. Arguments are as for `noise`.
    """
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    noises = _relative(subject, level, "normal")
    scores = standardized(np.column_stack([filled(subject.numbers(name)) for name in noises]))
    variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
    draws = unit_noise("normal", subject.people.count, len(noises))
    draws = draws @ (axes * np.sqrt(np.maximum(variances, 0))).T
    return _added(subject, noises, draws, "Normal noise with the columns' own correlations")


def personal_noise(
    data: TableLike,
    *,
    columns: Sequence[str],
    levels: str,
    distribution: str = "normal",
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Add as much noise as each person asked for.

    `levels` names the column of each person's `level`, which is read to two significant digits.
    Where a person's rows differ, the highest counts. Other arguments are as for `noise`.
    """
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    wishes, people = subject.numbers(levels), subject.people
    if (unusable := ~((wishes >= 0) & (wishes <= 1000))).any():
        origin = subject.table.origin
        raise InputError(
            f"{origin.name}, row {origin.row_number(int(unusable.argmax()))}, column {levels!r}: "
            "every row needs a level from 0 to 1000."
        )
    chosen = np.zeros(people.count)
    np.maximum.at(chosen, people.codes, significant(wishes, 2))
    if not chosen.any():
        raise InputError(f"Every level in {levels!r} is 0, so nothing would change.")
    distinct, rows = np.unique(chosen[people.codes], return_counts=True)
    mix = tuple(zip(distinct.tolist(), (rows / rows.sum()).tolist(), strict=True))
    noises = {n: replace(e, levels=mix) for n, e in _relative(subject, 1, distribution).items()}
    draws = unit_noise(distribution, people.count, len(noises)) * chosen[:, None]
    what = f"Independent {distribution} noise at each person's own level"
    return _added(subject, noises, draws, what)


def unit_noise(distribution: str, rows: int, columns: int) -> Floats:
    """Draws with a mean of 0 and a standard deviation of 1."""
    if distribution == "normal":
        return np.array(mapped(normal, [rows] * columns, together=rows > _WORTH_THREADS)).T
    even = 2 * uniform(rows * columns).reshape(rows, columns) - 1
    if distribution == "uniform":
        return even * math.sqrt(3)
    return np.asarray(np.sign(even) * np.log1p(-np.abs(even)) / math.sqrt(2))


def _relative(subject: Subject, level: float, distribution: str) -> dict[str, Noise]:
    require_number("level", level, above=0, most=1000)
    noises = {}
    for name in subject.columns:
        numbers = subject.numbers(name)
        if np.nanmin(numbers) == np.nanmax(numbers):
            raise InputError(
                f"Column {name!r} never varies, so a level of its spread would add no noise. Leave "
                "it out, or add noise with `sd`."
            )
        # The figure is published, and its later digits would tell of single people.
        noises[name] = Noise(float(f"{level * np.nanstd(numbers):.2g}"), distribution)
    return noises


def _added(subject: Subject, noises: Mapping[str, Noise], draws: Floats, what: str) -> Perturbed:
    trial = subject.trial(
        on_grid(name, subject.numbers(name) + each.sd * own[subject.people.codes], each.overall_sd)
        for (name, each), own in zip(noises.items(), draws.T, strict=True)
    )
    sds = ", ".join(number(each.overall_sd) for each in noises.values())
    done = f"{what} was added to {listed(noises, len(noises))}, with a standard deviation of {sds}."
    attacks = list(trial.on_noise(noises))
    if any(len(each.levels) > 1 for each in noises.values()):
        attacks += trial.errors()
    return replace(subject.result(trial, done, attacks, ONE_DRAW), noises=noises)
