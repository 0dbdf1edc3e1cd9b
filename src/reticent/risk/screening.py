"""Checking that the columns released as they are do not undo the protection of the others."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.columns import Encoded
from reticent.core.errors import InputError, listed
from reticent.core.table import Table
from reticent.core.unit import People
from reticent.risk._blanks import narrows
from reticent.risk._recovery import Coarsened, copies, gives_back
from reticent.risk.cells import Cells, remembered, solely_held
from reticent.risk.headers import Topic
from reticent.risk.identifiers import Kind, detect_in

_SAMPLE = 2000
_BLANK_SAMPLE = 20_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SAME_FACT = (Topic.AGE, Topic.SEX, Topic.POSTCODE, Topic.PLACE, Topic.ORIGIN, Topic.STATUS)


@dataclass(frozen=True)
class Objection:
    column: str
    reason: str
    """A clause that starts with "it", and quotes no cell."""


@dataclass(frozen=True)
class Screening:
    objections: tuple[Objection, ...]
    """At most one for each exposed column, in their order."""
    blank_patterns: tuple[str, ...]
    """Sentences on exposed columns whose being blank narrows a coarsened one."""


def screen(
    table: Table,
    people: People,
    *,
    exposed: Sequence[str],
    coarsened: Sequence[tuple[Encoded, Encoded]],
    dropped: Sequence[str],
    linkable: bool,
    sensitive: Sequence[str] = (),
    studied: Sequence[Cells] = (),
) -> Screening:
    """Object to columns that identify, give back what was hidden, or tie a person's rows together.

    Args:
        exposed: The columns released as they are: the kept and the sensitive ones.
        coarsened: Each quasi column's source, and its released labels over all input rows.
        dropped: The columns left out. Only those that identify are protected here.
        linkable: Whether a pseudonym already joins each person's rows.
        sensitive: Those of `exposed` that a privacy model guards. One with a handful of values
            may follow from a quasi column, since that is what its model coarsens it for.
        studied: Cells of these people that were looked at before, which saves doing so again.
    """
    if not exposed or not len(table):
        return Screening((), ())
    known = {cells.column: cells for cells in studied}

    def cells_of(column: Encoded) -> Cells:
        return known.setdefault(column, Cells(column, people))

    pairs = (Coarsened(cells_of(source), labels) for source, labels in coarsened)
    release = _Release(
        table,
        people,
        list(map(cells_of, table.encoded(exposed))),
        [pair for pair in pairs if pair.merges],
        dropped,
        linkable,
        {table.resolve(name) for name in sensitive},
        cells_of,
    )
    objections = (
        Objection(name, reason)
        for name, cells in zip(exposed, release.exposed, strict=True)
        if (reason := next(release.objections_to(cells), None))
    )
    return Screening(tuple(objections), tuple(release.blank_patterns()))


def study(columns: Sequence[Cells]) -> None:
    """Work out what `screen` will ask of these `studied` columns, as while a search is running."""
    for cells in columns:
        if cells.sizes is not None:
            _ = cells.ranks
        if cells.distinct >= 4 and not cells.people.one_row_each:
            _ties_people(cells)


@dataclass(frozen=True, eq=False)
class _Release:
    table: Table
    people: People
    exposed: list[Cells]
    coarsened: list[Coarsened]
    dropped: Sequence[str]
    linkable: bool
    sensitive: set[str]
    cells_of: Callable[[Encoded], Cells]

    def objections_to(self, cells: Cells) -> Iterator[str]:
        if found := detect_in(cells):
            yield f"it looks like an identifier: {found.reason}"
        if cells.distinct < 2:
            return
        samples = list(self._samples(cells)) if self.coarsened or cells.distinct >= 4 else []
        for hidden in self.coarsened:
            if how := self._undoes(cells, hidden, samples):
                yield f"it gives back the coarsened column {hidden.source.column.name!r}: {how}"
        if cells.distinct < 4:
            return
        several_rows = not self.people.one_row_each
        if several_rows and not self.linkable and _ties_people(cells):
            yield "it ties a person's rows together: it stays the same, and few people share it"
        for identifier, kind in self._identifiers:
            how = next(filter(None, (copies(cells, identifier, rows) for rows in samples)), None)
            groups = kind is Kind.HOUSEHOLD or (not several_rows and identifier.scattered)
            if (
                not how
                and groups
                and _ties(cells, identifier.column.codes, identifier.column.counts)
            ):
                how = "it groups the rows in the same way"
            if how:
                yield f"it gives back the dropped column {identifier.column.name!r}: {how}"

    def blank_patterns(self) -> Iterator[str]:
        gapped = [cells for cells in self.exposed if cells.column.has_missing and cells.distinct]
        if gapped and self.coarsened:
            rows = self._draw(self._order, _BLANK_SAMPLE)
            for hidden in self.coarsened:
                telling = [c.column.name for c in gapped if narrows(c.column, hidden, rows)]
                if telling:
                    yield (
                        f"Blanks in {listed(telling, most=6)} narrow {hidden.labels.name!r} "
                        "within a released label."
                    )

    def _undoes(self, cells: Cells, hidden: Coarsened, samples: list[Ints]) -> str | None:
        source = hidden.source
        if source.about(Topic.AGE) and cells.about(Topic.BIRTH) and _holds_years(cells):
            return "a year of birth tells an age"
        if cells.column.name in self.sensitive and cells.distinct <= 4:
            alike = any(cells.about(topic) and source.about(topic) for topic in _SAME_FACT)
            if not alike and cells.sample != source.sample:
                return None
        return next(filter(None, (gives_back(cells, hidden, rows) for rows in samples)), None)

    @cached_property
    def _identifiers(self) -> list[tuple[Cells, Kind]]:
        found: list[tuple[Cells, Kind]] = []
        for name in dict.fromkeys([*self.dropped, *filter(None, [self.people.column])]):
            with suppress(InputError):  # A dropped column may hold lists or bytes.
                cells = self.cells_of(self.table.column(name))
                if (detection := detect_in(cells)) and detection.kind is not Kind.FREE_TEXT:
                    found.append((cells, detection.kind))
        return found

    @cached_property
    def _order(self) -> Ints:
        """The rows in an order that depends on their cells alone."""
        columns = [cells.column.codes for cells in self.exposed]
        for hidden in self.coarsened:
            columns += [hidden.source.column.codes, hidden.labels.codes]
        if self.people.column is not None:
            columns.append(self.people.codes)
        keys = np.zeros(len(self.table), np.uint64)
        for codes in columns:
            keys += codes.astype(np.uint32)
            keys *= _MIXER
        return np.argsort(keys)

    @cached_property
    def _any_rows(self) -> Ints:
        return self._draw(self._order, _SAMPLE)

    def _draw(self, rows: Ints, most: int) -> Ints:
        """Some of the rows, shuffled, and only one of each person, whose rows agree anyway."""
        rows = rows[:: -(-len(rows) // most) or 1]
        # Which rows are looked at protects nobody, and the verdict must not vary between runs.
        rows = np.random.default_rng(0).permutation(rows)
        if self.people.one_row_each:
            return rows
        return rows[np.sort(np.unique(self.people.codes[rows], return_index=True)[1])]

    def _samples(self, cells: Cells) -> Iterator[Ints]:
        """Rows with a value; then those without the usual one, which may stand for a blank."""
        wanted = np.arange(len(cells.column.values)) < cells.distinct
        if cells.distinct > _SAMPLE:  # Whole values, so that rows still meet their likes.
            wanted &= np.arange(len(wanted)) % (2 * cells.distinct // _SAMPLE) == 0
        yield self._any_rows if wanted.all() else self._holding(cells, wanted)
        if cells.distinct > 5 and cells.counts.max() > cells.filled / 2:
            wanted[cells.counts.argmax()] = False
            yield self._holding(cells, wanted)

    def _holding(self, cells: Cells, wanted: np.ndarray) -> Ints:
        held = wanted.take(cells.column.codes)
        return self._draw(self._order[held.take(self._order)], _SAMPLE)


def _holds_years(cells: Cells) -> bool:
    return cells.share(r"(?:.*\D)?(?:19|20)\d\d(?:\D.*)?") >= 0.8 and not cells.about(Topic.BODY)


@remembered
def _ties_people(cells: Cells) -> bool:
    return _ties(cells, cells.people.codes, cells.people.rows)


def _ties(cells: Cells, units: Codes, sizes: Ints) -> bool:
    """Whether many units with several rows have one value in all of them, and nobody else has."""
    column = cells.column
    own = (cells.counts > 1) & (cells.counts <= sizes.max())
    if np.count_nonzero(own) >= 4:
        own &= solely_held(column, units)[: cells.distinct]
    if np.count_nonzero(own) < 4:
        return False
    rows = np.bincount(units[column.present], minlength=len(sizes))
    owner = np.zeros(len(column.values), np.int32)
    owner[column.codes] = units
    tied = np.count_nonzero(own & (cells.counts > 0.6 * rows[owner[: cells.distinct]]))
    share = tied / np.count_nonzero(rows > 1)
    return bool(share == 1 or (share >= 0.5 and tied >= 10) or (share >= 0.2 and tied >= 50))
