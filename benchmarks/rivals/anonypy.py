"""anonypy's Mondrian."""

from typing import Any

import pandas as pd
from anonypy import Preserver

from benchmarks.harness.timing import once


def ranges(data: str, quasi: list[str], numbers: list[str], k: int) -> dict[str, Any]:
    """The time of one run from a typed frame, and each class's labels and `count`."""
    kinds = {name: float if name in numbers else "category" for name in quasi}
    frame = pd.read_csv(data, sep=";", usecols=quasi, dtype=kinds)
    frame["nothing"] = 0  # It requires a sensitive column.
    seconds, classes = once(lambda: Preserver(frame, quasi, "nothing").anonymize_k_anonymity(k))
    return {"seconds": seconds, "classes": classes}
