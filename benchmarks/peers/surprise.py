"""What a user would call in place of `rt.surprise`.

No library here takes an analyst's beliefs, so most answer a plainer question, which `note` names.
"""

from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans, SpectralCoclustering
from sklearn.covariance import EmpiricalCovariance
from sklearn.decomposition import PCA, FastICA
from sklearn.manifold import spectral_embedding
from sklearn.preprocessing import scale

from benchmarks.cases.case import SLOW, USUAL, on
from benchmarks.cases.inputs import NUMBERS, QUASI, Inputs
from benchmarks.cases.surprise import edge_file, genes
from benchmarks.peers.peer import Peer

Call = Callable[[], Any]


def _given(job: Callable[[Any], Any], source: str | Callable[[Inputs], Any]) -> Callable[..., Call]:
    return lambda d: partial(job, getattr(d, source) if isinstance(source, str) else source(d))


def _read(path: Any) -> Any:
    from igraph import Graph

    return Graph.Read_Edgelist(str(path), directed=False).simplify()


def _degree_model(edges: np.ndarray) -> Any:
    from NEMtropy import UndirectedGraph

    graph = UndirectedGraph(degree_sequence=np.bincount(edges.ravel()))
    with redirect_stdout(StringIO()):
        graph.solve_tool(model="cm_exp", method="newton", initial_guess="chung_lu")
    return graph


def _leiden(edges: np.ndarray) -> Any:
    from igraph import Graph

    return Graph(edges=edges).community_leiden("modularity")


def _spanning_tree(edges: np.ndarray) -> Any:
    from igraph import Graph

    degrees = np.bincount(edges.ravel())
    return Graph(edges=edges).spanning_tree(degrees[edges].prod(axis=1).tolist(), False)


def _steiner_tree(edges: np.ndarray) -> Any:
    import networkx

    return networkx.approximation.steiner_tree(networkx.Graph(edges.tolist()), [1, 8, 15, 25])


def _spectral(edges: np.ndarray) -> Any:
    ends = np.vstack([edges, edges[:, ::-1]])
    adjacency = csr_matrix((np.ones(len(ends)), tuple(ends.T)))
    return spectral_embedding(adjacency, n_components=8, eigen_solver="lobpcg", random_state=0)


def _subgroups(d: Inputs) -> Call:
    import pysubgroup as ps

    frame = d.table[["cost", *QUASI, "ward"]].to_pandas()

    def search() -> Any:
        space, target = ps.create_selectors(frame, ignore=["cost"]), ps.NumericTarget("cost")
        task = ps.SubgroupDiscoveryTask(frame, target, space, ps.StandardQFNumeric(0.5), 3, 3)
        with redirect_stdout(StringIO()):
            return ps.Apriori().execute(task)

    return search


def _motifs(table: pl.DataFrame) -> Any:
    import stumpy

    series = table["a"].to_numpy(writable=True)
    profile = stumpy.stump(series, 20)
    return stumpy.motifs(series, profile[:, 0].astype(float), max_motifs=3)


def _within_wards(table: pl.DataFrame) -> np.ndarray:
    return scale(table.select(pl.col(NUMBERS) - pl.col(NUMBERS).mean().over("ward")).to_numpy())


def _tsne(table: pl.DataFrame) -> Any:
    from openTSNE import TSNE

    return TSNE(n_iter=350, early_exaggeration_iter=150, n_jobs=-1).fit(scale(table.to_numpy()))


def _same_moments(ours: Any, theirs: Any) -> bool:
    return np.allclose(ours.covariances[0] * np.outer(ours.scale, ours.scale), theirs.covariance_)


_SUITE = "The suite `surprise` has its rival"
_NONE = "No library does this"
_PEERS: dict[str, Peer | str] = {
    "tiles": "No library does this; the suite `surprise` times it beside closed itemsets",
    "matrix_beliefs": _SUITE,
    "graph_beliefs": Peer(
        "NEMtropy",
        _given(_degree_model, "edges"),
        ours=on(5_000, "edges"),
        note="on less input, since its time grows with the square of the nodes",
    ),
    "discreet_communities": _NONE,
    "discreet_tiles": _NONE,
    "discreet_subgroups": _NONE,
    "cohesive_subgraphs": _NONE,
    "relational_patterns": "No library does this; the suite `itemsets` has rivals of its search",
    "plot": "Matplotlib does the work",
    "read_graph": Peer(
        "igraph",
        _given(_read, edge_file),
        lambda ours, theirs: len(ours.pairs) == theirs.ecount(),
    ),
    "communities": Peer(
        "igraph", _given(_leiden, "edges"), note="Leiden's partition of all nodes, unranked"
    ),
    "backbone": Peer(
        "igraph",
        _given(_spanning_tree, "edges"),
        lambda ours, theirs: ours.table.height == len(theirs),
        note="a spanning tree by products of degrees; we fit a model",
    ),
    "connecting_trees": Peer(
        "networkx", _given(_steiner_tree, "edges"), note="one short Steiner tree"
    ),
    "embed": Peer(
        "scikit-learn", _given(_spectral, "edges"), note="spectral, with no chances of links"
    ),
    "subgroups": Peer(
        "pysubgroup", _subgroups, note="one search; we search again after each subgroup"
    ),
    "value_beliefs": Peer(
        "scikit-learn",
        _given(lambda table: EmpiricalCovariance().fit(table), "numbers"),
        _same_moments,
    ),
    "series_motifs": Peer(
        "stumpy",
        _given(_motifs, "numbers"),
        ours=on(SLOW, "numbers", column="a", length=20),
        note="exact nearest windows, whatever their level and scale",
    ),
    "alternative_clusters": Peer(
        "scikit-learn",
        _given(lambda table: KMeans(3, n_init=10).fit(_within_wards(table)), "table"),
        note="k-means less the known means, from ten starts like ours",
    ),
    "biclusters": Peer(
        "scikit-learn",
        _given(lambda cells: SpectralCoclustering(4).fit(cells - cells.min()), genes),
        note="one partition by an SVD; we search 160 times for each bicluster",
    ),
    "projection": Peer(
        "scikit-learn",
        _given(lambda table: FastICA(random_state=0).fit_transform(scale(table)), "numbers"),
        ours=on(USUAL, "numbers"),
        note="independent components; we also rate them against the principal ones",
    ),
    "graph_projection": Peer(
        "scikit-learn",
        _given(lambda table: PCA(2).fit_transform(_within_wards(table)), "table"),
        note="principal components within the groups",
    ),
    "conditional_tsne": Peer(
        "openTSNE", _given(_tsne, "numbers"), note="plain t-SNE, with as many rounds"
    ),
}
PEERS = {f"rt.surprise.{name}": peer for name, peer in _PEERS.items()}
