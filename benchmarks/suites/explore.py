"""Cubes beside Polars, and exact nearest neighbours beside scikit-learn.

Parts:
- cubes: rolling up a cube of 100,000 cells, beside grouping its 10 million rows again. Polars is
  given the coarser column ready made, as integers, and the better of its two engines counts.
- neighbours: the 10 nearest of 1 million vectors of 64 correlated numbers, for 1,000 queries.
  scikit-learn's methods are each timed once. Its trees are first tried on 20 queries, and their
  time for all is estimated from those; the quickest method counts.
- texts: the 10 nearest by edit distance, for 50 queries, beside RapidFuzz, our own engine.
- plots: each kind of plot of 1 million rows, to PNG.

Rivals: Polars, RapidFuzz and scikit-learn as installed with Reticent.

Data: generated.
"""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import numpy as np
import polars as pl
import rapidfuzz
import sklearn
from sklearn.neighbors import NearestNeighbors

import reticent as rt
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import once, warm

ROLL_UP_TIMES, SEARCH_TIMES = 20, 2
WIDTH, NEIGHBOURS, TRIAL = 64, 10, 20


def cubes(run: Run) -> Iterator[Table]:
    draw, size = np.random.default_rng(0), 200_000 if run.quick else 10_000_000
    sides = {"city": 100, "product": 50, "week": 20}
    rows = pl.DataFrame({name: draw.integers(0, n, size, np.int32) for name, n in sides.items()})
    rows = rows.with_columns(country=pl.col("city") // 10, sales=draw.gamma(2, 30, size))
    build = partial(
        rt.explore.cube,
        rows,
        by=[*sides],
        hierarchies={"city": ["country"]},
        sum="sales",
        mean="sales",
    )
    built, cube = once(build)
    sales = pl.col("sales")
    jobs = {
        "cities to countries": (("city", None), ["country", "product", "week"]),
        "weeks left out": (("week", "all"), ["city", "product"]),
    }
    results = []
    for job, (step, by) in jobs.items():
        seconds, ours = warm(partial(cube.roll_up, *step), run.repeats)
        plan = rows.lazy().group_by(by).agg(pl.len(), sum=sales.sum(), mean=sales.mean())
        timed = [
            warm(partial(plan.collect, engine=e), run.repeats) for e in ("in-memory", "streaming")
        ]
        if not np.allclose(ours.table.to_numpy(), timed[0].value.sort(by).to_numpy()):
            raise BenchmarkError(f"{job}: the cells differ from those of Polars.")
        rival, target = min(each.seconds for each in timed), None if run.quick else ROLL_UP_TIMES
        results.append(Row(job, seconds, rival, target, note=f"{len(ours.table):,} cells"))
    results.append(Row("building the cube", built, note=f"{len(cube.table):,} cells"))
    yield Table(f"Roll-ups over {size:,} rows, in seconds.", results, f"Polars {pl.__version__}")


def _correlated(kind: str, size: int) -> np.ndarray:
    draw = np.random.default_rng(1)
    points = draw.standard_normal((size, WIDTH))
    if kind == "8 factors and noise":
        return points * 0.3 + draw.standard_normal((size, 8)) @ draw.standard_normal((8, WIDTH))
    lags = np.abs(np.subtract.outer(np.arange(WIDTH), np.arange(WIDTH)))
    return points @ np.linalg.cholesky(0.9**lags).T


def _ours(points: np.ndarray, queries: np.ndarray) -> rt.explore.Index:
    index = rt.explore.index(points)
    index.nearest(queries, NEIGHBOURS)
    return index


def neighbours(run: Run) -> Iterator[Table]:
    size, asked = (20_000, 50) if run.quick else (1_000_000, 1_000)
    target, results = None if run.quick else SEARCH_TIMES, []
    for kind in ("8 factors and noise", "neighbouring columns at 0.9"):
        points, queries = np.split(_correlated(kind, size + asked), [size])
        _ours(points[:10_000], queries)
        at_first, index = once(partial(_ours, points, queries))
        searched, ours = warm(partial(index.nearest, queries, NEIGHBOURS), min(run.repeats, 3))
        rivals = {}
        for method in ("brute", "kd_tree", "ball_tree"):
            model = NearestNeighbors(n_neighbors=NEIGHBOURS, algorithm=method, n_jobs=-1)
            fitted = once(partial(model.fit, points)).seconds
            some = asked if method == "brute" else TRIAL
            seconds, (distances, _) = once(partial(model.kneighbors, queries[:some]))
            if not np.allclose(distances.ravel(), ours["distance"][: some * NEIGHBOURS]):
                raise BenchmarkError(f"{kind}: the distances differ from those of {method}.")
            rivals[method] = fitted, seconds * asked / some
        best = min(rivals, key=lambda method: rivals[method][1])
        results.append(Row(f"{kind}: queries", searched, rivals[best][1], target, note=best))
        best = min(rivals, key=lambda method: sum(rivals[method]))
        whole = Row(f"{kind}: index and queries", at_first, sum(rivals[best]), target, note=best)
        results.append(whole)
    title = f"The {NEIGHBOURS} nearest of {size:,} x {WIDTH}, for {asked:,} queries, in seconds."
    yield Table(title, results, f"scikit-learn {sklearn.__version__}")


def texts(run: Run) -> Iterator[Table]:
    draw, results = np.random.default_rng(2), []
    for size, length in ((200_000, 10), (2_000, 500)):
        letters = draw.integers(97, 123, (size // (20 if run.quick else 1), length), np.uint8)
        words = [row.tobytes().decode() for row in letters]
        data, queries = pl.DataFrame({"word": words}), pl.DataFrame({"word": words[:50]})
        search = partial(rt.explore.search, data, queries, top=NEIGHBOURS, metric="edit")
        ours, theirs = (warm(job, run.repeats) for job in (search, partial(_edits, words)))
        if not np.array_equal(ours.value["distance"], np.sort(theirs.value).ravel()):
            raise BenchmarkError("The edit distances differ from those of RapidFuzz.")
        results.append(Row(f"{len(words):,} of {length} letters", ours.seconds, theirs.seconds))
    yield Table("The nearest texts, in seconds.", results, f"RapidFuzz {rapidfuzz.__version__}")


def _edits(words: list[str]) -> np.ndarray:
    scorer = rapidfuzz.distance.Levenshtein.distance
    apart = rapidfuzz.process.cdist(words[:50], words, scorer=scorer, workers=-1)
    return np.partition(apart, NEIGHBOURS)[:, :NEIGHBOURS]


def plots(run: Run) -> Iterator[Table]:
    from reticent.explore.plots.plotting import Kind

    size = 5_000 if run.quick else 1_000_000
    rows = pl.DataFrame(_correlated("8 factors and noise", size)[:, :6])

    def drawn(kind: Kind) -> None:
        columns = rows.columns[: 2 if kind in ("qq", "scatter") else 6]
        rt.explore.plot(rows, kind, columns=columns).save(run.work / "plot.png", force=True)

    drawn("scatter")
    results = [Row(kind, once(partial(drawn, kind)).seconds) for kind in get_args(Kind)]
    yield Table(f"Plots of {size:,} rows, to PNG, in seconds.", results)


PARTS = {"cubes": cubes, "neighbours": neighbours, "texts": texts, "plots": plots}
