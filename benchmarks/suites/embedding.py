"""Conditional network embedding: how well it predicts links, and how it grows.

Parts:
- links: the mean AUC of five splits. Each trains on half the edges, a random spanning forest among
  them, and tests the other half against as many pairs that are no edges. Loops are left out.
- scale: time and peak memory on generated networks with communities and skewed degrees.

Rivals: none to install. The better of Adamic-Adar and the product of degrees is computed here.

Data: graphs/facebook.txt, graphs/ppi.txt.
"""

import sys
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import roc_auc_score

import reticent as rt
from benchmarks.harness.process import process
from benchmarks.harness.run import Run
from benchmarks.harness.table import Row, Table
from reticent.core.arrays import Floats, Ints

TARGETS = {"facebook": 0.985, "ppi": 0.915}
SPLITS, EDGES_PER_NODE, COMMUNITY = 5, 5, 200
TIMED = """
import sys, time, numpy, reticent as rt
edges = numpy.load(sys.argv[1])
rt.surprise.embed(edges[:50], rounds=1)
start = time.perf_counter()
found = rt.surprise.embed(edges, dimensions=8, prior="degrees")
print(time.perf_counter() - start, len(found.graph), len(found.graph.pairs))
"""


def split(edges: Ints, seed: int) -> tuple[Ints, Ints, Ints]:
    """The training edges, the test pairs, and which of those are edges."""
    random, count = np.random.default_rng(seed), int(edges.max()) + 1
    edges = random.permutation(edges)
    ranks = csr_array((np.arange(1.0, len(edges) + 1), tuple(edges.T)), (count, count))
    forest = minimum_spanning_tree(ranks).data.astype(np.int64) - 1
    rest = random.permutation(np.delete(edges, forest, axis=0))
    held, kept = np.split(rest, [len(edges) // 2])
    drawn = np.unique(np.sort(random.choice(np.unique(edges), (3 * len(held), 2))), axis=0)
    absent = (drawn[:, 0] != drawn[:, 1]) & ~np.isin(drawn @ [count, 1], edges @ [count, 1])
    pairs = np.concatenate([held, random.permutation(drawn[absent])[: len(held)]])
    truth = (np.arange(len(pairs)) < len(held)).astype(np.int64)
    return np.concatenate([edges[forest], kept]), pairs, truth


def simple_scores(train: Ints, pairs: Ints) -> dict[str, Floats]:
    both = np.concatenate([train, train[:, ::-1]])
    adjacency = csr_array((np.ones(len(both)), tuple(both.T)))
    degrees = adjacency.sum(axis=1)
    shared = adjacency[pairs[:, 0]] * adjacency[pairs[:, 1]]
    return {
        "Adamic-Adar": shared @ (1 / np.log(degrees.clip(2))),
        "product of degrees": degrees[pairs].prod(axis=1),
    }


def links(run: Run) -> Iterator[Table]:
    rows = []
    for name, target in TARGETS.items():
        edges = rt.surprise.read_graph(run.data(f"graphs/{name}.txt")).pairs
        areas: dict[str, list[float]] = {}
        for seed in range(1 if run.quick else SPLITS):
            train, pairs, truth = split(edges, seed)
            ours = rt.surprise.embed(train, dimensions=8, prior="degrees").link_probability(pairs)
            for method, scores in {"ours": ours, **simple_scores(train, pairs)}.items():
                areas.setdefault(method, []).append(roc_auc_score(truth, scores))
        own = areas.pop("ours")
        rival, best = max((float(np.mean(each)), method) for method, each in areas.items())
        note = f"{best}; ours from {min(own):.4f} to {max(own):.4f}"
        mean = float(np.mean(own))
        rows.append(Row(name, mean, rival, at_least=target, note=note, higher_is_better=True))
    yield Table("AUC of link prediction, in 8 dimensions.", rows, "best simple score")


def generated(nodes: int) -> Ints:
    """Each node starts five edges, four of them in its community, towards skewed targets."""
    random, sources = np.random.default_rng(0), np.repeat(np.arange(nodes), EDGES_PER_NODE)
    skewed = random.random(len(sources)) ** 2
    near = sources - sources % COMMUNITY + skewed * COMMUNITY
    targets = np.where(random.random(len(sources)) < 0.8, near, skewed * nodes).astype(np.int64)
    return random.permutation(nodes)[np.column_stack([sources, targets])]


def scale(run: Run) -> Iterator[Table]:
    rows, costs = [], []
    for size in (400, 4_000) if run.quick else (10_000, 100_000):
        np.save(saved := run.work / "edges.npy", generated(size))
        done = process([sys.executable, "-c", TIMED, saved])
        seconds, nodes, edges = map(float, done.output.split())
        costs.append(seconds / edges)
        job = f"{nodes:,.0f} nodes, {edges:,.0f} edges"
        rows.append(Row(f"{job}: seconds", seconds))
        rows.append(Row(f"{job}: peak MB", done.megabytes, at_most=2000))
    rows.append(Row("time per edge, large over small", costs[1] / costs[0], note="1 is linear"))
    yield Table("One warm embedding in 8 dimensions; the whole process's memory.", rows)


PARTS = {"links": links, "scale": scale}
