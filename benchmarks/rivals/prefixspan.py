"""The prefixspan package."""

import json
from pathlib import Path
from typing import Any

from prefixspan import PrefixSpan

from benchmarks.harness.timing import warm


def frequent(lists: str, min_count: int, repeats: int) -> dict[str, Any]:
    """The warm time from lists, and the number and the total count of the patterns."""
    sequences = json.loads(Path(lists).read_bytes())
    seconds, found = warm(lambda: PrefixSpan(sequences).frequent(min_count), repeats)
    return {"seconds": seconds, "answer": [len(found), sum(count for count, _ in found)]}
