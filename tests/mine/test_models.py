from datetime import date
from math import comb

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import DBSCAN
from sklearn.feature_selection import f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import reticent as rt
from reticent.core.protocols import Clustering, Predictor
from reticent.mine.scaling import Scaling


def blobs(seed=0, rows=90):
    random = np.random.default_rng(seed)
    kind = np.arange(rows) % 3
    return pl.DataFrame(
        {
            "name": [f"row {n}" for n in range(rows)],
            "*": 10 * kind + random.normal(size=rows),
            "y": 1000 * (kind == 1) + 100 * random.normal(size=rows),
            "noise": random.normal(size=rows),
            "kind": np.array(["low", "mid", "high"])[kind],
        }
    )


DATA, NEW, XY = blobs(), blobs(seed=1), ["*", "y"]


@pytest.mark.parametrize(
    "options",
    [{"k": 3, "method": method} for method in ("kmeans", "ward", "mixture")]
    + [{"method": "density"}, {"method": DBSCAN(eps=0.6)}],
)
def test_planted_clusters_are_found_and_new_rows_join_them(options):
    clusters = rt.mine.cluster(DATA, columns=XY, **options)
    assert isinstance(clusters, Clustering)
    measures = clusters.evaluate(NEW, truth="kind").row(0, named=True)
    assert (measures["adjusted_rand"], measures["moved"]) == (1, 0)
    assert measures["silhouette"] > 0.7
    assert clusters.filter(NEW, cluster=0)["kind"].n_unique() == 1
    assert clusters.extend(DATA)["cluster"].equals(clusters.labels)
    assert clusters.extend(DATA.clear()).height == 0
    assert sorted(clusters.centres["*"]) == pytest.approx([0, 10, 20], abs=0.6)


def test_refining_on_more_detail_corrects_a_rough_clustering():
    rough = rt.mine.reduce_dimensions(DATA, columns=["*", "noise"], dimensions=1).table
    start = rt.mine.cluster(rough, k=3, columns="component_1")
    better = rt.mine.refine(start, DATA, columns=XY)
    assert better.evaluate(DATA, truth="kind")["adjusted_rand"].item() == 1
    assert start.compare(better)["moved"].item() > 0
    assert rt.mine.refine(better, DATA, columns=XY).compare(better).row(0) == (1, 1, 0)


def test_clusters_are_named_at_the_level_that_fits():
    leaves = {"low": ["oak", "elm"], "mid": ["cod", "cod"], "high": ["owl", "jay"]}
    data = DATA.with_columns(term=pl.Series(leaves[k][n % 2] for n, k in enumerate(DATA["kind"])))
    parents = {"oak": "tree", "elm": "tree", "cod": "fish", "owl": "bird", "jay": "bird"}
    hierarchy = rt.Hierarchy.from_rows([(leaf, parent, "*") for leaf, parent in parents.items()])
    clusters = rt.mine.cluster(data, k=3, columns=XY)
    listed = data.select(pl.concat_list("term", "term"))
    for table in (data, listed):
        named = rt.mine.name_clusters(clusters, table, column="term", hierarchy=hierarchy)
        assert [named.names[n] for n in clusters.labels[:3]] == ["tree", "cod", "bird"]
        oak = named.table.filter(term="oak").row(0, named=True)
        assert oak["p_value"] == pytest.approx(comb(30, 15) / comb(90, 15), rel=1e-9, abs=0)
        assert oak["lift"] == 3
    for unrelated in (["a", "b"] * 45, ["a"] * 90):
        named = rt.mine.name_clusters(clusters, {"term": unrelated}, column="term")
        assert set(named.names.values()) == {None}


@pytest.mark.parametrize("method", ["forest", "tree", "linear", "svm", "neighbours", "bayes"])
def test_classifiers_predict_new_rows(method):
    model = rt.mine.classify(DATA, target="Kind", method=method)
    assert isinstance(model, Predictor)
    assert model.columns == ("*", "y", "noise")
    right = model.extend(NEW)["predicted"] == NEW["kind"]
    assert model.evaluate(NEW)["accuracy"].item() == right.mean() > 0.95
    assert model.filter(NEW).equals(NEW.filter(right))
    assert model.filter(NEW, predicted="mid").height == (model.predict(NEW) == "mid").sum()


def test_cross_validation_agrees_with_scikit_learn():
    ridge, data = Ridge(alpha=5), DATA[:20]
    model = rt.mine.regress(data, target="noise", columns=XY, method=ridge, folds=20)
    points, truth = np.column_stack([data[name] for name in XY]), data["noise"].to_numpy()
    theirs = cross_val_predict(
        make_pipeline(StandardScaler(), ridge), points, truth, cv=LeaveOneOut()
    )
    assert model.table["mae"].item() == pytest.approx(np.abs(theirs - truth).mean())
    assert not hasattr(ridge, "coef_")
    assert model.compare(model)["difference"].to_list() == [0, 0, 0]


