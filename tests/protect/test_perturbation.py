"""Nothing seeds these methods, so statistical margins are at least six standard errors."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import reticent as rt
from reticent.core.protocols import Predictor

ONE = {"one_row_per_person": True}
N = 20_000
METHODS = {
    "noise": {"level": 0.5},
    "correlated_noise": {"level": 0.5},
    "personal_noise": {"levels": "wish"},
    "multiplicative_noise": {"level": 0.2},
    "rounding": {"base": 10, "to": "random"},
    "randomized_response": {"truth": 0.5},
    "pram": {"truth": 0.5},
    "rank_swap": {"window": 0.5},
    "swap": {"share": 0.5},
    "block": {"share": 0.5},
    "sample": {"share": 0.5},
    "project": {"dimensions": 1},
    "mask": {"c": rt.risk.Noise(3)},
}
each_method = pytest.mark.parametrize("method", METHODS)


def run(method, data, **given):
    return getattr(rt.perturb, method)(data, **{"columns": ["x", "y"], **METHODS[method], **given})


def in_order(result):
    return result.table[np.argsort(result.source_rows)]


def attack(result, name):
    return next(each.value for each in result.attacks if each.name == name)


@pytest.fixture(scope="module")
def visits():
    """60 people with three equal rows each."""
    rng = np.random.default_rng(0)
    people = {"id": np.arange(60), "x": rng.permutation(60) + 1, "y": rng.integers(1, 99, 60)}
    people = pl.DataFrame(people).with_columns(wish=0.5, site=pl.lit("a"), secret=pl.lit("s"))
    return pl.concat([people] * 3)


@pytest.fixture(scope="module")
def big():
    rng = np.random.default_rng(1)
    x = rng.normal(100, 10, N)
    kind = rng.choice(["a", "b", "c"], N, p=[0.7, 0.2, 0.1])
    flag = np.where(rng.random(N) < np.where(kind == "a", 0.8, 0.1), "yes", "no")
    return pl.DataFrame({"x": x, "y": x + rng.normal(0, 5, N), "kind": kind, "flag": flag})


@each_method
def test_output_is_shuffled_holds_only_what_was_named_and_shows_its_attacks(method, visits):
    result = run(method, visits, person="id", keep=["site"])
    assert result.table.columns == (["component_1"] if method == "project" else ["x", "y"]) + [
        "site"
    ]
    assert (np.diff(result.source_rows) < 0).any()
    assert not result.guarantee.formal
    assert "No formal guarantee" in repr(result)
    assert result.attacks
    assert all(each.finding in repr(result) and each.value >= 0 for each in result.attacks)


@each_method
def test_repeated_rows_tell_no_more_than_one(method, visits):
    result = run(method, visits, person="id")
    shown = result.table.with_columns(id=visits["id"].gather(result.source_rows))
    assert shown.unique().height == shown["id"].n_unique() == shown.height / 3


@each_method
def test_the_unit_is_stated_and_the_person_never_returned(method, visits):
    with pytest.raises(rt.InputError, match="who the rows are about"):
        run(method, visits)
    with pytest.raises(rt.InputError, match="identifies the person"):
        run(method, visits, person="id", keep=["ID"])


@each_method
@settings(max_examples=12)
@given(st.lists(st.tuples(*[st.sampled_from([None, 0, 1, 1, 7.5, -3])] * 2), max_size=7))
def test_tiny_constant_and_blank_tables_get_a_result_or_our_error(method, rows):
    data = pl.DataFrame(rows, schema={"x": pl.Float64, "y": pl.Float64}, orient="row")
    try:
        result = run(method, data.with_columns(wish=1), **ONE)
    except rt.InputError:
        return
    assert not any(np.isnan(each.value) for each in result.attacks)
    if method not in ("swap", "block", "sample", "project"):
        assert in_order(result)["x"].is_null().equals(data["x"].is_null())


def test_a_file_is_read_and_a_bad_cell_is_located_but_not_quoted(tmp_path):
    path = tmp_path / "pay.csv"
    path.write_text("Pay;n\n1,5;1\n?;2\n2,5;3\n")
    with pytest.raises(rt.InputError, match="row 3, column 'Pay'") as refusal:
        rt.perturb.noise(path, columns="pay", sd=1, **ONE)
    assert "?" not in str(refusal.value)
    rounded = rt.perturb.rounding(path, columns="pay", base=1, missing=["?"], **ONE)
    assert in_order(rounded)["Pay"].to_list() == [2, None, 3]


@pytest.mark.parametrize(
    ("distribution", "mean_size"), [("normal", 0.798), ("uniform", 0.866), ("laplace", 0.707)]
)
def test_noise_has_the_stated_shape_and_no_fine_digits(big, distribution, mean_size):
    result = rt.perturb.noise(big, columns="x", level=0.5, distribution=distribution, **ONE)
    shown = in_order(result)["x"].to_numpy()
    added = (shown - big["x"].to_numpy()) / 5
    assert result.noises["x"].sd == 5
    assert (added.mean(), added.std()) == pytest.approx((0, 1), abs=0.06)
    assert np.abs(added).mean() == pytest.approx(mean_size, abs=0.035)
    assert np.array_equal(shown, np.round(shown, 1))


def test_noise_that_floats_would_swallow_is_refused():
    with pytest.raises(rt.InputError, match="too small"):
        rt.perturb.noise({"x": [1e18, 2e18]}, columns="x", sd=1, **ONE)


def test_filtering_strips_independent_noise_but_not_correlated_noise():
    rng = np.random.default_rng(2)
    data = pl.DataFrame(rng.normal(size=(3000, 1)) + rng.normal(0, 0.05, (3000, 10)), orient="row")
    plain = rt.perturb.noise(data, columns=data.columns, level=0.5, **ONE)
    shaped = rt.perturb.correlated_noise(data, columns=data.columns, level=0.5, **ONE)
    assert attack(plain, "spectral filtering") > 0.85
    assert attack(shaped, "spectral filtering") < 0.15
    assert np.corrcoef(shaped.table.to_numpy().T).min() > 0.99


def test_a_kept_copy_is_seen_to_give_a_noisy_column_back(big):
    data = big.with_columns(cents=pl.col("x") * 100)
    result = rt.perturb.noise(data, columns="x", level=3, keep=["cents"], **ONE)
    assert attack(result, "known samples") > 0.99


def test_noise_finer_than_the_steps_between_values_is_seen_to_round_away():
    data = {"x": np.arange(N) % 7 * 1000}
    fine, wide = (rt.perturb.noise(data, columns="x", sd=sd, **ONE) for sd in (50, 5000))
    assert attack(fine, "nearest value") == 1
    assert attack(wide, "nearest value") < 0.25


def test_each_person_gets_the_level_they_chose(big):
    wishes = np.tile([0.1, 1.0], N // 2)
    result = rt.perturb.personal_noise(big.with_columns(w=wishes), columns="x", levels="w", **ONE)
    added = (in_order(result)["x"] - big["x"]).to_numpy()
    assert (added[::2].std(), added[1::2].std()) == pytest.approx((1, 10), rel=0.06)


def test_multiplying_and_random_rounding_are_unbiased(big):
    scaled = in_order(rt.perturb.multiplicative_noise(big, columns="x", level=0.2, **ONE))["x"]
    factors = (scaled / big["x"]).to_numpy()
    assert (factors.mean(), factors.std()) == pytest.approx((1, 0.2), abs=0.01)
    rounded = rt.perturb.rounding({"x": [0.12] * N}, columns="x", base=0.1, to="random", **ONE)
    assert set(rounded.table["x"]) == {0.1, 0.2}
    assert rounded.table["x"].mean() == pytest.approx(0.12, abs=0.002)


def test_rank_swapping_keeps_the_values_and_stays_in_its_window():
    ranks = np.random.default_rng(3).permutation(2000)
    result = rt.perturb.rank_swap({"x": ranks}, columns="x", window=0.02, **ONE)
    moved = np.abs(in_order(result)["x"].to_numpy() - ranks)
    assert sorted(result.table["x"]) == sorted(ranks)
    assert moved.max() <= 40
    assert np.count_nonzero(moved == 0) <= 40


def test_swapping_moves_columns_together_within_groups(big):
    result = rt.perturb.swap(big, columns=["x", "y"], share=0.3, within="kind", keep="kind", **ONE)
    assert result.table.sort("x").equals(big.select("x", "y", "kind").sort("x"))
    assert attack(result, "true values") == pytest.approx(0.7)


def test_blocking_shows_nothing_false_and_no_hidden_category(big):
    data = big.with_columns(pl.col("kind").cast(pl.Enum(["a", "b", "c", "unseen"])))
    shown = in_order(rt.perturb.block(data, columns="kind", share=0.25, **ONE))["kind"]
    assert shown.dtype == pl.String
    assert (shown == big["kind"]).all()
    assert shown.null_count() / N == pytest.approx(0.25, abs=0.02)


def test_projection_keeps_distances_on_average_and_falls_to_known_samples():
    rng = np.random.default_rng(4)
    data = pl.DataFrame(rng.normal(size=(500, 60)), orient="row")
    result = rt.perturb.project(data, columns=data.columns, dimensions=50, **ONE)
    assert np.square(result.table.to_numpy()).sum(axis=1).mean() == pytest.approx(60, rel=0.2)
    assert attack(result, "known samples") > 0.75


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_masking_is_a_d_b_plus_c(form):
    a, b, c = form([[0.5, 0.5, 0], [0, 0, 1]]), [[1], [10]], [[100], [200]]
    data = {"x": [1, 3, 5], "y": [2, 4, 6]}
    result = rt.perturb.mask(data, columns=["x", "y"], a=a, b=b, c=c, **ONE)
    assert sorted(result.table["component_1"]) == [132, 265]
    with pytest.raises(rt.InputError, match="2 by any"):
        rt.perturb.mask(data, columns=["x", "y"], b=[[1]], **ONE)


def test_pram_follows_its_matrix_and_can_keep_the_shares(big):
    matrix = {"a": {"a": 0.9, "b": 0.1}, "b": {"c": 1}, "c": {"c": 1}}
    shown = in_order(rt.perturb.pram(big, columns="kind", matrix=matrix, **ONE))["kind"]
    assert set(shown.filter(big["kind"] != "a")) == {"c"}
    assert (shown.filter(big["kind"] == "a") == "b").mean() == pytest.approx(0.1, abs=0.02)
    invariant = rt.perturb.pram(big, columns="kind", truth=0.2, **ONE).table["kind"]
    assert (invariant == "a").mean() == pytest.approx(0.7, abs=0.03)
    with pytest.raises(rt.InputError, match="add up to 1"):
        rt.perturb.pram(big, columns="kind", matrix={"a": {"a": 0.5}, "b": {"b": 1}}, **ONE)
    with pytest.raises(rt.InputError, match="not among the listed values"):
        rt.perturb.randomized_response(big, columns="kind", truth=0.5, values=["a", "b"], **ONE)


def test_counts_and_supports_from_randomized_answers_are_unbiased(big):
    columns = ["kind", "flag"]
    result = rt.perturb.randomized_response(big, columns=columns, truth=0.6, **ONE)
    found = rt.perturb.counts(result, columns=columns).table.join(
        big.group_by(columns).len(), columns
    )
    assert found.height == 6
    assert ((found["count"] - found["len"]).abs() < 6.5 * found["error"]).all()
    assert found["error"].max() < 200
    sets = rt.perturb.itemsets(
        result.table, columns=columns, min_count=6000, transitions=result.transitions
    )
    expected = [["flag=no"], ["flag=yes"], ["kind=a"], ["kind=a", "flag=yes"]]
    assert sorted(sets.table["items"].to_list()) == expected
    with pytest.raises(rt.InputError, match="how the columns were randomized"):
        rt.perturb.counts(result.table, columns=columns)


def test_the_error_of_a_count_is_warners():
    seen = {"q": ["y"] * 400 + ["n"] * 600}
    transitions = {"q": rt.risk.Transition.response(["y", "n"], 0.5)}
    row = rt.perturb.counts(seen, columns="q", transitions=transitions).table.row(0)
    assert row[1:] == pytest.approx((300, (1000 * 0.75 * 0.25) ** 0.5 / 0.5))


@pytest.mark.parametrize("method", ["em", "agrawal-srikant"])
def test_reconstruction_finds_two_humps_that_the_noise_has_merged(method):
    rng = np.random.default_rng(5)
    true = rng.normal(rng.choice([-1, 1], N), 0.35)
    noisy = true + rng.normal(0, 1, N)
    found = rt.perturb.distribution(
        {"x": noisy}, column="x", noise=rt.risk.Noise(1), bounds=(-4, 4), bins=32, method=method
    )
    real, blurred = (np.histogram(each, 32, (-4, 4))[0] / N for each in (true, noisy))
    assert np.abs(found.table["share"].to_numpy() - real).sum() < np.abs(blurred - real).sum() / 3


def test_a_classifier_from_reconstructed_distributions_beats_one_from_the_noisy_rows():
    rng = np.random.default_rng(6)
    x = rng.uniform(0, 10, N)
    data = pl.DataFrame({"x": x, "band": np.where(np.abs(x - 5) < 1.5, "in", "out")})
    noisy = rt.perturb.noise(data, columns="x", sd=3, keep="band", **ONE)
    model = rt.perturb.classifier(noisy, target="band")
    naive = rt.perturb.classifier(noisy.table, target="band")
    accuracy = model.evaluate(data)["accuracy"].item()
    assert accuracy > 0.82
    assert accuracy > naive.evaluate(data)["accuracy"].item() + 0.05
    assert isinstance(model, Predictor)
    assert model.filter(data, wrong=True).height == round(N * (1 - accuracy))
    assert model.filter(data).height == round(N * accuracy)
    assert model.extend(data).columns == ["x", "band", "predicted"]
    assert model.extend(data, name="guess").columns[-1] == "guess"
    assert model.compare(naive).columns[-2:] == ["share", "share_other"]


def test_a_classifier_undoes_randomized_answers(big):
    answers = rt.perturb.randomized_response(big, columns="kind", truth=0.4, keep="flag", **ONE)
    model = rt.perturb.classifier(answers, target="flag")
    assert model.predict({"kind": ["a", "b", "new", None]}).to_list() == ["yes", "no", "yes", "yes"]


def test_a_sampled_attack_says_so_and_is_not_misled_by_the_order_of_rows():
    # Every second value lies far from all others, and can be read back.
    rows = np.arange(30_000)
    data = {"x": np.where(rows % 2, 1e3 * rows, rows / 1e6)}
    noisy = rt.perturb.noise(data, columns=["x"], sd=1, one_row_per_person=True)
    found = {attack.name: attack for attack in noisy.attacks}
    assert found["nearest value"].value == pytest.approx(0.5, abs=0.02)
    for name in ("nearest value", "known samples", "spectral filtering"):
        assert "20,000 rows, drawn from 30,000" in found[name].finding


def test_close_levels_of_noise_are_measured_as_the_lowest():
    data = pl.DataFrame({"x": np.arange(400.0)})
    asked = {"columns": ["x"], "levels": "own", "one_row_per_person": True}
    mixed, lowest = (
        next(a for a in rt.perturb.personal_noise(d, **asked).attacks if a.name == "privacy loss")
        for d in (data.with_columns(own=pl.Series([0.52, 0.56] * 200)), data.with_columns(own=0.52))
    )
    assert mixed.value == pytest.approx(lowest.value)
    assert "counted as the lowest" in mixed.finding
    assert "counted as the lowest" not in lowest.finding
