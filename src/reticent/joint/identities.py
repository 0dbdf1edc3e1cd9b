"""A party's lasting key, and the line of text by which the others know it."""

import os
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Self, TypeAlias

from nacl.public import PrivateKey, PublicKey

from reticent.core.errors import InputError
from reticent.io.output import drafted
from reticent.io.source import PathLike

VERSION = 1
_PUBLIC, _SECRET = "reticent-public", "reticent-secret"
_KEY_BYTES = 32
_LONGEST_LINE = 1000


@dataclass(frozen=True)
class Identity:
    """A party's lasting key. The others pin its `public` text."""

    secret: PrivateKey = field(default_factory=PrivateKey.generate, repr=False)

    @property
    def public(self) -> str:
        """What the others pin in the job file."""
        return _spelled(_PUBLIC, bytes(self.secret.public_key))

    @classmethod
    def read(cls, source: "IdentityLike") -> Self:
        if isinstance(source, cls):
            return source
        if not isinstance(source, str | os.PathLike):
            raise InputError("An identity is the folder that `reticent joint identity` made.")
        path = Path(source, "secret.txt")
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return cls(PrivateKey(_parsed(_SECRET, file.read(_LONGEST_LINE))))
        except OSError as error:
            raise InputError(
                f"{path} cannot be read: {error.strerror}. Name the folder that "
                "`reticent joint identity` made."
            ) from None
        except ValueError as error:
            raise InputError(f"{path}: {error}.") from None


IdentityLike: TypeAlias = Identity | PathLike


def identity(out_dir: PathLike) -> Identity:
    """Make a key in a new folder: `public.txt` is for the others, `secret.txt` for nobody.

    An existing identity is never replaced, since other parties may have pinned it.
    """
    made, folder = Identity(), Path(out_dir)
    try:
        if folder.is_dir() and any(not p.name.startswith(".unfinished-") for p in folder.iterdir()):
            raise InputError(f"{folder} is not empty. Choose a new folder for the identity.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    # The secret is in place first, so that nobody can pin a key that nobody holds.
    with drafted(folder / "public.txt", force=False, endings=(".txt",)) as public:
        public.write_text(made.public + "\n")
        with drafted(folder / "secret.txt", force=False, endings=(".txt",)) as secret:
            secret.write_text(_spelled(_SECRET, bytes(made.secret)) + "\n")
    return made


def public_key(text: str) -> PublicKey:
    """Raises a `ValueError` that does not quote the text, which may be a secret key."""
    if _SECRET in text:
        raise ValueError("This is a secret key. Make a new identity, and pin its public.txt")
    return PublicKey(_parsed(_PUBLIC, text))


def _spelled(kind: str, key: bytes) -> str:
    return f"{kind}-{VERSION}:{(key + sha256(key).digest()[:4]).hex()}"


def _parsed(kind: str, text: str) -> bytes:
    # Mail programs wrap long lines.
    line = "".join(text.split()).lstrip("\ufeff").lower()
    label, _, digits = line.partition(":")
    if not label.startswith(f"{kind}-"):
        raise ValueError(f"A key starts with {kind}-{VERSION}. Copy the whole line")
    if label != f"{kind}-{VERSION}":
        raise ValueError("This key is of another version of the format. Upgrade Reticent")
    try:
        key = bytes.fromhex(digits)[:_KEY_BYTES]
    except ValueError:
        key = b""
    if len(key) != _KEY_BYTES or _spelled(kind, key) != line:
        raise ValueError("This key is cut short or mistyped. Copy the whole line again")
    return key
