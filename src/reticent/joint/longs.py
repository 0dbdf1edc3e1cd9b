"""Arrays of whole numbers that wrap around at 2**128: room for products of fine fractions."""

from typing import TypeAlias

import numpy as np

from reticent.joint.keys import Words

Longs: TypeAlias = np.ndarray
LONG = np.dtype([("low", "<u8"), ("high", "<u8")])


def of(low: Words, high: Words | int = 0) -> Longs:
    longs = np.empty(low.shape, LONG)
    longs["low"], longs["high"] = low, high
    return longs


def constant(number: int) -> Longs:
    return np.frombuffer(number.to_bytes(16, "little", signed=True), LONG)


def add(left: Longs, right: Longs) -> Longs:
    low = left["low"] + right["low"]
    return of(low, left["high"] + right["high"] + (low < left["low"]))


def subtract(left: Longs, right: Longs) -> Longs:
    borrow = left["low"] < right["low"]
    return of(left["low"] - right["low"], left["high"] - right["high"] - borrow)


def lowered(longs: Longs, bits: int) -> Longs:
    """Divided by 2**bits, for 1 to 63 bits."""
    return of(longs["low"] >> bits | longs["high"] << (64 - bits), longs["high"] >> bits)


def times(left: Longs, right: Longs) -> Longs:
    shape = np.broadcast_shapes(left.shape, right.shape)
    cells = (np.broadcast_to(side, shape).reshape(-1, 1, 1) for side in (left, right))
    return _products(*cells).reshape(shape)


def matmul(left: Longs, right: Longs) -> Longs:
    return np.asarray(_products(left[None], right.T[None])[0])


def _products(left: Longs, right: Longs) -> Longs:
    from reticent.joint._longs import long_products

    # NumPy copies complex numbers, which are as long, far faster than records.
    words = (side.view(np.complex128).copy().view(np.uint64) for side in (left, right))
    return long_products(*words).view(LONG)
