"""MST's steps around mbi's estimation and sampling. The package has no mechanism of its own."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from mbi import Dataset, Domain, LinearMeasurement
from mbi.estimation import MirrorDescent, minimum_variance_unbiased_total

from benchmarks.harness.timing import once


def synthesize(data: str, sizes: str, out: str, rho: float, quick: bool) -> float:
    """The time of one run from a frame. The rows go to `out`."""
    frame, domain = pd.read_csv(data), Domain.fromdict(json.loads(Path(sizes).read_text()))
    source = Dataset({name: frame[name].to_numpy() for name in frame}, domain)
    seconds, drawn = once(lambda: _mst(source, rho / 3, 10 if quick else 1000))
    pd.DataFrame(drawn.to_dict()).to_csv(out, index=False)
    return seconds


def _mst(source: Dataset, third: float, steps: int) -> Dataset:
    random, names = np.random.default_rng(), list(source.domain)

    def counts(table: Dataset, clique: tuple[str, ...]) -> np.ndarray:
        return np.asarray(table.project(clique).datavector())

    def measured(table: Dataset, cliques: list[tuple[str, ...]]) -> list[LinearMeasurement]:
        sigma = (len(cliques) / (2 * third)) ** 0.5
        return [
            LinearMeasurement(random.normal(counts(table, c), sigma), c, sigma) for c in cliques
        ]

    singles = measured(source, [(name,) for name in names])
    total = minimum_variance_unbiased_total(singles)
    pools = {}
    for name, single in zip(names, singles, strict=True):
        common = single.noisy_measurement >= 3 * single.stddev
        pools[name] = np.where(common, common.cumsum() - 1, common.sum())
    table = source.compress(pools)
    singles = [single.compress(pools, source.domain) for single in singles]
    independent = MirrorDescent().estimate(table.domain, singles, total, iters=steps)
    shares = {name: counts(independent, (name,)) / total for name in names}
    gaps = {
        (a, b): np.abs(counts(table, (a, b)) - total * np.outer(shares[a], shares[b]).ravel()).sum()
        for a, b in combinations(names, 2)
    }
    scale, part, tree = 2 / (8 * third / (len(names) - 1)) ** 0.5, {n: {n} for n in names}, []
    for _ in names[1:]:
        apart = [(a, b) for a, b in gaps if b not in part[a]]
        tree.append(max(apart, key=lambda pair: random.gumbel(gaps[pair], scale)))
        joined = part[tree[-1][0]] | part[tree[-1][1]]
        part |= dict.fromkeys(joined, joined)
    every = singles + measured(table, tree)
    model = MirrorDescent().estimate(table.domain, every, total, iters=steps)
    return model.synthetic_data().decompress(pools)
