"""Multistep clustering: start on a coarse view, and add detail until it changes nothing.

python examples/multistep_clustering.py
"""

import numpy as np
import polars as pl

import reticent as rt
from reticent import ops


def plan(series: rt.Plan, k: int, sizes: list[int]) -> rt.Plan:
    rough = series.pipe(ops.coarsen, size=sizes[0]).pipe(rt.mine.cluster, k=k)
    return rough.pipe(
        ops.repeat_until,
        lambda clusters, size: clusters.pipe(rt.mine.refine, series.pipe(ops.coarsen, size=size)),
        over=sizes[1:],
        until=lambda before, after: before.pipe(ops.agreement, after),
        at_least=0.99,
    )


def generated(count: int = 300) -> pl.DataFrame:
    """Noisy waves in three phases; row i has phase i mod 3."""
    draw, phase = np.random.default_rng(0), 2.1 * (np.arange(count) % 3)
    return pl.DataFrame(
        {f"t{t}": np.sin(t / 5 + phase) + draw.normal(size=count) for t in range(32)}
    )


if __name__ == "__main__":
    steps = plan(rt.source(generated()), k=3, sizes=[2, 4, 8, 16, 32])
    print(steps.explain(), steps.run(), sep="\n\n")
