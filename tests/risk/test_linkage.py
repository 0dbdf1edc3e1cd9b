import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.columns import encode
from reticent.core.errors import InputError
from reticent.hierarchies.fitting import fit
from reticent.risk import assess, labels

AGES = {
    "<20": {"5"},
    "20 to 60": {"20", "60"},
    "60 to 79": {"60"},
    "80+": {"80"},
    "60": {"60"},
    None: {None},
    "*": {"5", "20", "60", "80", None},
}
ZIPS = {"011**": {"01104", "1104"}, "110**": {"11040"}, "01104": {"01104", "1104"}, "East": set()}


def rows(ages, zips):
    row = st.tuples(st.sampled_from("ABCDEF"), st.sampled_from(ages), st.sampled_from(zips))
    return st.lists(row, min_size=1, max_size=8)


@given(
    rows(list(AGES), list(ZIPS)),
    rows(["5", "20", "60", "80", None], ["01104", "1104", "11040"]),
)
def test_linkage_against_comparing_every_pair(ours, theirs):
    schema = dict.fromkeys(["id", "age", "zip"], pl.String)
    data, other = (pl.DataFrame(table, schema, orient="row") for table in (ours, theirs))
    found = assess(data, quasi=["age", "zip"], person="id", against=other).linkage
    fits = [
        (who, {name for name, a, z in theirs if a in AGES[age] and z in ZIPS[code]})
        for who, age, code in ours
    ]
    named = {(who, *names) for who, names in fits if len(names) == 1}
    mutual = {who for who, name in named if {w for w, names in fits if name in names} == {who}}
    best = [max(1 / len(n) if n else 0 for w, n in fits if w == who) for who in dict(fits)]
    assert found.people_matched == len({who for who, names in fits if names})
    assert found.people_named == len({who for who, _ in named})
    assert found.people_one_to_one == len(mutual)
    assert found.expected_matches == pytest.approx(sum(best))
    shared = set(data["id"]) & set(other["id"])
    assert found.people_confirmed == (sum(who == name for who, name in named) if shared else None)


@pytest.mark.parametrize(
    ("label", "inside", "outside"),
    [
        ("60-69", ["60", "69"], ["59", "70"]),
        ("[60-70)", ["60", "69.9"], ["70"]),
        ("[60,70[", ["60"], ["70"]),
        ("(60, 70]", ["70"], ["60"]),
        ("0.5 to <1", ["0.5", "0.99"], ["1"]),
        ("-10 to -1", ["-10", "-1"], ["0"]),
        (">=90", ["90"], ["89"]),
        (">90", ["91"], ["90"]),
        ("90 or older", ["90"], ["89"]),
        ("2020", ["2020-03-01", "2020-12-31"], ["2021-01-01"]),
        ("2020-Q1", ["31/03/2020"], ["01/04/2020"]),
        ("250", ["250", "250.83"], ["251"]),
        ("E11", ["E11.9", "E110"], ["E10.9"]),
        ("60 to 79", ["[60-70)", "70-79"], ["75-84", "80+"]),
        ("New  York", ["new york"], ["york"]),
        ("1.50", ["1.5", "01.5"], ["15"]),
        ("12345678901234567890", [], ["12345678901234567891"]),
    ],
)
def test_what_a_label_covers(label, inside, outside):
    column = encode(pl.Series(inside + outside))
    pairs = labels.covered(pl.Series([label]), column)
    assert sorted(column.values.gather(pairs["value"])) == sorted(inside)


def test_an_exact_code_is_not_read_as_a_category():
    column = encode(pl.Series(["250", "250.1", "250.83"]))
    pairs = labels.covered(pl.Series(["250", "250.83"]), column)
    assert sorted(pairs.rows()) == [(0, 0), (1, 2)]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("age", [str(age) for age in range(100)]),
        ("number", [str(n / 4) for n in range(-50, 90)]),
        ("us-zip", ["1104", "01105", "11040", "11041-1234", "90210"]),
        ("date", [f"{day}/{day % 12 + 1}/{1990 + day}" for day in range(1, 29)]),
        ("icd9", ["250.83", "250.01", "414", "428.1", "V57", "38"]),
    ],
)
def test_every_level_of_a_built_in_hierarchy_is_read(kind, values):
    column = encode(pl.Series(values))
    for level in fit(kind, column).levels:
        pairs = labels.covered(level.labels, column).sort("value")
        assert pairs.rows() == list(zip(level.codes, range(len(values)), strict=True))


def test_different_coding_is_pointed_out():
    data = pl.DataFrame({"sex": ["F", "M"], "age": [1, 2]})
    result = assess(data, quasi=["sex", "age"], against=pl.DataFrame({"Sex": ["female", "m"]}))
    assert result.linkage.columns == ("sex",)
    assert "In 1 row, 'sex' fits no value" in result.summary()


def test_tables_with_nothing_in_common_are_refused():
    with pytest.raises(InputError, match="none of the quasi columns"):
        assess(pl.DataFrame({"a": [1]}), quasi="a", against=pl.DataFrame({"b": [1]}))


def test_too_much_overlap_is_refused(monkeypatch):
    monkeypatch.setattr(labels, "MAX_LABEL_PAIRS", 100)
    data = pl.DataFrame({"a": [f"0 to {n}" for n in range(20)]})
    with pytest.raises(InputError, match="overlap"):
        assess(data, quasi="a", against=pl.DataFrame({"a": [0] * 20}))


def test_no_more_right_guesses_are_promised_than_the_second_table_has_people():
    table = pl.DataFrame({"age": [30] * 50})
    summary = assess(table, quasi=["age"], against=table.head(1)).summary()
    assert "Right guesses" not in summary
    assert "At most 1 of those matched" in summary
