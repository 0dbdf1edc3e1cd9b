"""pyfim's itemset miners."""

from functools import partial
from pathlib import Path
from typing import Any

import fim

from benchmarks.harness.timing import warm


def itemsets(data: str, min_count: int, kind: str, repeats: int, texts: bool) -> dict[str, Any]:
    """The warm time from lists of the faster of FP-growth and Eclat, and the number found."""
    lines = Path(data).read_text(encoding="utf-8").splitlines()
    baskets = [list(map(str if texts else int, line.split())) for line in lines]
    target = {"frequent": "s", "closed": "c", "maximal": "m"}[kind]
    runs = []
    for miner in (fim.fpgrowth, fim.eclat):
        seconds, found = warm(partial(miner, baskets, target=target, supp=-min_count), repeats)
        runs.append({"seconds": seconds, "found": len(found), "miner": miner.__name__})
    return min(runs, key=lambda run: run["seconds"])
