"""Reading the release that `--after` names, and refusing a recipe that would undo it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from reticent.check.claim import Rule
from reticent.check.release import unescaped
from reticent.check.safe_harbor import safe_harbor_failures
from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.text import folded_name
from reticent.core.unit import key_spelling
from reticent.handover.manifest import MANIFEST, read_manifest
from reticent.handover.staging import INTERNAL
from reticent.io.settings import validated
from reticent.io.write import read_written
from reticent.protect.job import EarlierTable, Part, Past
from reticent.protect.problem import Standard
from reticent.publish.evidence import (
    LABELS,
    PSEUDONYMS,
    SHIFTS,
    VALUE,
    TableRecord,
    intact,
    read_history,
    read_records,
    read_stored,
)


class _Figures(BaseModel):
    """What the next report quotes."""

    model_config = ConfigDict(strict=True)

    date: str = Field(min_length=1)
    rows_in: int
    rows_dropped: int
    loss: float = Field(allow_inf_nan=False)


@dataclass(frozen=True, eq=False)
class Earlier:
    internal: Path
    manifest: dict[str, Any]
    records: tuple[TableRecord, ...]
    """The tables of all releases so far."""
    labels: pl.DataFrame
    shifts: pl.DataFrame | None
    pseudonyms: pl.DataFrame | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        internal = folder / INTERNAL
        if not internal.is_dir():
            raise InputError(
                f"--after takes the folder of the latest release, which holds share/ and "
                f"internal/, and {folder} has no internal/."
            )
        records = read_records(internal)
        if records.tables[0].claim.one_row_per_person:
            raise InputError(
                f"The release in {folder} was made without `person`, so its people cannot be "
                "followed into a later one."
            )
        if records.method != "global":
            raise InputError(f'A series needs method = "global", and {folder} used another.')
        validated(_Figures, manifest := read_manifest(internal), f"{MANIFEST} is damaged")
        shifts = pseudonyms = None
        if (internal / SHIFTS).exists():
            shifts = read_stored(internal / SHIFTS, "person", "days")
        if any(record.claim.keys for record in records.tables):
            with intact(internal / PSEUDONYMS):
                known = read_written(internal / PSEUDONYMS).cast(pl.String)
                ids = unescaped(known["id"])
                pseudonyms = known.select("key", "pseudonym", source=ids, id=key_spelling(ids))
        return cls(
            internal,
            manifest,
            (*records.earlier_tables, *records.tables),
            read_stored(internal / LABELS, "cohort", "part", "column", "value", "label"),
            shifts,
            pseudonyms,
        )

    def require_never_shown_true(self, part: Part, moved: Collection[str]) -> None:
        """Dates that were once released as they are would tell the shift."""
        if self.shifts is not None:
            return
        records = [record for record in self.records if record.name == part.name]
        shown = {part.table.find(n) for r in records for n in {*r.claim.columns} - {*r.claim.quasi}}
        if true := [name for name in moved if name in shown and name not in part.accepted]:
            raise PrivacyError(
                f"An earlier release showed the true dates of {listed(true)}, which would give "
                'away how far they are now shifted. Drop each, or give it accept = "your reason".'
            )

    def past_for(self, parts: Sequence[Part], standard: Standard) -> Past:
        by_name = {part.name: part for part in parts}
        if (names := {record.name for record in self.records}) != set(by_name):
            raise InputError(f"Every release of a series has the same tables: {listed(names)}.")
        for part in parts:
            _require_screenable([r for r in self.records if r.name == part.name], part)
        tables = []
        for record in self.records:
            part = by_name[record.name]
            _require_as_strict(record, part, standard)
            history = read_history(self.internal, record)
            names_now = {VALUE + r.column: part.table.resolve(r.column) for r in record.claim.rules}
            sensitive = history.select(list(names_now)).rename(names_now)
            tables.append(
                EarlierTable(
                    record.release,
                    record.name,
                    history["person"],
                    history["class"],
                    sensitive,
                    has_quasi=bool(record.claim.quasi),
                )
            )
        return Past(tuple(tables), self.labels)


def _require_screenable(records: Sequence[TableRecord], part: Part) -> None:
    """A new column is screened against today's quasi-identifiers, not against former ones."""
    quasi = {column.name for column in part.quasi}
    former = [name for r in records for name in r.claim.quasi if part.table.find(name) not in quasi]
    seen = {part.table.find(name) for record in records for name in record.claim.columns}
    new = [name for name in part.exposed if name not in seen and name not in part.accepted]
    if former and new:
        raise PrivacyError(
            f"This recipe could undo the earlier releases: {listed(new)} is new, and may give back "
            f"{listed(dict.fromkeys(former))}, which they coarsened. Keep that a quasi-identifier "
            'under the same name, or drop the new column, or give it accept = "your reason".'
        )


def _require_as_strict(record: TableRecord, part: Part, standard: Standard) -> None:
    """A reader who holds two releases is held back only by the weaker standard."""

    def essence(rule: Rule) -> tuple[object, ...]:
        prior = frozenset(rule.stated_prior.items())
        return folded_name(rule.column), rule.name, rule.bound, rule.c, rule.distance, prior

    claim, reason = record.claim, None
    rules_now = {essence(each.rule()) for each in part.sensitive}
    weakened = [rule.column for rule in claim.rules if essence(rule) not in rules_now]
    opened = [name for name in claim.quasi if part.table.find(name) in part.exposed]
    finer = [
        name
        for name, kind in (record.harbor or {}).items()
        if (now := part.table.find(name)) in part.exposed
        and safe_harbor_failures(part.name, part.table.frame, {now: kind}, record.blocked_zips)
    ]
    if standard.k < claim.k:
        reason = f"k was {claim.k} and cannot be lower"
    elif weakened:
        reason = f"{listed(dict.fromkeys(weakened))} must stay sensitive, under the same models"
    elif opened:
        reason = f"{listed(opened)} was a quasi-identifier, and must stay one or be dropped"
    elif finer:
        reason = f"{listed(finer)} must stay under the Safe Harbor preset or be dropped"
    elif set(part.keys.values()) != set(claim.keys.values()):
        reason = "the same columns must be pseudonyms"
    if reason:
        raise PrivacyError(f"This recipe would undo release {record.release}: {reason}.")
