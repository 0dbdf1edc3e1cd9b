"""The classes of a table, and who is in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.grouping import Groups, group
from reticent.core.unit import People


@dataclass(frozen=True, eq=False)
class Classes:
    """Rows that agree in every quasi column. A *member* is one person's rows in one class."""

    groups: Groups
    people: People

    @property
    def count(self) -> int:
        return self.groups.size

    @cached_property
    def one_row_each(self) -> bool:
        # Counted, since a part of a table may have as many rows as the whole has people.
        return bool(self.people.rows.max(initial=0) <= 1)

    @cached_property
    def rows(self) -> Ints:
        """The number of rows of each class."""
        return np.bincount(self.groups.ids, minlength=self.count)

    @cached_property
    def members(self) -> Groups:
        if self.one_row_each:
            every_row = np.arange(len(self.groups.ids), dtype=np.int32)
            return Groups(every_row, every_row)
        return group([self.groups.ids, self.people.codes], [self.count, self.people.count])

    @cached_property
    def member_class(self) -> Codes:
        return self.groups.ids.take(self.members.first)

    @cached_property
    def member_person(self) -> Codes:
        return self.people.codes.take(self.members.first)

    @cached_property
    def member_rows(self) -> Ints:
        return np.bincount(self.members.ids, minlength=self.members.size)

    @property
    def member_shares(self) -> Floats:
        """The share of its class's rows that each member holds."""
        return self.member_rows / self.rows.take(self.member_class)

    @cached_property
    def heads(self) -> Ints:
        """The number of people in each class."""
        return np.bincount(self.member_class, minlength=self.count)

    @cached_property
    def k(self) -> Ints:
        """For each class, the largest k such that nobody holds more than 1/k of its rows."""
        most = np.ones(self.count, np.int64)
        np.maximum.at(most, self.member_class, self.member_rows)
        return self.rows // most

    def worst_by_person(self, by_member: Floats | Ints) -> Floats:
        """For each person who has a row, the largest of their members' values."""
        worst = np.full(self.people.count, -np.inf)
        np.maximum.at(worst, self.member_person, by_member.astype(np.float64))
        return worst[self.people.rows > 0]

    def people_in(self, chosen: Mask) -> int:
        """The number of people with a row in any of the chosen classes."""
        found = np.zeros(self.people.count, np.bool_)
        found[self.member_person[chosen.take(self.member_class)]] = True
        return int(np.count_nonzero(found))


def classes_of(columns: Sequence[Encoded], people: People) -> Classes:
    """Group rows by their cells as written. With no column, all rows are one class."""
    codes = [column.codes for column in columns] or [np.zeros_like(people.codes)]
    sizes = [len(column.values) for column in columns] or [1]
    return Classes(group(codes, sizes), people)
