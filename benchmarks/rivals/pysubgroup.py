"""pysubgroup's exact searches."""

from functools import partial
from typing import Any

import pandas as pd
import pysubgroup as ps

from benchmarks.harness.timing import warm


def subgroups(
    data: str, target: str, positive: str | None, size_weight: float, depth: int, repeats: int
) -> dict[str, Any]:
    """The warm time from a frame of the fastest exact search, and the ten best qualities."""
    frame = pd.read_csv(data)

    def search(method: Any) -> list[float]:
        space = ps.create_selectors(frame, ignore=[target])
        if positive is None:
            goal, quality = ps.NumericTarget(target), ps.StandardQFNumeric(size_weight)
        else:
            goal, quality = ps.BinaryTarget(target, positive), ps.StandardQF(size_weight)
        task = ps.SubgroupDiscoveryTask(frame, goal, space, quality, 10, depth)
        scale = 1 if positive else len(frame) ** size_weight
        return [float(found[0]) / scale for found in method().execute(task).results]

    runs = []
    for name, method in (
        ("Apriori", ps.Apriori),
        ("DFS", partial(ps.DFS, ps.BitSetRepresentation)),
    ):
        seconds, qualities = warm(partial(search, method), repeats)
        runs.append({"seconds": seconds, "qualities": qualities, "method": name})
    return min(runs, key=lambda run: run["seconds"])
