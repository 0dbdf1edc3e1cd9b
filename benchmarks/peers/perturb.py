"""What a user would call in place of `rt.perturb`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection

import reticent as rt
from benchmarks.cases.case import ONE, USUAL, Case, given, under
from benchmarks.cases.inputs import WARDS, Inputs
from benchmarks.peers.peer import Peer

_SDCMICRO = "The suite `perturbation` has its rival"
_NONE = "We know of no library that does this"
_BARE = "which neither shuffles the rows nor attacks them"
_EPSILON = math.log(1 + 0.6 * len(WARDS) / 0.4)
"""Keeps an answer as often as `truth=0.6` does."""


def _codes(frame: pl.DataFrame) -> list[int]:
    return frame["ward"].cast(pl.Enum(WARDS)).to_physical().to_list()


def _respond(d: Inputs) -> Callable[[], Any]:
    from multi_freq_ldpy.pure_frequency_oracles.GRR import GRR_Client

    return lambda: [WARDS[GRR_Client(code, len(WARDS), _EPSILON)] for code in _codes(d.table)]


def _answers(d: Inputs) -> Any:
    if "answers" not in vars(d):  # Both sides must read the same draw.
        asked = {"columns": ["ward"], "truth": 0.6, "values": WARDS, **ONE}
        vars(d)["answers"] = rt.perturb.randomized_response(d.table, **asked)
    return vars(d)["answers"]


def _estimate(d: Inputs) -> Callable[[], Any]:
    from multi_freq_ldpy.pure_frequency_oracles.GRR import GRR_Aggregator_MI

    answers = _answers(d).table
    return lambda: GRR_Aggregator_MI(_codes(answers), len(WARDS), _EPSILON) * d.size


def _project(d: Inputs) -> Callable[[], Any]:
    return partial(
        make_pipeline(StandardScaler(), GaussianRandomProjection(2)).fit_transform, d.numbers
    )


def _personal_noise(d: Inputs) -> np.ndarray:
    true, levels = d.numbers.to_numpy(), d.table["age"].to_numpy() / 100
    return true + d.random.normal(size=true.shape) * true.std(axis=0) * levels[:, None]


def _swap(d: Inputs) -> pl.Series:
    rows, chosen = np.arange(d.size), d.random.choice(d.size, int(0.3 * d.size), replace=False)
    rows[chosen] = np.roll(chosen, 1)
    return d.table["ward"].gather(rows)


def _plain(library: str, work: Callable[[Inputs], Any]) -> Peer:
    """Users write these in a line."""
    return Peer(library, lambda d: partial(work, d), note=_BARE)


PEERS = under(
    "rt.perturb",
    {
        **dict.fromkeys(["noise", "correlated_noise", "pram", "rank_swap"], _SDCMICRO),
        "multiplicative_noise": _plain(
            "numpy", lambda d: d.table["cost"] * d.random.lognormal(-0.02, 0.2, d.size)
        ),
        "rounding": _plain("polars", lambda d: (d.table["cost"] / 10).round() * 10),
        "mask": _plain("numpy", lambda d: d.numbers.to_numpy() @ np.tri(4)),
        "block": _plain(
            "polars", lambda d: d.table["ward"].set(pl.Series(d.random.random(d.size) < 0.3), None)
        ),
        "sample": _plain("polars", lambda d: d.table["ward"].sample(fraction=0.3, shuffle=True)),
        "project": Peer("scikit-learn", _project, note=_BARE),
        "randomized_response": Peer("multi-freq-ldpy", _respond, note=_BARE),
        "counts": Peer(
            "multi-freq-ldpy",
            _estimate,
            agree=lambda ours, theirs: np.allclose(ours.table["count"], theirs, atol=10),
            ours=Case(USUAL, lambda d: given(_answers(d), columns=["ward"])),
        ),
        "personal_noise": _plain("numpy", _personal_noise),
        "swap": _plain("numpy", _swap),
        **dict.fromkeys(["distribution", "classifier", "itemsets"], _NONE),
    },
)
