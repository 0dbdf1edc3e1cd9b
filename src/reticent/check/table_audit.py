"""The audit of tables with hidden cells, against their source.

A cell is safe when tables exist that fit everything published and put it far enough from its true
value. Whoever hid the cells may hand over such tables, as changes from the truth. Each is checked
against the sums here, and whatever they do not show is settled by a linear program.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from reticent.check.table_cells import Cells, equations_of
from reticent.check.table_reader import Reader
from reticent.check.table_secrets import Secrets
from reticent.core.arrays import Floats, Ints, Mask

_TOLERANCE = 1e-6
PUBLISHED = "It is sensitive, and published."
DERIVED = "Any reader can narrow it down."
DERIVED_BY_INSIDER = "The lone contributor to another cell can narrow it down."
POOLED = "Its sum with other hidden cells of the same people can be narrowed down."


@dataclass(frozen=True, eq=False)
class Findings:
    faults: dict[int, str]
    """By printed cell."""
    low: Floats
    high: Floats
    """Values that each cell was seen to take. Its interval is at least this wide."""


def public_intervals(cells: Cells, whole: bool) -> tuple[Floats, Floats] | None:
    """The exact interval of every cell, from what is published alone; None if nothing fits."""
    hidden, equations = np.isnan(cells.shown), equations_of(cells.sums, len(cells.keys))
    totals = -(equations @ np.nan_to_num(cells.shown))
    reader = Reader(equations[:, hidden], totals, cells.floors[hidden], whole)
    if not reader.consistent():
        return None
    low, high = cells.shown.copy(), cells.shown.copy()
    low[hidden], high[hidden] = reader.intervals()
    return low, high


def audit_cells(
    cells: Cells, secrets: Secrets, whole: bool, hints: sparse.csr_array | None = None
) -> Findings:
    """`hints` holds one change in each row, with a column for each printed cell."""
    audit = _Audit(cells, secrets, whole)
    if hints is not None and cells.printed == len(cells.keys):
        for row in range(hints.shape[0]):
            change = hints[[row]].toarray()[0]
            if not change[~np.isnan(cells.shown)].any():
                change = np.r_[change, [change[pool].sum() for pool in secrets.pools]]
                audit.consider(change[audit.hidden])
    faults: dict[int, str] = {}
    for cell, fault in audit.settle():
        if cell < len(cells.keys):
            faults.setdefault(cell, fault)
        else:
            faults = dict.fromkeys(secrets.pools[cell - len(cells.keys)], POOLED) | faults
    for cell in np.flatnonzero(secrets.above[: cells.printed] > 0).tolist():
        if not np.isnan(cells.shown[cell]):
            faults[cell] = PUBLISHED
    low, high = secrets.values.copy(), secrets.values.copy()
    low[audit.hidden] += audit.lowest
    high[audit.hidden] += audit.highest
    return Findings({c: f for c, f in faults.items() if c < cells.printed}, low, high)


class _Audit:
    """Works on the hidden cells alone, and on changes from their true values."""

    def __init__(self, cells: Cells, secrets: Secrets, whole: bool) -> None:
        size, pools = len(cells.keys), secrets.pools
        sums = cells.sums + [(size + number, pool) for number, pool in enumerate(pools)]
        shown = np.r_[cells.shown, np.full(len(pools), np.nan)]
        self.hidden, self._whole = np.flatnonzero(np.isnan(shown)), whole
        self._equations = equations_of(sums, len(shown))[:, self.hidden]
        values = secrets.values
        self._floors = np.r_[cells.floors, np.zeros(len(pools))][self.hidden] - values[self.hidden]
        # The cells behind a ring of tables count as 0, so their changes are their whole values.
        self._totals = np.zeros(len(sums))
        self._totals[cells.lines : len(cells.sums)] = [
            values[total] for total, _ in cells.sums[cells.lines :]
        ]
        self.lowest, self.highest = np.zeros(len(self.hidden)), np.zeros(len(self.hidden))

        places = pl.DataFrame({"cell": self.hidden, "place": np.arange(len(self.hidden))})
        shares = secrets.shares.join(places, on="cell")
        lone = shares.filter(pl.len().over("cell") == 1).group_by("person").agg("place")
        lone = lone.sort("person").with_row_index("reader", 1)
        self._known = [np.zeros(0, np.int64), *(np.array(each) for each in lone["place"])]
        self._owners = np.repeat(np.arange(len(self._known)), [len(k) for k in self._known])
        self._owned = np.concatenate(self._known)

        # A demand is a cell, a signed distance, and the readers who must allow it, as bits.
        own_shares: dict[int, list[tuple[int, float]]] = {}
        for place, reader, amount in (
            shares.join(lone.drop("place"), on="person").select("place", "reader", "amount").rows()
        ):
            own_shares.setdefault(place, []).append((reader, amount))
        demands = []
        for place, cell in enumerate(self.hidden):
            if not secrets.above[cell]:
                continue
            rising = falling = (1 << len(self._known)) - 1
            for reader, amount in own_shares.get(place, ()):
                rest = values[cell] - amount
                if secrets.people[cell] == 1:
                    rising &= ~(1 << reader)
                if rest < secrets.below[cell]:
                    falling &= ~(1 << reader)
                    demands.append((place, -rest, 1 << reader))
            demands += [
                (place, secrets.above[cell], rising),
                (place, -secrets.below[cell], falling),
            ]
        demands = [demand for demand in demands if demand[1]]
        self._places: Ints = np.array([demand[0] for demand in demands], np.int64)
        self._distances: Floats = np.array([demand[1] for demand in demands])
        self._not_up = [demand[2] for demand in demands]
        self._not_down = list(self._not_up)
        self._open: Mask = np.ones(len(demands), np.bool_)

    def consider(self, change: Floats) -> None:
        """Tick off what a change shows, if it does fit everything published.

        It counts for an insider if it leaves their cells be. Two that move those cells alike, one
        up and one down, count too, unless cells are whole: a mixture of them leaves the cells be.
        """
        if self._whole:
            change = change.round()
        misfit = np.abs(self._equations @ change - self._totals).max(initial=0)
        error = max(misfit, (self._floors - change).max(initial=0))
        if error < 1e-3:
            self.lowest = np.minimum(self.lowest, change)
            self.highest = np.maximum(self.highest, change)
        reached = change[self._places] / self._distances >= 1 - _TOLERANCE
        sound = error <= _TOLERANCE * np.abs(self._distances)
        least, most = np.full(len(self._known), np.inf), np.full(len(self._known), -np.inf)
        np.minimum.at(least, self._owners, change[self._owned])
        np.maximum.at(most, self._owners, change[self._owned])
        least[0] = most[0] = 0
        alike = np.isclose(least, most, 1e-8, 0) & ((most == 0) | (not self._whole))
        up, down = (
            ~int.from_bytes(np.packbits(alike & way, bitorder="little").tobytes(), "little")
            for way in (least >= 0, most <= 0)
        )
        for demand in np.flatnonzero(self._open & reached & sound).tolist():
            self._not_up[demand] &= up
            self._not_down[demand] &= down
            self._open[demand] = bool(self._not_up[demand] or self._not_down[demand])

    def settle(self) -> list[tuple[int, str]]:
        """Put each open demand to a reader, and list the cells that fall short."""
        if not self._open.any():
            return []
        solver = Reader(self._equations, self._totals, self._floors, self._whole)
        faults = []
        for demand, place in enumerate(self._places.tolist()):
            distance = self._distances[demand]
            while self._open[demand]:
                doubters = self._not_up[demand] | self._not_down[demand]
                reader = (doubters & -doubters).bit_length() - 1
                change = solver.extreme(place, np.sign(distance), self._known[reader])
                if change is not None:
                    self.consider(change)
                    if change[place] / distance < 1 - _TOLERANCE:
                        fault = DERIVED_BY_INSIDER if reader else DERIVED
                        faults.append((int(self.hidden[place]), fault))
                        self._open[demand] = False
                        break
                self._not_up[demand] &= ~(1 << reader)
                self._not_down[demand] &= ~(1 << reader)
                self._open[demand] = bool(self._not_up[demand] or self._not_down[demand])
        return sorted(faults, key=lambda fault: fault[1] != DERIVED)
