"""What a user would call in place of `rt.mine`, scaling columns only where a method needs it."""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy.stats import false_discovery_control, hypergeom
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.feature_selection import SelectKBest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_validate
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.cases.inputs import NUMBERS, Inputs
from benchmarks.cases.mine import PREDICTORS
from benchmarks.peers.peer import Peer

Call = Callable[[], Any]


def _sklearn(job: Callable[[pl.DataFrame], Any], agree: Any = None) -> Peer:
    return Peer("scikit-learn", lambda d: partial(job, d.table), agree)


def _scaled(rows: pl.DataFrame) -> np.ndarray:
    return StandardScaler().fit_transform(rows[NUMBERS].to_numpy())


def _tree() -> DecisionTreeClassifier:
    return DecisionTreeClassifier(max_depth=5, random_state=0)


def _lesson(rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return rows[PREDICTORS].to_numpy(), (rows["ill"] == "yes").to_numpy()


def _same_clusters(ours: Any, labels: np.ndarray) -> bool:
    return adjusted_rand_score(ours.labels, labels) > 0.99


def _refined(d: Inputs) -> Call:
    start = d.clusters.labels.to_numpy()

    def refine() -> np.ndarray:
        points = _scaled(d.table)
        means = [points[start == cluster].mean(axis=0) for cluster in range(3)]
        return KMeans(3, init=np.array(means), n_init=1).fit_predict(points)

    return refine


def _enriched(d: Inputs) -> Call:
    rows = d.table.with_columns(d.clusters.labels).to_pandas()

    def test() -> np.ndarray:
        leaves = pd.crosstab(rows["diagnosis"], rows["cluster"])
        above = [leaves.groupby(leaves.index.str[:length]).sum() for length in (1, 3)]
        counts = pd.concat([leaves, *above]).drop_duplicates().to_numpy()
        sizes, overall = leaves.sum().to_numpy(), counts.sum(axis=1, keepdims=True)
        return false_discovery_control(hypergeom.sf(counts - 1, len(rows), overall, sizes).ravel())

    return test


def _classified(rows: pl.DataFrame) -> tuple[Any, dict[str, np.ndarray]]:
    measures = ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"]
    matrix, truth = _lesson(rows)
    return _tree().fit(matrix, truth), cross_validate(_tree(), matrix, truth, scoring=measures)


def _regressed(rows: pl.DataFrame) -> tuple[Any, dict[str, np.ndarray]]:
    measures = ["r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
    lesson = rows[PREDICTORS].to_numpy(), rows["cost"].to_numpy()
    scores = cross_validate(LinearRegression(), *lesson, scoring=measures)
    return LinearRegression().fit(*lesson), scores


def _scores_alike(measure: str, ours: Any, theirs: Any) -> bool:
    """The folds differ, so the two agree only up to chance."""
    rows, score = ours.table["rows", measure].row(0)
    return abs(score - theirs[1][f"test_{measure}"].mean()) < 2 / rows**0.5


def _shuffled(rows: pl.DataFrame) -> np.ndarray:
    (matrix, truth), rises = _lesson(rows), []
    for rest, held in StratifiedKFold().split(matrix, truth):
        tree, sample = _tree().fit(matrix[rest], truth[rest]), held[:1000]
        judged = tree, matrix[sample], truth[sample]
        found = permutation_importance(*judged, scoring="neg_brier_score", n_repeats=1)
        rises.append(found.importances_mean)
    return np.mean(rises, axis=0)


def _most_wrong(rows: pl.DataFrame) -> pl.DataFrame:
    matrix, truth = _lesson(rows)
    chances = cross_val_predict(_tree(), matrix, truth, method="predict_proba")[:, 1]
    return rows.with_columns(error=(chances - truth) ** 2).top_k(10, by="error")


def _filled(rows: pl.DataFrame) -> pl.DataFrame:
    numbers, ward = pl.col(NUMBERS), pl.col("ward")
    commonest = ward.drop_nulls().mode().first()
    return rows.with_columns(numbers.fill_null(numbers.median()), ward.fill_null(commonest))


def _isolated(rows: pl.DataFrame) -> np.ndarray:
    points = rows[NUMBERS].to_numpy()
    return -IsolationForest(random_state=0).fit(points).score_samples(points)


def _selected(rows: pl.DataFrame) -> list[str]:
    chooser = SelectKBest(k=2).fit(rows[["age", *NUMBERS]], rows["ill"] == "yes")
    return list(chooser.get_feature_names_out())


def _read_baskets(d: Inputs) -> Call:
    path, items = d.basket_file, pl.first().str.split(" ").cast(pl.List(pl.Int32))
    return lambda: pl.scan_csv(path, has_header=False).select(items).collect().to_series()


def _subgraphs(d: Inputs) -> Call:
    import networkx as nx
    from fast_gspan import FastgSpan

    graphs = [nx.Graph() for _ in d.molecules]
    for graph, (atoms, bonds) in zip(graphs, d.molecules, strict=True):
        graph.add_nodes_from((at, {"label": ord(atom)}) for at, atom in enumerate(atoms))
        graph.add_edges_from((bond[:2] for bond in bonds), label=1)
    miner = FastgSpan(min_support=ceil(len(graphs) / 10), min_num_vertices=2)
    return partial(miner.run_from_graphs, graphs)


def _process(d: Inputs) -> Call:
    import pm4py

    names = {"case": "case:concept:name", "activity": "concept:name", "time": "time:timestamp"}
    typed = d.log.cast({"case": pl.String, "time": pl.Datetime("us")})
    log = typed.rename(names).lazy()  # It is quicker on a Polars frame than on one of pandas.
    return lambda: (
        pm4py.discover_dfg(log)[0],
        pm4py.discover_performance_dfg(log),
        pm4py.get_variants(log),
    )


def _same_process(ours: Any, theirs: Any) -> bool:
    steps = {(a, b): times for a, b, times in ours.table["source", "target", "occurrences"].rows()}
    return steps == dict(theirs[0]) and ours.variants.height == len(theirs[2])


_PEERS: dict[str, Peer | str] = {
    "read_baskets": Peer(
        "polars",
        _read_baskets,
        lambda ours, theirs: ours.lengths.tolist() == theirs.list.n_unique().to_list(),
        note="which keeps repeated items",
    ),
    **dict.fromkeys(("itemsets", "rules"), "The suite `itemsets` has its rival"),
    "sequences": "The suite `sequences` has its rival",
    "subgroups": "The suite `subgroups` has its rival",
    "emerging": "Not compared; users would mine each class's itemsets and join them",
    "motifs": "Not compared; finders such as MEME fit weight matrices, which is other work",
    "subgraphs": Peer(
        "fast-gspan",
        _subgraphs,
        lambda ours, theirs: sorted(ours.table["count"]) == sorted(theirs["support"]),
    ),
    "process": Peer("pm4py", _process, _same_process),
    "cluster": _sklearn(
        lambda rows: KMeans(3, n_init=4, random_state=0).fit_predict(_scaled(rows)), _same_clusters
    ),
    "refine": Peer("scikit-learn", _refined, _same_clusters),
    "name_clusters": Peer("scipy", _enriched, note="given each row's cluster"),
    "classify": _sklearn(_classified, partial(_scores_alike, "accuracy")),
    "regress": _sklearn(_regressed, partial(_scores_alike, "r2")),
    "important_features": _sklearn(
        _shuffled, lambda ours, rises: ours.columns[0] == PREDICTORS[rises.argmax()]
    ),
    "important_instances": _sklearn(_most_wrong),
    "impute": Peer("polars", lambda d: partial(_filled, d.gappy), pl.DataFrame.equals),
    "outliers": _sklearn(
        _isolated, lambda ours, scores: np.allclose(ours.table["outlier_score"], scores, atol=0.01)
    ),
    "reduce_dimensions": _sklearn(
        lambda rows: PCA(2).fit_transform(_scaled(rows)),
        lambda ours, points: np.allclose(ours.table, points),
    ),
    "select_features": _sklearn(_selected, lambda ours, names: set(ours.columns) == set(names)),
}
PEERS = {f"rt.mine.{name}": peer for name, peer in _PEERS.items()}
