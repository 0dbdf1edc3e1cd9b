"""A holder's side: turning its records into encodings."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice
from reticent.core.arrays import Ints
from reticent.core.bits import Words
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.guarantee import Guarantee
from reticent.core.randomness import random_words
from reticent.core.result import Result
from reticent.hierarchies.hierarchy import DateOrder
from reticent.io.load import TableLike, load
from reticent.io.source import PathLike
from reticent.link.bloom import field_filters, record_filters
from reticent.link.encodings import FORMAT_VERSION, LEVELS, Encodings, Level
from reticent.link.fields import Field, read_fields
from reticent.link.keys import Key, key_of
from reticent.link.sublists import encode_sublists
from reticent.report.words import count

if TYPE_CHECKING:
    from reticent.handover.shared import Shared

_LINKER_LEARNS = {
    "record": "how alike any two records are, which are equal, and about how many fields each "
    "has filled. Bits that occur together mark out the records that share a common value",
    "field": "which records are equal or alike in each field, which cells are missing, and how "
    "often each value occurs. That is enough to guess common values",
    "blindfold": "each value's length, which values are equal, and how often each value and each "
    "bigram occurs. That is enough to guess common values, and with effort to spell out others",
    "exact": "which records are equal in all fields, how often, and which are incomplete",
}


@dataclass(frozen=True, eq=False, repr=False)
class Encoding(Result):
    """A holder's encoded file. Only `encodings` may go to the linker."""

    table: pl.DataFrame
    """`token` and `id`, in the source's order. It stays with the holder."""
    encodings: Encodings
    guarantee: Guarantee
    fields: tuple[Field, ...]
    source_rows: Ints
    """The source's row behind each row of `encodings`."""
    notes: tuple[str, ...]

    def summary(self) -> str:
        return "\n".join(
            [
                f"Encoded {count(len(self.table), 'record')} at the level {self.encodings.level}, "
                f"under the key with fingerprint {self.encodings.key_fingerprint}.",
                *self.notes,
                str(self.guarantee),
            ]
        )

    def frequency_attack(self) -> pl.DataFrame:
        """For each field, the share of records whose value a linker guesses without the key."""
        from reticent.link.attack import frequency_attack

        return frequency_attack(self.encodings, self.fields, self.source_rows)

    def share(self, out_dir: PathLike, *, force: bool = False) -> "Shared":
        """Write `share/` for the linker, and `internal/` with the tokens' ids and a report."""
        from reticent.link.sharing import share_encoding

        return share_encoding(self, Path(out_dir).expanduser(), force)


EncodingsLike: TypeAlias = Encodings | Encoding | PathLike


def encodings_of(source: EncodingsLike) -> Encodings:
    if isinstance(source, Encoding | Encodings):
        return source.encodings if isinstance(source, Encoding) else source
    if not isinstance(source, str) and not hasattr(source, "__fspath__"):
        raise InputError("Give what `link.encode` returned, or the share/ folder that it wrote.")
    return Encodings.read(source)


def encode(
    data: TableLike,
    *,
    key: Key | PathLike,
    id: str,
    fields: str | Sequence[str],
    level: Level = "record",
    date_order: DateOrder | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> Encoding:
    """Encode identifying fields, so that a linker without the key can match them.

    Args:
        data: The holder's table.
        key: The key that the holders share, or its file.
        id: The column that tells the rows apart. It is never shared.
        fields: Columns to link on, such as `["surname", "born:date", "postcode:code"]`. Two
            holders' fields correspond by position and type.
        level: `record` gives one Bloom filter a record; `field` adds one a field, for a trusted
            linker; `blindfold` gives digests of bigram sub-lists; `exact` one digest a record.
        date_order: `dmy` or `mdy`, where the dates themselves do not settle it.
        missing: Codes that stand for no value, besides the empty cell.
        sheet: The sheet of a workbook to read.
    """
    require_choice("level", level, LEVELS)
    if date_order is not None:
        require_choice("date_order", date_order, ("dmy", "mdy"))
    key, fields = key_of(key), names(fields)
    expected = [str(name).partition(":")[0] for name in (id, *fields)]
    table = load(data, missing=missing, sheet=sheet, expect=expected)
    if not len(table):
        raise InputError(f"There are no rows in {table.origin.name}, so nothing to encode.")
    read = read_fields(table, fields, date_order)
    ids = _ids(table.column(id))
    kinds = tuple(field.kind for field in read)
    schema = f"{FORMAT_VERSION}/{level}/{','.join(kinds)}"
    tokens = random_words(len(table))
    order = np.argsort(tokens)
    shuffled = [Field(kind, column.take(order)) for kind, column in read]
    arrays = {"tokens": tokens[order], **_arrays(shuffled, key, schema, level)}
    share = Encodings(level, kinds, key.fingerprint, key.derive(schema)[:8].hex(), arrays)
    lookup = pl.DataFrame({"token": share.tokens(np.argsort(order)), "id": ids})
    notes = (*table.notes, *_unmatchable(read, level))
    return Encoding(lookup, share, guarantee_of(level), tuple(read), order, notes)


def guarantee_of(level: Level) -> Guarantee:
    return Guarantee(
        promises=(
            "The encodings are pseudonymous: they are still personal data.",
            "They hold no value, id, key or source order; each record has a random token.",
            "The linker learns the number of records, which of them match, "
            f"{_LINKER_LEARNS[level]}.",
        ),
        unit="a record",
        against="a linker who never has the key",
        assumptions=(
            "The encodings never reach a key holder, who could test any name against them.",
            "The linker works with no holder, and knows the true values of no encoded record.",
            "The key serves this one project.",
        ),
        formal=False,
    )


def _ids(ids: Encoded) -> pl.Series:
    if ids.has_missing:
        raise InputError(f"{ids.where(len(ids.values) - 1)}: the id is missing. Fill it in.")
    if len(ids.values) < len(ids):
        raise InputError(
            f"{ids.where(int((ids.counts > 1).argmax()))}: a later row has the same id, so a pair "
            "could not be traced to its row. Keep one row for each id, or number the rows."
        )
    return ids.to_text()


def _arrays(fields: Sequence[Field], key: Key, schema: str, level: Level) -> dict[str, np.ndarray]:
    if level == "exact":
        return {"exact": _digests(fields, key.derive(f"{schema}/exact"))}
    if level == "blindfold":
        return encode_sublists(fields, key, schema)._asdict()
    arrays = {"filters": record_filters(fields, key, schema)}
    return arrays | ({"fields": field_filters(fields, key, schema)} if level == "field" else {})


def _digests(fields: Sequence[Field], secret: bytes) -> Words:
    """128 bits a row; zero where a field is missing, as two gaps are no agreement."""
    cells = pl.DataFrame([field.column.to_text() for field in fields])
    rows = cells.select(pl.concat_str(pl.all(), separator=" ").cast(pl.Binary)).to_series()
    hashed = bytearray().join(
        hashlib.blake2b(row, key=secret, digest_size=16).digest() if row else bytes(16)
        for row in rows
    )
    return np.frombuffer(hashed, "<u8").reshape(-1, 2)


def _unmatchable(fields: Sequence[Field], level: Level) -> list[str]:
    filled = np.array([field.column.present for field in fields])
    usable, lack = (filled.all(0), "a") if level == "exact" else (filled.any(0), "every")
    lost = int((~usable).sum())
    return [f"{count(lost, 'record')} with {lack} field empty can match nothing."] if lost else []
