"""Plans and plan search, beside the same work done without them.

Parts:
- search: 50 variants of mining, with and without anonymizing first, as
  one search and as 50 plans run one by one. Both must give the same qualities.
- grid: principal components, then a classifier, over three folds, beside scikit-learn's
  `GridSearchCV` on a `Pipeline` with a fresh cache, on one core and on all. The faster counts.
- overhead: a one-step plan, built and run, beside the direct call.

Rivals: scikit-learn, which Reticent depends on.

Data: baskets/chess.dat and microdata/adult; the rest is generated.
"""

import statistics
from collections.abc import Iterator
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import sklearn
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import reticent as rt
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import once, warm
from reticent import col, ops


def search(run: Run) -> Iterator[Table]:
    baskets = run.data("baskets/chess.dat")
    supports = range(2800, 2900, 10) if run.quick else range(1800, 2300, 50)
    over = {"support": supports, "length": range(2, 7)}

    def coverage(data: rt.Plan, support: int, length: int) -> rt.Plan:
        closed = data.pipe(rt.mine.itemsets, min_count=support, kind="closed")
        chosen = closed.pipe(ops.select_patterns, col("items") == length)
        return chosen.pipe(ops.score, "support")

    adult = run.data("microdata/adult/adult.csv")
    choices = {
        "k": [5, 10],
        "support": range(100, 600, 100),
        "confidence": [0.5, 0.6, 0.7, 0.8, 0.9],
    }
    quasi = ["age", "sex", "race", "marital-status", "education", "workclass", "occupation"]

    def rules(data: rt.Plan, k: int, support: int, confidence: float) -> rt.Plan:
        protected = data.pipe(rt.anonymize, quasi=quasi[: 3 if run.quick else None], k=k)
        found = protected.pipe(rt.mine.itemsets, min_count=support)
        return found.pipe(rt.mine.rules, min_confidence=confidence).pipe(ops.score, "lift")

    rows = []
    for job, source, build, grid in (
        ("chess: closed itemsets", partial(rt.source, baskets), coverage, over),
        (
            "Adult: anonymize, rules",
            partial(rt.source, adult, one_row_per_person=True),
            rules,
            choices,
        ),
    ):
        settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        seconds, found = warm(lambda: rt.algebra.search(source(), build, over=grid), run.repeats)  # noqa: B023
        alone = once(lambda: [build(source(), **each).run() for each in settings])  # noqa: B023
        ours = found.table["quality"].to_numpy()
        if not np.allclose(np.sort(ours), np.sort(alone.value), equal_nan=True):
            raise BenchmarkError(f"{job}: the search and the single runs disagree.")
        rows.append(Row(job, seconds, alone.seconds, None if run.quick else 5))
    yield Table("A search of 50 variants, warm, in seconds.", rows, "one by one")


def grid(run: Run) -> Iterator[Table]:
    shapes = [(500, 60)] if run.quick else [(10_000, 100), (50_000, 200)]
    rows = [_grid(run, *shape) for shape in shapes]
    title = "PCA and logistic regression: 20 variants over 3 folds, in seconds."
    yield Table(title, rows, f"scikit-learn {sklearn.__version__}")


def _grid(run: Run, size: int, width: int) -> Row:
    folds = 3
    matrix, classes = make_classification(
        size, width, n_informative=15, n_redundant=40, random_state=0
    )
    frame = pl.DataFrame(matrix).with_columns(y=classes, row=np.arange(size))
    features = frame.columns[:-2]
    over = {"dimensions": [10, 20], "strength": np.logspace(-4, 1, 10).tolist()}

    def build(data: rt.Plan, dimensions: int, strength: float) -> rt.Plan:
        components = [f"component_{at + 1}" for at in range(dimensions)]

        def judge(train: rt.Plan, test: rt.Plan) -> rt.Plan:
            view = train.pipe(rt.mine.reduce_dimensions, dimensions=dimensions, columns=features)
            method = LogisticRegression(C=strength)
            model = view.pipe(rt.mine.classify, target="y", columns=components, method=method)
            return model.pipe(
                ops.accuracy, test.pipe(ops.extend, view).pipe(ops.project, [*components, "y"])
            )

        return rt.algebra.cross_validated(data, judge, folds=folds)

    fold_of = np.zeros(size, int)
    for index in range(folds):
        fold_of[ops.fold(frame, index=index, folds=folds, held_out=True)["row"]] = index

    def theirs(jobs: int) -> float:
        steps = [("scale", StandardScaler()), ("pca", PCA()), ("again", StandardScaler())]
        choices = {"pca__n_components": over["dimensions"], "model__C": over["strength"]}
        with TemporaryDirectory(dir=run.work) as cache:
            pipeline = Pipeline([*steps, ("model", LogisticRegression())], memory=cache)
            split = PredefinedSplit(fold_of)
            tried = GridSearchCV(pipeline, choices, cv=split, n_jobs=jobs, refit=False)
            return float(tried.fit(matrix, classes).best_score_)

    seconds, found = warm(
        lambda: rt.algebra.search(rt.source(frame), build, over=over), run.repeats
    )
    one, every = (once(partial(theirs, jobs)) for jobs in (1, -1))
    if abs(found.table["quality"][0] - one.value) > 0.002:
        raise BenchmarkError(f"We reached {found.table['quality'][0]}, the rival {one.value}.")
    note = f"the rival took {one.seconds:.1f} on one core and {every.seconds:.1f} on all"
    rival = min(one.seconds, every.seconds)
    return Row(f"{size:,} x {width}", seconds, rival, None if run.quick else 2, note=note)


def overhead(run: Run) -> Iterator[Table]:
    adult = pl.read_csv(run.data("microdata/adult/adult.csv"), separator=";")
    large = adult.sample(10_000 if run.quick else 1_000_000, with_replacement=True, seed=0)
    large.write_csv(file := run.work / "large.csv")
    standard = {
        "quasi": ["age", "sex", "race", "education", "occupation"],
        "one_row_per_person": True,
    }
    jobs = {
        "anonymize a CSV file": (rt.anonymize, file, standard),
        "closed itemsets of chess": (
            rt.mine.itemsets,
            run.data("baskets/chess.dat"),
            {"min_count": 2800 if run.quick else 1100, "kind": "closed"},
        ),
    }
    rows = []
    for job, (function, data, options) in jobs.items():
        calls = (
            lambda: rt.source(data).pipe(function, **options).run(),  # noqa: B023
            partial(function, data, **options),
        )
        # Taking turns keeps a drift in the machine's speed out of so small a difference.
        turns = [[once(call).seconds for call in calls] for _ in range(2 * run.repeats + 1)][1:]
        planned, direct = map(statistics.median, zip(*turns, strict=True))
        rows.append(Row(job, planned, direct, None if run.quick else 0.953))
    yield Table("A one-step plan, built and run, in seconds.", rows, "direct call")


PARTS = {"search": search, "grid": grid, "overhead": overhead}
