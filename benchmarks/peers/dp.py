"""What a user would call in place of `rt.dp`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import polars as pl

import reticent as rt
from benchmarks.cases.inputs import WARDS, Inputs
from benchmarks.peers.peer import Peer


def _randomized(d: Inputs) -> list[int]:
    from multi_freq_ldpy.pure_frequency_oracles.GRR import GRR_Client

    codes = d.table["ward"].cast(pl.Enum(WARDS)).to_physical().to_list()
    return [GRR_Client(code, len(WARDS), 1.0) for code in codes]


def _randomize(d: Inputs) -> Callable[[], Any]:
    d.table  # noqa: B018 - made before the clock starts
    return partial(_randomized, d)


def _estimate(d: Inputs) -> Callable[[], Any]:
    from multi_freq_ldpy.pure_frequency_oracles.GRR import GRR_Aggregator_MI

    return partial(GRR_Aggregator_MI, _randomized(d), len(WARDS), 1.0)


def _quality(d: Inputs) -> Callable[[], Any]:
    from sdmetrics.reports.single_table import QualityReport

    made = rt.dp.synthesize(d.table, ledger=d.ledger, epsilon=1).table
    kinds = {
        c.name: {"sdtype": "numerical" if c.dtype.is_numeric() else "categorical"} for c in made
    }
    real, synthetic = (
        pd.DataFrame(t[made.columns].to_dict(as_series=False)) for t in (d.table, made)
    )
    return partial(QualityReport().generate, real, synthetic, {"columns": kinds}, verbose=False)


_WHY_NONE = {
    "The suite `queries` has OpenDP and plain Polars": "query",
    "The suite `queries` has diffprivlib, which needs an older scikit-learn": (
        "histogram naive_bayes decision_tree kmeans linear_regression logistic_regression"
    ),
    "The suite `synthesis` has mbi and dpmm": "synthesize share_synthetic",
    "Not compared. OpenDP tells a query's accuracy too; neither reads a row": "preview",
    "No library that we know does this": "itemsets check",
}
PEERS: dict[str, Peer | str] = {
    "rt.dp.randomize": Peer(
        "multi-freq-ldpy",
        _randomize,
        note="a call for each person, with coins that are not exact or cryptographic",
    ),
    "rt.dp.estimate": Peer(
        "multi-freq-ldpy", _estimate, note="a loop in Python that checks no report"
    ),
    "rt.dp.evaluate_synthetic": Peer("sdmetrics", _quality, note="which compares no triples"),
    **{f"rt.dp.{name}": why for why, names in _WHY_NONE.items() for name in names.split()},
}
