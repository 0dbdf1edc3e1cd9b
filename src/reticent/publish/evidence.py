"""The files of `internal/` that `verify` and `--after` read: their names and their shapes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, TypeAdapter

from reticent.check.claim import Claim, Rule, Sheet
from reticent.core.errors import InputError
from reticent.core.limits import MAX_HIERARCHY_LEAVES
from reticent.handover.manifest import MANIFEST, read_manifest
from reticent.io.settings import validated
from reticent.io.write import as_written, read_written

PSEUDONYMS, SHIFTS, LABELS = "pseudonyms.csv", "shifts.parquet", "labels.parquet"
PARTS, PEOPLE_PARTS, LISTING = "data", "people", ".sha256"
"""A large table is a folder of parts, and its record names the file that lists their checksums."""
VALUE = "value of "
"""Starts the name of a sensitive column in a history file, so that none collides with ours."""


class TableRecord(BaseModel):
    """One table of one release."""

    release: int
    name: str
    file: str
    claim: Claim
    harbor: dict[str, str] | None = None
    blocked_zips: list[str] | None = None

    @property
    def in_parts(self) -> bool:
        return self.file.endswith(LISTING)

    @property
    def people_file(self) -> str:
        """Each shared row's `person` and `weight`, in the shared order."""
        return f"people-{self.name}.parquet"

    @property
    def history_file(self) -> str:
        """Each input row's `person`, `class` (null unless shown) and sensitive values."""
        return f"history-{self.release}-{self.name}.parquet"


class Records(BaseModel):
    """The part of a release's manifest that is read again."""

    sha256: dict[str, str]
    method: str
    tables: list[TableRecord]
    earlier_tables: list[TableRecord]


def as_json(records: Sequence[TableRecord]) -> Any:
    return TypeAdapter(list[TableRecord]).dump_python(list(records), mode="json")


def read_records(internal: Path) -> Records:
    manifest = read_manifest(internal)
    if manifest.get("job") != "release":
        raise InputError(f"{internal.parent} does not hold a release of a table.")
    records = validated(Records, manifest, f"{MANIFEST} is damaged")
    if not records.tables:
        raise InputError(f"{MANIFEST} is damaged: it lists no table.")
    rules = (r for table in records.tables + records.earlier_tables for r in table.claim.rules)
    if not all(map(_places_each_value, rules)):
        raise InputError(f"{MANIFEST} is damaged: the distances between values are incomplete.")
    return records


def _places_each_value(rule: Rule) -> bool:
    if rule.name != "t" or rule.distance == "gain":
        return True
    places = [rule.ground.get(value, ()) for value in rule.shares]
    nodes = range(max(len(rule.ground), MAX_HIERARCHY_LEAVES))
    return all(0 < len(own) == len(places[0]) and all(n in nodes for n in own) for own in places)


@contextmanager
def intact(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{path} is missing or damaged. Restore it from a copy.") from None


def read_stored(path: Path, *needed: str) -> pl.DataFrame:
    with intact(path):
        frame = pl.read_parquet(path.read_bytes())
        frame.select(needed)
    return frame


def shared_sheet(share: Path, internal: Path | None, record: TableRecord) -> Sheet:
    """A table as it lies in `share/`, with its people if `internal/` is at hand."""
    path = share / Path(record.file).name
    people = None
    if internal is not None and not record.claim.one_row_per_person:
        people = read_stored(internal / record.people_file, "person", "weight")
    return Sheet(path.name, _as_written(record.claim, path.suffix), read_written(path), people)


def _as_written(claim: Claim, suffix: str) -> Claim:
    """A claim in the file's spelling, where what looks like a formula is escaped."""

    def spelled(texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(as_written(pl.Series(texts, dtype=pl.String), suffix))

    def rekeyed(mapping: Any) -> dict[str, Any]:
        return dict(zip(spelled(list(mapping)), mapping.values(), strict=True))

    rules = tuple(
        replace(
            r, column=spelled([r.column])[0], ground=rekeyed(r.ground), shares=rekeyed(r.shares)
        )
        for r in claim.rules
    )
    columns, quasi = spelled(claim.columns), spelled(claim.quasi)
    return replace(claim, columns=columns, quasi=quasi, rules=rules, keys=rekeyed(claim.keys))


def read_history(internal: Path, record: TableRecord) -> pl.DataFrame:
    values = {VALUE + rule.column for rule in record.claim.rules}
    return read_stored(internal / record.history_file, "person", "class", *values)


def earlier_sheet(internal: Path, record: TableRecord) -> Sheet:
    """A table of an earlier release, with one number in place of each row's labels."""
    shown = (
        read_history(internal, record)
        .with_columns(weight=1 / pl.len().over("person"))
        .drop_nulls("class")
    )
    claim = replace(
        record.claim,
        quasi=("class",) if record.claim.quasi else (),
        rules=tuple(replace(rule, column=VALUE + rule.column) for rule in record.claim.rules),
        keys={},
    )
    name = f"{record.file} of release {record.release}"
    return Sheet(name, claim, shown, shown.select("person", "weight"))
