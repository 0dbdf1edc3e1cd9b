"""What a holder gives the linker, and its file."""

import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.bits import Words
from reticent.core.errors import InputError
from reticent.core.limits import MAX_LINK_FIELDS, MAX_SUBLIST_BIGRAMS
from reticent.handover.staging import SHARE
from reticent.io.faults import MALFORMED
from reticent.io.source import PathLike
from reticent.link.bloom import FIELD_BITS, RECORD_BITS
from reticent.link.fields import KINDS
from reticent.link.neighbours import Nearest, from_all_pairs, sizes_of
from reticent.link.sublists import Sublists, from_sublists

Level: TypeAlias = Literal["record", "field", "blindfold", "exact"]
LEVELS: tuple[Level, ...] = get_args(Level)
FORMAT_VERSION = 1
"""Covers the file, the normalization and the hashing: all must agree between holders."""
FILE = "encodings.npz"
_LONGEST_HEADER = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Encodings:
    """Rows in the order of their random tokens, with nothing that leads back to the source."""

    level: Level
    kinds: tuple[str, ...]
    key_fingerprint: str
    schema_fingerprint: str
    arrays: Mapping[str, np.ndarray]
    """`tokens`, and by level `filters`, `fields`, `exact`, or the parts of `Sublists`."""

    def __len__(self) -> int:
        return len(self.arrays["tokens"])

    def __repr__(self) -> str:
        return f"Encodings({len(self):,} rows, level {self.level}, key {self.key_fingerprint})"

    @property
    def filters(self) -> Words:
        return self.arrays["filters"]

    @property
    def sublists(self) -> Sublists:
        return Sublists(*(self.arrays[name] for name in Sublists._fields))

    def tokens(self, rows: Ints | slice = slice(None)) -> pl.Series:
        """As text. The letter in front stops a spreadsheet from reading a number."""
        digits = self.arrays["tokens"][rows].astype(">u8").tobytes().hex().encode()
        return "t" + pl.Series("token", np.frombuffer(digits, "S16"), pl.Binary).cast(pl.String)

    def sizes(self) -> Ints:
        """How much each row holds, in bits or bigrams."""
        if self.level != "blindfold":
            return sizes_of(self.filters)
        sizes: Ints = self.sublists.bigrams[self.sublists.values].sum(axis=1)
        return sizes

    def take(self, rows: Ints) -> Self:
        taken = {
            name: array.take(rows, axis=int(name == "fields"))
            for name, array in self.arrays.items()
            if name not in Sublists._fields[1:]
        }
        return replace(self, arrays={**self.arrays, **taken})

    def nearest_in(self, references: "Encodings", most: int, least_score: float = 0) -> Nearest:
        """From all pairs."""
        if self.level == "blindfold":
            return from_sublists(self.sublists, references.sublists, most, least_score)
        return from_all_pairs(self.filters, references.filters, most, least_score)

    def write(self, folder: Path) -> None:
        header = {
            "format_version": FORMAT_VERSION,
            "level": self.level,
            "kinds": self.kinds,
            "key_fingerprint": self.key_fingerprint,
            "schema_fingerprint": self.schema_fingerprint,
        }
        text = np.frombuffer(json.dumps(header).encode(), np.uint8)
        np.savez(folder / FILE, allow_pickle=False, header=text, **self.arrays)

    @classmethod
    def read(cls, source: PathLike) -> Self:
        """From a `share/` folder, the folder above it, or the file in it."""
        places = (Path(source), Path(source, FILE), Path(source, SHARE, FILE))
        path = next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113
        if path is None:
            raise InputError(f"{source} holds no {FILE}. Name the share/ that `link encode` wrote.")
        try:
            header, arrays = _unpacked(path)
            if (version := header.pop("format_version")) != FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version!r}, and this Reticent reads version "
                    f"{FORMAT_VERSION}. Holders and linker need the same version."
                )
            encodings = cls(**{**header, "kinds": tuple(header["kinds"])}, arrays=arrays)
            if _well_formed(encodings):
                return encodings
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
        except (zipfile.BadZipFile, EOFError, RuntimeError, SyntaxError, TokenError, *MALFORMED):
            pass
        raise InputError(
            f"{path} is damaged, or is not what `link encode` wrote. Ask for it again."
        )


def _unpacked(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    arrays, room = {}, path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            # Sizes are checked first: a small file must not be able to ask for much memory.
            room -= member.file_size
            if room < 0 or member.compress_type != zipfile.ZIP_STORED:
                raise ValueError
            with archive.open(member) as file:
                np.lib.format.read_magic(file)
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
                if np.prod(shape, dtype=float) * dtype.itemsize > member.file_size:
                    raise ValueError
                file.seek(0)
                array = np.lib.format.read_array(file, allow_pickle=False)
            arrays[member.filename.removesuffix(".npy")] = np.ascontiguousarray(array)
    return dict(json.loads(arrays.pop("header").tobytes()[:_LONGEST_HEADER])), arrays


def _well_formed(encodings: Encodings) -> bool:
    """The file comes from another organisation, and the kernels check no bounds."""
    arrays, rows, fields = encodings.arrays, len(encodings), len(encodings.kinds)
    shapes: dict[str, tuple[tuple[int, ...], object]] = {"tokens": ((rows,), np.uint64)}
    if encodings.level in ("record", "field"):
        shapes["filters"] = (rows, RECORD_BITS // 64), np.uint64
    if encodings.level == "field":
        shapes["fields"] = (fields, rows, FIELD_BITS // 64), np.uint64
    if encodings.level == "exact":
        shapes["exact"] = (rows, 2), np.uint64
    if encodings.level == "blindfold":
        values, digests = len(arrays["bigrams"]), len(arrays["digests"])
        shapes["values"] = (rows, fields), np.int32
        shapes |= {"bigrams": ((values,), np.int64), "starts": ((values + 1,), np.int64)}
        shapes |= {"digests": ((digests,), np.uint64), "lengths": ((digests,), np.int64)}
    return bool(
        encodings.level in LEVELS
        and rows
        and 1 <= fields <= MAX_LINK_FIELDS
        and set(encodings.kinds) <= set(KINDS)
        and {name: (array.shape, array.dtype) for name, array in arrays.items()} == shapes
        and (arrays["tokens"][1:] > arrays["tokens"][:-1]).all()
        and (encodings.level != "blindfold" or _in_range(encodings.sublists))
    )


def _in_range(sublists: Sublists) -> bool:
    values, bigrams, starts, digests, lengths = sublists
    return bool(
        0 <= values.min() <= values.max() < len(bigrams)
        and 0 <= bigrams.min() <= bigrams.max() <= MAX_SUBLIST_BIGRAMS
        and (starts[0], starts[-1]) == (0, len(digests))
        and (starts[1:] >= starts[:-1]).all()
        and ((lengths > 0) & (lengths <= np.repeat(bigrams, np.diff(starts)))).all()
    )


def require_comparable(files: list[Encodings]) -> None:
    first = files[0]
    for number, other in enumerate(files[1:], start=2):
        if other.key_fingerprint != first.key_fingerprint:
            raise InputError(
                f"Files 1 and {number} were encoded under different keys, so nothing in them can "
                "match. The holders must encode with the same key file."
            )
        schemas = [(file.level, file.kinds, file.schema_fingerprint) for file in (first, other)]
        if schemas[0] != schemas[1]:
            one, two = (f"level {level}, fields {', '.join(kinds)}" for level, kinds, _ in schemas)
            raise InputError(
                f"Files 1 and {number} were encoded under different schemas ({one}; and {two}). "
                "The holders must use one level, and fields of the same types in the same order."
            )
