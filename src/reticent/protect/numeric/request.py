"""What `rt.microaggregate` and `rt.condense` share: from a table of numbers to checked groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.check.claim import Claim, Sheet
from reticent.check.release import guarantee_failures, require
from reticent.core.arguments import names
from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.errors import InputError, PrivacyError
from reticent.core.progress import progress
from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.protect.checking import CHECK_FAILED
from reticent.protect.numeric.cloud import Cloud, numbers_in, numbers_of
from reticent.protect.partition import renumbered
from reticent.protect.problem import Problem, Standard
from reticent.report.words import count


@dataclass(frozen=True, eq=False)
class Grouped:
    columns: dict[str, Floats]
    """Every input row's numbers."""
    people: People
    cloud: Cloud
    kept: Mask
    """For each row of the cloud's pool."""
    groups: Codes
    """For each kept row."""

    @property
    def rows(self) -> Ints:
        """The kept rows of the input."""
        return self.cloud.pool.rows[self.kept]

    def require_k(self, classes: pl.DataFrame) -> None:
        """Have the checker recount k, given what tells the kept rows' classes apart."""
        shown, persons = tuple(classes.columns), None
        if not self.people.one_row_each:
            persons = pl.DataFrame({"person": self.people.codes[self.rows], "weight": 1.0})
        claim = Claim(shown, shown, self.cloud.pool.k, persons is None)
        require(guarantee_failures([Sheet("the table", claim, classes, persons)]), CHECK_FAILED)


def grouped(
    table: Table,
    columns: Sequence[str],
    person: str | None,
    one_row_per_person: bool,
    standard: Standard,
    briefly: bool = False,
) -> Grouped:
    people = people_of(table, person, one_row_per_person)
    chosen = list(dict.fromkeys(map(table.resolve, names(columns))))
    if not chosen:
        raise InputError("Name at least one column of numbers in `columns`.")
    if people.column in chosen:
        raise InputError(f"Column {people.column!r} identifies the person. Leave it out.")
    if people.count < standard.k:
        raise PrivacyError(
            f"k = {standard.k} cannot be met with {count(people.count, 'person', 'people')}. Add "
            "people, or lower k."
        )
    numbers = {}
    for name in chosen:
        typed = numbers_of(table.frame[name])
        numbers[name] = numbers_in(table.column(name)) if typed is None else typed
    cloud = Cloud(Problem(people, (), (), standard), list(numbers.values()), [1] * len(chosen))
    with progress("Forming groups"):
        groups = cloud.groups(briefly)
    kept = cloud.pool.passing(groups)
    if not cloud.pool.tolerates(kept):
        raise PrivacyError(
            f"k = {standard.k} cannot be met: {count(int(np.count_nonzero(~kept)), 'row')} would "
            f"be dropped, and max_dropped is {standard.max_dropped:g}. Rows are grouped only with "
            "those that have the same cells blank, and nobody may hold more than 1/k of a group. "
            "Fill blanks in, leave out a column or some rows of frequent visitors, or lower k."
        )
    return Grouped(numbers, people, cloud, kept, renumbered(groups[kept]))
