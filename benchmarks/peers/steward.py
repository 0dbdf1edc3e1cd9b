"""What a user would call in place of the functions directly under `rt` that protect data."""

from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.cases.case import under
from benchmarks.cases.inputs import QUASI
from benchmarks.peers.peer import Peer


def _k_and_l(folder: Path) -> bool:
    classes = pd.read_csv(folder / "share" / "data.csv", dtype=str).groupby(QUASI, dropna=False)
    return classes.size().min() >= 11 and classes["diagnosis"].nunique().min() >= 2


PEERS = under(
    "rt",
    {
        **dict.fromkeys(["release", "anonymize"], "The suite `release` has its rival"),
        "microaggregate": "The suite `microaggregation` has its rival",
        "verify": Peer(
            "pandas",
            lambda d: partial(_k_and_l, d.released),
            agree=lambda ours, theirs: ours.complete == theirs,
            note="without checksums",
        ),
        **dict.fromkeys(
            ["compare", "condense", "condense_stream", "hide", "check_patterns"],
            "We know of no Python library that does this",
        ),
    },
)
