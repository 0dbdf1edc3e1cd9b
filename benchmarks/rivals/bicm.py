"""bicm's fit of the bipartite configuration model."""

import contextlib
import io
from functools import partial
from typing import Any

import numpy as np
from bicm import BipartiteGraph

from benchmarks.harness.timing import warm


def fit(margins: str, repeats: int) -> dict[str, Any]:
    """The warm time from the two lists of sums of the fastest solver that meets them to 1e-3."""
    rows, columns = np.load(margins).values()

    def solve(method: str) -> Any:
        graph = BipartiteGraph(degree_sequences=(rows, columns))
        with contextlib.redirect_stdout(io.StringIO()):
            graph.solve_tool(method=method, light_mode=True, print_error=False)
        return graph

    runs = []
    for method in ("newton", "quasinewton", "fixed-point"):
        seconds, graph = warm(partial(solve, method), repeats)
        x, heights = np.unique(graph.x, return_counts=True)
        y, groups = np.unique(graph.y, return_inverse=True)
        odds = np.outer(x, y)
        error = np.abs((heights @ (odds / (1 + odds)))[groups] - columns).max()
        runs.append({"seconds": seconds, "method": method, "error": float(error)})
    return min(runs, key=lambda run: (not run["error"] < 1e-3, run["seconds"]))
