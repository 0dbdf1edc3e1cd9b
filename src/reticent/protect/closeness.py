"""t-closeness: a class's sensitive values must be distributed much like the whole input's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reticent.check.claim import Distance, Rule
from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Codes, Floats, Ints
from reticent.core.errors import InputError
from reticent.core.unit import People
from reticent.hierarchies.fitting import fit, guess
from reticent.hierarchies.hierarchy import HierarchyLike
from reticent.io.numbers import parse_numbers
from reticent.protect.criteria import TOLERANCE, Criterion, Ruling
from reticent.protect.models import Model, Sensitive
from reticent.protect.tally import Tally


@dataclass(frozen=True)
class TCloseness(Model):
    """The earth mover's distance from each class to the whole input is at most `t`.

    `distance` says how far apart two values are: `"equal"` (all alike), `"ordered"` (by rank:
    numbers, bands and dates by size, other values by their row in `hierarchy`), or
    `"hierarchy"` (by the level of `hierarchy` at which they meet).
    """

    t: float
    distance: Distance = "equal"
    hierarchy: HierarchyLike = None

    def __post_init__(self) -> None:
        require_number("t", self.t, least=0, most=1)
        require_choice("distance", self.distance, ("equal", "ordered", "hierarchy"))
        if self.distance == "hierarchy" and self.hierarchy is None:
            raise InputError('distance = "hierarchy" needs a hierarchy for the sensitive column.')
        if self.distance == "equal" and self.hierarchy is not None:
            raise InputError(
                'A sensitive column uses its hierarchy only with distance = "hierarchy" or '
                '"ordered". Set one of them, or remove the hierarchy.'
            )

    def _ground(self, of: Sensitive) -> list[Codes]:
        """Each value's rank; or its node on each level below the root, from the leaves up."""
        column, known = of.column, of.column.values.count()
        if self.distance == "equal" or known == 0:
            return [np.arange(known, dtype=np.int32)]
        if self.distance == "ordered":
            return [_dense(self._sizes(of)[:known])]
        ladder = fit(self.hierarchy, column, missing=of.missing)
        levels = [level.codes[:known] for level in ladder.levels]
        while len(levels) > 1 and ladder.levels[len(levels) - 1].leaves.max() >= ladder.leaves:
            levels.pop()
        # A node is its path from the root. That tells apart two nodes with one label, and
        # numbers the children of a node one after another.
        nodes = [np.zeros(known, np.int32)]
        for labels in reversed(levels):
            nodes.append(_dense(nodes[-1].astype(np.int64) * len(column.values) + labels))
        return nodes[:0:-1]

    def _sizes(self, of: Sensitive) -> Floats | Ints:
        column = of.column
        if self.hierarchy is None:
            numbers = parse_numbers(column.values)
            if numbers.count() == column.values.count():
                return numbers.to_numpy()
            if guess(column) not in ("age", "number", "date"):
                raise InputError(
                    f'distance = "ordered" needs an order, and column {column.name!r} holds more '
                    "than numbers or dates. List codes for a missing value under `missing`, or "
                    "give the column a hierarchy that lists its values in order."
                )
        return np.argsort(fit(self.hierarchy, column, missing=of.missing).leaf_order)

    def _criterion(self, of: Sensitive, people: People) -> Criterion:
        column, ground = of.column, self._ground(of)
        items = np.append(ground[0], np.int32(0)).take(column.codes)
        values = Tally.of_rows(items, people.weights, column.present)
        shares = np.bincount(values.items, values.weights) / values.weights.sum()
        parents = []
        for nodes in ground[1:]:
            parent = np.zeros(len(shares), np.int32)
            parent[ground[0]] = nodes
            parents.append((parent, np.bincount(parent, shares).astype(float)))

        def distances(values: Tally) -> Floats:
            if self.distance == "ordered":
                return values.ordered_distance(shares)
            # On a tree of equal steps, the distance is the mean of the levels' total variations.
            distance = values.total_variation(shares)
            for parent, parent_shares in parents:
                distance += values.pool(parent).total_variation(parent_shares)
            return distance / len(ground)

        def rule(_rows: Ints, tallies: Sequence[Tally]) -> Ruling:
            (values,) = tallies
            excess = np.maximum(distances(values) - self.t - TOLERANCE, 0)
            # The distance is convex and at most 1: what stays is within t, so the part that
            # goes has to carry all the excess.
            return Ruling(excess > 0, values.total * excess / max(1 - self.t, TOLERANCE))

        return Criterion((values,), rule)

    def _rule(self, of: Sensitive) -> Rule:
        places = zip(*(level.tolist() for level in self._ground(of)), strict=True)
        ground = dict(zip(of.column.values.drop_nulls(), places, strict=True))
        return Rule(of.column.name, "t", float(self.t), distance=self.distance, ground=ground)

    def _promise(self, columns: str) -> str:
        return (
            f"In every class, the distribution of {columns} is within {self.t:g} of the whole "
            f"input's (t-closeness, {self.distance} distance)."
        )

    def _setting(self) -> str:
        return f"t = {self.t:g}"

    def _weaker(self, of: Sensitive) -> Iterator[Self]:
        return (replace(self, t=step / 100) for step in range(1, 100) if step / 100 > self.t)


def _dense(keys: Floats | Ints) -> Codes:
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)
