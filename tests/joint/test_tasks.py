"""Each joint result against the same thing worked out on the pooled data."""

import json
import math
from collections import Counter
from fractions import Fraction
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import reticent as rt
from reticent.joint.job import Job
from reticent.joint.reading import Holding
from reticent.joint.shares import Shares
from reticent.mine.totals import bayes, kmeans, tree
from reticent.mine.totals.records import Records
from reticent.mine.totals.source import Exact
from tests.joint.samples import HOLDS, VARIABLES, by_columns, by_rows, job, patients

POOLED = patients(400)
NUMBERS = ["age", "sugar"]


def over_rows(task, frame=POOLED, **keys):
    return rt.joint.trial(job(task, **keys), by_rows(frame))


def over_columns(task, **keys):
    parts, joined = by_columns(POOLED)
    settings = job(task, dealer=True, key="id", holds=HOLDS, variables=VARIABLES, **keys)
    return rt.joint.trial(settings, parts), joined


@pytest.fixture(params=["rows", "columns"])
def learn(request):
    """Runs a task; gives its result and the pooled table."""
    if request.param == "columns":
        return over_columns
    return lambda task, **keys: (
        over_rows(
            task, dealer=task in ("k-means", "svm", "decision-tree"), variables=VARIABLES, **keys
        ),
        POOLED,
    )


def variables():
    holding = Holding(Job.read(job("sum", variables=VARIABLES)), "north", POOLED)
    return {name: holding.variable(name) for name in VARIABLES}


def terms(frame):
    return frame.select(
        (pl.col("age") - 50) / 50,
        (pl.col("sugar") - 10) / 10,
        b=pl.col("ward") == "b",
        c=pl.col("ward") == "c",
    ).to_numpy()


def summed(*values, **keys):
    tables = [{"x": value if isinstance(value, list) else [value]} for value in values]
    data = dict(zip(["north", "south", "west"], tables, strict=True))
    return rt.joint.trial(job("sum", columns=["x"], **keys), data).answer["x"]


@pytest.mark.parametrize("protocol", ["masks", "ring"])
def test_sums_are_exact(protocol):
    assert summed(2, 2.5, 0, protocol=protocol) == 4.5
    assert summed([0.1] * 10, -0.3, "1 234,5") == 1235.2
    assert summed(2**57 + 1, 2**57, [None, -4]) == 2**58 - 3
    assert summed(1e-7, ["NA", "2"], 0, missing=["NA"]) == 2.0000001


