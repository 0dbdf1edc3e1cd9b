"""What all methods share: reading their columns and people, and returning a shuffled table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError, listed
from reticent.core.grouping import Groups, group
from reticent.core.guarantee import Guarantee
from reticent.core.randomness import permutation
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.io.load import TableLike, load
from reticent.protect.perturbation.attacks import Attack, Trial
from reticent.risk.matrices import numbers_in
from reticent.risk.randomizers import Noise, Transition


@dataclass(frozen=True, eq=False, repr=False)
class Perturbed(Result):
    """A perturbed table in random order, and what attacks on it achieved.

    `table`, `guarantee`, `noises` and `transitions` are for outsiders; the rest is not.
    """

    table: pl.DataFrame
    guarantee: Guarantee
    attacks: tuple[Attack, ...]
    source_rows: Ints
    """A secret: the source's row, counted from 0, behind each row of `table`."""
    changed: tuple[str, ...]
    noises: Mapping[str, Noise] = field(default_factory=dict)
    """The additive noise of each column that got some."""
    transitions: Mapping[str, Transition] = field(default_factory=dict)
    """How the answers in each randomized column were changed."""

    def summary(self) -> str:
        found = (f"  - {attack}" for attack in self.attacks)
        return "\n".join([str(self.guarantee), "Attacks on this output:", *found])


@dataclass(frozen=True, eq=False)
class Subject:
    """The table that a method works on."""

    table: Table
    people: People
    columns: tuple[str, ...]
    keep: tuple[str, ...]

    @classmethod
    def read(
        cls,
        data: TableLike,
        columns: Sequence[str],
        person: str | None,
        one_row_per_person: bool,
        keep: Sequence[str],
        missing: Sequence[str],
    ) -> Self:
        table = load(data, missing=names(missing), expect=names(columns))
        people = people_of(table, person, one_row_per_person)
        changed, kept = (tuple(map(table.resolve, names(each))) for each in (columns, keep))
        shown = changed + kept
        if not changed:
            raise InputError("Name at least one column in `columns`.")
        if twice := sorted({name for name in shown if shown.count(name) > 1}):
            raise InputError(f"{listed(twice)} is named twice in `columns` and `keep`.")
        if people.column in shown:
            raise InputError(f"Column {people.column!r} identifies the person: leave it out.")
        if people.count < 2:
            raise InputError(f"Perturbing needs at least 2 people in {table.origin.name}.")
        return cls(table, people, changed, kept)

    def numbers(self, name: str) -> Floats:
        numbers = numbers_in(self.table, name)
        if np.isnan(numbers).all():
            raise InputError(f"Column {name!r} holds no number. Leave it out.")
        return numbers

    def units(self, columns: Sequence[str]) -> Groups:
        """Rows of one person that read the same. They share one fate, or they would outvote it."""
        if self.people.one_row_each:
            rows = np.arange(len(self.table), dtype=np.int32)
            return Groups(rows, rows)
        encoded = [self.table.column(name) for name in columns]
        return group(
            [self.people.codes, *(column.codes for column in encoded)],
            [self.people.count, *(len(column.values) for column in encoded)],
        )

    def trial(self, changed: Iterable[pl.Series], rows: Ints | None = None) -> Trial:
        """The changed columns beside their source; `rows` is the source of each, if not all."""
        source = Table(self.table.frame[[*self.columns, *self.keep]])
        source, rows = (
            (source, np.arange(len(source))) if rows is None else (source.take(rows), rows)
        )
        changed = [cells.fill_nan(None) if cells.dtype.is_float() else cells for cells in changed]
        released = Table(pl.DataFrame([*changed, *(source.frame[name] for name in self.keep)]))
        return Trial(source, released, rows, self.people.codes[rows], self.columns, self.keep)

    def result(
        self, trial: Trial, done: str, attacks: Iterable[Attack], repeats: str = ""
    ) -> Perturbed:
        """`done` says what was done, and `repeats` what that means for a person's several rows."""
        assumptions = [
            "The reader has no other version of these values. Each run draws afresh, and several "
            "runs together undo the protection."
        ]
        if self.keep:
            assumptions.append(f"{listed(self.keep)}, shown unchanged, does not identify anyone.")
        guarantee = Guarantee(
            promises=(done, repeats) if repeats and not self.people.one_row_each else (done,),
            unit=self.people.description,
            against="no reader for certain: the protection is only measured, by attacks",
            assumptions=tuple(assumptions),
            formal=False,
        )
        order = permutation(len(trial.released))
        frame = trial.released.frame[order]
        # A categorical would carry along the source's order, and values that are no longer shown.
        coded = [cells.name for cells in frame if cells.dtype in (pl.Categorical, pl.Enum)]
        frame = frame.cast(dict.fromkeys(coded, pl.String))
        changed = tuple(name for name in frame.columns if name not in self.keep)
        return Perturbed(frame, guarantee, tuple(attacks), trial.rows[order], changed)


ALIKE = "Rows of one person that read the same were changed alike, so repeats cannot outvote it."
