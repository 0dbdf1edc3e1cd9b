"""The secret that the holders share, and its file."""

import hashlib
import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from reticent.core.errors import InputError
from reticent.io.output import drafted
from reticent.io.source import PathLike, existing_file

KEY_VERSION = 1
_SECRET_BYTES = 32
_LONGEST_FILE = 1024
_LINE = re.compile(rb"reticent-link-key:([0-9]{1,9}):(\S*)")


@dataclass(frozen=True)
class Key:
    """256 random bits. Printing a key does not show them."""

    secret: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.secret, bytes) or len(self.secret) != _SECRET_BYTES:
            raise InputError("A key is 32 random bytes, not a password. Make one with `link key`.")

    def derive(self, purpose: str) -> bytes:
        """A key for one purpose, which tells nothing about the key for any other."""
        return hashlib.blake2b(purpose.encode(), key=self.secret, digest_size=32).digest()

    @property
    def fingerprint(self) -> str:
        """Safe to show: holders compare it to see that they have the same key."""
        return self.derive("fingerprint")[:8].hex()

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the key for its owner alone to read."""
        line = f"reticent-link-key:{KEY_VERSION}:{self.secret.hex()}{self.fingerprint}\n"
        with drafted(Path(path), force=force, endings=("",)) as draft:
            draft.write_text(line, "ascii")

    @classmethod
    def read(cls, path: PathLike) -> Self:
        try:
            with existing_file(path).open("rb") as file:
                # An editor may have saved it as UTF-16.
                found = _LINE.search(file.read(_LONGEST_FILE).replace(b"\0", b""))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        if not found:
            raise InputError(f"{path} is not a linkage key. Make one with `reticent link key`.")
        if int(found[1]) != KEY_VERSION:
            raise InputError(
                f"{path} has format version {int(found[1])}, and this Reticent reads version "
                f"{KEY_VERSION}. Upgrade Reticent."
            )
        if re.fullmatch(rb"[0-9a-f]{80}", digits := found[2].lower()):
            key = cls(bytes.fromhex(digits[:64].decode()))
            if key.fingerprint == digits[64:].decode():
                return key
        raise InputError(f"{path} is damaged: its check digits are wrong. Copy the key again.")


def new_key() -> Key:
    """A fresh key from the operating system. Use one for each linkage project."""
    return Key(secrets.token_bytes(_SECRET_BYTES))


def key_of(key: Key | PathLike) -> Key:
    if isinstance(key, Key):
        return key
    # What was given may be the secret itself, so the message does not repeat it.
    if not isinstance(key, str | os.PathLike) or not os.access(key, os.F_OK):
        raise InputError("There is no such key file. Make one with `reticent link key -o KEY`.")
    return Key.read(key)
