"""Whether what the researchers will compute comes out the same from the release."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.text import folded_name
from reticent.core.unit import People
from reticent.report.words import count
from reticent.risk._estimates import Design, Domains, Estimates, association, coefficients
from reticent.risk._variables import (
    Levels,
    LostError,
    Variable,
    amounts,
    require_event,
    without,
)
from reticent.risk.findings_pages import finding_blocks, weighted_blocks
from reticent.risk.findings_result import FindingResult, Term
from reticent.risk.findings_spec import Finding

__all__ = [
    "FindingResult",
    "check_findings",
    "compare_findings",
    "finding_blocks",
    "weighted_blocks",
]

_MOST_GROUPS = 60
_MOST_DUMMIES = 20
_HIDDEN = ("*", "any value")
_SIDES = (0, 1)
"""Every pair here is the source, then the release."""


def check_findings(
    findings: Sequence[Finding], table: Table, *, missing: Sequence[str] = ()
) -> None:
    """Raise InputError for a finding that the source table itself cannot answer."""
    for finding in findings:
        try:
            first, *_ = [without(table.column(name), missing) for name in finding.columns]
            if finding.logistic:
                require_event(first, finding.event)
            elif not finding.crosstab and amounts(first) is None:
                raise InputError(
                    f"Column {first.name!r} must hold only numbers, or bands of them. Use crosstab "
                    "or logistic for text, or list texts that mean 'no answer' in missing = [...]."
                )
        except InputError as error:
            raise InputError(f"In the finding {finding.title!r}: {error}") from None


def compare_findings(
    findings: Sequence[Finding],
    before: Table,
    after: Table,
    *,
    people: People,
    rows: Ints | None = None,
    weight: str | None = None,
    missing: Sequence[str] = (),
) -> tuple[FindingResult, ...]:
    """Compute each finding on the source and on the release, and judge whether it held.

    Args:
        after: The released columns, as released.
        people: Who each row of `before` is about. Intervals allow for people with several rows.
        rows: Which row of `before` each row of `after` is; None for synthetic data.
        weight: A column of survey weights. Rows without a positive weight are left out.
        missing: Texts that mean "no answer". Rows with one are left out of that finding.
    """
    if not findings:
        return ()
    check_findings(findings, before, missing=missing)
    designs, notes = _designs(before, after, people, rows, weight, missing)

    def variable(name: str) -> Variable:
        source = without(before.column(name), missing)
        if after.find(source.name) is None:
            raise LostError(f"{source.name} is not in the release")
        released = without(after.column(source.name), [*missing, *_HIDDEN])
        if not released.values.count():
            raise LostError(f"{source.name} is hidden in the release")
        return Variable(source, released, people, rows)

    return tuple(_Comparison(each, designs, list(notes)).run(variable) for each in findings)


def _designs(
    before: Table,
    after: Table,
    people: People,
    rows: Ints | None,
    weight: str | None,
    missing: Sequence[str],
) -> tuple[tuple[Design, Design], list[str]]:
    if rows is not None:
        released = people.codes[rows]
    elif people.column and after.find(people.column):
        released = after.column(people.column).codes
    else:
        released = np.arange(len(after), dtype=np.int32)
    weights: list[Floats] = [np.ones(len(before)), np.ones(len(after))]
    notes = [] if people.one_row_each else ["Intervals allow for people with several rows."]
    if weight is not None:
        if (source := amounts(without(before.column(weight), missing))) is None:
            raise InputError(f"The weights in column {weight!r} must all be numbers.")
        shown = amounts(without(after.column(weight), missing)) if after.find(weight) else None
        weights = [source, weights[1] if shown is None else shown]
        lost = ", which the release lacks: its estimates are unweighted" if shown is None else ""
        notes.append(f"Weighted by {weight}{lost}.")
    return (Design(people.codes, weights[0]), Design(released, weights[1])), notes


@dataclass
class _Comparison:
    """One finding at work: it gathers terms, notes and changes."""

    finding: Finding
    designs: tuple[Design, Design]
    notes: list[str]
    terms: list[Term] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)

    def run(self, variable: Callable[[str], Variable]) -> FindingResult:
        finding = self.finding
        analyse = self._mean if finding.mean else self._table if finding.crosstab else self._model
        try:
            measure = analyse(*map(variable, finding.columns))
        except LostError as reason:
            return FindingResult(finding.title, False, f"Lost: {reason}.")
        changes = self.changes + [term.change for term in self.terms if term.change]
        if not self.terms:
            summary = "Not judged: the source has too few rows, or too little variety, to give it."
        elif changes:
            others = f", with {count(len(changes) - 1, 'other change')}" if changes[1:] else ""
            summary = f"Changed: {changes[0]}{others}."
        else:
            coarser = f", for the coarser groups of {' and '.join(self.merged)}"
            summary = f"Held{coarser if self.merged else ''}: the estimates agree with the source."
        held = bool(self.terms) and not changes
        terms, notes = tuple(self.terms), tuple(self.notes)
        return FindingResult(finding.title, held, summary, terms, measure, notes)

    def _mean(self, outcome: Variable, by: Variable | None = None) -> str:
        values = self._amounts(outcome)
        if by is None:
            names, labels = [outcome.name], [f"the mean of {outcome.name}"]
            codes = [np.zeros(len(side), np.int32) for side in values]
        else:
            names, (*codes,), _ = self._levels(by, _MOST_GROUPS)
            labels = [f"the mean for {by.name} = {name}" for name in names]
        if not (rows := self._complete(values, codes)):
            return ""
        sides = [self._domains(codes[s], len(names), rows, s) for s in _SIDES]
        known = [values[s][rows[s]] for s in _SIDES]
        spread = float(known[0].std())
        means = [sides[s].means(known[s]) for s in _SIDES]
        self._add(labels, means, lambda mean: min(abs(mean), spread))
        ranked = sorted((e.value, at) for at, e in enumerate(means[0][: len(names)]) if e)
        if len(ranked) > 1:
            high, low = ranked[-1][1], ranked[0][1]
            gaps = [[sides[s].gap(known[s], high, low)] for s in _SIDES]
            self._add([f"the gap between {names[high]} and {names[low]}"], gaps, abs, effect=True)
        return "Means"

    def _table(self, first: Variable, second: Variable) -> str:
        down, across = (self._levels(each, _MOST_GROUPS) for each in (first, second))
        if not (rows := self._complete(down.codes, across.codes)):
            return ""
        sides = [self._domains(down.codes[s], len(down.names), rows, s) for s in _SIDES]
        answers = [across.codes[s][rows[s]] for s in _SIDES]
        for at, answer in enumerate(across.names):
            labels = [f"the share of {answer} where {first.name} = {name}" for name in down.names]
            shares = [sides[s].shares(answers[s] == at) for s in _SIDES]
            self._add(labels, shares, lambda share: min(share, 1 - share))
        tests = [association(sides[s].groups, answers[s], sides[s].design) for s in _SIDES]
        was, now = (f"{v:.3f} ({'p < 0.001' if p < 0.001 else f'p = {p:.3f}'})" for v, p in tests)
        self.notes.append(f"The association, as Cramér's V, was {was} and is {now}.")
        if (significant := tests[1][1] < 0.05) != (tests[0][1] < 0.05):
            how = "became" if significant else "is no longer"
            self.changes.append(f"the association {how} significant")
        return "Shares"

    def _model(self, outcome: Variable, *predictors: Variable) -> str:
        finding = self.finding
        logistic = bool(finding.logistic)
        values = outcome.events(finding.event) if logistic else self._amounts(outcome)
        coded = set(map(folded_name, finding.categorical))
        labels: list[str | None] = []
        terms: list[Sequence[Floats | Mask]] = []
        needed: list[Sequence[Floats | Codes]] = [values]
        for each in predictors:
            if folded_name(each.name) not in coded and each.numbers is not None:
                labels.append(f"the effect of {each.name}")
                terms.append(self._amounts(each))
                needed.append(each.numbers)
                continue
            names, codes, pooled = self._levels(each, _MOST_DUMMIES)
            needed.append(codes)
            labels += [f"the effect of {each.name} = {n} against {names[0]}" for n in names[1:]]
            labels += [None] * bool(pooled and names)
            terms += [[c == n for c in codes] for n in range(1, len(names) + bool(pooled))]
        if not (rows := self._complete(*needed)):
            return ""
        found = [
            coefficients(
                values[s][rows[s]],
                [term[s][rows[s]].astype(np.float64) for term in terms],
                self.designs[s].only(rows[s]),
                logistic,
            )
            for s in _SIDES
        ]
        self._add(labels, found, abs, effect=True)
        if absent := sum(bool(label) for label in labels) - len(self.terms):
            self.notes.append(
                f"{count(absent, 'term')} could not be estimated from the source: constant, "
                "repeating other terms, or predicting the outcome perfectly."
            )
        return "Coefficients, in log odds" if logistic else "Coefficients"

    def _add(
        self,
        labels: Sequence[str | None],
        estimates: Sequence[Estimates],
        size: Callable[[float], float],
        effect: bool = False,
    ) -> None:
        self.terms += [
            Term(label, before, after, self.finding.tolerance * size(before.value), effect)
            for label, before, after in zip(labels, *estimates, strict=False)
            if label and before
        ]

    def _amounts(self, variable: Variable) -> tuple[Floats, Floats]:
        if variable.numbers is None:
            raise LostError(f"the released labels of {variable.name} cannot be read as amounts")
        if variable.banded:
            self.notes.append(f"Bands of {variable.name} count as their midpoints.")
        return variable.numbers

    def _levels(self, variable: Variable, most: int) -> Levels:
        levels = variable.levels(most)
        if variable.merged:
            if variable.alike.values.count() < 2:
                raise LostError(f"{variable.name} has only one group left in the release")
            self.merged.append(variable.name)
            self.notes.append(f"{variable.name} is compared in the release's coarser groups.")
        if levels.pooled:
            small = count(levels.pooled, "small group")
            self.notes.append(f"Pooled and not judged: {small} of {variable.name}.")
        return levels

    def _complete(self, *columns: Sequence[Floats | Codes]) -> list[Mask]:
        """On each side, the rows that have every value; nothing if the source has none."""
        rows = [design.weights > 0 for design in self.designs]
        for pair in columns:
            for usable, cells in zip(rows, pair, strict=True):
                usable &= np.isfinite(cells) if cells.dtype == np.float64 else cells >= 0
        if rows[0].any() and not rows[1].any():
            raise LostError("no released row has all the values that it needs")
        return rows if rows[0].any() else []

    def _domains(self, codes: Codes, named: int, rows: list[Mask], side: int) -> Domains:
        return Domains(codes[rows[side]], named + 1, self.designs[side].only(rows[side]))
