"""Whole numbers that wrap around, so that a uniform mask hides any of them completely."""

from dataclasses import dataclass

import numpy as np

from reticent.joint.keys import Stream, Words
from reticent.joint.party import Party


@dataclass(frozen=True)
class Ring:
    """Numbers of `width` words: machine words if that is 1, else Python's integers."""

    width: int

    def of(self, signed: np.ndarray) -> np.ndarray:
        return signed.astype(np.uint64 if self.width == 1 else object)

    def signed(self, values: np.ndarray) -> np.ndarray:
        if self.width == 1:
            return values.view(np.int64)
        half = 1 << (64 * self.width - 1)
        return np.asarray((values + half) % (2 * half) - half)

    def draw(self, stream: Stream, count: int) -> np.ndarray:
        return self._unpack(stream.words((count, self.width)))

    def send(self, party: Party, peer: str, step: str, values: np.ndarray) -> None:
        if self.width > 1:
            size, modulus = 8 * self.width, 1 << 64 * self.width
            packed = b"".join((value % modulus).to_bytes(size, "little") for value in values)
            values = np.frombuffer(packed, "<u8")
        party.send(peer, step, values)

    def receive(self, party: Party, peer: str, step: str, count: int) -> np.ndarray:
        return self._unpack(party.receive(peer, step, (count, self.width)))

    def _unpack(self, words: Words) -> np.ndarray:
        if self.width == 1:
            return words.ravel()
        numbers = words.view(f"V{8 * self.width}").ravel().tolist()
        return np.array([int.from_bytes(number, "little") for number in numbers], object)


NARROW, WIDE = Ring(1), Ring(4)
