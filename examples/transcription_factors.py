"""Transcription factors: which words stand before the genes that are expressed together?

python examples/transcription_factors.py
"""

import numpy as np
import polars as pl

import reticent as rt
from reticent import ops

SITES = ("CACGTG", "TGACTC", "ACGCGT")


def plan(genes: rt.Plan, times: list[str], k: int = 3) -> rt.Plan:
    groups = genes.pipe(ops.project, times).pipe(rt.mine.cluster, k=k)
    return binding_sites(genes.pipe(ops.extend, groups), "cluster")


def binding_sites(genes: rt.Plan, group: str) -> rt.Plan:
    return (
        genes.pipe(ops.project, [group, "sequence"])
        .pipe(ops.segment, by=group)
        .pipe(
            ops.for_each, lambda alike: alike.pipe(rt.mine.motifs, top=3, order=1, permutations=99)
        )
    )


def generated(count: int = 60) -> tuple[pl.DataFrame, list[str]]:
    """Three families of genes, each with its own rhythm and its own binding site."""
    draw, family = np.random.default_rng(0), np.arange(count) % 3
    series = {f"t{t}": np.sin(t + 2 * family) + draw.normal(0, 0.2, count) for t in range(8)}
    upstream = [
        SITES[own].join("".join(draw.choice(list("ACGT"), 60)) for _ in range(3)) for own in family
    ]
    return pl.DataFrame({**series, "sequence": upstream}), list(series)


if __name__ == "__main__":
    table, times = generated()
    steps = plan(rt.source(table), times)
    print(steps.explain(), steps.run(), sep="\n\n")
