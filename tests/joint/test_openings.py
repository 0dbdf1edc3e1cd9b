"""What the rounds of a learner would give away in the open, and that no job opens them."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pytest

import reticent as rt
from reticent.joint.job import Job
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.shares import Shares
from reticent.mine.totals import kmeans, regression, tree
from reticent.mine.totals.design import Design
from reticent.mine.totals.records import Records
from reticent.mine.totals.source import ONE, Totals
from tests.joint.samples import HOLDS, VARIABLES, by_columns, by_rows, job, patients

PEOPLE = patients(100).drop_nulls()
NUMBERS = ["age", "sugar"]
HOLDING = Holding(Job.read(job("sum", variables=VARIABLES)), "north", PEOPLE)
AGE, SUGAR, WARD, ILL = map(HOLDING.variable, VARIABLES)
LEARNERS = {
    "svm": {"target": "ill", "columns": NUMBERS, "c": 0.05},
    "logistic-regression": {"target": "ill", "columns": NUMBERS, "rounds": 2},
    "decision-tree": {"target": "ill"},
    "k-means": {"columns": NUMBERS, "clusters": 3, "rounds": 3},
}


@dataclass
class InTheOpen:
    """What every holder would see if each round's totals were secure sums."""

    frame: pl.DataFrame
    seen: list = field(default_factory=list)

    def total(self, request):
        totals = request.tally(Records.read(self.frame, [AGE, SUGAR, WARD, ILL]))
        self.seen.append((request.tally, totals))
        return Totals(totals)


def is_somebody(terms):
    """Whether some multiple of a row's 1, age and sugar, as they are scaled, gives both back."""
    found = terms[1:] / terms[0] * [50, 10] + [50, 10]
    return np.abs(PEOPLE[NUMBERS].to_numpy() - found).max(axis=1).min() < 1e-3


def test_an_svm_s_slopes_would_show_the_row_that_crosses_the_margin():
    from scipy.optimize import minimize

    terms = np.column_stack([np.ones(len(PEOPLE)), PEOPLE[NUMBERS].to_numpy() / [50, 10] - 1])
    signed, seen = terms * np.where(PEOPLE["ill"] == "yes", 1, -1)[:, None], []

    def loss(weights):
        short = (1 - signed @ weights).clip(0)
        seen.append([1, *weights, *(slope := weights - 2 * short @ signed)])
        return weights @ weights / 2 + short @ short, slope

    minimize(loss, np.zeros(3), jac=True, method="CG")
    # While no row crosses, the slope is linear in the weights. One that does leaves itself over.
    at, slopes = np.hsplit(np.array(seen), [4])
    left_over = [
        slopes[n - 1] - at[n - 1] @ np.linalg.lstsq(at[n:], slopes[n:])[0]
        for n in range(1, len(at))
    ]
    assert any(is_somebody(each) for each in left_over if abs(each[0]) > 1e-6)


def test_a_logistic_regression_s_curvature_would_show_the_only_row_with_a_value():
    source = InTheOpen(PEOPLE.with_columns(ward=pl.Series(["c", *"ab" * 50][: len(PEOPLE)])))
    features = (AGE, SUGAR, WARD)
    regression.logistic_regression(source, target=ILL, features=features, rounds=1)
    assert is_somebody(Design(features).matrix(Totals(source.seen[0][1]))[-1, :3])


def test_a_node_s_counts_would_show_the_only_row_of_a_class():
    source, features = InTheOpen(many := patients(400).drop_nulls()), [AGE, SUGAR, WARD]
    tree.decision_tree(source, target=ILL, features=features, max_depth=3)
    spelled = {
        (*(table[node, :, kind].argmax() for table in tables), kind)
        for tables in (asked.tables(totals) for asked, totals in source.seen)
        for node, kind in np.argwhere(tables[0].sum(axis=1) == 1)
    }
    records = Records.read(many, [*features, ILL])
    assert set() < spelled <= set(zip(*map(records.codes, [*features, ILL]), strict=True))


def test_two_rounds_of_k_means_would_show_the_row_that_moved():
    kmeans.kmeans(source := InTheOpen(PEOPLE), features=[AGE, SUGAR], k=3)
    moves = np.diff([totals for _, totals in source.seen], axis=0).reshape(-1, 3)
    assert any(is_somebody(move) for move in moves if abs(move[0]) == ONE)


