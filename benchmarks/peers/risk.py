"""What a user would call in place of `rt.risk`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler

from benchmarks.cases.inputs import Inputs
from benchmarks.peers.peer import Peer
from reticent.risk.matrices import some_rows


def _nearest(d: Inputs) -> float:
    scaler, rows = StandardScaler().fit(d.numbers.to_numpy()), some_rows(d.size, 1000)
    tree = KDTree(scaler.transform(d.noisy.to_numpy()), balanced_tree=False)
    found = tree.query(scaler.transform(d.numbers[rows].to_numpy()), workers=-1)[1]
    return float(np.mean(found == rows))


def _regression(d: Inputs) -> float:
    true, shown = (StandardScaler().fit_transform(x.to_numpy()) for x in (d.numbers, d.noisy))
    rows = some_rows(d.size, 5)
    model = LinearRegression(fit_intercept=False).fit(shown[rows], true[rows])
    return float(r2_score(true, model.predict(shown), multioutput="raw_values").max())


def _components(d: Inputs) -> float:
    true, noisy = d.numbers.to_numpy(), d.noisy.to_numpy()
    pca = PCA(n_components="mle")
    estimate = pca.inverse_transform(pca.fit_transform(noisy))
    return float(1 - np.square(estimate - true).sum() / np.square(noisy - true).sum())


def _information(d: Inputs) -> float:
    noisy = d.ages + d.random.uniform(-5, 5, d.size)
    return float(stats.differential_entropy(noisy, base=2) - math.log2(10))


def _on_numbers(job: Callable[[Inputs], float]) -> Callable[[Inputs], Any]:
    return lambda d: partial(job, d)


_NONE = "We know of no library that does this"

PEERS: dict[str, Peer | str] = {
    f"rt.risk.{name}": peer
    for name, peer in {
        "assess": "The suite `steward` has its rival",
        "amplification": _NONE,
        "breaches": _NONE,
        "distance_linkage": Peer(
            "scipy",
            _on_numbers(_nearest),
            agree=lambda ours, theirs: math.isclose(ours.rate, theirs, abs_tol=1e-9),
            note="a k-d tree; we also allow for ties, text and people with several rows",
        ),
        "entropy_privacy": Peer(
            "scipy",
            _on_numbers(_information),
            agree=lambda ours, theirs: math.isclose(ours.information, theirs, abs_tol=0.2),
            note="which uses every value; we use a sample of 20,000",
        ),
        "interval_privacy": Peer(
            "scipy", lambda _: partial(stats.uniform.interval, 0.95, 1.1 - 0.25, 0.5)
        ),
        "known_sample_attack": Peer(
            "scikit-learn",
            _on_numbers(_regression),
            agree=lambda ours, theirs: ours.recovered >= theirs - 0.02,
            note="one regression; we try the map in both directions",
        ),
        "shapley_values": "Libraries of power indices solve another game, the weighted vote",
        "spectral_filter": Peer(
            "scikit-learn",
            _on_numbers(_components),
            agree=lambda ours, theirs: ours.noise_removed >= theirs - 0.02,
            note="principal components",
        ),
    }.items()
}
