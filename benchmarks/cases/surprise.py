"""Cases of `rt.surprise`."""

from pathlib import Path

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.cases.case import ONE, QUICK, SLOW, USUAL, Case, given, on, under
from benchmarks.cases.inputs import NUMBERS, QUASI, Inputs

SECRET = {"bound": 3, "top": 2, **ONE}


def edge_file(d: Inputs) -> Path:
    return d.written(pl.DataFrame(d.edges).write_csv(include_header=False, separator=" "), ".txt")


def genes(d: Inputs) -> np.ndarray:
    """Thirty columns, with three raised blocks."""
    cells = d.random.normal(size=(d.size, 30))
    for block in range(3):
        cells[block::12, 6 * block : 6 * block + 6] += 2
    return cells


def visits(d: Inputs) -> pl.DataFrame:
    """Five rows a patient, and ever more codes, of which a few are common."""
    codes = ((d.size // 10) ** d.random.random(d.size)).astype(int)
    return pl.DataFrame({"patient": np.arange(d.size) // 5, "code": codes})


CASES = under(
    "rt.surprise",
    {
        "tiles": on(10_000, "baskets", top=3),
        "communities": on(QUICK, "edges", top=3),
        "subgroups": on(10_000, "table", target="cost", columns=[*QUASI, "ward"], top=3),
        "read_graph": Case(QUICK, lambda d: given(edge_file(d))),
        "graph_beliefs": on(QUICK, "edges"),
        "matrix_beliefs": on(QUICK, "baskets"),
        "value_beliefs": on(QUICK, "numbers"),
        "plot": Case(SLOW, lambda d: given(rt.surprise.communities(d.edges, top=3))),
        "discreet_communities": on(SLOW, "edges", secret=range(6, 18), **SECRET),
        "discreet_tiles": on(SLOW, "baskets", secret=[501], **SECRET),
        "discreet_subgroups": on(
            SLOW, "table", target="cost", secret="ill", columns=QUASI, **SECRET
        ),
        "embed": on(SLOW, "edges"),
        "backbone": on(QUICK, "edges"),
        "connecting_trees": on(QUICK, "edges", nodes=[1, 8, 15, 25]),
        "cohesive_subgraphs": Case(USUAL, lambda d: given(d.edges, counts=d.node_counts)),
        "relational_patterns": Case(10_000, lambda d: given(visits(d), top=3)),
        "series_motifs": on(5_000, "numbers", column="a", length=20),
        "alternative_clusters": on(10_000, "table", k=3, columns=NUMBERS, known="ward"),
        "biclusters": Case(SLOW, lambda d: given(pl.DataFrame(genes(d)), top=3)),
        "projection": on(USUAL, "table", columns=NUMBERS, known="ward"),
        "graph_projection": on(USUAL, "table", columns=NUMBERS, groups="ward"),
        "conditional_tsne": on(1_000, "table", columns=NUMBERS, known="sex"),
    },
)
