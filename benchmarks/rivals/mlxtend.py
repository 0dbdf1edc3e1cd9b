"""mlxtend's FP-growth."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder

from benchmarks.harness.timing import once


def itemsets(data: str, min_count: int) -> dict[str, Any]:
    """The time of one run from lists, and the number found."""
    lines = Path(data).read_text(encoding="utf-8").splitlines()
    baskets = [list(map(int, line.split())) for line in lines]

    def mine() -> Any:
        frame = pd.DataFrame(TransactionEncoder().fit_transform(baskets))
        return fpgrowth(frame, min_support=(min_count - 0.5) / len(baskets))

    seconds, found = once(mine)
    return {"seconds": seconds, "found": len(found)}
