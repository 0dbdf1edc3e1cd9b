"""The search against exhaustive search, and against ARX's proven optima."""

import csv
import functools

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.protect import global_recoding
from tests import oracle

VALUES = ["1", "2", "5", "40"]
FAMILY = {"1": "low", "2": "low", "5": "low", "40": "high"}
TREE = rt.Hierarchy.from_rows([(value, FAMILY[value], "*") for value in VALUES])


def model_pairs(present):
    """Each model beside the oracle's form of it."""
    rank = {value: at for at, value in enumerate(v for v in VALUES if v in present)}

    def ordered(a, b):
        return abs(rank[a] - rank[b]) / max(len(rank) - 1, 1)

    def on_tree(a, b):
        return 0 if a == b else 0.5 if FAMILY[a] == FAMILY[b] else 1

    return [
        (rt.DistinctL(2), ("distinct", 2)),
        (rt.DistinctL(3), ("distinct", 3)),
        (rt.EntropyL(2), ("entropy", 2)),
        (rt.EntropyL(1.5), ("entropy", 1.5)),
        (rt.ProbabilisticL(2), ("probabilistic", 2)),
        (rt.RecursiveCL(2, 2), ("recursive", 2, 2)),
        (rt.RecursiveCL(4, 3), ("recursive", 4, 3)),
        (rt.TCloseness(0.3), ("t", 0.3, lambda a, b: float(a != b))),
        (rt.TCloseness(0.15, "ordered"), ("t", 0.15, ordered)),
        (rt.TCloseness(0.2, "hierarchy", TREE), ("t", 0.2, on_tree)),
    ]


def random_hierarchy(random, nested):
    leaves = [f"v{at}" for at in range(random.integers(1, 7))]
    tree = {leaf: [leaf] for leaf in leaves}
    for level in range(random.integers(0, 3)):
        parent = {}
        for leaf, labels in tree.items():
            # Without nesting, one label stands for nodes under different parents.
            child = labels[-1] if nested else leaf
            labels.append(parent.setdefault(child, f"g{level}{random.integers(3 - level)}"))
    return {leaf: [*labels, "*"] for leaf, labels in tree.items()}


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    k=st.integers(1, 4),
    max_dropped=st.sampled_from([0, 0.1, 0.3]),
    objective=st.sampled_from(["loss", "discernibility"]),
    chosen=st.lists(st.integers(0, 9), max_size=2),
    repeats=st.booleans(),
    nested=st.booleans(),
)
def test_the_search_agrees_with_trying_every_node(
    seed, k, max_dropped, objective, chosen, repeats, nested
):
    random = np.random.default_rng(seed)
    rows = int(random.integers(1, 40))
    trees = [random_hierarchy(random, nested) for _ in range(random.integers(1, 4))]
    columns = [[str(leaf) for leaf in random.choice(list(tree), rows)] for tree in trees]
    importances = random.choice([1, 1, 2, 0.5], len(trees)).tolist()
    people = random.integers(rows, size=rows).tolist() if repeats else list(range(rows))
    secrets = [random.choice([*VALUES, None], rows).tolist() for _ in chosen]
    models = [model_pairs(set(values))[at] for at, values in zip(chosen, secrets, strict=True)]

    @functools.cache
    def passes(members):
        return oracle.has_k(members, people, k) and all(
            oracle.meets(model, members, values, people)
            for (_, model), values in zip(models, secrets, strict=True)
        )

    def kept_of(labels):
        return [row for members in oracle.classes(labels) if passes((*members,)) for row in members]

    allowance = rows * int(max_dropped * 10) // 10
    best = oracle.best_score(columns, trees, kept_of, allowance, objective, importances)
    frame = pl.DataFrame(
        [
            pl.Series("id", people),
            *(pl.Series(f"q{at}", column) for at, column in enumerate(columns)),
            *(pl.Series(f"s{at}", values, pl.String) for at, values in enumerate(secrets)),
        ]
    )
    job = functools.partial(
        rt.anonymize,
        frame,
        quasi={
            f"q{at}": rt.Quasi(rt.Hierarchy.from_rows(tree.values()), importances[at])
            for at, tree in enumerate(trees)
        },
        sensitive={f"s{at}": model for at, (model, _) in enumerate(models)},
        accept={f"s{at}": "random values" for at in range(len(models))},
        person="id",
        k=k,
        max_dropped=max_dropped,
        objective=objective,
    )
    if best is None:
        with pytest.raises(rt.PrivacyError, match="cannot be met"):
            job()
        return
    result = job()
    assert result.optimal
    assert getattr(result, objective) == pytest.approx(best, abs=1e-12)
    levels = list(result.levels.values())
    labels = oracle.labelled(columns, trees, levels)
    kept = kept_of(labels)
    assert sorted(result.table.select(list(result.levels)).rows()) == sorted(
        labels[r] for r in kept
    )
    both = oracle.scores(columns, trees, levels, kept, importances)
    assert (result.loss, result.discernibility) == pytest.approx(tuple(both.values()))


