"""anjana's k-anonymity."""

from pathlib import Path
from typing import Any

import pandas as pd
from anjana.anonymity import k_anonymity

from benchmarks.harness.timing import warm


def anonymize(
    data: str, hierarchies: dict[str, str], k: int, max_dropped: float, repeats: int
) -> dict[str, Any]:
    """The warm time from a frame of text, and how many released rows bear each label."""
    frame = _read(Path(data), header=0)
    levels = {name: dict(_read(Path(path), header=None)) for name, path in hierarchies.items()}
    seconds, released = warm(
        lambda: k_anonymity(frame, [], list(levels), k, max_dropped * 100, levels), repeats
    )
    return {
        "seconds": seconds,
        "labels": {name: released[name].value_counts().to_dict() for name in levels},
    }


def _read(path: Path, header: int | None) -> pd.DataFrame:
    return pd.read_csv(path, sep=";", header=header, dtype=str, keep_default_na=False)
