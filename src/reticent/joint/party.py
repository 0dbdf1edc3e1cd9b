"""One party's place in a run."""

import json
import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from nacl.public import PrivateKey, PublicKey

from reticent.joint.channel import BEAT_SECONDS, Channel
from reticent.joint.errors import RelayedError, RunError
from reticent.joint.handshake import meet
from reticent.joint.keys import Shape, Words
from reticent.joint.mailboxes import Mailbox

ORDER = "order"
"""The step in which the last holder tells the dealer what to deal. An empty order ends it."""


class Roster(NamedTuple):
    title: str
    digest: bytes
    keys: Mapping[str, PublicKey]
    dealer: str | None


class Opened(NamedTuple):
    """Values that every holder saw."""

    what: str
    values: int
    small_counts: int = 0
    """How many of them count some rows, but fewer than the job's k."""


@dataclass(eq=False)
class Party:
    """One side of a running protocol, with its channels to the others."""

    name: str
    holders: tuple[str, ...]
    """All parties but the dealer, in the job's order."""
    dealer: str | None
    channels: Mapping[str, Channel]
    opened: list[Opened] = field(default_factory=list)

    @property
    def first(self) -> bool:
        return self.name == self.holders[0]

    @property
    def others(self) -> tuple[str, ...]:
        """The other holders."""
        return tuple(name for name in self.holders if name != self.name)

    def send(self, peer: str, step: str, words: np.ndarray) -> None:
        self.channels[peer].send(step, np.ascontiguousarray(words).ravel().view(np.uint8).data)

    def receive(self, peer: str, step: str, shape: Shape) -> Words:
        payload = self.channels[peer].receive(step)
        if len(payload) != 8 * math.prod(shape):
            raise RunError(
                f"{peer!r} and {self.name!r} hold different numbers of values. Give each party "
                "the same number, in the same order."
            )
        return np.frombuffer(payload, "<u8").reshape(shape)

    def announce(self, speaker: str, step: str, value: Any = None) -> Any:
        """What one holder says to all, as JSON."""
        if self.name != speaker:
            try:
                return json.loads(bytes(self.channels[speaker].receive(step)))
            except (ValueError, RecursionError):
                raise RunError(
                    f"A message from {speaker!r} cannot be read. Check that all parties run the "
                    "same version of Reticent."
                ) from None
        for peer in self.others:
            self.channels[peer].send(step, json.dumps(value).encode())
        return value

    def note(self, what: str, values: int, counts: np.ndarray | None = None, k: int = 0) -> None:
        """Record an opening. `counts` are those of its values that count rows."""
        small = 0 if counts is None else np.count_nonzero((counts > 0) & (counts < k))
        self.opened.append(Opened(what, values, int(small)))


@contextmanager
def joined(
    roster: Roster, name: str, key: PrivateKey, mailbox: Mailbox, timeout: float
) -> Iterator[Party]:
    """Meet the others. The block ends well only if every party's does."""
    peers = {peer: public for peer, public in roster.keys.items() if peer != name}
    met = meet(mailbox, key, peers, title=roster.title, digest=roster.digest, timeout=timeout)
    channels = {peer: Channel(mailbox, met[peer].secret, name, peer, timeout) for peer in peers}
    holders = tuple(holder for holder in roster.keys if holder != roster.dealer)
    try:
        with _beating(channels, min(BEAT_SECONDS, timeout / 4)):
            yield Party(name, holders, roster.dealer, channels)
            if roster.dealer and name == holders[-1]:
                channels[roster.dealer].send(ORDER, b"")
            for channel in channels.values():
                channel.send("done", b"")
            for channel in channels.values():
                channel.receive("done")
    except BaseException as error:
        with suppress(RunError):
            for channel in channels.values():
                channel.stop(_reason(name, error))
        raise
    with suppress(RunError):
        for peer, channel in channels.items():
            mailbox.take(met[peer].greeting, 0)
            channel.tidy()


def _reason(name: str, error: BaseException) -> str:
    if isinstance(error, RelayedError):
        return str(error)
    # Other errors may speak of this party's data.
    detail = error if isinstance(error, RunError) else "Its own screen says why."
    return f"{name!r} stopped the run. {detail}"


@contextmanager
def _beating(channels: Mapping[str, Channel], interval: float) -> Iterator[None]:
    over = threading.Event()

    def beat() -> None:
        while not over.wait(interval):
            with suppress(RunError):
                for channel in channels.values():
                    channel.beat()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
