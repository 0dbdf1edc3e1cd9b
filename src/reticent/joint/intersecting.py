"""The keys that two holders have in common, with no third party.

Each hashes its keys to Curve25519 and multiplies them by a secret. The other multiplies them by
its own, after which equal keys are equal points and the rest look random.
"""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from itertools import accumulate, chain
from typing import TypeVar

from nacl.bindings import crypto_core_ed25519_from_uniform, crypto_scalarmult
from nacl.exceptions import CryptoError

from reticent.joint.errors import RunError
from reticent.joint.party import Party

Item = TypeVar("Item")

_PRIME = 2**255 - 19
_POINT = 32
_BLOCK = 2048
_OWN_CORE = 0.7


def common_count(party: Party, keys: Sequence[str]) -> int:
    """The number of distinct `keys` that the other holder has too."""
    (peer,) = party.others
    _, theirs = _blinded_twice(party, keys)
    if party.first:
        count = len(set(theirs).intersection(_receive(party, peer)))
    else:
        # Sorting unties the points from the keys that they came from.
        _send(party, peer, sorted(theirs))
        count = 0
    return int(party.announce(party.holders[0], "size", count))


def common_keys(party: Party, keys: Sequence[str]) -> list[str]:
    (peer,) = party.others
    sent, theirs = _blinded_twice(party, keys)
    _send(party, peer, theirs)
    held = set(theirs)
    pairs = zip(sent, _receive(party, peer), strict=True)
    return sorted(keys[at] for at, point in pairs if point in held)


def _blinded_twice(party: Party, keys: Sequence[str]) -> tuple[list[int], list[bytes]]:
    """The order in which `keys` were sent, and the other's keys under both secrets."""
    (peer,) = party.others
    secret = os.urandom(32)

    def blind(points: Sequence[bytes]) -> list[bytes]:
        try:
            return [crypto_scalarmult(secret, point) for point in points]
        except CryptoError:
            raise RunError(f"{peer!r} sent a value that is not a blinded key.") from None

    own = _in_blocks(lambda block: blind(on_curve(block)), keys)
    sent = sorted(range(len(own)), key=own.__getitem__)
    _send(party, peer, [own[at] for at in sent])
    party.note("each holder's number of keys", 2)
    return sent, _in_blocks(blind, _receive(party, peer))


def on_curve(keys: Sequence[str]) -> list[bytes]:
    """Points as X25519 takes them.

    A plain hash would fall on the curve or on its twist, and that bit of each key would show
    through the blinding. libsodium's map avoids it, but gives y, where u = (1 + y) / (1 - y).
    """
    hashes = (blake2b(key.encode(), digest_size=32, person=b"reticent keys") for key in keys)
    points = (crypto_core_ed25519_from_uniform(digest.digest()) for digest in hashes)
    ys = [int.from_bytes(point, "little") & (2**255 - 1) for point in points]
    # One inversion serves the whole block.
    products = list(accumulate(ys, lambda product, y: product * (1 - y) % _PRIME, initial=1))
    inverse, us = pow(products.pop(), -1, _PRIME), []
    for y, before in zip(reversed(ys), reversed(products), strict=True):
        us.append(((1 + y) * before * inverse % _PRIME).to_bytes(_POINT, "little"))
        inverse = inverse * (1 - y) % _PRIME
    return us[::-1]


def _in_blocks(work: Callable[[Sequence[Item]], list[bytes]], items: Sequence[Item]) -> list[bytes]:
    starts, done = iter(range(0, len(items), _BLOCK)), {}

    def labour(worker: int) -> None:
        for start in starts:
            wall, busy = time.monotonic(), time.thread_time()
            done[start] = work(items[start : start + _BLOCK])
            # A further thread with no core of its own only contends for the interpreter.
            if worker and time.thread_time() - busy < _OWN_CORE * (time.monotonic() - wall):
                return

    with ThreadPoolExecutor(workers := min(os.cpu_count() or 1, 8)) as pool:
        list(pool.map(labour, range(workers)))
    return list(chain.from_iterable(done[start] for start in sorted(done)))


def _send(party: Party, peer: str, points: Sequence[bytes]) -> None:
    party.channels[peer].send("points", b"".join(points))


def _receive(party: Party, peer: str) -> list[bytes]:
    joined = bytes(party.channels[peer].receive("points"))
    return [joined[start : start + _POINT] for start in range(0, len(joined), _POINT)]
