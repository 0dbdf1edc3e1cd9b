"""A join whose matches nobody sees. Only each holder's number of keys is told.

The holder of the values puts each key in one of three places of a table. The holder of the rows
fetches shares of all three places of each of its keys, and they test which one is that key.
"""

import os
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from reticent.core.arrays import Ints
from reticent.joint.keys import Words
from reticent.joint.shares import Shares, inverse

_WAYS = 3
_BLOCK_CELLS = 2**21


def key_counts(shares: Shares, own: int) -> dict[str, int]:
    party = shares.party
    counts = {holder: party.announce(holder, "keys", own) for holder in party.holders}
    party.note("each holder's number of keys", len(counts))
    return counts


def look_up(
    shares: Shares,
    keys: Sequence[str],
    values: Words,
    *,
    counts: dict[str, int],
    asker: str,
    keeper: str,
) -> tuple[Words, Words]:
    """For each key of `asker`, shares of whether `keeper` has it, and of its row or zeros.

    Keys are distinct. `values` has the keeper's rows; at other holders only its width counts.
    """
    party, part = shares.party, counts[keeper] // 2 + 64
    table = np.zeros((_WAYS * part, 1 + values.shape[1]), np.uint64)
    salt = _fill(table, keys, values) if party.name == keeper else None
    salt = party.announce(keeper, "salt", salt)
    marks, orders = np.zeros(counts[asker], np.uint64), None
    if party.name == asker:
        marks, places = _hashed(keys, salt, part)
        orders = _orders(len(table), places.T.ravel())

    def fetch(columns: Words) -> Words:
        fetched = _fetched(shares, columns, _WAYS * len(marks), asker, orders)
        return fetched.reshape(_WAYS, len(marks), columns.shape[1])

    matches = shares.zero(fetch(table[:, :1]) - marks[:, None])
    found = np.empty((len(marks), values.shape[1]), np.uint64)
    width = max(1, _BLOCK_CELLS // (len(table) + _WAYS * len(marks)))
    for start in range(0, values.shape[1], width):
        block = fetch(table[:, 1 + start : 1 + start + width])
        found[:, start : start + width] = shares.times(matches, block).sum(axis=0)
    return matches.sum(axis=0)[:, 0], found


def _hashed(keys: Sequence[str], salt: str, part: int) -> tuple[Words, Ints]:
    """Each key's mark, and its place in each part of the table."""
    prefix = salt.encode()
    digests = b"".join([blake2b(prefix + key.encode(), digest_size=32).digest() for key in keys])
    hashes = np.frombuffer(digests, "<u8").reshape(-1, 1 + _WAYS)
    return hashes[:, 0], (hashes[:, 1:] % part).astype(np.int64) + part * np.arange(_WAYS)


def _fill(table: Words, keys: Sequence[str], values: Words) -> str:
    """Give each key a place of its own, and return the salt with which that worked."""
    while True:
        salt = os.urandom(16).hex()
        marks, places = _hashed(keys, salt, len(table) // _WAYS)
        edges = np.ones(places.size, np.int8), places.ravel(), _WAYS * np.arange(len(keys) + 1)
        graph = csr_array(edges, shape=(len(keys), len(table)))
        chosen = maximum_bipartite_matching(graph, perm_type="column")
        if (chosen >= 0).all():
            table[chosen, 0], table[chosen, 1:] = marks, values
            return salt


def _orders(size: int, places: Ints) -> tuple[Ints, Ints]:
    """An order that puts each request after its place in the table, and the way back."""
    merged = np.argsort(np.concatenate([np.arange(size), places]), kind="stable")
    return merged, inverse(merged)


def _fetched(
    shares: Shares, table: Words, count: int, asker: str, orders: tuple[Ints, Ints] | None
) -> Words:
    """Shares of some rows, which may repeat: a running sum of differences copies each forward."""
    there, back = orders or (None, None)
    steps = np.zeros((len(table) + count, table.shape[1]), np.uint64)
    steps[: len(table)] = table
    steps[1 : len(table)] -= table[:-1]
    copied = shares.permuted(steps, asker, there).cumsum(axis=0)
    return shares.permuted(copied, asker, back)[len(table) :]
