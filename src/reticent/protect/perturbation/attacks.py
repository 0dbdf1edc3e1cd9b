"""The attacks that each method runs on its own output."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.grouping import group
from reticent.core.table import Table
from reticent.core.threads import meanwhile
from reticent.report.words import number, percent
from reticent.risk.filtering import known_sample_attack, spectral_filter
from reticent.risk.majority_game import shapley_values
from reticent.risk.matrices import numbers_in, numbers_or_none, some_rows
from reticent.risk.noise_measures import entropy_privacy, interval_privacy
from reticent.risk.privacy_breaches import breaches
from reticent.risk.randomizers import Noise, Transition
from reticent.risk.record_linkage import distance_linkage

_SAMPLE = 20_000
_INTERVALS = 1000
_KNOWN = 200
_MOST_PREFERENCES = 20
_MERGED = " Levels within a tenth of each other were counted as the lowest of them."
_MEASURES = ("interval privacy", "amplification", "Shapley value")


@dataclass(frozen=True)
class Attack:
    """One attack or measure: its main figure, and a sentence that explains it."""

    name: str
    value: float
    finding: str
    column: str | None = None

    @property
    def title(self) -> str:
        return self.name.capitalize() + ("" if self.column is None else f" ({self.column})")

    def __str__(self) -> str:
        return f"{self.title}: {self.finding}"


def strongest(attacks: Iterable[Attack]) -> Attack:
    """The one with the largest share of success. Measures in other units do not compete."""
    return max(attacks, key=lambda attack: (attack.name not in _MEASURES, attack.value))


@dataclass(frozen=True, eq=False)
class Trial:
    """A release beside its source, row for row."""

    source: Table
    released: Table
    rows: Ints
    people: Codes
    columns: tuple[str, ...]
    keep: tuple[str, ...]

    @cached_property
    def _sampled(self) -> tuple[Table, Table]:
        rows = some_rows(len(self.rows), _SAMPLE)
        return self.source.take(rows), self.released.take(rows)

    def linkage(self) -> Iterator[Attack]:
        choices = {"record linkage": list(self.columns)}
        if self.keep:
            choices["record linkage with the other columns"] = [*self.columns, *self.keep]
        for name, known in choices.items():
            before, after = self.source.frame[known], self.released.frame[known]
            found = distance_linkage(before, after, person=self.people)
            yield Attack(name, found.rate, found.summary())

    def _with_linkage(self, *others: Iterator[Attack]) -> list[Attack]:
        """Linkage takes as long as all the others, so it runs beside them."""
        linked: list[Attack] = []
        with meanwhile(lambda: linked.extend(self.linkage())):
            found = list(chain(*others))
        return linked + found

    def unchanged(self) -> Iterator[Attack]:
        for name in self.columns:
            before, after = self.source, self.released
            true, shown = numbers_or_none(before, name), numbers_or_none(after, name)
            if true is None or shown is None:
                cells = before.column(name)
                same = cells.to_text().eq(after.column(name).to_text()).sum()
                share = int(same) / max(int(cells.present.sum()), 1)
            else:
                share = (true == shown).sum() / max((~np.isnan(true)).sum(), 1)
            finding = f"{percent(share)} of the values are shown as they are."
            yield Attack("true values", float(share), finding, name)

    def errors(self) -> Iterator[Attack]:
        """Interval privacy as measured, for a change that is not additive noise."""
        for name in self.columns:
            errors = np.abs(numbers_in(self.released, name) - numbers_in(self.source, name))
            half, most = np.nanquantile(errors, [0.5, 0.95])
            finding = (
                f"Half of the true values lie within {number(half)} of the released one, and 95% "
                f"within {number(most)}."
            )
            yield Attack("interval privacy", 2 * float(most), finding, name)

    def snapping(self) -> Iterator[Attack]:
        """Noise that is finer than the steps between the values can be rounded away."""
        for name in self.columns:
            every, shown = numbers_in(self.source, name), numbers_in(self.released, name)
            present = np.flatnonzero(~np.isnan(every))
            tried = present[some_rows(len(present), _SAMPLE)]
            possible, true, shown = np.unique(every[present]), every[tried], shown[tried]
            guesses = possible[np.searchsorted((possible[1:] + possible[:-1]) / 2, shown)]
            share = float((guesses == true).mean())
            finding = (
                f"A reader who knows which values occur, and takes the nearest, gets "
                f"{percent(share)} exactly right.{_sample_note(len(present))}"
            )
            yield Attack("nearest value", share, finding, name)

    def known_samples(self, known: int = _KNOWN) -> Iterator[Attack]:
        """Kept numbers take part, since one that is correlated gives the hidden column back."""
        before, after = self._sampled
        usable = [name for name in after.frame.columns if numbers_or_none(after, name) is not None]
        hidden = [name for name in self.columns if numbers_or_none(before, name) is not None]
        if hidden and usable and (known := min(known, len(before) // 2)):
            found = known_sample_attack(before.frame[hidden], after.frame[usable], known=known)
            finding = found.summary() + _sample_note(len(self.rows))
            yield Attack("known samples", found.recovered, finding)

    def on_numbers(self) -> list[Attack]:
        return self._with_linkage(self.known_samples(), self.errors(), self.unchanged())

    def filtering(self, noises: Mapping[str, Noise]) -> Iterator[Attack]:
        before, after = (table.frame[list(noises)] for table in self._sampled)
        filtered = spectral_filter(before, after, sd=[each.overall_sd for each in noises.values()])
        finding = filtered.summary() + _sample_note(len(self.rows))
        yield Attack("spectral filtering", filtered.noise_removed, finding)

    def on_noise(self, noises: Mapping[str, Noise]) -> Iterator[Attack]:
        yield from self._with_linkage(
            self.filtering(noises), self.known_samples(), self.snapping(), self._measures(noises)
        )

    def _measures(self, noises: Mapping[str, Noise]) -> Iterator[Attack]:
        for name, added in noises.items():
            noise = _with_few_levels(added)
            note = _MERGED if len(noise.levels) < len(added.levels) else ""
            true, shown = numbers_in(self.source, name), numbers_in(self.released, name)
            shown = np.sort(shown[~np.isnan(shown)])
            seen = shown[np.linspace(0, len(shown) - 1, _INTERVALS).astype(np.int64)]
            span = interval_privacy(seen, noise=noise, bounds=(np.nanmin(true), np.nanmax(true)))
            yield Attack("interval privacy", span.nominal, span.summary() + note, name)
            entropy = entropy_privacy(true, noise=noise)
            yield Attack("privacy loss", entropy.loss, entropy.summary() + note, name)

    def on_answers(self, transitions: Mapping[str, Transition]) -> Iterator[Attack]:
        yield from self._with_linkage(self.unchanged(), self._breaches(transitions))

    def _breaches(self, transitions: Mapping[str, Transition]) -> Iterator[Attack]:
        for name, transition in transitions.items():
            column = self.source.column(name)
            held = group([self.people, column.codes], [self.people.max() + 1, len(column.values)])
            counts = np.bincount(column.codes[held.first]).tolist()
            holders = dict(zip(column.values.drop_nulls(), counts, strict=False))
            found = breaches(transition, prior=holders)
            yield Attack("amplification", found.amplification, found.summary(), name)
            if len(holders) <= _MOST_PREFERENCES:
                worth = shapley_values(holders)
                highest = float(worth.table["value"].to_numpy().max())
                yield Attack("Shapley value", highest, worth.summary(), name)


def _sample_note(rows: int) -> str:
    return f" Tried on {_SAMPLE:,} rows, drawn from {rows:,}." if rows > _SAMPLE else ""


def _with_few_levels(noise: Noise) -> Noise:
    """Close levels as one, which is quicker to measure. The lowest errs towards more risk."""
    levels, shares = np.array(sorted(noise.levels)).T
    with np.errstate(divide="ignore"):
        firsts = np.unique(np.floor(np.log(levels) / np.log(1.1)), return_index=True)[1]
    merged = zip(levels[firsts].tolist(), np.add.reduceat(shares, firsts).tolist(), strict=True)
    return replace(noise, levels=tuple(merged))
