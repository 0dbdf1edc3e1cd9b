"""Where sealed messages wait. A mailbox is trusted with nothing but delivery."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Protocol

from reticent.core.errors import InputError
from reticent.core.limits import MAX_JOINT_MESSAGE_BYTES
from reticent.io.source import PathLike
from reticent.joint.errors import RunError, oversized


class Mailbox(Protocol):
    """Addresses are 32 hexadecimal digits that only the parties can work out."""

    def put(self, address: str, message: bytes) -> None:
        """Leave a message, in place of any that is there."""

    def peek(self, address: str) -> bytes | None:
        """The message that is there now."""

    def take(self, address: str, wait: float) -> bytes | None:
        """Remove and return a message, waiting at most so many seconds for it."""

    def close(self) -> None: ...


def pause(waited: float) -> None:
    """Sleep between two looks: briefly at first, so that waiting adds a tenth at most."""
    time.sleep(min(max(waited / 10, 1e-4), 0.25))


class Memory:
    """For parties that are threads of one process."""

    def __init__(self) -> None:
        self._messages: dict[str, bytes] = {}
        self._awaited: dict[str, SimpleQueue[None]] = {}

    def put(self, address: str, message: bytes) -> None:
        self._messages[address] = message
        if bell := self._awaited.get(address):
            bell.put(None)

    def peek(self, address: str) -> bytes | None:
        return self._messages.get(address)

    def take(self, address: str, wait: float) -> bytes | None:
        bell = self._awaited[address] = SimpleQueue()
        if address not in self._messages:
            with suppress(Empty):
                bell.get(timeout=wait)
        self._awaited.pop(address, None)
        return self._messages.pop(address, None)

    def close(self) -> None:
        pass


class Folder:
    """A file for each message, in a folder that every party can write to."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        try:
            self.path.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be used as the shared folder: {error.strerror}. Name a "
                "folder, or a relay as http://HOST:PORT."
            ) from None

    def put(self, address: str, message: bytes) -> None:
        draft = self.path / f".{os.urandom(8).hex()}"
        try:
            draft.write_bytes(message)
            draft.replace(self.path / address)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise RunError(f"The shared folder cannot be written: {error.strerror}.") from None

    def peek(self, address: str) -> bytes | None:
        path = self.path / address
        try:
            found = path.lstat()
            if not stat.S_ISREG(found.st_mode):
                return None
            if found.st_size > MAX_JOINT_MESSAGE_BYTES:
                raise oversized()
            with path.open("rb") as file:
                return file.read(MAX_JOINT_MESSAGE_BYTES)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise RunError(f"The shared folder cannot be read: {error.strerror}.") from None

    def take(self, address: str, wait: float) -> bytes | None:
        start = time.monotonic()
        while (message := self.peek(address)) is None:
            if (waited := time.monotonic() - start) >= wait:
                return None
            pause(waited)
        # Some shared folders let only a file's owner delete it.
        with suppress(OSError):
            (self.path / address).unlink()
        return message

    def close(self) -> None:
        pass


def open_mailbox(via: PathLike, timeout: float) -> Mailbox:
    if isinstance(via, str) and "://" in via:
        from reticent.joint.relay_client import Relay

        return Relay(via, timeout)
    return Folder(via)
