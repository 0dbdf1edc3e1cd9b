"""pycanon's k, l and t."""

from typing import Any

import pandas as pd
from pycanon import anonymity

from benchmarks.harness.timing import once


def measure(data: str, quasi: list[str], sensitive: str) -> dict[str, Any]:
    """The time of one run from a frame of text, and the three measures."""
    frame = pd.read_csv(data, sep=";", dtype=object, keep_default_na=False)
    seconds, (k, l, t) = once(
        lambda: (
            anonymity.k_anonymity(frame, quasi),
            anonymity.l_diversity(frame, quasi, [sensitive]),
            anonymity.t_closeness(frame, quasi, [sensitive]),
        )
    )
    return {"seconds": seconds, "k": int(k), "l": int(l), "t": float(t)}
