"""Proposing a role for each column, and trying the proposal until a release would accept it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.threads import meanwhile
from reticent.core.unit import People
from reticent.hierarchies.fitting import fit
from reticent.hierarchies.guessing import guess, judge
from reticent.hierarchies.ladder import Ladder
from reticent.protect.diversity import DistinctL
from reticent.protect.job import Job
from reticent.protect.problem import Standard
from reticent.protect.roles import Quasi, Roles, make_part
from reticent.protect.solving import Solver
from reticent.publish.scan_traits import DESCRIPTIONS, Trait, is_sensitive, traits_of
from reticent.risk.cells import Cells
from reticent.risk.classes import classes_of
from reticent.risk.identifiers import Kind, detect_in
from reticent.risk.screening import screen, study

_MOST_QUASI = 8
_MOST_NODES = 300_000
_FEWEST_BANDS = 4
_FEWEST_CLASSES = 4
_IMPORTANCE = {Trait.AGE: 3, Trait.BIRTH: 3, Trait.SEX: 2}
_UNORDERED = (Trait.SEX, Trait.ORIGIN, Trait.PLACE, Trait.STATUS, Trait.LABEL)
_HOUSEHOLD = "; released, it would single out families by their members' ages and sexes"
_ALIKE = "it looks sensitive, and too many people alike in age and sex share one value to hide it"


@dataclass(frozen=True)
class Advice:
    role: Literal["drop", "keep", "quasi", "sensitive"]
    reason: str
    hierarchy: str | None = None
    importance: int = 1
    max_level: int | None = None


@dataclass(frozen=True)
class Proposal:
    columns: dict[str, Advice]
    feasible: bool
    """Whether a trial met the standard with these roles."""
    max_rows_per_person: int | None


def propose(table: Table, people: People, columns: list[Cells], standard: Standard) -> Proposal:
    """Advice for every column of the table. `columns` are those that can be read as text."""
    draft = _Draft(table, people, columns, standard, _cap(people, standard.k))
    for name in table.frame.columns:
        draft.drop(name, "it holds lists or bytes, which cannot be checked")
    open_columns = [cells for cells in columns if draft.first_look(cells)]
    draft.choose_quasi(open_columns)
    draft.drop_homogeneous()
    with meanwhile(partial(study, columns)):
        feasible = bool(draft.ladders) and draft.rehearse()
    # A cap draws other rows each time, so the release's labels may not be the trial's.
    if not feasible or draft.cap:
        draft.drop_objectionable(draft.starred())
    return Proposal(draft.advice, feasible, draft.cap)


def _cap(people: People, k: int) -> int | None:
    """A cap on rows per person, where someone has too many for even one class of everybody."""
    longest = int(people.rows.max())
    if people.count < k or longest * k <= len(people.codes):
        return None

    def too_high(cap: int) -> bool:
        return bool(cap * k * _FEWEST_CLASSES > np.minimum(people.rows, cap).sum())

    return max(bisect_left(range(1, longest + 1), True, key=too_high), 1)


@dataclass(eq=False)
class _Draft:
    table: Table
    people: People
    columns: list[Cells]
    standard: Standard
    cap: int | None
    advice: dict[str, Advice] = field(default_factory=dict)
    ladders: dict[str, Ladder] = field(default_factory=dict)

    def named(self, *roles: str) -> list[str]:
        return [name for name, advice in self.advice.items() if advice.role in roles]

    def drop(self, name: str, reason: str) -> None:
        self.advice[name] = Advice("drop", reason)

    def first_look(self, cells: Cells) -> bool:
        """Judge a column alone, and say whether it may still become a quasi-identifier."""
        name = cells.column.name
        if found := detect_in(cells):
            self.drop(name, found.reason + _HOUSEHOLD * (found.kind is Kind.HOUSEHOLD))
            return found.kind is Kind.DATE
        if is_sensitive(cells) and cells.distinct > 1:
            self.advice[name] = Advice("sensitive", "it looks like what people keep private")
        elif cells.distinct < 2:
            self.advice[name] = Advice("keep", "it holds at most one value")
        else:
            what = "a measurement, count or code" if cells.numeric else "a category"
            self.advice[name] = Advice("keep", f"it looks like {what}")
        return True

    def choose_quasi(self, columns: list[Cells]) -> None:
        traits = traits_of(columns)
        candidates = [cells for cells in columns if cells.column.name in traits]
        for cells in sorted(candidates, key=lambda c: (traits[c.column.name], -c.filled)):
            self._add_quasi(cells, traits[cells.column.name])
        if not self.ladders:
            reason = "nothing looks like age, sex or place, so this is a guess: please choose"
            varied = [
                c for c in columns if c.distinct > 1 and self.advice[c.column.name].role == "keep"
            ]
            for cells in sorted(varied, key=lambda c: (c.numeric, c.distinct))[:3]:
                ladder = self.ladders[cells.column.name] = fit(None, cells.column)
                self.advice[cells.column.name] = Advice("quasi", reason, ladder.kind)

    def _add_quasi(self, cells: Cells, trait: Trait) -> None:
        name = cells.column.name
        known = f"an outsider could know it ({DESCRIPTIONS[trait]})"
        has_age = any(
            self.advice[other].importance == _IMPORTANCE[Trait.AGE] for other in self.ladders
        )
        if trait is Trait.BIRTH and has_age:
            return self.drop(name, f"{known}, and the age is released instead")
        if not cells.dated and (repeats := self._objections([name], self.starred())):
            return self.drop(name, repeats[name])
        try:
            ladder = fit(_hierarchy(cells, trait), cells.column)
        except InputError as error:
            return self.drop(name, f"{known}, and it cannot be coarsened as it is: {error}")
        nodes = np.prod([len(each.levels) for each in (*self.ladders.values(), ladder)])
        if len(self.ladders) == _MOST_QUASI or nodes > _MOST_NODES:
            return self.drop(name, f"{known}, and more quasi-identifiers would blur the others")
        advice = Advice("quasi", known, ladder.kind)
        if trait is Trait.SEX:
            advice = replace(advice, importance=_IMPORTANCE[trait], max_level=0)
        elif trait in _IMPORTANCE and not has_age:
            most = _last_level(ladder, _FEWEST_BANDS)
            advice = replace(advice, importance=_IMPORTANCE[trait], max_level=most)
        self.advice[name], self.ladders[name] = advice, ladder
        return None

    def starred(self) -> list[Encoded]:
        """The quasi columns wholly hidden, as any of them may be once the recipe is edited."""
        columns = (ladder.column for ladder in self.ladders.values())
        return [c.relabel(pl.repeat("*", len(c.values), eager=True)) for c in columns]

    def _objections(self, exposed: list[str], labels: Iterable[Encoded]) -> dict[str, str]:
        screening = screen(
            self.table,
            self.people,
            exposed=exposed,
            coarsened=[(self.table.column(each.name), each) for each in labels],
            dropped=self.named("drop"),
            linkable=False,
            studied=self.columns,
        )
        return {objection.column: objection.reason for objection in screening.objections}

    def drop_objectionable(self, labels: Iterable[Encoded]) -> bool:
        objections = self._objections(self.named("keep", "sensitive"), labels)
        for name, reason in objections.items():
            self.drop(name, reason)
        return bool(objections)

    def drop_homogeneous(self) -> None:
        """Drop the sensitive columns that even the largest classes allowed cannot make diverse."""
        coarsest = [
            ladder.at(level)
            for name, ladder in self.ladders.items()
            if (level := self.advice[name].max_level) is not None
        ]
        classes = classes_of(coarsest, self.people)
        for name in self.named("sensitive"):
            column = self.table.column(name)
            low, high = np.full(classes.count, len(column.values)), np.full(classes.count, -1)
            ids, codes = classes.groups.ids[column.present], column.codes[column.present]
            np.minimum.at(low, ids, codes.astype(low.dtype))
            np.maximum.at(high, ids, codes.astype(high.dtype))
            failing = classes.rows[(low == high) & (classes.k >= self.standard.k)].sum()
            if failing > self.standard.max_dropped * len(column) / 2:
                self.drop(name, _ALIKE)

    def rehearse(self) -> bool:
        """Solve and screen as a release would, giving ground until nothing stands in the way."""
        while True:
            if (labels := self._solve()) is None:
                if not self._give_ground():
                    return False
                continue
            sensitive = self.named("sensitive")
            while self.drop_objectionable(labels):
                pass
            if sensitive == self.named("sensitive"):
                return True

    def _solve(self) -> list[Encoded] | None:
        quasi = {
            name: Quasi(advice.hierarchy, advice.importance, max_level=advice.max_level)
            for name, advice in self.advice.items()
            if advice.role == "quasi"
        }
        roles = Roles(quasi, {name: [DistinctL(2)] for name in self.named("sensitive")})
        part = make_part("data", self.table, self.people, roles)
        solution = Solver(Job((part,), self.standard, self.cap)).solve()
        return None if solution is None else list(solution.tables[0].labels)

    def _give_ground(self) -> bool:
        """Allow wider age bands; then none; then no sex; last, give up a sensitive column."""
        capped = [name for name in self.ladders if self.advice[name].max_level is not None]
        for name in capped:
            widest = _last_level(self.ladders[name], 2)
            advice = self.advice[name]
            if advice.importance == _IMPORTANCE[Trait.AGE] and advice.max_level != widest:
                self.advice[name] = replace(advice, max_level=widest)
                return True
        if capped:
            self.advice[capped[0]] = replace(self.advice[capped[0]], max_level=None)
            return True
        if self.people.count >= self.standard.k and (sensitive := self.named("sensitive")):
            self.drop(min(sensitive, key=lambda name: len(self.table.column(name).values)), _ALIKE)
            return True
        return False


def _hierarchy(cells: Cells, trait: Trait) -> str:
    if cells.dated:
        return "date"
    if trait in _UNORDERED:
        return "category"
    if trait is Trait.AGE and judge(cells.column)[0] not in ("age", "category"):
        return "age" if cells.numeric and np.nanmax(cells.numbers) <= 120 else "number"
    if trait is Trait.POSTCODE and (kind := guess(cells.column)) != "us-zip":
        return kind if cells.length < 3 else "prefix"
    kind, strays = judge(cells.column)
    return "number" if kind == "age" and strays.any() and cells.numeric else kind


def _last_level(ladder: Ladder, bands: int) -> int:
    """The coarsest level that still has so many labels."""
    return max(
        (at for at, level in enumerate(ladder.levels) if level.labels.count() >= bands), default=0
    )
