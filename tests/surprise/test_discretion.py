"""Releases that keep a secret: every pattern is true, and the bound holds when worked out anew."""

import itertools
import math

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit, logit

import reticent as rt
from examples import five_classes, secret_community
from reticent import surprise

EDGES, SECRET = secret_community.generated(), secret_community.SECRET
ONE_EACH = {"one_row_per_person": True}


def edges_among(nodes):
    return sum(set(edge) <= set(nodes) for edge in EDGES)


def convolved(chances):
    distribution = np.ones(1)
    for chance in chances:
        distribution = np.convolve(distribution, [1 - chance, chance])
    return distribution


def told(release, size):
    """Each subgraph's ordered pairs, its ones among them, and whether that is the least."""
    for nodes, kind, _, edges in release.table.iter_rows():
        inside = np.isin(np.arange(size), nodes)
        yield np.outer(inside, inside), 2 * edges, 1 if kind == "dense" else -1


def holding_totals(prior, totals, patterns=(), start=None):
    """Cell by cell, the nearest chances that keep the prior's totals and meet the patterns."""
    rules = [*((cells, prior[cells].sum(), 0) for cells in totals), *patterns]
    logits, shifts = logit(prior if start is None else start), np.zeros(len(rules))
    for _ in range(300):
        before = shifts.copy()
        for at, (cells, ones, side) in enumerate(rules):
            chances = expit(logits[cells])
            step = np.clip((ones - chances.sum()) / (chances @ (1 - chances) + 1e-12), -1, 1)
            step = -shifts[at] if side * (shifts[at] + step) < 0 else step
            logits[cells] += step
            shifts[at] += step
        if np.abs(shifts - before).max() < 1e-7:
            break
    return expit(logits)


def lines(shape):
    return [place == at for place in np.indices(shape) for at in np.unique(place)]


def measured(measure, before, after, truth):
    return {
        "gain": math.log2(after[truth] / before[truth]),
        "surprise": -math.log2(after[truth]),
        "uncertainty": stats.entropy(after, base=2),
        "belief": after[truth:].sum(),
    }[measure]


@pytest.mark.parametrize(
    ("measure", "bound", "strategy"),
    [
        ("gain", 2, "both"),
        ("surprise", 50, "offset"),
        ("uncertainty", 3.93, "conceal"),
        ("belief", 1e-15, "conceal"),
    ],
)
def test_a_reader_of_the_table_stays_within_the_bound(measure, bound, strategy):
    reader = surprise.graph_beliefs(EDGES, prior="density")
    release = surprise.discreet_communities(
        EDGES,
        secret=SECRET,
        measure=measure,
        bound=bound,
        strategy=strategy,
        beliefs=reader,
        top=2,
        **ONE_EACH,
    )
    pairs = np.array(list(itertools.combinations(SECRET, 2))).T
    before = convolved(reader.probability(*pairs))
    for nodes, kind, _, edges in release.table.iter_rows():
        assert edges_among(nodes) >= edges if kind == "dense" else edges_among(nodes) <= edges
        reader = reader.update(surprise.Subgraph(np.array(nodes), edges, kind == "dense"))
    prior = np.full((40, 40), len(EDGES) / 780)
    kept = holding_totals(prior * (1 - np.eye(40)), [np.ones((40, 40), bool)], told(release, 40))
    value = release.limit.worst(
        measured(measure, before, convolved(chances), edges_among(SECRET))
        for chances in (reader.probability(*pairs), kept[*pairs])
    )
    assert release.measure == pytest.approx(value, rel=1e-4, abs=0)
    assert release.limit.allows(value)
    assert not release.limit.allows(release.tradeoff["measure_if_open"][-1])
    assert release.table.height >= 2
    assert "knows the network's density" in release.guarantee.against


def test_a_bound_that_the_prior_breaks_and_an_unstated_unit_are_refused():
    with pytest.raises(rt.PrivacyError, match="before anything"):
        surprise.discreet_communities(
            EDGES, secret=SECRET, measure="surprise", bound=999, **ONE_EACH
        )
    with pytest.raises(rt.InputError, match="within goes with"):
        surprise.discreet_communities(EDGES, secret=SECRET, bound=1, within=(1, 2), **ONE_EACH)
    with pytest.raises(rt.InputError, match="one_row_per_person"):
        surprise.discreet_communities(EDGES, secret=SECRET, bound=1)


