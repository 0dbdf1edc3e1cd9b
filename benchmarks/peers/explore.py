"""What a user would call in place of `rt.explore`. pandas is given a frame of its own."""

from collections.abc import Callable
from functools import partial
from math import log2
from typing import Any

import numpy as np
import pandas as pd
from scipy.fft import rfft
from scipy.spatial import KDTree
from scipy.spatial.distance import euclidean, pdist
from sklearn.manifold import MDS
from sklearn.neighbors import NearestNeighbors

from benchmarks.cases.case import USUAL, on
from benchmarks.cases.explore import KEPT, paired, series
from benchmarks.cases.inputs import Inputs
from benchmarks.peers.peer import Peer

Call = Callable[[], Any]


def _pandas(job: Callable[[pd.DataFrame], Any], source: str = "table", **more: Any) -> Peer:
    return Peer("pandas", lambda d: partial(job, getattr(d, source).to_pandas()), **more)


def _grouped(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.groupby(["ward", "sex", "age"])["cost"].agg(["size", "sum"])


def _described(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[pd.Series]]:
    """`describe` gives distinct values and modes of texts only."""
    numbers = rows.select_dtypes("number")
    return rows.describe(include="all"), [cells.value_counts() for _, cells in numbers.items()]


def _same_profile(ours: Any, theirs: Any) -> bool:
    described, counts = theirs
    numbers = [each.index.name for each in counts]
    ours = ours.filter(ours["column"].is_in(numbers))
    quartiles = described.loc[["25%", "50%", "75%"], numbers].T.astype(float)
    as_many = ours["distinct"].to_list() == list(map(len, counts))
    return as_many and np.allclose(ours["q1", "median", "q3"], quartiles)


def _dependencies(rows: pd.DataFrame) -> Any:
    import desbordante

    miner = desbordante.fd.algorithms.HyFD()
    miner.load_data(table=rows)
    miner.execute(max_lhs=1)
    return miner.get_fds()


def _distance(d: Inputs) -> Call:
    return partial(euclidean, d.numbers["a"].to_numpy(), d.numbers["b"].to_numpy())


def _tree(d: Inputs) -> Call:
    def nearest() -> Any:
        tree = KDTree(d.numbers.to_numpy(), balanced_tree=False)
        return tree.query(d.noisy.head(d.size // 10).to_numpy(), 5, workers=-1)

    return nearest


def _scan(d: Inputs) -> Call:
    scan = NearestNeighbors(n_neighbors=5, algorithm="brute")
    return lambda: scan.fit(d.numbers.to_numpy()).kneighbors(d.noisy.head(100).to_numpy())


def _as_near(ours: Any, theirs: Any) -> bool:
    return np.allclose(ours["distance"], theirs[0].ravel())


def _waves(d: Inputs) -> Call:
    rows = series(d)
    return lambda: rfft(rows.to_numpy(), norm="ortho", workers=-1)[:, : KEPT // 2 + 1]


def _same_waves(ours: Any, theirs: Any) -> bool:
    return np.allclose(ours.table[:, 1::2], 2**0.5 * theirs[:, 1:].real)


def _steps(d: Inputs) -> Call:
    import pywt

    rows = series(d)
    return lambda: np.hstack(pywt.wavedec(rows.to_numpy(), "haar")[: int(log2(KEPT)) + 1])


def _scaled(d: Inputs) -> Call:
    rows = paired(d).to_numpy()
    return lambda: (rows, MDS(2, n_init=1, init="classical_mds").fit_transform(rows))


def _as_faithful(ours: Any, theirs: Any) -> bool:
    wanted, placed = map(pdist, theirs)
    return ours.stress <= 1.01 * np.linalg.norm(placed - wanted) / np.linalg.norm(wanted)


def _scatter(d: Inputs) -> Call:
    from matplotlib.figure import Figure

    def draw() -> None:
        figure = Figure((6.4, 4.2), layout="constrained")
        axes = figure.add_subplot(xlabel="age", ylabel="cost")
        axes.plot(d.table["age"], d.table["cost"], ".")
        figure.savefig(d.new(".png"), dpi=150)

    return draw


_PEERS: dict[str, Peer | str] = {
    "cube": _pandas(
        _grouped,
        agree=lambda ours, theirs: np.allclose(ours.table["count", "cost_sum"], theirs),
        note="ours also fits hierarchies, and counts spellings of one value together",
    ),
    "summarize": "No library does attribute-oriented induction",
    "profile": _pandas(
        _described, agree=_same_profile, note="ours also finds numbers and dates in texts"
    ),
    "suggest_hierarchy": Peer(
        "desbordante",
        lambda d: partial(_dependencies, d.table.to_pandas()),
        note="which also lists what nearly unique columns decide; we leave those out",
    ),
    "discretize": _pandas(lambda rows: rows.apply(pd.cut, bins=5), "numbers"),
    "sample": _pandas(lambda rows: rows.groupby("ward").sample(frac=0.1, random_state=0)),
    "distance": Peer("scipy", _distance, np.isclose),
    "index": Peer("scipy", _tree, _as_near, note="built, then a query for every tenth row"),
    "search": Peer("scikit-learn", _scan, _as_near, note="by brute force, its quickest here"),
    "fourier": Peer("scipy", _waves, _same_waves),
    "wavelet": Peer("PyWavelets", _steps, lambda ours, theirs: np.allclose(ours.table, theirs)),
    "mds": Peer("scikit-learn", _scaled, _as_faithful),
    "plot": Peer(
        "matplotlib",
        _scatter,
        ours=on(USUAL, "table", "scatter", columns=["age", "cost"], smoothing=None),
        note="without the curve",
    ),
}
PEERS = {f"rt.explore.{name}": peer for name, peer in _PEERS.items()}
