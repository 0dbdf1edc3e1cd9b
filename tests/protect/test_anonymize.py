"""`rt.anonymize` on the inputs that other tools get wrong, and on bad ones."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import reticent as rt

SEX = rt.Hierarchy.from_rows([("a", "*"), ("b", "*")])
FLAT = rt.Quasi(SEX, max_level=0)


def anonymize(columns, **settings):
    unit = {"person": "id"} if "id" in columns else {"one_row_per_person": True}
    return rt.anonymize(pl.DataFrame(columns), **{"quasi": {"q": FLAT}, **unit, **settings})


def shown(result):
    return dict(result.table["q"].value_counts().rows())


def test_twelve_visits_of_one_patient_are_no_class():
    columns = {"id": [0] * 12 + list(range(1, 21)), "q": ["a"] * 12 + ["b"] * 20}
    assert shown(anonymize(columns, max_dropped=0.5)) == {"b": 20}


def test_a_person_with_most_of_a_class_fails_it():
    heavy = [0] * 15 + [1, 1, 2, 2, 3, 3, *range(4, 11)]
    columns = {"id": heavy + list(range(20, 60)), "q": ["a"] * 28 + ["b"] * 40}
    assert shown(anonymize(columns, max_dropped=0.5)) == {"b": 40}


def test_two_spellings_of_an_id_are_one_person():
    columns = {"id": ["p7", "P7", "07", "7", "x", "y", "z"], "q": list("aaaabbb")}
    assert shown(anonymize(columns, k=3, max_dropped=0.6)) == {"b": 3}


@pytest.mark.parametrize(
    ("values", "passes"),
    [
        (["HIV", None], False),
        (["HIV", "?"], False),
        (["HIV", "hiv "], False),
        ([None, None], True),
        (["HIV", "flu"], True),
    ],
)
def test_what_counts_as_diverse(values, passes):
    columns = {"q": list("aabb"), "s": [*values, "flu", "gout"]}
    result = anonymize(columns, k=2, max_dropped=0.5, sensitive=["s"], missing=["?"])
    assert ("a" in shown(result)) == passes


def test_a_class_whose_people_all_have_one_value_fails_whatever_else_they_have():
    columns = {
        "id": [1, 1, 2, 2, 3, 4, 5, 6],
        "q": list("aaaabbbb"),
        "s": ["HIV", "flu", "HIV", "gout", "HIV", "flu", "gout", "flu"],
    }
    assert shown(anonymize(columns, k=2, max_dropped=0.5, sensitive=["s"])) == {"b": 4}


def test_a_missing_quasi_value_is_a_class_of_its_own():
    result = anonymize({"q": ["a"] * 20 + [None]}, k=2)
    assert (shown(result), result.rows_dropped) == ({"a": 20}, 1)


def test_an_age_on_an_edge_gets_the_one_band_that_holds_it():
    bands = rt.Quasi(rt.Hierarchy.builtin("age", widths=[20]), min_level=1)
    columns = {"age": [45, 59, 60, 79], "group": ["x", "y", "z", "y"]}
    result = anonymize(columns, quasi={"age": bands}, keep=["group"], k=2)
    assert result.table.filter(group="z")["age"].to_list() == ["60 to 79"]


def test_a_zip_code_that_lost_its_zero_keeps_its_prefix():
    result = anonymize({"zip": [1104, 1190, 11001, 11099]}, quasi={"zip": "us-zip"}, k=2)
    assert sorted(result.table["zip"].str.head(3)) == ["011", "011", "110", "110"]


def test_one_label_for_two_nodes_is_one_class():
    rows = [("a", "other", "A", "*"), ("b", "other", "B", "*"), ("c", "c", "A", "*")]
    result = anonymize({"q": list("abcc")}, quasi={"q": rt.Hierarchy.from_rows(rows)}, k=2)
    assert shown(result) == {"other": 2, "c": 2}


def test_a_key_space_beyond_64_bits_keeps_classes_apart():
    rows = [[0] * 65] * 3 + [[1] * 65] * 3 + [[1] + [0] * 64] + [[0] * 64 + [1]]
    frame = pl.DataFrame(rows, orient="row")
    tree = rt.Hierarchy.from_rows([(0, "*"), (1, "*")])
    quasi = dict.fromkeys(frame.columns, rt.Quasi(tree, max_level=0))
    result = rt.anonymize(frame, quasi=quasi, k=3, max_dropped=0.3, one_row_per_person=True)
    assert (result.rows_dropped, result.table.n_unique(), result.optimal) == (2, 2, True)


def test_t_closeness_does_not_overflow_on_large_classes():
    columns = {"q": ["a", "b"] * 100_000, "s": ["x", "y"] * 100_000}
    model = rt.TCloseness(0.2, "hierarchy", rt.Hierarchy.from_rows([("x", "*"), ("y", "*")]))
    result = anonymize(columns, quasi={"q": SEX}, sensitive={"s": model})
    assert result.levels == {"q": 1}


def people(rows=600):
    random = np.random.default_rng(3)
    return pl.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "sex": random.choice(["F", "M"], rows),
            "job": random.choice(
                ["nurse", "clerk", "cook", "pilot"], rows, p=[0.5, 0.3, 0.15, 0.05]
            ),
            "score": random.integers(0, 6, rows),
        }
    )


SETTINGS = {"quasi": ["age", "sex", "job"], "keep": ["score"], "one_row_per_person": True}


def test_the_order_of_rows_changes_no_measure():
    first = rt.anonymize(people(), **SETTINGS)
    second = rt.anonymize(people().sample(fraction=1, shuffle=True, seed=1), **SETTINGS)
    assert (first.levels, first.loss) == (second.levels, second.loss)
    assert sorted(first.table.rows()) == sorted(second.table.rows())


def test_rows_come_in_a_new_order_each_time():
    assert not rt.anonymize(people(), **SETTINGS).table.equals(
        rt.anonymize(people(), **SETTINGS).table
    )


def test_every_kind_of_frame_gives_the_same_result(tmp_path):
    people().write_csv(tmp_path / "people.csv")
    expected = rt.anonymize(people(), **SETTINGS)
    assert expected.table.schema["score"] == pl.Int64
    for data in (
        people().to_pandas(),
        people().to_arrow(),
        people().lazy(),
        tmp_path / "people.csv",
    ):
        assert rt.anonymize(data, **SETTINGS).loss == expected.loss


def test_no_category_of_a_dropped_row_hides_in_a_column_type():
    frame = pd.DataFrame({"q": list("aaab"), "kind": pd.Categorical(["x", "y", "x", "rare"])})
    result = rt.anonymize(
        frame, quasi={"q": FLAT}, keep=["kind"], k=3, max_dropped=0.3, one_row_per_person=True
    )
    assert result.table.schema["kind"] == pl.String


def test_importance_protects_a_column():
    def loss_of_age(importance):
        quasi = {"age": rt.Quasi("age", importance), "sex": None, "job": None}
        return rt.anonymize(people(), quasi=quasi, one_row_per_person=True).column_losses["age"]

    assert loss_of_age(20) < loss_of_age(0.05)


def test_a_cap_keeps_a_small_group_from_vanishing():
    columns = {"q": ["a"] * 97 + ["b"] * 3}
    dropped = anonymize(columns, quasi={"q": SEX})
    assert "Dropped entirely, by q: b (3 rows)" in dropped.summary()
    assert anonymize(columns, quasi={"q": rt.Quasi(SEX, max_dropped=0.5)}).rows_dropped == 0


def test_capped_rows_count_as_loss():
    columns = {"id": [0] * 10 + list(range(1, 11)), "q": ["a"] * 20}
    result = anonymize(columns, max_rows_per_person=1, max_dropped=0)
    assert (len(result.table), result.rows_dropped, result.loss) == (11, 9, pytest.approx(0.45))


def test_the_allowance_is_not_rounded_down_twice():
    assert anonymize({"q": ["a"] * 71 + ["b"] * 29}, k=30, max_dropped=0.29).rows_dropped == 29


def test_every_cell_a_star_is_a_defined_result():
    result = anonymize({"q": list("ab")}, quasi={"q": SEX}, k=2)
    assert (shown(result), result.loss, result.discernibility) == ({"*": 2}, 1, 4)


def test_a_refusal_names_changes_that_work():
    columns = {"q": ["a"] * 30 + ["b"] * 7}
    with pytest.raises(rt.PrivacyError) as refusal:
        anonymize(columns)
    changes = re.findall(r"^  - (.*)", str(refusal.value), re.MULTILINE)
    assert changes == ["k = 7", "max_dropped = 0.19", "no max_level on 'q'"]
    assert anonymize(columns, k=7).rows_dropped == 0
    assert anonymize(columns, max_dropped=0.19).rows_dropped == 7


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        (rt.DistinctL(5), "distinct_l = 2 on 's'"),
        (rt.EntropyL(2), "entropy_l = 1.7 on 's'"),
        (rt.ProbabilisticL(2), "probabilistic_l = 1.3 on 's'"),
        (rt.RecursiveCL(1, 2), r"recursive_cl = \[4, 2\] on 's'"),
    ],
)
def test_a_refusal_names_the_nearest_model(model, advice):
    with pytest.raises(rt.PrivacyError, match=advice):
        anonymize({"q": ["a"] * 4, "s": list("xxxy")}, k=2, sensitive={"s": model})


def test_an_empty_table_is_never_the_answer():
    with pytest.raises(rt.PrivacyError, match="k = 3"):
        anonymize({"q": list("aaa")}, k=5, max_dropped=1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"one_row_per_person": False}, "who the rows are about"),
        ({"person": "age"}, "who the rows are about"),
        ({"person": "score", "one_row_per_person": False}, "identifies the person"),
        ({"k": 0}, "k must be a whole number"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"max_dropped": 5}, "0.05 is 5%"),
        ({"max_dropped": float("nan")}, "max_dropped"),
        ({"objective": "los"}, "Did you mean 'loss'"),
        ({"quasi": ["agee"]}, "Did you mean 'age'"),
        ({"quasi": []}, "nothing in it would be protected"),
        ({"keep": ["age"]}, "named twice"),
        ({"keep": [], "sensitive": {"score": 3}}, "takes models"),
        ({"quasi": {"age": rt.Quasi(importance=0)}}, "importance of 'age'"),
        ({"quasi": ["age"], "sensitive": {"job": rt.TCloseness(0.2, "ordered")}}, "needs an order"),
        ({"accept": {"score": " "}}, "must give a reason"),
    ],
)
def test_bad_arguments(settings, message):
    with pytest.raises(rt.InputError, match=message):
        rt.anonymize(people(), **{**SETTINGS, **settings})


def test_a_table_with_no_rows_and_a_row_with_no_person():
    with pytest.raises(rt.InputError, match="no rows"):
        rt.anonymize(people().clear(), **SETTINGS)
    with pytest.raises(rt.InputError, match="row 2, column 'id'"):
        anonymize({"id": [1, None], "q": list("aa")})
