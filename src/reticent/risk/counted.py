"""Classes and exposure of a frequency set, in which one line may stand for many people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.grouping import group
from reticent.engine.counted import CountedPeople, rows_by
from reticent.risk.classes import Classes, classes_of
from reticent.risk.reidentification import Exposure, _summarize


@dataclass(frozen=True, eq=False)
class CountedClasses(Classes):
    """A *member* may be several people, who each hold what it holds."""

    people: CountedPeople

    @cached_property
    def rows(self) -> Ints:
        return rows_by(self.groups.ids, self.count, self.people.repeats)

    @cached_property
    def heads(self) -> Ints:
        return rows_by(self.member_class, self.count, self.people.repeats[self.members.first])

    @cached_property
    def heads_by_code(self) -> Ints:
        heads = np.zeros(self.people.count, np.int64)
        heads[self.people.codes] = self.people.repeats
        return heads

    def people_in(self, chosen: Mask) -> int:
        codes = np.unique(self.member_person[chosen.take(self.member_class)])
        return int(self.heads_by_code[codes].sum())

    def exposure(self, k: int) -> Exposure:
        weakest = -self.worst_by_person(-self.k.take(self.member_class)).astype(np.int64)
        risks = self.worst_by_person(self.member_shares)
        return _summarize(self, k, weakest, risks, self.heads_by_code[self.people.rows > 0])


def counted_classes(
    columns: Sequence[Encoded], people: CountedPeople, chosen: Mask | None = None
) -> CountedClasses:
    """The classes of all lines, or of the chosen ones."""
    groups = classes_of(columns, people).groups
    if chosen is not None:
        groups = group([groups.ids[chosen]], [groups.size])
        people = replace(people, codes=people.codes[chosen], repeats=people.repeats[chosen])
    # Arrays by person have a place for each code, not for each of a nation's people.
    return CountedClasses(groups, replace(people, count=len(people.rows)))
