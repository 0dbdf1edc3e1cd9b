"""Sealed, ordered messages between two parties."""

import time
from contextlib import suppress
from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from reticent.core.errors import InputError
from reticent.core.limits import MAX_JOINT_MESSAGE_BYTES, MAX_JOINT_PAYLOAD_BYTES
from reticent.joint.errors import RelayedError, RunError, oversized
from reticent.joint.keys import Stream, address, derive
from reticent.joint.mailboxes import Mailbox

_MORE, _LAST, _STOP = b"m", b"l", b"s"
_HEADER = 8
_PIECE = MAX_JOINT_MESSAGE_BYTES - 64
_NONCE = 12
_LONGEST_REASON = 1000
BEAT_SECONDS = 1.0


class _Direction:
    """Each message has its own address and nonce, so one that is moved or replayed fails."""

    def __init__(self, secret: bytes, sender: str) -> None:
        self._secret = derive(secret, "from", sender)
        self.cipher = AESGCM(derive(self._secret, "messages"))
        self.beat_cipher = AESGCM(derive(self._secret, "beats"))
        self.beat_address = address(self._secret, "beats")
        self.count = self.beats = 0

    @property
    def address(self) -> str:
        return address(self._secret, self.count)

    @property
    def nonce(self) -> bytes:
        return self.count.to_bytes(_NONCE)


class Channel:
    def __init__(
        self, mailbox: Mailbox, secret: bytes, own: str, peer: str, timeout: float
    ) -> None:
        self._mailbox, self._peer, self._timeout = mailbox, peer, timeout
        self._out, self._in = _Direction(secret, own), _Direction(secret, peer)
        self.stream = Stream(derive(secret, "stream"))
        """Both ends draw from it in the same order."""

    def send(self, step: str, payload: bytes | memoryview) -> None:
        whole = memoryview(payload)
        if len(whole) > MAX_JOINT_PAYLOAD_BYTES:
            raise InputError(
                f"One step would send more than {MAX_JOINT_PAYLOAD_BYTES >> 30} GB. Use fewer "
                "rows, columns or values."
            )
        for start in range(0, len(whole) or 1, _PIECE):
            kind = _MORE if start + _PIECE < len(whole) else _LAST
            self._put(kind + _mark(step) + whole[start : start + _PIECE])

    def receive(self, step: str) -> memoryview:
        pieces, size = [], 0
        while True:
            message = self._next()
            kind, piece = message[:1], memoryview(message)[_HEADER:]
            if kind == _STOP:
                reason = bytes(piece[:_LONGEST_REASON]).decode(errors="replace")
                raise RelayedError("".join(filter(str.isprintable, reason)))
            if message[1:_HEADER] != _mark(step):
                raise RunError(
                    f"{self._peer!r} is at another step of the protocol. Check that all parties "
                    "run the same version of Reticent, with the same settings."
                )
            if (size := size + len(piece)) > MAX_JOINT_PAYLOAD_BYTES:
                raise oversized()
            pieces.append(piece)
            if kind == _LAST:
                return piece if len(pieces) == 1 else memoryview(b"".join(pieces))

    def stop(self, reason: str) -> None:
        self._put(_STOP + _mark("") + reason.encode())

    def beat(self) -> None:
        """Show that this party lives, and how many messages it has sent."""
        self._out.beats += 1
        nonce = self._out.beats.to_bytes(_NONCE)
        sealed = self._out.beat_cipher.encrypt(nonce, self._out.count.to_bytes(8), None)
        self._mailbox.put(self._out.beat_address, nonce + sealed)

    def tidy(self) -> None:
        if self._out.beats:
            self._mailbox.take(self._out.beat_address, 0)

    def _put(self, message: bytes) -> None:
        sealed = self._out.cipher.encrypt(self._out.nonce, message, None)
        try:
            self._mailbox.put(self._out.address, sealed)
        finally:
            # Even a failed delivery may have been seen, so its nonce is never used again.
            self._out.count += 1

    def _next(self) -> bytes:
        place, wait = self._in.address, min(self._timeout / 4, 5)
        asked, silent, lost = time.monotonic(), 0.0, False
        while (sealed := self._mailbox.take(place, wait)) is None:
            # Time that this machine spent stalled or asleep is not held against the peer.
            silent, asked = silent + min(time.monotonic() - asked, wait), time.monotonic()
            # Nor is a peer to blame that is busy, or is waiting for a third.
            if (sent := self._heard()) is not None and not (lost := sent > self._in.count):
                silent = 0.0
            if silent >= self._timeout:
                raise RunError(
                    f"A message from {self._peer!r} was lost on its way. Run again."
                    if lost
                    else f"{self._peer!r} has been silent for {self._timeout:g} seconds. Check "
                    "that it is running, and run again."
                )
        try:
            message = self._in.cipher.decrypt(self._in.nonce, sealed, None)
        except InvalidTag:
            raise RunError(
                f"A message from {self._peer!r} was altered or replayed. Check who else can write "
                "to the folder or relay, and run again."
            ) from None
        self._in.count += 1
        return message

    def _heard(self) -> int | None:
        """The number of messages that the peer has sent, if it has given a new sign of life."""
        beat = self._mailbox.peek(self._in.beat_address) or b""
        if len(beat) > _NONCE and (number := int.from_bytes(beat[:_NONCE])) > self._in.beats:
            with suppress(InvalidTag):
                sent = self._in.beat_cipher.decrypt(beat[:_NONCE], beat[_NONCE:], None)
                self._in.beats = number
                return int.from_bytes(sent)
        return None


def _mark(step: str) -> bytes:
    return sha256(step.encode()).digest()[: _HEADER - 1]
