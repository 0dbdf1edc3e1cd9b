"""Arithmetic on long shares, against Python's integers and floats."""

import numpy as np
import pytest

import reticent as rt
from reticent.joint import longs, reals
from reticent.joint.shares import Shares


def test_long_numbers_wrap_as_integers_do():
    edges = np.array([0, 1, 2**32 - 1, 2**63, 2**64 - 1, 0x123456789ABCDEF1], np.uint64)
    left, right = (longs.of(*np.random.default_rng(n).choice(edges, (2, 9, 9))) for n in (0, 1))

    def whole(numbers):
        return numbers["low"].astype(object) + (numbers["high"].astype(object) << 64)

    for ours, plain in [
        (longs.add, np.add),
        (longs.subtract, np.subtract),
        (longs.times, np.multiply),
        (longs.matmul, np.matmul),
    ]:
        assert (whole(ours(left, right)) == plain(whole(left), whole(right)) % 2**128).all()
    assert (whole(longs.lowered(left, 44)) == whole(left) >> 44).all()


def test_functions_of_shares():
    scores = np.r_[np.linspace(-40, 40, 161), -5e5, 5e5, 1e-9]
    counts = np.r_[1:70, 2 ** np.arange(31), 2 ** np.arange(1, 31) - 1]
    matrix = np.array([[1e6, 999.0], [999.0, 1.0]]) / 4

    def protocol(party, _):
        shares = Shares(party)
        return (
            reals.logistic(reals.Reals.known(shares, scores)).open(),
            reals.logarithm(shares, shares.known(counts), 2**30).open(),
            reals.inverse(reals.Reals.known(shares, matrix), 2**-16, 1e6).open(),
        )

    chances, logs, inverse = rt.joint.rehearse(protocol, {"a": 0, "b": 0}, dealer=True)["a"]
    assert chances == pytest.approx((1 + np.tanh(scores / 2)) / 2, abs=2e-10)
    assert logs == pytest.approx(np.log(counts), abs=1e-11)
    assert inverse == pytest.approx(np.linalg.inv(matrix), rel=1e-4)
