"""Choosing the items to take out of baskets, so that few other itemsets are lost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.core.randomness import uniform
from reticent.io.baskets import Baskets
from reticent.mine.item_lists import ItemLists

# A secret's removals are made in so many rounds, each of which may choose another item.
_ROUNDS = 4


@dataclass(frozen=True)
class Secret:
    """An itemset, which has no antecedent, or a rule. Items are codes."""

    antecedent: tuple[int, ...]
    consequent: tuple[int, ...]

    @property
    def items(self) -> tuple[int, ...]:
        return self.antecedent + self.consequent


class Sanitizer:
    """Greedy removal. `bystanders` are the itemsets that should stay at `min_count` or above."""

    def __init__(
        self, baskets: Baskets, secrets: Sequence[Secret], bystanders: ItemLists, min_count: int
    ) -> None:
        self.baskets, self.secrets, self.bystanders = baskets, secrets, bystanders
        self.slack = bystanders.counts(baskets) - min_count
        self.held = {code: baskets.holding(code) for secret in secrets for code in secret.items}
        self.alive = np.ones(len(baskets.codes), np.bool_)
        self.owners = np.arange(len(baskets), dtype=np.int32).repeat(baskets.lengths)

    def run(self, below_count: int, below_confidence: float | None) -> Baskets:
        """The baskets, once each secret is under the count or, if a rule, under the confidence."""

        def excess(secret: Secret) -> int:
            count = int(self._holders(secret.items).sum())
            bound = below_count
            if secret.antecedent and below_confidence is not None:
                covered = int(self._holders(secret.antecedent).sum())
                bound = max(bound, ceil(Fraction(str(below_confidence)) * covered))
            return count - bound + 1

        # Hiding one secret can thin another's antecedent, and so raise its confidence again.
        while exposed := [secret for secret in self.secrets if excess(secret) > 0]:
            for secret in exposed:
                step = -(-excess(secret) // _ROUNDS)
                while (left := excess(secret)) > 0:
                    others = [other for other in exposed if excess(other) > 0]
                    self._remove(secret, min(step, left), others)
        return self._current()

    def _holders(self, items: tuple[int, ...]) -> Mask:
        return np.asarray(np.logical_and.reduce([self.held[code] for code in items]))

    def _remove(self, secret: Secret, count: int, exposed: Sequence[Secret]) -> None:
        holders = np.flatnonzero(self._holders(secret.items))
        current, options = self._current(), []
        for victim in secret.consequent:
            helped = np.sum(
                [self._holders(one.items)[holders] for one in exposed if victim in one.consequent],
                axis=0,
            )
            # Short baskets hold the fewest other itemsets.
            order = np.lexsort((uniform(len(holders)), current.lengths[holders], -helped))[:count]
            chosen = np.zeros(len(current), np.bool_)
            chosen[holders[order]] = True
            drops = self._drops(victim, current.where(chosen))
            standing = self.slack >= 0
            harm = np.minimum(1, drops[standing] / (self.slack[standing] + 1)).sum()
            options.append(((harm + 1e-6) / helped[order].sum(), victim, chosen, drops))
        _, victim, chosen, drops = min(options, key=lambda option: option[:2])
        self.slack -= drops
        self.held[victim] &= ~chosen
        cells = np.flatnonzero(self.baskets.codes == victim)
        self.alive[cells[chosen[self.owners[cells]]]] = False

    def _drops(self, victim: int, chosen: Baskets) -> Ints:
        return np.where(self.bystanders.holding([victim]), self.bystanders.counts(chosen), 0)

    def _current(self) -> Baskets:
        baskets, gone = self.baskets, np.flatnonzero(~self.alive)
        return replace(
            baskets,
            starts=baskets.starts - np.searchsorted(gone, baskets.starts),
            codes=baskets.codes[self.alive],
            counts=baskets.counts - np.bincount(baskets.codes[gone], minlength=len(baskets.counts)),
        )
