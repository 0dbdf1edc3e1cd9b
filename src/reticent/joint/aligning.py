"""Columns of several holders, side by side as shares. Nobody learns which keys matched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.errors import InputError, listed
from reticent.core.limits import MAX_JOINT_CELLS, MAX_ROWS
from reticent.joint.connecting import require_holders
from reticent.joint.job import Job
from reticent.joint.joining import key_counts, look_up
from reticent.joint.keys import Words
from reticent.joint.party import Party
from reticent.joint.reading import Holding, checked_records, keys_of
from reticent.joint.shares import Shares, words
from reticent.mine.totals.records import Records, Variable


@dataclass(frozen=True, eq=False)
class Aligned:
    """A row for each key of the first holder; or, from `stack`, all holders' rows."""

    shares: Shares
    present: Words
    """A column: 1 where every holder has the key."""
    cells: Words


def holders_of(job: Job, names: Sequence[str]) -> dict[str, str]:
    """Who holds each of these columns or items."""
    require_holders(job, job.holds, "`holds`")
    pairs = [(str(name), holder) for holder, held in job.holds.items() for name in held]
    holders = dict(pairs)
    if len(holders) < len(pairs):
        raise InputError("In `holds`, a column or an item stands under two parties. Choose one.")
    if unheld := [name for name in names if name not in holders]:
        raise InputError(f"In `holds`, no party has {listed(unheld)}. Add it to one.")
    return {name: holders[name] for name in names}


def prepared(
    holding: Holding,
    variables: Sequence[Variable],
    coding: Callable[[Records, Any], np.ndarray],
    *,
    needed: Sequence[Variable] = (),
) -> Callable[[Party], Aligned]:
    """Code this holder's variables as columns of whole numbers; rows lacking a `needed` one go."""
    key, holders = str(holding.job.key), holders_of(holding.job, [v.name for v in variables])
    held = [variable for variable in variables if holders[variable.name] == holding.name]
    table = holding.table(key, *(variable.name for variable in held))
    keys, records = keys_of(table, key, unique=True), checked_records(table, held)
    kept = np.ones(records.count, np.bool_)
    for variable in set(held) & set(needed):
        kept &= records.present(variable)
    empty = Records(0, {variable.name: np.zeros(0, np.int32) for variable in variables})
    owners = [holders[v.name] for v in variables for _ in range(coding(empty, v).shape[1])]
    _require_room(int(kept.sum()), MAX_JOINT_CELLS // len(owners))
    blocks = [np.zeros((records.count, 0), np.int64), *(coding(records, v) for v in held)]
    own, listed = np.hstack(blocks)[kept], keys.to_text().filter(kept).to_list()
    return lambda party: align(party, listed, own, owners)


def align(party: Party, keys: Sequence[str], own: np.ndarray, owners: Sequence[str]) -> Aligned:
    """`owners` names the holder of each column of the whole, and `own` has this holder's."""
    shares, first = Shares(party), party.holders[0]
    counts = key_counts(shares, len(keys))
    _require_room(max(counts.values()), min(MAX_ROWS, MAX_JOINT_CELLS // len(owners)))
    cells, found = np.zeros((counts[first], len(owners)), np.uint64), []
    for holder in party.holders:
        places = np.flatnonzero([owner == holder for owner in owners])
        values = words(own) if holder == party.name else np.zeros((0, len(places)), np.uint64)
        if holder != first:
            match, cells[:, places] = look_up(
                shares, keys, values, counts=counts, asker=first, keeper=holder
            )
            found.append(match)
        elif party.first:
            cells[:, places] = values
    return Aligned(shares, reduce(shares.times, found)[:, None], cells)


def stack(party: Party, own: Ints) -> Aligned:
    """The holders' rows one below the other. A holder's share of another's rows is 0."""
    counts = [party.announce(holder, "rows", len(own)) for holder in party.holders]
    party.note("each holder's number of complete rows", len(counts))
    _require_room(max(counts), MAX_JOINT_CELLS // own.shape[1] // len(counts))
    cells, shares = np.zeros((sum(counts), own.shape[1]), np.uint64), Shares(party)
    cells[sum(counts[: party.holders.index(party.name)]) :][: len(own)] = words(own)
    return Aligned(shares, shares.known(np.ones((len(cells), 1))), cells)


def _require_room(rows: int, most: int) -> None:
    if rows > most:
        raise InputError(
            f"With these columns, a party may have at most {most:,} rows. Use fewer rows, "
            "columns or values."
        )
