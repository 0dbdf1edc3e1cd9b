import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.report.blocks import Estimate
from reticent.risk.findings import check_findings, compare_findings, finding_blocks, weighted_blocks
from reticent.risk.findings_result import Term
from reticent.risk.findings_spec import Finding


@pytest.fixture(scope="module")
def patients():
    draw, n = np.random.default_rng(5), 3000
    age, sex = draw.integers(10, 90, n), draw.choice(["F", "M"], n)
    return pl.DataFrame(
        {
            "id": draw.integers(0, 900, n),
            "age": age,
            "sex": sex,
            "ward": draw.choice(list("abcd"), n),
            "cost": 500 + 10 * age + 200 * (sex == "M") + draw.normal(0, 150, n),
            "back": np.where(draw.random(n) < 0.1 + age / 300 + 0.2 * (sex == "M"), "yes", "no"),
            "w": draw.uniform(1, 9, n),
        }
    )


def compare(before, after=None, *, person=None, rows="all", weight=None, **finding):
    source = Table(before)
    (result,) = compare_findings(
        [Finding(**finding)],
        source,
        Table(before if after is None else after),
        people=people_of(source, person, person is None),
        rows=np.arange(len(before)) if isinstance(rows, str) else rows,
        weight=weight,
    )
    return result


def in_decades(frame):
    low = pl.col("age") // 10 * 10
    band = pl.format("{} to {}", low, low + 9).replace({"10 to 19": "<20", "80 to 89": "80+"})
    return frame.with_columns(age=band)


def test_a_mean_has_students_interval(patients):
    expected = stats.ttest_1samp(patients["cost"], 0).confidence_interval()
    (term,) = compare(patients, mean="cost").terms
    assert term.before == pytest.approx((patients["cost"].mean(), *expected))


def test_repeating_a_persons_rows_adds_no_certainty(patients):
    once = patients.with_columns(id=pl.int_range(pl.len()))
    thrice = pl.concat([once] * 3)
    for finding in ({"mean": "cost", "by": "sex"}, {"crosstab": ["sex", "back"]}):
        plain, repeated = compare(once, **finding), compare(thrice, person="id", **finding)
        for one, other in zip(plain.terms, repeated.terms, strict=True):
            assert one.before == pytest.approx(other.before, rel=1e-3)


@pytest.mark.parametrize("copies", [1, 4])
def test_the_association_is_pearsons(patients, copies):
    once = patients.with_columns(id=pl.int_range(pl.len()))
    counts = stats.contingency.crosstab(once["ward"], once["back"]).count
    result = compare(pl.concat([once] * copies), person="id", crosstab=["ward", "back"])
    assert f"{stats.contingency.association(counts):.3f}" in result.notes[-1]
    shown = float(result.notes[-1].split("p = ")[1][:5])
    assert shown == pytest.approx(stats.chi2_contingency(counts).pvalue, abs=0.005)


@pytest.mark.parametrize("kind", ["linear", "logistic"])
def test_weighted_clustered_regressions_match_a_sandwich_by_hand(patients, kind):
    outcome = "cost" if kind == "linear" else "back"
    y = (patients["cost"] if kind == "linear" else patients["back"] == "yes").to_numpy()
    x, w = np.column_stack([patients["age"], np.ones(len(y))]), patients["w"].to_numpy()
    beta = np.zeros(2)
    for _ in range(20):
        fitted = x @ beta if kind == "linear" else 1 / (1 + np.exp(-x @ beta))
        bread = np.linalg.inv(x.T * w * (1 if kind == "linear" else fitted * (1 - fitted)) @ x)
        beta += bread @ x.T @ (w * (y - fitted))
    scores = np.array([np.bincount(patients["id"], c * w * (y - fitted)) for c in x.T])
    error = (bread @ scores @ scores.T @ bread)[0, 0] ** 0.5
    (term,) = compare(patients, person="id", weight="w", on="age", **{kind: outcome}).terms
    assert term.before.value == pytest.approx(beta[0])
    assert term.before.high - term.before.low == pytest.approx(3.92 * error, rel=0.005)


@pytest.mark.parametrize(
    "finding",
    [
        {"mean": "age"},
        {"mean": "cost", "by": "age"},
        {"linear": "cost", "on": ["age", "sex"]},
        {"logistic": "back", "on": ["age", "sex"]},
        {"crosstab": ["age", "back"]},
    ],
)
def test_findings_survive_bands_with_open_ends(patients, finding):
    assert compare(patients, in_decades(patients), **finding).held
    assert compare(patients, in_decades(patients), rows=None, **finding).held


@pytest.mark.parametrize(
    "finding",
    [
        {"mean": "cost", "by": "sex"},
        {"linear": "cost", "on": ["age", "sex"]},
        {"logistic": "back", "on": "sex", "event": "YES"},
        {"crosstab": ["sex", "back"]},
    ],
)
def test_a_scrambled_hidden_or_dropped_column_is_noticed(patients, finding):
    scrambled = patients.with_columns(pl.col("sex").shuffle(seed=1))
    assert compare(patients, scrambled, **finding).summary.startswith("Changed")
    hidden = compare(patients, patients.with_columns(sex=pl.lit("*")), **finding)
    assert (hidden.held, hidden.summary) == (False, "Lost: sex is hidden in the release.")
    assert "not in the release" in compare(patients, patients.drop("sex"), **finding).summary


