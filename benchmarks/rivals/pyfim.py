"""pyfim's miners of itemsets and rules."""

from functools import partial
from pathlib import Path
from typing import Any

import fim

from benchmarks.harness.timing import warm


def _lists(data: str, texts: bool = False) -> list[list[Any]]:
    lines = Path(data).read_text(encoding="utf-8").splitlines()
    return [list(map(str if texts else int, line.split())) for line in lines]


def itemsets(data: str, min_count: int, kind: str, repeats: int, texts: bool) -> dict[str, Any]:
    """The warm time from lists of the faster of FP-growth and Eclat, and the number found."""
    baskets = _lists(data, texts)
    target = {"frequent": "s", "closed": "c", "maximal": "m"}[kind]
    runs = []
    for miner in (fim.fpgrowth, fim.eclat):
        seconds, found = warm(partial(miner, baskets, target=target, supp=-min_count), repeats)
        runs.append({"seconds": seconds, "found": len(found), "miner": miner.__name__})
    return min(runs, key=lambda run: run["seconds"])


def rules(data: str, min_count: int, min_confidence: float, repeats: int) -> dict[str, Any]:
    """As `itemsets`, for rules with their count, confidence and lift."""
    asked = {"target": "r", "supp": -min_count, "conf": 100 * min_confidence, "zmin": 2}
    baskets, runs = _lists(data), []
    for miner in (fim.fpgrowth, fim.eclat):
        # Mode "o" holds both sides to the threshold, and not only the antecedent.
        seconds, found = warm(partial(miner, baskets, report="acl", mode="o", **asked), repeats)
        runs.append({"seconds": seconds, "found": len(found)})
    return min(runs, key=lambda run: run["seconds"])
