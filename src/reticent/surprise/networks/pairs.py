"""Pairs of nodes, as users give them."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias, cast

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.io.baskets import is_table
from reticent.io.lists import flattened
from reticent.io.load import TableLike, load
from reticent.surprise.graph import Node

Pairs: TypeAlias = Ints | Iterable[Sequence[Node]]


def node_pairs(pairs: Pairs) -> pl.Series:
    """The ends of each pair, one after the other."""
    if is_table(pairs):
        pairs = load(cast(TableLike, pairs)).frame.rows()
    if isinstance(pairs, np.ndarray) and pairs.dtype.kind in "iu":
        if pairs.shape[1:] == (2,):
            return pl.Series(pairs.ravel(), dtype=pl.Int64)
    elif isinstance(pairs, Iterable):
        given = pairs.tolist() if isinstance(pairs, np.ndarray) else list(pairs)
        if not given:
            return pl.Series(dtype=pl.Int64)
        if all(isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2 for pair in given):
            ends = flattened(given)[1]
            if len(ends) == 2 * len(given) and not ends.has_nulls():
                return ends
    raise InputError("Every pair must be two nodes, as in [(1, 2), (2, 3)].")
