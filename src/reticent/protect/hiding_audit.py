"""What hiding did: what a recipient finds, a recount of each secret, and attacks on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import PrivacyError
from reticent.io.baskets import Baskets
from reticent.mine import association, frequent
from reticent.mine.item_lists import ItemLists
from reticent.mine.itemset_search import Query, search
from reticent.protect.sanitizing import Secret

_MOST_SUSPECTS = 1_000_000
AUDIT = pl.Schema(
    {
        "pattern": pl.String,
        "count_before": pl.Int64,
        "confidence_before": pl.Float64,
        "count": pl.Int64,
        "confidence": pl.Float64,
        "suspects": pl.Int64,
        "guessed_count": pl.Int64,
    }
)


@dataclass(frozen=True)
class Mining:
    """What the recipient is expected to do."""

    min_count: int
    min_confidence: float | None
    max_length: int | None
    secrets: Sequence[Secret]

    def run(self, baskets: Baskets) -> tuple[frequent.Itemsets, pl.Series]:
        """The itemsets and the rules' names, without those that are meant to go."""
        found = frequent.itemsets(baskets, min_count=self.min_count, max_length=self.max_length)
        lists = ItemLists.of(found.table["items"], baskets)
        doomed = np.zeros(len(lists), np.bool_)
        for secret in self.secrets:
            doomed |= False if secret.antecedent else lists.holding(secret.items)
        found = replace(found, table=found.table.filter(~doomed))
        if self.min_confidence is None:
            return found, found.names().clear()
        most = max((len(one.consequent) for one in self.secrets if one.antecedent), default=1)
        rules = association.rules(found, min_confidence=self.min_confidence, max_consequent=most)
        names = rules.names()
        return found, names.filter(~names.is_in([_name(one, baskets) for one in self.secrets]))

    def audit(
        self, secret: Secret, before: Baskets, after: Baskets, marks: Ints, written: pl.DataFrame
    ) -> tuple[object, ...]:
        """Recount a secret in the table that is handed back, and attack it."""
        old = _recount(secret, before, before.to_lists())
        count, confidence = _recount(secret, before, written["items"])
        if count >= self.min_count and (confidence or 1) >= (self.min_confidence or 0):
            raise PrivacyError("A pattern is still above the thresholds, so nothing is returned.")
        suspects = self._suspects(secret, after, count, confidence) if count else None
        lacking = np.sum([~after.holding(code) for code in secret.items], axis=0)
        guessed = int((lacking <= marks).sum())
        return _name(secret, before), *old, count, confidence, suspects, guessed

    def _suspects(
        self, secret: Secret, baskets: Baskets, count: int, confidence: float | None
    ) -> int | None:
        length = len(secret.items)
        query = Query("frequent", min(count, self.min_count), length, length)
        if (found := search(baskets, query, _MOST_SUSPECTS)) is None:
            return None
        table = found.table(baskets, len(baskets))
        new = pl.col("count") < self.min_count
        if confidence is not None and self.min_confidence is not None:
            sets = frequent.Itemsets(
                table, len(baskets), kind="frequent", min_count=query.min_count, baskets=baskets
            )
            least, most = min(confidence, self.min_confidence), len(secret.consequent)
            table = association.rules(sets, min_confidence=least, max_consequent=most).table
            new |= pl.col("confidence") < self.min_confidence
        return table.filter(new).height


def _name(secret: Secret, baskets: Baskets) -> str:
    sides = (
        baskets.labels.gather(list(side)) for side in (secret.antecedent, secret.consequent) if side
    )
    return " => ".join("{" + ", ".join(map(str, side)) + "}" for side in sides)


def _recount(secret: Secret, baskets: Baskets, lists: pl.Series) -> tuple[int, float | None]:
    labels = baskets.labels.cast(lists.dtype.inner)  # type: ignore[attr-defined]

    def count(codes: tuple[int, ...]) -> int:
        return int(np.all([lists.list.contains(labels[code]) for code in codes], axis=0).sum())

    both = count(secret.items)
    return both, both / count(secret.antecedent) if secret.antecedent and both else None
