import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.columns import encode
from reticent.core.errors import InputError
from reticent.hierarchies.fitting import fit, guess
from reticent.hierarchies.hierarchy import BUILTINS


def test_zip_codes_get_their_zeros_back(labels):
    cells = ["1104", "1104.0", "01104-1234", "11041234", "01151", "01201", "501", "90210"]
    levels = labels("us-zip", cells)
    assert levels[0][:4] == ["01104", "01104", "01104-1234", "01104-1234"]
    assert ["011**"] * 5 + ["012**", "005**", "902**"] in levels


@pytest.mark.parametrize(
    ("name", "cell"),
    [("us-zip", "123456"), ("us-zip", "99"), ("icd9", "A10"), ("icd10", "250.1")],
)
def test_other_codes_are_refused(fitted, name, cell):
    with pytest.raises(InputError, match="row 1"):
        fitted(name, [cell])


def test_icd9(labels):
    cells = ["38", "38.9", "8", "250.01", "25002", "v45.8", "E8490", "410", "414", "428"]
    levels = labels("icd9", cells)
    assert levels[0][:7] == ["038", "038.9", "008", "250.01", "250.02", "V45.8", "E849.0"]
    assert levels[2][:7] == ["038", "038", "008", "250", "250", "V45", "E849"]
    assert levels[3][7:9] == ["410-414 Ischemic heart disease"] * 2
    assert levels[4][7:] == ["390-459 Circulatory system"] * 3


def test_icd9_without_dots_or_zeros_is_refused(fitted):
    with pytest.raises(InputError, match="leading zeros"):
        fitted("icd9", ["25001", "389", "85"])


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("icd9", [f"{n:03}" for n in range(1, 1000)] + [f"E{n}" for n in range(800, 1000)]),
        ("icd10", [f"{c}{n:02}" for c in "ABCDEFGHIJKLMNOPQRSTUVWXYZ" for n in range(91)]),
    ],
)
def test_every_named_range_holds_its_codes(labels, name, codes):
    for level in labels(name, codes)[1:-1]:
        for label, code in zip(level, codes, strict=True):
            ends = label.split()[0].rstrip("*").split("-")
            assert ends[0] <= code[: len(ends[0])] <= ends[-1]


def test_icd10(labels):
    levels = labels("icd10", ["e119", "E11.9", "E11.65", "I21.4", "I10", "O9A.1", "D49", "D50"])
    assert levels[0][:3] == ["E11.9", "E11.9", "E11.65"]
    assert levels[-2][3:] == [
        *["I00-I99 Circulatory system"] * 2,
        "O00-O9A Pregnancy, childbirth and the puerperium",
        "C00-D49 Neoplasms",
        "D50-D90 Blood and immune disorders",
    ]


@given(st.lists(st.text("AB1É", min_size=1, max_size=9), min_size=1))
def test_each_code_matches_exactly_one_prefix(labels, cells):
    def matches(label, cell):
        return cell.startswith(label.rstrip("*")) if label.endswith("*") else cell == label

    for level in labels("prefix", cells):
        for label, cell in zip(level, cells, strict=True):
            assert {other for other in level if matches(other, cell)} == {label}


def test_no_prefix_is_a_formula(labels):
    assert labels("prefix", ["+441", "+442", "+331"])[1] == ["like +44*", "like +44*", "like +33*"]


def test_rare_categories_are_pooled_under_a_label_that_names_none(labels):
    counts = {"big": 70, "Other (pooled)": 20, "c": 6, "d": 2, "e": 1, "f": 1, None: 1}
    cells = [name for name, count in counts.items() for _ in range(count)]
    levels = labels("category", cells)
    pool = "Other (pooled, rare)"
    assert set(levels[1]) == {"big", "Other (pooled)", "c", "d", pool, None}
    assert set(levels[-2]) == {"big", pool, None}


def test_spellings_merge_into_the_commonest(labels):
    assert labels("category", ["m", "M", "M", "f"]) == [["M", "M", "M", "f"], ["*"] * 4]


@pytest.mark.parametrize("name", [*BUILTINS, None])
def test_columns_without_values(labels, name):
    assert labels(name, []) == [[], []]
    assert labels(name, [None, "?"], missing=["?"]) == [[None, None], ["*", "*"]]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("PatientAge", range(18, 90), "age"),
        ("age_at_diagnosis", range(18, 110), "age"),
        ("AgeMonths", range(120), "number"),
        ("wage", range(18, 90), "number"),
        ("days_since_diagnosis", range(1, 400), "number"),
        ("race", range(1, 7), "category"),
        ("smoker", [0, 1], "category"),
        ("ZIP code", [1104, 2139, 90210], "us-zip"),
        ("postcode", ["N16 5AB", "E11 2CD"], "prefix"),
        ("postcode", [2000, 2010, 3000], "prefix"),
        ("x", ["1/2/2020", "3 May 2021"], "date"),
        ("diag_1", [38, 250.01, 428], "icd9"),
        ("icd9_code", ["V45", "E849"], "icd9"),
        ("x", ["E11.9", "I21.4", "I10"], "icd10"),
        ("x", ["low", "high", "7"], "category"),
    ],
)
def test_guesses(name, cells, kind):
    assert guess(encode(pl.Series(name, [str(cell) for cell in cells]))) == kind


def test_a_stray_word_does_not_spoil_a_hierarchy_built_from_the_values(labels):
    levels = labels(None, ["refused", None, *range(20, 70)], name="age")
    assert levels[2][:3] == ["refused", None, "20 to 29"]


@given(
    st.sampled_from(["x", "age", "zip", "dx", "icd9"]),
    st.lists(st.none() | st.integers(0, 130) | st.text("019V.-+<e[) ", max_size=5), max_size=40),
)
def test_any_column_gets_a_hierarchy_from_its_values(fitted, name, cells):
    ladder = fitted(None, cells, name=name)
    assert fitted(guess(ladder.column), cells, name=name).nested


@pytest.mark.parametrize("name", ["diabetes130", "nhanes"])
def test_every_public_column_gets_a_nested_hierarchy(public_data, name):
    frame = pl.read_csv(public_data / f"health/{name}.csv.gz", infer_schema=False, n_rows=5000)
    ladders = {cells.name.lower(): fit(None, encode(cells), missing=["?"]) for cells in frame}
    assert all(ladder.nested for ladder in ladders.values())
    assert ladders["age"].kind == "age"