@pytest.fixture
def baskets():
    matrix = np.random.default_rng(0).random((200, 20)) < 0.1
    matrix[:40, :5] = True
    return [np.flatnonzero(row).tolist() for row in matrix], matrix


def test_nobody_is_shown_to_hold_the_secret_item(baskets):
    release = surprise.discreet_tiles(baskets[0], secret=[0], bound=1, top=3, **ONE_EACH)
    assert release.table["items"][0].to_list() == [1, 2, 3, 4]
    assert 0 not in release.table["items"].explode()
    prior = surprise.matrix_beliefs(baskets[0]).probability(np.arange(200)[:, None], np.arange(20))
    shown = prior.copy()
    for items, *_, rows in release.table.iter_rows():
        shown[np.ix_(rows, items)] = 1
    kept, holders = holding_totals(prior, lines(prior.shape), start=shown), baskets[1][:, 0]
    gain = np.log2(kept[holders, 0] / prior[holders, 0]).max()
    assert release.measure == pytest.approx(gain, abs=1e-3)
    assert 0 < gain < release.tradeoff["measure_if_open"][-1]


def test_a_secret_frequency_is_neither_a_tiles_count_nor_a_known_margin():
    matrix = np.random.default_rng(0).random((200, 20)) < 0.1
    matrix[:40, :2] = True
    lists = [np.flatnonzero(row).tolist() for row in matrix]
    options = {"aspect": "frequency", "measure": "uncertainty", "bound": 1, "top": 1, **ONE_EACH}
    release = surprise.discreet_tiles(lists, secret=[0, 1], **options)
    assert release.tradeoff["action"][1] == "withheld"
    assert [0, 1] not in release.table["items"].to_list()
    assert "average size" in surprise.discreet_tiles(lists, secret=[0], **options).guarantee.against
    with pytest.raises(rt.PrivacyError, match="knows how many baskets"):
        surprise.discreet_tiles(lists, secret=[0], prior="margins", **options)


@pytest.mark.parametrize("directed", [False, True])
def test_known_degrees_and_the_other_communities_do_not_give_away_the_last(directed):
    group = np.arange(30) // 10
    linked = np.random.default_rng(1).random((30, 30)) < np.where(group[:, None] == group, 0.8, 0.1)
    linked = linked & ~np.eye(30, dtype=bool) if directed else np.triu(linked, 1)
    edges, options = np.argwhere(linked), {"directed": directed}
    release = surprise.discreet_communities(
        edges, secret=range(20, 30), bound=8, top=2, **options, **ONE_EACH
    )
    prior = surprise.graph_beliefs(edges, **options).probability(*np.indices((30, 30)))
    patterns = [(cells, ones / (1 + directed), side) for cells, ones, side in told(release, 30)]
    kept = holding_totals(prior, lines(prior.shape), patterns)
    pairs = np.outer(group == 2, group == 2) & (directed | (np.tri(30) == 0))
    gain = measured("gain", convolved(prior[pairs]), convolved(kept[pairs]), linked[pairs].sum())
    assert release.measure == pytest.approx(gain, abs=1e-3)
    assert 0 < gain <= 8


@pytest.mark.parametrize("strategy", ["conceal", "offset"])
def test_an_item_stays_more_frequent_than_expected(baskets, strategy):
    lists, matrix = baskets
    release = surprise.discreet_tiles(
        lists,
        secret=[0],
        aspect="frequency",
        bound=15,
        strategy=strategy,
        prior="density",
        top=1,
        **ONE_EACH,
    )
    chances = np.full(200, matrix.mean())
    before = convolved(chances)
    for items, _, kind, rows in release.table.iter_rows():
        assert (matrix[np.ix_(rows, items)] == (kind == "present")).all()
        if 0 in items:
            chances[rows] = kind == "present"
    gain = measured("gain", before, convolved(chances), matrix[:, 0].sum())
    assert release.measure == pytest.approx(gain, abs=1e-6)
    assert gain <= 15 < release.tradeoff["measure_if_open"][1]
    assert release.tradeoff["action"][1] == {"conceal": "concealed", "offset": "offset"}[strategy]


