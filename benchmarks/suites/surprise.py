"""Mining by surprise, beside bicm.

Parts:
- fit: the maximum-entropy model of retail's margins, warm. The fastest of bicm's solvers counts.
- tiles: the top 20 tiles of retail, over the time to mine its closed itemsets at that threshold.
- communities: the top 10 of generated graphs with skewed degrees and ten planted communities,
  warm; and the largest through the command, for its memory.

Rivals:
- BICM_PYTHON: a Python with bicm 3.4.

Data: baskets/retail.dat.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit

import reticent as rt
from benchmarks.harness.process import RETICENT, process
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import warm

RETAIL, PLANTED, SIZE = "baskets/retail.dat", 10, 40


def fit(run: Run) -> Iterator[Table]:
    rival, baskets = find_rival("bicm"), rt.mine.read_baskets(run.data(RETAIL))
    seconds, ours = warm(partial(rt.surprise.matrix_beliefs, baskets), run.repeats)
    sums = np.bincount(ours.row_groups) @ expit(ours.group_logits)
    if (error := np.abs(sums[ours.column_groups] - baskets.counts).max()) > 1e-8:
        raise BenchmarkError(f"A margin is off by {error}.")
    note, theirs = f"largest error {error:.0e}", None
    if rival:
        np.savez(saved := run.work / "margins.npz", baskets.lengths, baskets.counts)
        theirs = rival.call("fit", margins=saved, repeats=run.repeats)
        note += f"; the rival's ({theirs['method']}) {theirs['error']:.0e}"
    row = Row("retail", seconds, theirs and theirs["seconds"], 10, note=note)
    yield Table("The fit to the margins, warm, in seconds.", [row], rival and rival.label)


def tiles(run: Run) -> Iterator[Table]:
    baskets, rows = rt.mine.read_baskets(run.data(RETAIL)), []
    for count in [88] if run.quick else [88, 9, None]:
        mine = partial(rt.surprise.tiles, baskets, top=20, min_count=count)
        seconds, found = warm(mine, run.repeats)
        closed = partial(rt.mine.itemsets, baskets, kind="closed", min_count=found.min_count)
        base = warm(closed, run.repeats).seconds
        name = f"min_count {found.min_count}" + ", chosen by default" * (count is None)
        rows.append(Row(name, seconds / base, at_most=5, note=f"{seconds:.3f} s and {base:.3f} s"))
    yield Table("The top 20 tiles of retail, in times the mining of its closed itemsets.", rows)


def generated(edges: int) -> tuple[np.ndarray, list[set[int]]]:
    """A graph of average degree 10, with a power law of degrees, and its communities."""
    random, nodes = np.random.default_rng(edges), edges // 5
    weights = np.arange(1, nodes + 1) ** -0.6
    parts = [random.choice(nodes, (edges, 2), p=weights / weights.sum())]
    planted = random.choice(nodes, (PLANTED, SIZE), replace=False)
    for members in planted:
        pairs = members[np.column_stack(np.triu_indices(SIZE, 1))]
        parts.append(pairs[random.random(len(pairs)) < 0.5])
    return np.concatenate(parts), [set(members) for members in planted.tolist()]


def communities(run: Run) -> Iterator[Table]:
    rows = []
    for count in [10_000] if run.quick else [100_000, 300_000, 1_000_000]:
        edges, planted = generated(count)
        seconds, found = warm(partial(rt.surprise.communities, edges), 1)
        sets = [set(nodes) for nodes in found.table["nodes"]]
        hits = sum(any(len(a & b) >= 0.8 * len(a | b) for a in sets) for b in planted)
        rows.append(Row(f"{count:,} edges, seconds", seconds, note=f"{hits} of {PLANTED} found"))
    pl.DataFrame(edges, ["source", "target"]).write_csv(
        file := run.work / "edges.txt", separator=" "
    )
    whole = process([RETICENT, "surprise", "communities", file])
    rows.append(Row("the same by the command, seconds", whole.seconds))
    rows.append(Row("its peak memory, MB", whole.megabytes, at_most=2000))
    yield Table("The top 10 communities.", rows)


PARTS = {"fit": fit, "tiles": tiles, "communities": communities}