def test_merged_categories_are_compared_like_with_like(patients):
    merged = patients.with_columns(pl.col("ward").replace(list("abcd"), ["ab", "ab", "cd", "cd"]))
    result = compare(patients, merged, mean="cost", by="ward")
    assert "coarser groups of ward" in result.summary
    assert all(term.before == term.after for term in result.terms)
    assert (
        "merges the event"
        in compare(patients, merged, logistic="ward", event="a", on="age").summary
    )
    assert compare(patients, merged, logistic="ward", event=["a", "b"], on="age").held


def test_a_group_that_was_dropped_does_not_hold(patients):
    rows = np.flatnonzero(patients["ward"] != "c")
    result = compare(patients, patients[rows], rows=rows, mean="cost", by="ward")
    assert "ward = c can no longer be estimated" in result.summary


def test_terms_without_an_estimate_are_left_out(patients):
    frame = patients.with_columns(
        twice=pl.col("age") * 2,
        one=1,
        sure=((pl.col("back") == "yes") & (pl.col("id") < 100)).cast(pl.Int8),
    )
    result = compare(frame, person="id", logistic="back", on=["age", "twice", "one", "sure"])
    assert [term.label for term in result.terms] == ["the effect of age"]
    assert result.notes[-1].startswith("3 terms could not be estimated")
    separated = frame.with_columns(back=pl.col("age") > 50)
    assert compare(separated, logistic="back", on="age").summary.startswith("Not judged")


def test_hundreds_of_categories_are_pooled(patients):
    frame = patients.with_columns(pl.col("id") % 200)
    result = compare(frame, linear="cost", on=["age", "id"], categorical="id")
    assert result.held
    assert len(result.terms) == 20
    assert "180 small groups" in result.notes[0]


@pytest.mark.parametrize(
    ("after", "change"),
    [
        ((10.5, 8, 13), None),
        ((10.9, 10.89, 10.91), None),
        ((15, 13, 17), "moved"),
        ((10, -1, 21), "no longer significant"),
        ((-10, -12, -8), "changed sign"),
    ],
)
def test_what_it_takes_to_hold(after, change):
    term = Term("x", Estimate(10, 8, 12), Estimate(*after), allowance=1, is_effect=True)
    assert term.change is None if change is None else change in term.change


_ROW = st.tuples(
    *(
        st.sampled_from(cells)
        for cells in (["0", "1", None], ["3", "5", "9+", None], ["a", "b", "*", None], "pqrstuvw")
    )
)


@settings(max_examples=40, deadline=None)
@given(st.lists(_ROW, min_size=1, max_size=8), st.integers(1, 12), st.booleans(), st.integers(0, 9))
def test_any_small_table_has_a_defined_result(rows, copies, clustered, dropped):
    frame = pl.DataFrame(rows * copies, dict.fromkeys("yxgp", pl.String), orient="row")
    kept = np.arange(min(dropped, len(frame)), len(frame))
    for finding in (
        {"mean": "y", "by": "g"},
        {"crosstab": ["g", "x"]},
        {"linear": "y", "on": ["x", "g"]},
        {"logistic": "y", "on": ["x", "g"]},
    ):
        result = compare(
            frame, frame[kept], rows=kept, person="p" if clustered else None, **finding
        )
        assert "nan" not in repr(finding_blocks([result]))


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"mean": "a", "linear": "b", "on": ["c"]},
        {"crosstab": ["a"]},
        {"linear": "a"},
        {"linear": "a", "on": ["A"]},
        {"mean": "a", "event": 1},
        {"mean": "a", "formula": "a ~ b"},
    ],
)
def test_keys_that_do_not_fit_are_refused(keys):
    with pytest.raises(ValidationError):
        Finding(**keys)


@pytest.mark.parametrize(
    ("finding", "message"),
    [
        ({"mean": "cots"}, "Did you mean 'cost'"),
        ({"mean": "sex"}, "only numbers"),
        ({"logistic": "ward", "on": "age"}, "event ="),
        ({"logistic": "ward", "on": "age", "event": "z"}, "never occurs"),
    ],
)
def test_findings_that_the_source_cannot_answer(patients, finding, message):
    with pytest.raises(InputError, match=message):
        check_findings([Finding(**finding)], Table(patients))


def test_weighted_totals():
    table = Table(pl.DataFrame({"w": [10, 30, 60, None], "sex": ["F", "F", "M", "M"]}))
    kept = np.array([False, True, True, True])
    assert weighted_blocks(table.column("w"), kept, [table.column("sex")])[1].rows == [
        ["All rows", "", 100, 90, "10%"],
        ["sex", "F", 40, 30, "25%"],
        ["sex", "M", 60, 60, "0%"],
    ]
