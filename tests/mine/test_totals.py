"""The learners over totals, against scikit-learn, statsmodels and brute force."""

from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent import InputError
from reticent.core.protocols import Clustering, LocalPatterns, Predictor
from reticent.io.baskets import read_baskets
from reticent.mine.totals.bayes import naive_bayes
from reticent.mine.totals.kmeans import kmeans
from reticent.mine.totals.levelwise import itemsets
from reticent.mine.totals.records import Categorical, Numeric, Records, describe
from reticent.mine.totals.regression import linear_regression, logistic_regression
from reticent.mine.totals.source import Exact, Totals
from reticent.mine.totals.tree import decision_tree


def sample(rows, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.normal(50, 10, rows), random.uniform(-3, 900, rows)
    a, b = random.integers(0, 3, rows), random.integers(0, 4, rows)
    odds = (x - 50) / 8 + (a == 1) - z / 900
    return pl.DataFrame(
        {
            "x": x,
            "z": z,
            "a": np.array(["p", "q", "r"])[a],
            "b": b,
            "y": 3 + 2 * x - z / 50 + 7 * (a == 2) + random.normal(0, 4, rows),
            "c": np.where(random.logistic(size=rows) < odds, "yes", "no"),
        }
    )


FRAME = sample(1500)
V = describe(FRAME, categorical="b")
SOURCE = Exact(Records.read(FRAME, list(V.values())))
MATRIX = FRAME.select(1, "x", "z", q=pl.col("a") == "q", r=pl.col("a") == "r").to_numpy()
TERMS = [V["x"], V["z"], V["a"]]
LEARNERS = {
    "bayes": lambda source: naive_bayes(source, target=V["c"], features=TERMS),
    "tree": lambda source: decision_tree(source, target=V["c"], features=TERMS),
    "kmeans": lambda source: kmeans(source, features=TERMS[:2], k=3, rounds=6),
    "linear": lambda source: linear_regression(source, target=V["y"], features=TERMS),
    "logistic": lambda source: logistic_regression(source, target=V["c"], features=TERMS),
}


class Split:
    """Adds up the tallies of several holders, and keeps the requests."""

    def __init__(self, parts):
        self.parts, self.requests = parts, []

    def total(self, request):
        self.requests.append(request)
        return Totals(sum(request.tally(part) for part in self.parts))


def check_requests(requests, single_rows):
    assert sum(request.share for request in requests) <= 1 + 1e-12
    for request in requests:
        for row in single_rows:
            vector = request.tally(row)
            assert vector.shape == (request.size,)
            assert vector.dtype == np.int64
            assert np.abs(vector).sum() <= request.l1
            assert np.linalg.norm(vector) <= request.l2


@pytest.mark.parametrize("name", LEARNERS)
def test_split_rows_give_the_pooled_result_and_no_row_passes_its_stated_length(name):
    parts = [FRAME[:1], FRAME[1:700], FRAME[:0], FRAME[700:]]
    split = Split([Records.read(part, list(V.values())) for part in parts])
    assert LEARNERS[name](split).table.equals(LEARNERS[name](SOURCE).table)
    extremes = [
        {"x": [x], "z": [-x], "a": [a], "b": [0], "y": [x], "c": [c]}
        for x in (-1e12, 1e12, float("nan"))
        for a in ("p", "r", "other")
        for c in ("yes", "no")
    ]
    check_requests(split.requests, [Records.read(row, list(V.values())) for row in extremes])


@pytest.mark.parametrize("name", LEARNERS)
def test_results_follow_the_protocols(name, tmp_path):
    result, other = LEARNERS[name](SOURCE), sample(200, seed=1)
    assert isinstance(result, Clustering if name == "kmeans" else Predictor)
    other.write_csv(tmp_path / "other.csv")
    assert result.extend(tmp_path / "other.csv")[:, -1].equals(result.extend(other)[:, -1])
    assert result.evaluate(other)["rows"][0] == 200
    assert result.compare(result).height == result.table.height
    rest = {"cluster": []} if name == "kmeans" else {"wrong": True}
    assert result.filter(other).height + result.filter(other, **rest).height == 200
    assert result.extend(other[:0]).height == 0


def test_linear_regression_is_least_squares():
    expected = np.linalg.lstsq(MATRIX, FRAME["y"].to_numpy())[0]
    model = LEARNERS["linear"](SOURCE)
    assert model.table["term"].to_list() == ["intercept", "x", "z", "a=q", "a=r"]
    assert model.table["coefficient"].to_numpy() == pytest.approx(expected, abs=1e-6)
    assert model.predict(FRAME).to_numpy() == pytest.approx(MATRIX @ expected, abs=1e-6)


def test_a_value_that_no_row_holds_gets_no_weight():
    a = Categorical("a", ("p", "q", "r", "never"))
    model = linear_regression(SOURCE, target=V["y"], features=[V["x"], V["z"], a])
    expected = [*np.linalg.lstsq(MATRIX, FRAME["y"].to_numpy())[0], 0]
    assert model.table["coefficient"].to_numpy() == pytest.approx(expected, abs=1e-6)


def test_logistic_regression_matches_statsmodels():
    from statsmodels.discrete.discrete_model import Logit

    expected = Logit((FRAME["c"] == "yes").to_numpy(), MATRIX).fit(disp=0).params
    found = LEARNERS["logistic"](SOURCE).table["coefficient"].to_numpy()
    assert found == pytest.approx(expected, abs=1e-6)


def test_naive_bayes_matches_scikit_learn():
    from sklearn.naive_bayes import CategoricalNB

    codes = np.stack([SOURCE.data.codes(feature) for feature in TERMS], axis=1)
    expected = CategoricalNB().fit(codes, FRAME["c"].to_list())
    model = LEARNERS["bayes"](SOURCE)
    assert model.predict(FRAME).to_list() == expected.predict(codes).tolist()
    assert pytest.approx(np.exp(expected.feature_log_prob_[2])) == model.likelihoods[2].T


def test_kmeans_matches_scikit_learn_from_the_same_start():
    from sklearn.cluster import KMeans

    points = FRAME.select("x", "z").to_numpy()
    expected = KMeans(4, init=points[:4], tol=0).fit(points)
    found = kmeans(SOURCE, features=TERMS[:2], k=4, start=points[:4], scale=False)
    assert found.centres == pytest.approx(expected.cluster_centers_, abs=1e-6)
    assert found.assign(FRAME).to_list() == expected.labels_.tolist()
    assert found.evaluate(FRAME)["inertia"][0] == pytest.approx(expected.inertia_)


def test_kmeans_finds_data_in_a_corner_of_loose_bounds():
    found = kmeans(SOURCE, features=[Numeric("x", 0, 1e4), Numeric("z", -10, 1e4)], k=4)
    assert found.table["size"].min() > 100


def id3(rows, features, depth, query, fallback):
    def entropy(part):
        return -sum(n * np.log(n / len(part)) for n in Counter(row[-1] for row in part).values())

    if not rows:
        return fallback
    label = max((0, 1), key=[row[-1] for row in rows].count)
    left = {f: sum(entropy([r for r in rows if r[f] == v]) for v in range(3)) for f in features}
    if not depth or not left or entropy(rows) - min(left.values()) < 1e-9:
        return label
    best = next(f for f in features if left[f] < min(left.values()) + 1e-9)
    branch = [row for row in rows if row[best] == query[best]]
    return id3(branch, [f for f in features if f != best], depth - 1, query, label)


@given(
    st.lists(st.tuples(*[st.integers(0, 2)] * 3, st.integers(0, 1)), min_size=1, max_size=30),
    st.integers(1, 4),
)
def test_the_tree_is_recursive_id3(rows, depth):
    features = [Categorical(name, (0, 1, 2)) for name in "uvw"]
    target = Categorical("t", (0, 1))
    frame = pl.DataFrame(rows, schema=list("uvwt"), orient="row")
    source = Exact(Records.read(frame, [*features, target]))
    tree = decision_tree(source, target=target, features=features, max_depth=depth)
    queries = list(np.ndindex(3, 3, 3))
    found = tree.predict(pl.DataFrame(queries, schema=list("uvw"), orient="row"))
    assert found.to_list() == [id3(rows, [0, 1, 2], depth, query, 0) for query in queries]
    assert tree.table["count"].sum() == len(rows)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: naive_bayes(SOURCE, target=V["y"], features=TERMS), "two or more"),
        (lambda: decision_tree(SOURCE, target=V["a"], features=TERMS), "named twice"),
        (lambda: linear_regression(SOURCE, target=V["c"], features=TERMS), "bounds"),
        (lambda: logistic_regression(SOURCE, target=V["b"], features=TERMS), "exactly two"),
        (lambda: kmeans(SOURCE, features=TERMS, k=2), "Leave out 'a'"),
        (lambda: kmeans(SOURCE, features=TERMS[:2], k=2, start=[1, 2]), "2 rows of 2"),
    ],
)
def test_unusable_requests_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@given(
    st.lists(st.lists(st.integers(0, 5), unique=True, min_size=1, max_size=4), min_size=2),
    st.integers(1, 3),
    st.none() | st.integers(1, 12),
)
def test_itemsets_match_brute_force(baskets, min_count, top):
    counts = Counter(s for b in baskets for n in range(1, 5) for s in combinations(sorted(b), n))
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], len(pair[0]), pair[0]))
    split = Split([read_baskets(baskets[:1]), read_baskets(baskets[1:])])
    found = itemsets(split, items=[5, 4, 3, 2, 1, 0], min_count=min_count, top=top, widest=4)
    assert isinstance(found, LocalPatterns)
    expected = [(list(s), n) for s, n in ranked if n >= min_count][:top]
    assert found.table.select("items", "count").rows() == expected
    check_requests(split.requests, [read_baskets([max(baskets, key=len)])])
