"""Showing less: blanking cells, or releasing a sample of the people."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Mask
from reticent.core.errors import listed
from reticent.core.grouping import group
from reticent.core.randomness import permutation, uniform
from reticent.io.load import TableLike
from reticent.protect.perturbation.attacks import Attack
from reticent.protect.perturbation.subject import ALIKE, Perturbed, Subject
from reticent.report.words import percent


def block(
    data: TableLike,
    *,
    columns: Sequence[str],
    share: float,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Blank each cell with the chance `share`, so that nothing false is shown.

    The chance does not depend on the value, which a blank would otherwise betray. Other arguments
    are as for `noise`.
    """
    require_number("share", share, above=0, most=1)
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    changed = []
    for name in subject.columns:
        units = subject.units([name])
        shown = pl.Series((uniform(units.size) >= share)[units.ids])
        changed.append(pl.select(pl.when(shown).then(subject.table.frame[name])).to_series())
    trial = subject.trial(changed)
    done = f"Each cell of {listed(subject.columns)} was blanked with a chance of {percent(share)}."
    return subject.result(trial, done, [*trial.linkage(), *trial.unchanged()], ALIKE)


def sample(
    data: TableLike,
    *,
    columns: Sequence[str],
    share: float,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Return the columns, unchanged, for a random `share` of the people: at least one.

    A person is taken with all their rows. Other arguments are as for `noise`.
    """
    require_number("share", share, above=0, most=1)
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    rows = np.flatnonzero(chosen_people(subject.people.count, share)[subject.people.codes])
    trial = subject.trial((subject.table.frame[n].gather(rows) for n in subject.columns), rows)
    attacks = [*trial.linkage(), _still_unique(subject, rows)]
    return subject.result(trial, sampled(share), attacks)


def sampled(share: float) -> str:
    return f"A random {percent(share)} of the people were taken, each with all their rows."


def chosen_people(count: int, share: float, least: int = 1) -> Mask:
    return permutation(count) < max(round(share * count), least)


def _still_unique(subject: Subject, rows: np.ndarray) -> Attack:
    """Sampling casts doubt on a match only where someone else reads the same."""
    shown = [*subject.columns, *subject.keep]
    columns = [subject.table.column(name) for name in shown]
    classes = group([each.codes for each in columns], [len(each.values) for each in columns]).ids
    alone = np.bincount(classes[subject.units(shown).first])[classes[rows]] == 1
    people = subject.people.codes[rows]
    share = len(np.unique(people[alone])) / len(np.unique(people))
    finding = (
        f"{percent(share)} of the sampled people have a row that nobody else in the whole source "
        "has, so sampling casts no doubt on a match with them."
    )
    return Attack("unique in the source", share, finding)