@pytest.fixture
def staff():
    random = np.random.default_rng(0)
    site, team = random.choice(list("abcd"), 800), random.choice(list("wxyz"), 800)
    secret = (site == "a") & (team == "w")
    pay = random.normal(size=800) + 4 * secret - 2 * (site == "c")
    return pl.DataFrame({"site": site, "team": team, "pay": pay, "secret": secret})


def test_a_cluster_stays_a_surprise(staff):
    release = surprise.discreet_subgroups(
        staff, target="pay", secret="secret", bound=5, strategy="both", top=3, **ONE_EACH
    )
    assert "withheld" in release.tradeoff["action"]
    pay, secret = staff["pay"].to_numpy(), staff["secret"].to_numpy() / staff["secret"].sum()
    sets = [np.ones(800, bool)]
    for conditions in release.table["conditions"]:
        tests = (condition.split(" ") for condition in conditions)
        sets.append(np.all([(staff[c] == v) == (op == "=") for c, op, v in tests], axis=0))

    def conditioned(known):
        projection = np.linalg.pinv(known := np.array(known, float)) @ (known @ secret)
        deviation = pay.std() * np.linalg.norm(secret - projection)
        return stats.norm(projection @ pay, deviation).logpdf(secret @ pay) / math.log(2)

    assert len(sets) > 1
    assert conditioned(sets) - conditioned(sets[:1]) <= release.measure + 1e-6
    assert release.measure <= 5 < release.tradeoff["measure_if_open"][-1]


@pytest.mark.parametrize("mean", [None, [0.5]])
def test_the_overall_mean_less_that_of_all_others_is_the_secret(staff, mean):
    staff = staff.select("pay", secret=pl.col("site") == "c", other=pl.col("site") != "c")
    beliefs = surprise.value_beliefs(staff, columns="pay", mean=mean)
    release = surprise.discreet_subgroups(
        staff, target="pay", secret="secret", bound=1e6, beliefs=beliefs, **ONE_EACH
    )
    assert release.table.is_empty() == (mean is None)


def test_a_plan_shares_the_patterns_alone_and_only_with_a_reason(staff, tmp_path):
    plan = rt.source(staff, **ONE_EACH).pipe(
        surprise.discreet_subgroups, target="pay", secret="secret", bound=5, top=1
    )
    with pytest.raises(rt.PrivacyError, match="accept"):
        plan.share(tmp_path / "refused")
    plan.share(tmp_path / "out", accept="The reader is a colleague.")
    shared = "".join(file.read_text() for file in (tmp_path / "out/share").iterdir())
    assert plan.run().table["conditions"][0][0] in shared
    assert "held back" not in shared
    with pytest.raises(rt.PrivacyError, match="only the table may leave"):
        plan.pipe(surprise.plot).share(tmp_path / "figure", accept="The reader is a colleague.")


def test_two_communities_are_released_and_the_third_is_not():
    releases = secret_community.experiment(EDGES)
    assert releases["open"].measure > 3 * secret_community.BITS
    for name in "offset", "concealed":
        assert releases[name].measure <= secret_community.BITS
        dense = releases[name].table.filter(kind="dense")["nodes"]
        for nodes in secret_community.FIRST, secret_community.SECOND:
            assert any(set(one) <= set(nodes) and len(one) >= 10 for one in dense)
    assert "sparse" in releases["offset"].table["kind"]
    assert secret_community.figure(EDGES, releases).axes


def test_five_classes():
    release, counts, scores = five_classes.experiment(1500)
    classes = release.table.partition_by(five_classes.QUASI)
    assert (len(classes), release.table.height) == (5, 100)
    shares = [
        np.bincount(rows["sensitive"].cast(int), minlength=3) / rows.height
        for rows in (release.table, *classes)
    ]
    assert (
        np.log2(np.max(shares[1:] / shares[0]))
        <= five_classes.BITS
        < scores[scores[:, 0].argmax(), 1]
    )
    assert five_classes.figure(counts, scores).axes