@pytest.mark.parametrize("task", LEARNERS)
def test_so_they_need_a_dealer_or_noise(task):
    with pytest.raises(rt.InputError, match="needs a `dealer`"):
        rt.joint.trial(job(task, variables=VARIABLES, **LEARNERS[task]), by_rows(PEOPLE))


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize("task", LEARNERS)
def test_with_a_dealer_nothing_is_legible_but_what_the_result_lists(monkeypatch, task, split):
    sent, opened, send, open_shares = [], [], Party.send, Shares.open

    def sending(party, peer, step, words):
        if step == "open":
            sent.append(np.ravel(words).view(np.int64))
        send(party, peer, step, words)

    def opening(shares, own, *sharing):
        value = open_shares(shares, own, *sharing)
        if shares.party.first:
            opened.append(np.ravel(value).view(np.int64))
        return value

    def legible(arrays):
        # Of masked words, one in 16,000 is this small. Counts and weights all are.
        small = (words for words in arrays if (np.abs(words) < 2**49).all())
        return [words for words in small if len(words) > 1 or words.tolist() in ([0], [1])]

    monkeypatch.setattr(Party, "send", sending)
    monkeypatch.setattr(Shares, "open", opening)
    settings = job(task, dealer=True, variables=VARIABLES, **LEARNERS[task])
    if split == "rows":
        result = rt.joint.trial(settings, by_rows(PEOPLE))
    else:
        result = rt.joint.trial(settings | {"key": "id", "holds": HOLDS}, by_columns(PEOPLE)[0])
    assert not [words for words in legible(sent) if len(words) > 1]
    listed = result.opened.filter(~pl.col("what").str.starts_with("each holder's"))
    shown = [words for words in legible(opened) if len(words) > 1]
    if task == "decision-tree":
        in_the_tree = {count for node in result.model.nodes for count in node.counts}
        assert set(np.concatenate(shown)) <= in_the_tree | {0, 1, 2, 3}
        branches = listed.filter(pl.col("what").str.contains("count"))["values"].sum()
        assert branches == 2 * len(result.model.nodes)
    elif task == "k-means":
        assert [len(words) for words in shown] == [3] * result.model.rounds + [6]
    else:
        assert [list(words / 2**44) for words in shown] == [list(result.model.weights)]
        assert sum(map(len, legible(opened))) == listed["values"].sum()


@pytest.mark.parametrize(
    "alone",
    [
        pl.when(pl.col("id") == "patient-0").then(pl.lit("c")).otherwise(pl.lit("a")).alias("ward"),
        pl.when(pl.col("id") == "patient-0").then(50).otherwise(7).alias("age"),
    ],
)
def test_a_linear_regression_stops_before_the_sums_of_a_row_that_stands_out(alone):
    keys, rows = {"variables": VARIABLES, "target": "sugar"}, by_rows(PEOPLE.with_columns(alone))
    with pytest.raises(rt.joint.RunError, match=f"stand out in '{alone.meta.output_name()}'"):
        rt.joint.trial(job("linear-regression", **keys), rows)
    found = rt.joint.trial(job("linear-regression", dealer=True, **keys), rows).model
    source = InTheOpen(PEOPLE.with_columns(alone))
    expected = regression.linear_regression(source, target=SUGAR, features=[AGE, WARD, ILL])
    assert found.weights == pytest.approx(expected.weights, abs=1e-6)


def test_holders_of_fewer_than_k_rows_do_not_hide_a_row_that_stands_out():
    few = PEOPLE.head(24).with_columns(age=pl.Series([50] + [0] * 23))
    settings = job("linear-regression", variables=VARIABLES, target="sugar", columns=["age"])
    parts = dict(zip(by_rows(few), few.iter_slices(8), strict=True))
    with pytest.raises(rt.joint.RunError, match="stand out in 'age'"):
        rt.joint.trial(settings, parts)


def test_a_root_that_is_too_small_to_split_opens_no_branches():
    settings = job("decision-tree", dealer=True, variables=VARIABLES, target="ill", min_count=500)
    result = rt.joint.trial(settings, by_rows(PEOPLE))
    assert result.opened["what"].to_list() == ["the count of each class"]
