"""A file's bytes, and the one place where they become text."""

import codecs
import gzip
import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import Literal, TypeAlias

from reticent.core.errors import InputError
from reticent.core.limits import MAX_ROW_BYTES, MAX_UNPACKED_RATIO

PathLike: TypeAlias = str | os.PathLike[str]

BLOCK_BYTES = 4 * 2**20
FREELY_UNPACKED_BYTES = 128 * 2**20

# Or it would print that characters were replaced, where we refuse the file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def existing_file(path: PathLike) -> Path:
    """The path, taken literally, once it is known to be a readable file that holds something."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises for "~$draft.xlsx"
    try:
        if file.is_dir():
            raise InputError(f"{file} is a folder. Name a file in it.")
        if not file.is_file():
            hint = "Download it first." if "://" in str(path) else "Check its name and folder."
            raise InputError(f"There is no file {path}. {hint}")
        with file.open("rb") as stream:
            if not stream.read(1):
                raise InputError(f"{file.name} is empty. Save or export it again.")
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    return file


def file_kind(path: Path) -> Literal["workbook", "parquet", "other"]:
    """A file's kind by its first bytes, as exports named `.xls` are often text."""
    with path.open("rb") as file:
        start = file.read(4)
    suffix = path.suffix.lower()
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") or suffix in (".xlsx", ".ods"):
        return "workbook"
    return "parquet" if start == b"PAR1" or suffix == ".parquet" else "other"


def refuse_bomb(path: Path, unpacked: int, packed: int | None = None) -> None:
    """`packed` is the number of bytes that gave these, if not the whole file."""
    packed = path.stat().st_size if packed is None else packed
    if unpacked > max(FREELY_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed):
        raise InputError(
            f"{path.name} unpacks to more than {MAX_UNPACKED_RATIO} times its size. If it really "
            "is a table, give it as a plain CSV file."
        )


@contextmanager
def readable_as(path: Path, kind: str) -> Iterator[None]:
    """Replace a reading library's errors, which are of any class and may quote cells."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # A panic in Rust is not an Exception.
        raise InputError(
            f"{path.name} cannot be read as {kind}: it is damaged, locked with a password or of "
            "another format. Save or export it again."
        ) from None


def decode(data: bytes, name: str) -> str:
    """Text from UTF-8, Windows-1252, or UTF-16 with its byte-order mark."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup
    if text is None or decoded.contains_replacement_characters or "\0" in text:
        raise _not_text(name)
    if decoded.original_encoding == "cp1252":
        # Windows text is valid UTF-8 only by rare accident; more of it would be garbled.
        intact = data.decode(errors="ignore")
        accents = len(intact) - len(intact.encode("ascii", errors="ignore"))
        if 10 * accents >= len(data) - len(intact.encode()):
            raise _mixed(name)
    return text


def raw_blocks(path: Path) -> Iterator[bytes]:
    """The file, unzipped if need be, in blocks of whole lines. UTF-16 comes as one block."""
    pieces = _pieces(path)
    start = next(pieces, b"")
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    pending = list[bytes]()
    for more in chain([start], pieces):
        end = 0 if wide else more.rfind(b"\n") + 1 or more.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([*pending, memoryview(more)[:end]])
            pending = []
        pending.append(more[end:])
        if not wide and sum(map(len, pending)) > MAX_ROW_BYTES:
            raise InputError(
                f"{path.name} has a row of more than {MAX_ROW_BYTES >> 20} MB. Check that it is a "
                "table."
            )
    if rest := b"".join(pending):
        yield rest


def _pieces(path: Path, *, tried: bool = False) -> Iterator[bytes]:
    with path.open("rb") as file:
        zipped = file.peek(2).startswith(b"\x1f\x8b")
        stream: BufferedIOBase = gzip.GzipFile(fileobj=file) if zipped else file
        packed = 0
        try:
            while piece := stream.read(BLOCK_BYTES):
                before, packed = packed, file.tell()
                refuse_bomb(path, stream.tell(), packed)
                if not tried and len(piece) > MAX_UNPACKED_RATIO * (packed - before):
                    # A trial that keeps nothing refuses a bomb before its rows fill the memory.
                    tried = all(_pieces(path, tried=True))
                yield piece
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path.name} is damaged or cut short. Copy it again.") from None


def utf8_blocks(path: Path) -> Iterator[bytes]:
    """As `raw_blocks`, in UTF-8 without a byte-order mark."""
    was_utf8 = set()
    for block in raw_blocks(path):
        if not block.isascii():
            valid = is_utf8(block)
            was_utf8.add(valid)
            if len(was_utf8) > 1:
                raise _mixed(path.name)
            block = block if valid else decode(block, path.name).encode()
            block = block.removeprefix(codecs.BOM_UTF8)
        if b"\0" in block:
            raise _not_text(path.name)
        # Old Windows programs end a file with Ctrl-Z.
        yield block.removesuffix(b"\x1a")


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _not_text(name: str) -> InputError:
    return InputError(
        f"{name} is not text in UTF-8, UTF-16 (with a byte-order mark) or the Western Windows "
        "encoding. Check its extension, or save it as UTF-8."
    )


def _mixed(name: str) -> InputError:
    return InputError(
        f"{name} mixes UTF-8 with another encoding, so some names would be garbled. Save each of "
        "its parts as UTF-8 before joining them."
    )