def test_a_model_of_noise_is_not_flattered():
    data = DATA.with_columns(coin=np.random.default_rng(5).random(90) < 0.5)
    model = rt.mine.classify(data, target="coin", folds=3)
    assert model.evaluate(data)["auc"].item() == 1
    assert model.table["auc"].item() < 0.7
    assert "cross-validation" in repr(model)


def test_important_features_and_instances():
    data = DATA.with_columns(cost=3 * DATA["noise"] + 1.0 * (DATA["kind"] == "mid"))
    model = rt.mine.regress(data, target="cost", columns=["*", "noise", "kind"], method="linear")
    assert model.table["r2"].item() == pytest.approx(1)
    for method in ("shuffle", "weights"):
        assert rt.mine.important_features(model, method=method).columns == ("noise", "kind", "*")
    mislabelled = DATA.with_columns(DATA["kind"].clone().scatter(7, "low"))
    model = rt.mine.classify(mislabelled, target="kind", method=LogisticRegression())
    assert rt.mine.important_instances(model, top=1).table["name"].item() == "row 7"
    assert rt.mine.important_features(model).columns[-1] == "noise"


@pytest.mark.parametrize("method", ["forest", "neighbours"])
def test_a_planted_outlier_is_flagged(method):
    data = pl.DataFrame([DATA[name].clone().scatter(4, 5000) for name in XY])
    found = rt.mine.outliers(data, method=method)
    assert found.table["outlier"].arg_true().to_list() == [4]
    assert (found.flagged.height, found.inliers.shape) == (1, (89, 2))


def test_pca_agrees_with_the_eigenvalues():
    projection = rt.mine.reduce_dimensions(DATA, columns=[*XY, "noise"])
    values = np.linalg.eigvalsh(np.corrcoef([DATA[name] for name in (*XY, "noise")]))[::-1]
    assert projection.explained == pytest.approx(values[:2] / 3)
    assert projection.table.columns == ["name", "kind", "component_1", "component_2"]
    assert np.allclose(projection.extend(DATA)["component_1"], projection.table["component_1"])
    assert projection.loadings.shape == (3, 3)


@pytest.mark.parametrize("method", ["svd", "ica", "random", "tsne"])
def test_other_projections(method):
    table = rt.mine.reduce_dimensions(DATA[:20], method=method).table
    assert (table.shape, table["component_2"].n_unique()) == ((20, 3), 20)


@pytest.mark.parametrize(
    ("method", "guess"), [("median", 6), ("mean", 7), ("neighbours", 7), ("regression", 8)]
)
def test_imputation_fills_only_gaps(method, guess):
    data = {"a": [1, 2, 3, 4, 5, 6.5], "b": [2, 4, 6, None, 10, 13], "c": [*"xxyzx", None]}
    result = rt.mine.impute(data, method=method)
    assert result["b"].to_list() == [2, 4, 6, pytest.approx(guess, abs=0.01), 10, 13]
    assert (result["a"].to_list(), result["c"].to_list()) == (data["a"], [*"xxyzxx"])


@pytest.mark.parametrize(("target", "test"), [("class", f_classif), ("number", f_regression)])
def test_f_statistics_are_those_of_scikit_learn(target, test):
    random = np.random.default_rng(0)
    truth = {"class": random.integers(3, size=60), "number": random.normal(size=60)}[target]
    matrix = 50 + random.normal(size=(60, 3)) + np.outer(truth, [3, 1, 0])
    data = pl.DataFrame(matrix, [*"abc"]).with_columns(flat=0.1, target=truth)
    scores = rt.mine.select_features(data, top=1, target="target").scores
    assert scores["feature"].to_list() == [*"abc", "flat"]
    assert scores["score"].to_list() == pytest.approx([*test(matrix, truth)[0], 0])


@pytest.mark.parametrize("rows", [2, 7, 8])
def test_scaling_is_that_of_scikit_learn(rows):
    matrix = np.random.default_rng(rows).normal(size=(rows, 4)) * [1, 9, 0, 1] + 0.1
    matrix[0, 1] = np.nan
    filled = SimpleImputer(strategy="median").fit_transform(matrix)
    scaling = Scaling.learn(matrix, np.ones(4, np.bool_))
    assert scaling.fill == pytest.approx(np.nanmedian(matrix, axis=0))
    assert scaling(matrix) == pytest.approx(StandardScaler().fit_transform(filled))


def test_feature_selection():
    for by in ("f", "information"):
        kept = rt.mine.select_features(DATA, top=2, target="kind", method=by)
        assert kept.table.columns == ["name", *XY, "kind"]
    assert rt.mine.select_features(DATA, top=1, target="*").columns == ("kind",)
    assert rt.mine.select_features(DATA, top=1).columns == ("y",)
    assert rt.mine.select_features(DATA, top=1, method=lambda c: len(c.name)).columns == ("noise",)


