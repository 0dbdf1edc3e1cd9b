"""Hiding named itemsets and rules: baskets in which mining no longer finds them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.errors import InputError
from reticent.core.guarantee import Guarantee
from reticent.core.randomness import permutation
from reticent.core.result import Result
from reticent.handover.shared import Shared, shared_in
from reticent.io.baskets import Baskets, BasketsLike, Item, Reading, read_baskets
from reticent.io.lists import as_lists
from reticent.io.source import existing_file
from reticent.mine.basket_patterns import ignoring, item_codes
from reticent.mine.item_lists import ItemLists
from reticent.mine.occurring import least_count
from reticent.protect.basket_people import people_per_basket
from reticent.protect.hiding_audit import AUDIT, Mining
from reticent.protect.sanitizing import Sanitizer, Secret
from reticent.report.words import count

BLOCKED = "?"


@dataclass(frozen=True, eq=False, repr=False)
class Hidden(Result):
    """`table` holds the sanitized baskets as lists of `items`, shuffled. The rest is private."""

    table: pl.DataFrame
    secrets: pl.DataFrame
    """Each named `pattern`, with its count and confidence before and after, and the attack on it.

    A reader who lowers the thresholds to a pattern's new figures finds it again, among so many new
    `suspects` of its length; null if there are very many, or if no basket holds it any more.
    One who reads each `?` as a missing item counts `guessed_count`.
    """
    lost: pl.DataFrame
    """Each `pattern` that mining found before and no longer does, apart from the secrets."""
    ghosts: pl.DataFrame
    """Each rule that mining finds only now. Taking items out makes no new itemset."""
    method: Literal["delete", "block"]
    removed: int
    """The number of items that were deleted or blocked."""
    people_changed: int
    guarantee: Guarantee
    inputs: tuple[Path, ...] = ()
    """The file that was read, if any."""

    def share(
        self, out_dir: str | os.PathLike[str], *, accept: str | None = None, force: bool = False
    ) -> Shared:
        """Write `share/` (the baskets) and `internal/` (the evidence).

        There is no formal guarantee, so `accept` must give a reason.
        """
        from reticent.protect.hiding_share import share_hidden

        share_hidden(self, folder := Path(out_dir).expanduser(), accept, force)
        return shared_in(folder, self.table, self.guarantee)

    def summary(self) -> str:
        return "\n".join([*self.findings(), str(self.guarantee)])

    def findings(self) -> list[str]:
        """What hiding cost, and what the attacks achieved."""
        suspects = self.secrets["suspects"].drop_nulls()
        attack = "lowering the thresholds narrows no search down"
        if len(suspects):
            attack = (
                f"a reader who lowers the thresholds finds {len(suspects):,} again; the most "
                f"exposed is one of {suspects.sort()[0]:,} suspects"
            )
        if self.method == "block":
            back = (self.secrets["guessed_count"] >= self.secrets["count_before"]).sum()
            attack += f"; reading {BLOCKED} as the missing item restores the counts of {back:,}"
        unique = self.table["items"].is_unique().sum()
        return [
            f"Hid {count(self.secrets.height, 'pattern')} by taking {count(self.removed, 'item')} "
            f"from {count(self.people_changed, 'person', 'people')}. Other patterns lost: "
            f"{self.lost.height:,}; ghosts: {self.ghosts.height:,}.",
            f"Attack: {attack}.",
            f"Baskets that are like no other, and so may single their owners out: {unique:,} of "
            f"{self.table.height:,}.",
        ]


def hide(
    baskets: BasketsLike,
    *,
    itemsets: Sequence[Sequence[Item]] = (),
    rules: Sequence[tuple[Sequence[Item], Sequence[Item]]] = (),
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float | None = None,
    margin: float = 0,
    method: Literal["delete", "block"] = "delete",
    max_length: int | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
    **reading: Unpack[Reading],
) -> Hidden:
    """Take items out of baskets until the named patterns fall below the thresholds.

    This keeps patterns secret, not people: it has no formal guarantee.

    Args:
        baskets: Lists of items, a file of one basket a line, or a table.
        itemsets: The itemsets to hide.
        rules: The rules to hide, each a pair of its antecedent and its consequent.
        min_count: The count at which the recipient is expected to mine.
        min_support: The same as a share of all baskets.
        min_confidence: The confidence at which they are expected to mine rules.
        margin: Go further, to this share below the thresholds.
        method: "delete" leaves no trace of an item; "block" puts a `?` in its place.
        max_length: The longest patterns whose loss is avoided and reported.
        person: The column that says whose basket it is. It is left out of the result.
        one_row_per_person: State that nobody has more than one basket.
        reading: How to read a table or file: see `rt.mine.read_baskets`.
    """
    require_choice("method", method, ("delete", "block"))
    require_number("margin", margin, least=0, most=0.99)
    if rules or min_confidence is not None:
        require_number("min_confidence", min_confidence, above=0, most=1)
    before = read_baskets(baskets, **ignoring(reading, person))
    people = people_per_basket(before, person, one_row_per_person)
    if method == "block" and before.find(pl.Series([BLOCKED]))[0] >= 0:
        raise InputError(f"{BLOCKED!r} is an item already. Name it in missing, or rename it.")
    secrets = _secrets(before, itemsets, rules)
    threshold = least_count(len(before), min_count, min_support)
    mining = Mining(threshold, min_confidence, max_length, secrets)

    old_sets, old_rules = mining.run(before)
    bystanders = ItemLists.of(old_sets.table["items"], before)
    after = Sanitizer(before, secrets, bystanders, threshold).run(
        max(1, int(threshold * (1 - margin))), min_confidence and min_confidence * (1 - margin)
    )
    new_sets, new_rules = mining.run(after)
    gaps = before.lengths - after.lengths
    marks = gaps * (method == "block")
    table = _written(after, marks if method == "block" else None)
    old = pl.concat([old_sets.names(), old_rules]).to_frame()
    new = pl.concat([new_sets.names(), new_rules]).to_frame()
    audits = [mining.audit(one, before, after, marks, table) for one in secrets]
    return Hidden(
        table,
        pl.DataFrame(audits, AUDIT, orient="row"),
        lost=old.join(new, "pattern", "anti", maintain_order="left"),
        ghosts=new.join(old, "pattern", "anti", maintain_order="left"),
        method=method,
        removed=int(gaps.sum()),
        people_changed=len(np.unique(people.codes[gaps > 0])),
        guarantee=_guarantee(method),
        inputs=(existing_file(baskets).resolve(),)
        if isinstance(baskets, str | os.PathLike)
        else (),
    )


def _secrets(
    baskets: Baskets,
    itemsets: Sequence[Sequence[Item]],
    rules: Sequence[tuple[Sequence[Item], Sequence[Item]]],
) -> list[Secret]:
    if any(isinstance(one, str | int) for one in (*itemsets, *rules)) or any(
        len(rule) != 2 for rule in rules
    ):
        raise InputError("Name patterns as itemsets=[['a', 'b']] or rules=[(['a'], ['b'])].")
    sets = [Secret((), item_codes("itemsets", items, baskets)) for items in itemsets]
    pairs = [Secret(*(item_codes("rules", side, baskets) for side in rule)) for rule in rules]
    secrets = list(dict.fromkeys(sets + pairs))
    if not secrets:
        raise InputError("Name what to hide, in itemsets or rules.")
    if not all(one.consequent for one in secrets) or not all(one.antecedent for one in pairs):
        raise InputError("An itemset, or a side of a rule, is empty. Give it an item.")
    if any(len(set(one.items)) < len(one.items) for one in pairs):
        raise InputError("A rule has an item on both sides. Remove it from one.")
    return secrets


def _written(baskets: Baskets, blocked: np.ndarray | None) -> pl.DataFrame:
    """Neither the order of the baskets nor that of their items is the source's."""
    # Labels are sorted, so codes can be sorted in their place, each under its basket's number.
    keys = (np.arange(len(baskets)) << 32).repeat(baskets.lengths) | baskets.codes
    lists = replace(baskets, codes=np.sort(keys).astype(np.uint32)).to_lists()
    if blocked is not None:
        marks = as_lists(pl.repeat(BLOCKED, int(blocked.sum()), eager=True), blocked)
        lists = lists.cast(pl.List(pl.String)).list.concat(marks)
    return lists.gather(permutation(len(lists))).to_frame()


def _guarantee(method: str) -> Guarantee:
    done = "deleted" if method == "delete" else f"replaced by {BLOCKED}"
    return Guarantee(
        (f"Some items were {done}, so that certain patterns fall below the holder's thresholds.",),
        unit="patterns; nothing is claimed for people, whom their baskets may single out",
        against="a reader who mines at those thresholds or above, and does not guess missing items",
        formal=False,
    )
