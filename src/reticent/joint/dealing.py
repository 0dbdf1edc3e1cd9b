"""The dealer: it is told only shapes, and answers with shares of related random numbers.

A holder draws its shares from the stream that it has in common with the dealer. So only the last
holder's share of each derived number needs to be sent.
"""

import json
import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from reticent.core.errors import InputError
from reticent.joint import longs
from reticent.joint.keys import Shape, Words
from reticent.joint.party import ORDER, Party
from reticent.joint.rings import Ring

DEALT = "dealt"
_BITS = (1 << np.arange(8, dtype=np.uint8))[:, None]


class Sharing(NamedTuple):
    add: Callable[[Any, Any], Words]
    subtract: Callable[[Any, Any], Words]
    dtype: np.dtype[Any] = np.dtype(np.uint64)

    def taken(self, source: Callable[[Shape], Words], shape: Shape) -> np.ndarray:
        """An array of this shape, from a source of words."""
        count = math.prod(shape) * self.dtype.itemsize // 8
        return source((count,)).view(self.dtype).reshape(shape)


ADDED, XORED = Sharing(np.add, np.subtract), Sharing(np.bitwise_xor, np.bitwise_xor)
LONG = Sharing(longs.add, longs.subtract, longs.LONG)


def _cross(left: Words, right: Words) -> Words:
    return np.asarray(np.einsum("ij,ik->jk", left, right))


PRODUCTS: dict[str, tuple[Callable[[Words, Words], Words], Sharing]] = {
    "times": (np.multiply, ADDED),
    "cross": (_cross, ADDED),
    "and": (np.bitwise_and, XORED),
    "long times": (longs.times, LONG),
    "long matmul": (longs.matmul, LONG),
}


def packed_width(count: int) -> int:
    return -(-count // 64)


def bit_planes(words: Words) -> Words:
    """Row i holds bit i of every word, 64 to a word."""
    octets = np.zeros((8, 1, 64 * packed_width(len(words))), np.uint8)
    octets[:, 0, : len(words)] = words.view(np.uint8).reshape(-1, 8).T
    packed = np.packbits(octets & _BITS, axis=2, bitorder="little")
    return packed.reshape(64, packed.shape[2]).view(np.uint64)


def unpacked(bits: Words, count: int) -> Words:
    return np.unpackbits(bits.view(np.uint8), count=count, bitorder="little").astype(np.uint64)


class _Dealer:
    def __init__(self, party: Party) -> None:
        self.party = party
        self.streams = [party.channels[holder].stream for holder in party.holders]

    def drawn(self, shape: Shape, sharing: Sharing = ADDED) -> np.ndarray:
        return reduce(sharing.add, (sharing.taken(stream.words, shape) for stream in self.streams))

    def give(self, value: Words, sharing: Sharing = ADDED) -> None:
        for stream in self.streams[:-1]:
            value = sharing.subtract(value, sharing.taken(stream.words, value.shape))
        self.party.send(self.party.holders[-1], DEALT, value)

    def product(self, kind: str, left: Shape, right: Shape) -> None:
        multiply, sharing = PRODUCTS[kind]
        self.give(multiply(self.drawn(left, sharing), self.drawn(right, sharing)), sharing)

    def bits(self, count: int) -> None:
        self.give(bit_planes(self.drawn((count,))), XORED)

    def coins(self, count: int) -> None:
        self.give(unpacked(self.drawn((packed_width(count),), XORED), count))

    def shift(self, shape: Shape, bits: int) -> None:
        mask = self.drawn(shape)
        self.give(np.stack([mask >> bits, mask >> 63]))

    def long_shift(self, shape: Shape, bits: int) -> None:
        mask = self.drawn(shape, LONG)
        self._unmasking(longs.lowered(mask, bits), mask["high"] >> 63 << (64 - bits))

    def lengthen(self, shape: Shape) -> None:
        mask = self.drawn(shape)
        self._unmasking(longs.of(mask), mask >> 63)

    def _unmasking(self, mask: longs.Longs, wrap: np.ndarray) -> None:
        """The mask, and the high word that is lost if the masked number has wrapped around."""
        self.give(mask, LONG)
        self.give(wrap)

    def shuffle(self, shape: Shape, chooser: int) -> None:
        order = np.argsort(self.streams[chooser].words((shape[0],)), kind="stable")
        masks = (s.words(shape) for at, s in enumerate(self.streams) if at != chooser)
        self.give(reduce(np.add, masks)[order])

    def dot(self, count: int, width: int) -> None:
        ring = Ring(width)
        left, right = (ring.draw(stream, count) for stream in self.streams)
        rest = left[None] @ right - ring.draw(self.streams[0], 1)
        ring.send(self.party, self.party.holders[-1], DEALT, rest)


def deal(party: Party) -> None:
    """Be the dealer, until the holders are done."""
    if party.name != party.dealer:
        raise InputError(f"{party.name!r} is not the job's dealer.")
    dealer = _Dealer(party)
    kinds: list[Callable[..., None]] = [
        *(dealer.product, dealer.bits, dealer.coins),
        *(dealer.shift, dealer.long_shift, dealer.lengthen, dealer.shuffle, dealer.dot),
    ]
    known = {kind.__name__: kind for kind in kinds}
    while text := party.channels[party.holders[-1]].receive(ORDER):
        kind, *arguments = json.loads(bytes(text))
        known[kind](*arguments)


def order(party: Party, *wanted: Any) -> None:
    if party.dealer and party.name == party.holders[-1]:
        party.channels[party.dealer].send(ORDER, json.dumps(wanted).encode())


def require_dealer(party: Party) -> str:
    if party.dealer is None or party.name == party.dealer:
        raise InputError("This is for the holders in a job that names a `dealer`.")
    return party.dealer
