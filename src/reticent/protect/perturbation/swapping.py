"""Exchanging values between people: by rank, or at random within groups."""

from collections.abc import Iterable, Sequence

import numpy as np

from reticent.core.arguments import names, require_number
from reticent.core.errors import InputError, listed
from reticent.core.grouping import group
from reticent.core.randomness import permutation, uniform
from reticent.io.load import TableLike
from reticent.protect.perturbation._partners import pair_up
from reticent.protect.perturbation.subject import ALIKE, Perturbed, Subject
from reticent.protect.perturbation.withholding import chosen_people
from reticent.report.words import percent


def rank_swap(
    data: TableLike,
    *,
    columns: Sequence[str],
    window: float = 0.05,
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Exchange each number with one whose rank differs by at most the share `window` of all.

    Each column is swapped on its own and keeps its values, extremes included. Blanks stay. Other
    arguments are as for `noise`.
    """
    require_number("window", window, above=0, most=1)
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    changed = []
    for name in subject.columns:
        units = subject.units([name])
        numbers = subject.numbers(name)[units.first]
        shuffled = permutation(units.size)
        ranked = shuffled[np.argsort(numbers[shuffled], kind="stable")]
        ranked = ranked[~np.isnan(numbers[ranked])]
        partners = np.arange(len(ranked))
        # With a reach of 1, neighbours would pair off in a way that anyone could undo.
        if (reach := int(window * len(ranked))) < 2:
            raise InputError(
                f"A window of {window:g} spans fewer than 2 of the {len(ranked):,} values of "
                f"{name!r}, so the swap could be undone. Widen it."
            )
        pair_up(partners, reach, uniform(len(ranked)))
        donors = units.first.copy()
        donors[ranked] = units.first[ranked[partners]]
        changed.append(subject.table.frame[name].gather(donors[units.ids]))
    trial = subject.trial(changed)
    done = (
        f"Each value of {listed(subject.columns)} was exchanged with one at most {percent(window)} "
        "of the ranks away. The values themselves are all real."
    )
    return subject.result(trial, done, trial.on_numbers(), ALIKE)


def swap(
    data: TableLike,
    *,
    columns: Sequence[str],
    share: float,
    within: Sequence[str] = (),
    person: str | None = None,
    one_row_per_person: bool = False,
    keep: Sequence[str] = (),
    missing: Sequence[str] = (),
) -> Perturbed:
    """Pass the columns, together, round a random `share` of the people.

    Values move only among rows that agree in the columns `within`. With one row per person, the
    table of `columns` by `within` is unchanged. Other arguments are as for `noise`.
    """
    require_number("share", share, above=0, most=1)
    subject = Subject.read(data, columns, person, one_row_per_person, keep, missing)
    if not isinstance(within, Iterable):
        raise InputError('`within` is a list of columns, such as ["region"].')
    strata = [subject.table.column(name) for name in names(within)]
    if any(each.name in (*subject.columns, subject.people.column) for each in strata):
        raise InputError("`within` cannot name the person or a swapped column: nothing would move.")
    units = subject.units([*subject.columns, *(each.name for each in strata)])
    chosen = chosen_people(subject.people.count, share, least=2)
    moving = np.flatnonzero(chosen[subject.people.codes[units.first]])
    moving = moving[permutation(len(moving))]
    stratum = np.zeros(len(moving), np.int32)
    if strata:
        codes = [each.codes[units.first[moving]] for each in strata]
        stratum = group(codes, [len(each.values) for each in strata]).ids
    moving = moving[np.argsort(stratum, kind="stable")]
    sizes = np.bincount(stratum)
    following = np.arange(1, len(moving) + 1)
    following[sizes.cumsum() - 1] -= sizes
    donors = units.first.copy()
    donors[moving] = units.first[moving[following]]
    frame = subject.table.frame
    trial = subject.trial(frame[name].gather(donors[units.ids]) for name in subject.columns)
    among = f" who agree in {listed(each.name for each in strata)}" if strata else ""
    done = (
        f"For {percent(share)} of the people, {listed(subject.columns)} was exchanged with "
        f"others{among}."
    )
    return subject.result(trial, done, [*trial.linkage(), *trial.unchanged()], ALIKE)