def test_a_party_refuses_more_than_its_part_of_the_limit():
    assert summed(*[10**18 // 3] * 3) == 10**18 - 1
    with pytest.raises(rt.InputError, match="its part of the limit"):
        summed(10**18 // 3 + 1, 0, 0)
    with pytest.raises(rt.InputError, match=r"row 1, column 'x' is too large"):
        summed(1e300, 0, 0)


def test_counts_and_their_flags():
    result = over_rows("count", POOLED[:40], by=["ward", "ill"], variables=VARIABLES)
    expected = Counter(POOLED[:40].select("ward", "ill").drop_nulls().rows())
    assert {(w, i): n for w, i, n in result.table.rows() if n} == expected
    assert result.opened["small_counts"].sum() == sum(n < 11 for n in expected.values()) > 0
    assert "under k = 11" in result.summary()
    assert over_rows("count").answer == {"count": 400}
    assert not over_rows("count").warnings


def test_means_variances_and_the_t_test():
    # Far from 0, a variance from floating-point squares would be lost.
    frame = POOLED.with_columns(pl.col("sugar") + 1e9, -pl.col("age"))
    keys = {"columns": NUMBERS, "by": ["ill"], "variables": VARIABLES}
    for ill, name, *figures in over_rows("statistics", frame, **keys).table.rows():
        cells = frame.filter(ill=ill)[name].drop_nulls()
        assert figures == pytest.approx([len(cells), cells.mean(), cells.var()], rel=1e-7)
    for row in over_rows("t-test", **keys).answer["rows"]:
        sides = (POOLED.filter(ill=ill)[row["column"]].drop_nulls() for ill in ("no", "yes"))
        test = stats.ttest_ind(*sides, equal_var=False)
        assert [row["t"], row["df"], row["p"]] == pytest.approx([test[0], test.df, test[1]])


def test_regressions():
    from sklearn.linear_model import LinearRegression, LogisticRegression

    frame = POOLED.drop_nulls()
    plain = np.column_stack([frame.select(NUMBERS), terms(frame)[:, 2:]])
    keys = {"variables": VARIABLES, "target": "sugar", "columns": ["age", "ward"]}
    expected = LinearRegression().fit(plain[:, [0, 2, 3]], plain[:, 1])
    found = over_rows("linear-regression", frame, **keys).table["coefficient"]
    assert found.to_list() == pytest.approx([expected.intercept_, *expected.coef_], abs=1e-6)
    hidden = over_rows("linear-regression", frame, dealer=True, **keys).table["coefficient"]
    assert hidden.to_list() == pytest.approx(found.to_list(), abs=1e-6)
    expected = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    expected.fit(plain, frame["ill"])
    result = over_rows("logistic-regression", frame, dealer=True, variables=VARIABLES, target="ill")
    found = result.table["coefficient"].to_list()
    assert found == pytest.approx([*expected.intercept_, *expected.coef_[0]], abs=1e-6)


@pytest.mark.parametrize(
    ("task", "learner"),
    [
        ("naive-bayes", bayes.naive_bayes),
        ("decision-tree", partial(tree.decision_tree, min_count=11)),
    ],
)
def test_classifiers(learn, task, learner):
    result, pooled = learn(task, target="ill")
    *features, target = known = list(variables().values())
    expected = learner(Exact(Records.read(pooled, known)), target=target, features=features)
    assert_frame_equal(result.table, expected.table, check_exact=True)
    assert result.model.predict(pooled).equals(expected.predict(pooled))


def test_naive_bayes_with_one_record_a_party():
    frame = POOLED.drop_nulls()[:12]
    settings = job("naive-bayes", variables=VARIABLES, target="ill", columns=["ward"])
    data = {f"person {row}": frame[row] for row in range(12)}
    table = rt.joint.trial(settings | {"parties": dict.fromkeys(data, "")}, data).table
    counts = table.filter(pl.col("count") > 0, column="ward").select("value", "class", "count")
    assert {(w, i): n for w, i, n in counts.rows()} == Counter(frame["ward", "ill"].rows())


def test_k_means(learn):
    from sklearn.cluster import KMeans

    start = [[21.3, 5.1], [50.7, 9.2], [80.1, 7.7]]
    result, pooled = learn("k-means", columns=NUMBERS, clusters=3, start=start, scale=False)
    points = pooled.select(NUMBERS).drop_nulls().to_numpy()
    expected = KMeans(3, init=np.array(start), tol=0).fit(points)
    assert result.model.centres == pytest.approx(expected.cluster_centers_, abs=1e-6)
    assert result.table["size"].to_list() == np.bincount(expected.labels_).tolist()

    result, pooled = learn("k-means", columns=NUMBERS, clusters=4, rounds=3)
    features = [variables()[name] for name in NUMBERS]
    alone = kmeans.kmeans(Exact(Records.read(pooled, features)), features=features, k=4, rounds=3)
    assert_frame_equal(result.table, alone.table, check_exact=True)


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize(
    "keys", [{"clusters": 5}, {"clusters": 3, "start": [[50.3, 10], [50.3, 10], [100, 0]]}]
)
def test_k_means_with_a_dealer_opens_no_sums_but_the_last(monkeypatch, split, keys):
    """Two rounds' sums would differ by one row, which a holder knows by its own columns."""
    opened, open_numbers = [], Shares.open_numbers

    def watched(shares, own):
        numbers = open_numbers(shares, own)
        opened.extend(numbers.ravel().tolist() * shares.party.first)
        return numbers

    monkeypatch.setattr(Shares, "open_numbers", watched)
    if split == "columns":
        result, pooled = over_columns("k-means", columns=NUMBERS, **keys)
    else:
        settings = {"dealer": True, "variables": VARIABLES, "columns": NUMBERS}
        result, pooled = over_rows("k-means", **settings, **keys), POOLED
    features, k = [variables()[name] for name in NUMBERS], keys["clusters"]
    source = Exact(Records.read(pooled, features))
    alone = kmeans.kmeans(source, features=features, k=k, start=keys.get("start"))
    assert_frame_equal(result.table, alone.table, check_exact=True)
    assert result.model.rounds == alone.rounds > 3
    assert len(opened) == k * (alone.rounds + len(NUMBERS))
    assert set(opened[: k * alone.rounds]) <= set(range(len(pooled) + 1))


def fitted_svm(rows, classes, c):
    from sklearn.svm import LinearSVC

    expected = LinearSVC(C=c, dual=True, tol=1e-10, max_iter=10**6).fit(rows, classes)
    return [*expected.intercept_, *expected.coef_[0]]


def test_linear_svm(learn):
    result, pooled = learn("svm", target="ill", c=2.0)
    pooled = pooled.drop_nulls()
    expected = fitted_svm(terms(pooled), pooled["ill"], 2)
    assert result.model.weights.tolist() == pytest.approx(expected, abs=1e-6)


def test_the_hardest_svm():
    frame = POOLED.with_columns(ill=pl.Series(np.where(POOLED["age"] > 50, "yes", "no")))
    parts, joined = by_columns(frame)
    keys = {"variables": VARIABLES, "target": "ill", "c": 100}
    split = rt.joint.trial(job("svm", dealer=True, key="id", holds=HOLDS, **keys), parts)
    joined = joined.drop_nulls()
    expected = fitted_svm(terms(joined), joined["ill"], 100)
    assert split.model.weights.tolist() == pytest.approx(expected, abs=1e-6)


def test_kernel_svm_learns_a_ring():
    inside = (pl.col("age") - 50) ** 2 / 2500 + (pl.col("sugar") - 10) ** 2 / 100 < 0.3
    frame = POOLED.drop_nulls().with_columns(
        ill=pl.when(inside).then(pl.lit("yes")).otherwise(pl.lit("no"))
    )
    keys = {"columns": NUMBERS, "kernel": "rbf", "gamma": 2.0, "random_features": 30}
    model = over_rows("svm", frame, dealer=True, variables=VARIABLES, target="ill", **keys).model
    waves = model.terms.rows(Records.read(frame, model.features))[:, 1:]
    assert model.weights.tolist() == pytest.approx(fitted_svm(waves, frame["ill"], 1), abs=1e-6)
    assert model.evaluate(frame)["accuracy"][0] > 0.9


def supports(baskets, least):
    parts = (
        part
        for basket in baskets
        for length in range(1, len(basket) + 1)
        for part in combinations(sorted(basket), length)
    )
    return {part: count for part, count in Counter(parts).items() if count >= least}


def test_itemsets_and_rules(learn):
    keys = {"columns": ["ward", "ill", "age"], "min_count": 6}
    result, pooled = learn("itemsets", **keys)
    ages = variables()["age"].labels
    baskets = [
        [f"{name}={value}" for name, value in row.items() if value is not None]
        for row in pooled.select("ward", "ill", age=ages.gather(pooled["age"] // 10)).to_dicts()
    ]
    counts = supports(baskets, 6)
    assert {tuple(items): count for items, count, _ in result.table.rows()} == counts
    rules = learn("rules", min_confidence=0.6, **keys)[0]
    json.dumps(rules.answer, allow_nan=False)
    found = {(tuple(r["antecedent"]), *r["consequent"]): r["lift"] for r in rules.answer["rows"]}
    expected = {
        (rest, item): count * len(baskets) / counts[rest] / counts[item,]
        for items, count in counts.items()
        for item in items
        if (rest := tuple(i for i in items if i != item)) and count / counts[rest] >= 0.6
    }
    assert found == pytest.approx(expected)
    assert found


def test_nothing_frequent(learn):
    assert learn("rules", min_count=10_000)[0].answer == {"rows": []}


def test_baskets_split_either_way_and_recommendations():
    random, items = np.random.default_rng(3), list("abcde")
    long = pl.DataFrame({"id": random.integers(0, 60, 300), "item": random.choice(items, 300)})
    baskets = [set(basket) for basket in long.group_by("id").agg("item")["item"]]
    counts = supports(baskets, 11)
    names = ["north", "south", "west"]
    data = {name: long.filter(pl.col("id") % 3 == at) for at, name in enumerate(names)}
    data["west"] = data["west"].with_columns(pl.col("item").str.to_uppercase())
    settings = job("recommendations", items=items, basket="id", item="item", top=2)
    table = rt.joint.trial(settings, data).table
    for item in items:
        cosines = [
            count / math.sqrt(counts[pair[:1]] * counts[pair[1:]])
            for pair, count in counts.items()
            if len(pair) == 2 and item in pair
        ]
        assert table.filter(item=item)["similarity"].to_list() == sorted(cosines)[::-1][:2]
    assert rt.joint.trial(settings | {"min_count": 999}, data).table.is_empty()

    holds = {"north": ["a", "b"], "south": ["c", "d"], "west": ["e"]}
    settings = job("itemsets", dealer=True, items=items, key="id", item="item", holds=holds)
    table = rt.joint.trial(settings, dict.fromkeys(names, long)).table
    assert {tuple(items): count for items, count, _ in table.rows()} == counts


def test_columns_with_no_key_in_common():
    parts, _ = by_columns(POOLED[:20])
    parts["west"] = parts["west"].with_columns(pl.col("id") + "x")
    settings = job("naive-bayes", dealer=True, key="id", holds=HOLDS, variables=VARIABLES)
    assert rt.joint.trial(settings | {"target": "ill"}, parts).table["count"].sum() == 0


def between_two(task, north, south, **keys):
    return rt.joint.trial(job(task, 2, dealer=True, **keys), {"north": north, "south": south})


def test_products_and_comparisons():
    left, right = np.random.default_rng(1).normal(0, 1000, (2, 50)).round(9).tolist()
    exact = sum(Fraction(str(x)) * Fraction(str(y)) for x, y in zip(left, right, strict=True))
    product = between_two("scalar-product", {"x": left}, {"x": right}, columns=["x"])
    assert product.answer == {"x": float(exact)}
    north, south = {"a": [1, 2], "b": [0.1, 0.2], "c": [-1, 0]}, {"a": [2], "b": [0.3], "c": [0]}
    larger = between_two("comparison", north, south, columns=["a", "b", "c"])
    assert larger.answer == {"a": "north", "b": None, "c": "south"}


def test_alerts_open_only_the_keys_that_pass():
    north = {"id": ["P1", "P2", "P2", "P3", "P4", "P6", "é"], "score": [4, 3, 3, 12, 9.5, 20, 10]}
    south = {"id": ["p1", "p2", "p4", "P5", "p6", "p7", "p3"], "score": [5, 4, 0.5, 10, 30, 1, -3]}
    result = between_two("alerts", north, south, key="id", columns=["score"], threshold=10)
    assert result.answer == {"id": ["P2", "P4", "p5", "P6", "é"]}
    assert result.opened["values"].to_list() == [2, 5]
    none = between_two("alerts", north, south, key="id", columns=["score"], threshold=99)
    assert none.answer == {"id": []}


@pytest.mark.parametrize(("threshold", "reached"), [(0, True), (30, True), (30.5, False)])
def test_overlap_opens_one_bit(threshold, reached):
    keys = {"id": list(range(50))}, {"id": list(range(20, 90))}
    result = between_two("overlap", *keys, key="id", threshold=threshold)
    assert result.answer == {"reached": reached}
    assert "'dealer', colludes with none" in str(result.guarantee)


def test_pooled_records_are_perturbed_and_sorted():
    keys = {"variables": VARIABLES, "columns": ["ward", "ill"], "one_row_per_person": True}
    true = over_rows("pool", noise={"epsilon": 100}, **keys).table
    assert_frame_equal(true, POOLED["ward", "ill"].sort("ward", "ill", nulls_last=True))
    alike = pl.DataFrame({"ward": ["a"] * 6000, "ill": ["no"] * 6000})
    result = over_rows("pool", alike, noise={"epsilon": 2}, **keys)
    chance = math.e / (math.e + 3)
    assert result.answer["chance_unchanged"]["ward"] == pytest.approx(chance)
    assert (result.table["ward"] == "a").sum() / 6000 == pytest.approx(chance, abs=0.04)


@pytest.mark.parametrize("honest", [1, 2])
def test_the_honest_shares_alone_make_the_whole_noise(honest):
    from reticent.dp.mechanisms import rho_for

    result = over_rows(
        "count",
        pl.DataFrame({"id": range(3), "x": [None] * 3}),
        by=["x"],
        variables={"x": {"values": list(range(2000))}},
        person="id",
        max_rows_per_person=2,
        noise={"epsilon": 1, "delta": 1e-6, "honest": honest},
    )
    needed = 2**2 / (2 * rho_for(1, 1e-6))
    assert result.table["count"].var() * honest / 3 == pytest.approx(needed, rel=0.18)
    assert not result.warnings


def test_noise_clips_values_and_caps_people():
    frame = pl.DataFrame({"id": [1] * 30 + list(range(2, 62)), "age": [500] * 90})
    keys = {"person": "id", "max_rows_per_person": 2, "noise": {"epsilon": 1e6, "delta": 1e-6}}
    data = {"north": frame[:30], "south": frame[30:60], "west": frame[60:]}
    result = rt.joint.trial(job("sum", columns=["age"], variables=VARIABLES, **keys), data)
    assert result.answer["age"] == pytest.approx(6200, abs=2)
    assert "differentially private" in str(result.guarantee)


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("naive-bayes", {"target": "ill"}),
        ("decision-tree", {"target": "ill"}),
        ("logistic-regression", {"target": "ill"}),
        ("linear-regression", {"target": "sugar"}),
        ("k-means", {"clusters": 2, "columns": NUMBERS}),
        ("rules", {"min_count": 30}),
    ],
)
def test_learners_take_noise(task, keys):
    noise = {"noise": {"epsilon": 20, "delta": 1e-6}, "one_row_per_person": True}
    result = over_rows(task, variables=VARIABLES, **noise, **keys)
    assert result.table.height
    assert result.opened["what"].str.starts_with("noisy").all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (job("sum", 2, columns=["age"]), "each would learn the other's value"),
        (job("summ", columns=["age"]), "Did you mean 'sum'"),
        (job("sum"), "needs 'columns'"),
        (job("sum", colums=["age"]), "Did you mean 'columns'"),
        (job("sum", columns=["age"], by=["ward"]), "does not take 'by'"),
        (job("sum", columns=["ward"]), "column 'ward' is not a number"),
        (job("sum", columns=["age"], version=2, later=1), "Upgrade"),
        (job("sum", columns=["age"], format_version=2), "Upgrade"),
        (job("sum", columns=["age"], noise={"epsilon": 1}), "needs a `delta`"),
        (
            job("sum", columns=["age"], variables=VARIABLES, noise={"epsilon": 1, "delta": 1e-6}),
            "one_row_per_person",
        ),
        (job("count", by=["ward"]), r"needs `\[variables\]`"),
        (job("count", by=["ward"], variables={"ward": {"values": ["a"]}}), "none of the job's"),
        (job("count", by=["age"], variables={"age": {"bounds": [0, 9]}}), "outside the job's"),
        (job("count", by=["age"], variables={"age": {"bound": [0, 9]}}), "`variables.age.bound`"),
        (job("intersection", key="id"), "needs a dealer"),
        (job("alerts", dealer=True, key="id", columns=["age"], threshold=1), "for two parties"),
        (
            job("itemsets", dealer=True, key="ward", holds=HOLDS, variables=VARIABLES),
            "has no key|same key",
        ),
    ],
)
def test_refusals(settings, message):
    data = {name: POOLED for name in settings["parties"] if name != "dealer"}
    with pytest.raises(rt.InputError, match=message):
        rt.joint.trial(settings, data)


def test_a_sheet_of_a_workbook(tmp_path):
    from xlsxwriter import Workbook

    with Workbook(book := tmp_path / "two.xlsx") as sheets:
        for name, value in (("old", 3), ("new", 7)):
            sheets.add_worksheet(name).write_column(0, 0, ["x", value, value])
    data = dict.fromkeys(["north", "south", "west"], book)
    assert rt.joint.trial(job("sum", columns=["x"]), data, sheet="new").answer == {"x": 42}


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("linear-regression", {"target": "sugar"}),
        ("logistic-regression", {"target": "ill", "rounds": 2}),
    ],
)
def test_a_column_that_is_lost_in_its_bounds_stops_a_regression(task, keys):
    loose = VARIABLES | {"age": {"bounds": [0, 10**7]}}
    with pytest.raises(rt.joint.RunError, match="sliver of its `bounds`"):
        over_rows(task, POOLED.head(60), dealer=True, variables=loose, columns=["age"], **keys)


def test_a_model_that_has_not_settled_or_has_no_rows_says_so():
    keys = {"dealer": True, "variables": VARIABLES, "target": "ill", "columns": ["age"]}
    (warning,) = over_rows("logistic-regression", rounds=1, **keys).warnings
    assert "had not settled" in warning
    (warning,) = over_rows("svm", POOLED.with_columns(age=pl.lit(None, int)), **keys).warnings
    assert "learned nothing" in warning