def wide_job(columns, rows=400, **settings):
    random = np.random.default_rng(columns)
    skews = random.uniform(0.3, 3, (columns, 1))
    frame = pl.DataFrame((4 * random.random((columns, rows)) ** skews).astype(int).T)
    tree = rt.Hierarchy.from_rows([(value, f"g{value // 2}", "*") for value in range(4)])
    quasi = dict.fromkeys(frame.columns, tree)
    return rt.anonymize(frame, quasi=quasi, k=4, one_row_per_person=True, **settings)


@pytest.mark.parametrize("objective", ["loss", "discernibility"])
def test_the_anytime_search_finds_what_the_proof_finds(monkeypatch, objective):
    proven = wide_job(7, objective=objective)
    monkeypatch.setattr(global_recoding, "_ALWAYS_PROVEN_NODES", 0)
    after_a_first_answer = wide_job(7, objective=objective)
    assert after_a_first_answer.optimal
    assert after_a_first_answer.levels == proven.levels
    monkeypatch.setattr(global_recoding, "MAX_PROVABLE_NODES", 0)
    found = wide_job(7, objective=objective)
    assert not found.optimal
    assert getattr(found, objective) == pytest.approx(getattr(proven, objective), rel=0.01)


@pytest.mark.parametrize("columns", [13, 30])
def test_a_search_cut_short_is_safe_and_says_that_it_is_not_proven(columns):
    result = wide_job(columns, time_limit=0.01)
    assert not result.optimal
    assert result.table.group_by(pl.all()).len()["len"].min() >= 4
    assert "not proven" in result.summary()


def test_every_reference_optimum(public_data):
    @functools.cache
    def table(name):
        path = public_data / "microdata" / name / f"{name}.csv"
        return pl.read_csv(path, separator=";", infer_schema=False)

    @functools.cache
    def tree(name, column):
        return rt.Hierarchy.read(
            public_data / "microdata" / name / f"{name}_hierarchy_{column}.csv"
        )

    with (public_data / "reference" / "arx_optima.csv").open() as file:
        jobs = list(csv.DictReader(file))
    assert len(jobs) > 40
    for job in jobs:
        name, model, secret = job["dataset"], job["model"], job["sensitive"]
        models = secret and {
            "dl3": rt.DistinctL(3),
            "el3": rt.EntropyL(3),
            "rl4_3": rt.RecursiveCL(4, 3),
            "te0.2": rt.TCloseness(0.2),
            "th0.2": rt.TCloseness(0.2, "hierarchy", tree(name, secret)),
        }
        run = functools.partial(
            rt.anonymize,
            table(name),
            k=1 if secret else int(model[1:]),
            sensitive={secret: models[model]} if secret else {},
            max_dropped=float(job["max_dropped"]),
            objective=job["objective"],
            one_row_per_person=True,
        )
        quasi = {column: tree(name, column) for column in job["quasi"].split()}
        result = run(quasi=quasi)
        assert result.optimal
        if (name, model, job["max_dropped"], job["objective"]) == ("adult", "el3", "0.05", "loss"):
            # A class with counts 2, 2, 2 has an entropy of exactly ln 3. It passes, and ARX's
            # rounding fails it, so ARX misses this optimum. At ARX's levels, the scores agree.
            assert result.loss == pytest.approx(0.2118823157)
            levels = zip(quasi.items(), map(int, job["levels"].split()), strict=True)
            result = run(
                quasi={c: rt.Quasi(h, min_level=at, max_level=at) for (c, h), at in levels}
            )
        score = getattr(result, job["objective"])
        assert score == pytest.approx(float(job["score"]), rel=1e-8), job
