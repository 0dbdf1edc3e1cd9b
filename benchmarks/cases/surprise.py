"""Cases of `rt.surprise`."""

import reticent as rt
from benchmarks.cases.case import ONE, QUICK, SLOW, USUAL, Case, given, on, under
from benchmarks.cases.inputs import NUMBERS, QUASI

SECRET = {"bound": 3, "top": 2, **ONE}


CASES = under(
    "rt.surprise",
    {
        "tiles": on(SLOW, "baskets", top=3),
        "communities": on(USUAL, "edges", top=3),
        "subgroups": on(SLOW, "table", target="cost", columns=[*QUASI, "ward"], top=3),
        "read_graph": on(QUICK, "edges"),
        "graph_beliefs": on(QUICK, "edges"),
        "matrix_beliefs": on(USUAL, "baskets"),
        "value_beliefs": on(QUICK, "numbers"),
        "plot": Case(SLOW, lambda d: given(rt.surprise.communities(d.edges, top=3))),
        "discreet_communities": on(SLOW, "edges", secret=range(6, 18), **SECRET),
        "discreet_tiles": on(SLOW, "baskets", secret=[501], **SECRET),
        "discreet_subgroups": on(
            SLOW, "table", target="cost", secret="ill", columns=QUASI, **SECRET
        ),
        "embed": on(SLOW, "edges"),
        "backbone": on(USUAL, "edges"),
        "connecting_trees": on(USUAL, "edges", nodes=[1, 8, 15, 25]),
        "cohesive_subgraphs": Case(SLOW, lambda d: given(d.edges, counts=d.node_counts)),
        "relational_patterns": on(1_000, "table", columns=["zip", "age"], top=3),
        "series_motifs": on(SLOW, "numbers", column="a", length=20),
        "alternative_clusters": on(SLOW, "table", k=3, columns=NUMBERS, known="ward"),
        "biclusters": on(SLOW, "numbers"),
        "projection": on(USUAL, "table", columns=NUMBERS, known="ward"),
        "graph_projection": on(USUAL, "table", columns=NUMBERS, groups="ward"),
        "conditional_tsne": on(200, "table", columns=NUMBERS, known="sex"),
    },
)