def test_a_file_as_people_save_it_gives_the_same_model(tmp_path):
    data = DATA.with_columns(DATA["noise"].clone().scatter(3, None))
    messy = data.with_columns(data["kind"].clone().scatter(9, " LOW"))
    messy.write_csv(path := tmp_path / "a.csv", separator=";", decimal_comma=True, null_value="NA")
    clean, read = (rt.mine.regress(one, target="*", method="linear") for one in (data, path))
    assert np.allclose(clean.predict(NEW), read.predict(NEW))
    path.write_text(path.read_text().replace("NA", "secret"))
    with pytest.raises(rt.InputError, match=r"a.csv, row 5, column 'noise' is not a number"):
        rt.mine.cluster(path, k=2)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("cluster", {}, "k=3"),
        ("cluster", {"k": 91}, "at most 90"),
        ("cluster", {"method": "kmean"}, "Did you mean"),
        ("cluster", {"method": Ridge()}, "cannot do this job"),
        ("cluster", {"k": 2, "columns": "nois"}, "Did you mean"),
        ("classify", {"target": "noise"}, "use regress"),
        ("classify", {"target": "kind", "method": Ridge()}, "not a classifier"),
        ("classify", {"target": "kind", "method": LogisticRegression}, "not its class"),
        ("classify", {"target": "kind", "method": LogisticRegression(C=-1)}, "cannot be used"),
        ("regress", {"target": "kind"}, "not a number"),
        ("reduce_dimensions", {"dimensions": 9}, "at most 6"),
        ("select_features", {"top": 1, "method": "f"}, "needs a target"),
        ("important_features", {}, "classify"),
    ],
)
def test_bad_input_is_explained(function, options, message):
    with pytest.raises(rt.InputError, match=message):
        getattr(rt.mine, function)(DATA, **options)


def test_dates_count_in_days_however_they_are_written():
    written = {"day": ["30.01.2024", "31.01.2024", "02.02.2024", None], "y": [0, 1, 3, None]}
    model = rt.mine.regress(written, target="y", method="linear")
    assert model.predict({"day": [date(2024, 2, 9)]}).item() == pytest.approx(10)
    assert rt.mine.impute(written)["day"][3] == "30.01.2024"


def test_many_numbers_held_as_categories_are_numbers():
    data = pl.DataFrame({"x": pl.Series(map(str, range(30))).cast(pl.Categorical), "y": range(30)})
    model = rt.mine.regress(data, target="y", method="linear")
    assert model.predict({"x": [100]}).item() == pytest.approx(100)


def test_a_class_of_one_row_can_be_cross_validated():
    model = rt.mine.classify({"x": range(10), "y": [*"aaaaaaaaab"]}, target="y", method="linear")
    assert model.table["balanced_accuracy"].item() == 0.5


@pytest.mark.parametrize(
    "codes",
    [["0", "1", "2", "3+"], [*(f"{n}.1" for n in range(400)), *(f"V{n}" for n in range(9))]],
)
def test_codes_among_numbers_make_a_category(codes):
    centres = rt.mine.cluster({"code": codes * 2}, k=1).centres
    assert all(name.startswith("code=") for name in centres.columns)


def test_terms_in_a_file_stay_as_written(tmp_path):
    (path := tmp_path / "a.csv").write_text("x,code\n" + "1,250.10\n9,250.1\n" * 9 + "1,?\n")
    clusters = rt.mine.cluster(path, k=2, columns="x")
    named = rt.mine.name_clusters(clusters, path, column="code", hierarchy="icd9", missing=["?"])
    assert set(named.names.values()) == {"250.10", "250.1"}
    assert named.table["rows"].to_list() == [9, 9]


@pytest.mark.parametrize(("learn", "measure"), [("classify", "accuracy"), ("regress", "r2")])
def test_folds_hold_whole_people(learn, measure):
    random = np.random.default_rng(0)
    once = pl.DataFrame({"id": range(60), "x": random.random(60), "y": random.integers(0, 2, 60)})
    visits, learn = pl.concat([once] * 5), getattr(rt.mine, learn)
    method = DecisionTreeClassifier() if measure == "accuracy" else DecisionTreeRegressor()
    assert learn(visits, target="y", method=method).table[measure].item() > 0.95
    model = learn(visits, target="y", method=method, person="ID")
    assert model.columns == ("x",)
    assert model.table[measure].item() < 0.7
    assert [visits["id"][rows].n_unique() for _, rows in model.held_out] == [12] * 5


def test_every_column_can_be_projected():
    table = rt.mine.reduce_dimensions({"a": [1, 2, 4], "b": [2, 1, 7]}, dimensions=1).table
    assert (table.columns, table.height) == (["component_1"], 3)
