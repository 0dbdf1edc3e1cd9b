"""Fresh keys for each two parties.

Each leaves the other a greeting, sealed between their pinned keys: the job's digest, a key made
for this run, and the other's key for this run as last seen. A greeting is believed only if it
quotes the reader's own fresh key, which no greeting of an earlier run can.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from nacl.exceptions import CryptoError
from nacl.public import Box, PrivateKey, PublicKey

from reticent.core.errors import InputError, listed
from reticent.joint.errors import RunError
from reticent.joint.keys import address, derive
from reticent.joint.mailboxes import Mailbox, pause

_PART = 32
_ABSENT = "Check that all use the same folder or relay, job name and public keys."


class Meeting(NamedTuple):
    secret: bytes
    """Known to these two parties alone, and to no other run."""
    greeting: str
    """The address of the peer's greeting, which has served its purpose."""


class _Greeter:
    def __init__(
        self, mailbox: Mailbox, own: PrivateKey, peer: PublicKey, title: str, digest: bytes
    ) -> None:
        self.mailbox, self.digest, self.box = mailbox, digest, Box(own, peer)
        self.outbox = address(self.box.shared_key(), title, bytes(own.public_key))
        self.inbox = address(self.box.shared_key(), title, bytes(peer))
        self.fresh, self.seen = PrivateKey.generate(), bytes(_PART)
        self.label, self.peer_label = bytes(own.public_key), bytes(peer)
        self.live = self.differs = self.damaged = False

    def greet(self) -> None:
        greeting = self.label + self.digest + bytes(self.fresh.public_key) + self.seen
        self.mailbox.put(self.outbox, bytes(self.box.encrypt(greeting)))

    def look(self) -> None:
        self.live = self.differs = self.damaged = False
        if (sealed := self.mailbox.peek(self.inbox)) is None:
            return
        try:
            greeting = self.box.decrypt(sealed)
        except CryptoError:
            greeting = b""
        # A box opens in both directions, so a greeting names its writer.
        if len(greeting) != 4 * _PART or not greeting.startswith(self.peer_label):
            self.damaged = True
            return
        digest, fresh, quoted = (greeting[at * _PART : (at + 1) * _PART] for at in (1, 2, 3))
        if fresh != self.seen:
            self.seen = fresh
            self.greet()
        self.live, self.differs = quoted == bytes(self.fresh.public_key), digest != self.digest

    def meeting(self) -> Meeting:
        secrets = Box(self.fresh, PublicKey(self.seen)).shared_key() + self.box.shared_key()
        both = sorted([bytes(self.fresh.public_key), self.seen])
        return Meeting(derive(secrets, self.digest, *both), self.inbox)


def meet(
    mailbox: Mailbox,
    own: PrivateKey,
    peers: Mapping[str, PublicKey],
    *,
    title: str,
    digest: bytes,
    timeout: float,
) -> dict[str, Meeting]:
    """Wait until every peer is there with the same job."""
    try:
        greeters = {name: _Greeter(mailbox, own, key, title, digest) for name, key in peers.items()}
    except CryptoError:
        raise InputError("A public key in the job is not usable. Pin each one again.") from None
    try:
        _wait_for(greeters, timeout)
    except BaseException:
        # Whoever still waits must not count on this party; but one with another job must find out.
        with suppress(RunError):
            for greeter in greeters.values():
                if not greeter.differs:
                    mailbox.take(greeter.outbox, 0)
        raise
    return {name: greeter.meeting() for name, greeter in greeters.items()}


def _wait_for(greeters: Mapping[str, _Greeter], timeout: float) -> None:
    start = time.monotonic()
    for greeter in greeters.values():
        greeter.greet()
    while True:
        # All are read again each time, since a party may have been restarted.
        for greeter in greeters.values():
            greeter.look()
        waited = time.monotonic() - start
        late = waited >= timeout
        if others := [name for name, g in greeters.items() if g.differs and g.live]:
            raise RunError(
                f"The job file of {listed(others)} differs from this one. Send one file to every "
                "party, and run again."
            )
        if not (absent := [name for name, greeter in greeters.items() if not greeter.live]):
            return
        if late:
            raise RunError(_absence({name: greeters[name] for name in absent}, timeout))
        pause(waited + 0.002 * len(greeters))


def _absence(absent: Mapping[str, _Greeter], timeout: float) -> str:
    parts = [f"{listed(absent)} did not come within {timeout:g} seconds."]
    if others := [name for name, greeter in absent.items() if greeter.differs]:
        parts.append(f"When last here, {listed(others)} had a different job file.")
    if damaged := [name for name, greeter in absent.items() if greeter.damaged]:
        parts.append(f"The greeting of {listed(damaged)} was altered.")
    return " ".join([*parts, _ABSENT])
