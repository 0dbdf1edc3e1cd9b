"""Tiles, communities and subgroups: planted ones are found, and none is shown twice."""

import itertools
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import reticent as rt
from reticent import surprise


def best_match(wanted, found):
    return max(len(set(wanted) & set(one)) / len(set(wanted) | set(one)) for one in found)


def lists(matrix):
    return [np.flatnonzero(row).tolist() for row in matrix]


def planted_baskets(seed, kept):
    random = np.random.default_rng(seed)
    matrix = random.random((600, 60)) < expit(
        random.normal(0, 0.7, (600, 1)) + np.linspace(0, -5, 60)
    )
    planted = [(range(40), range(40, 48)), (range(100, 130), range(52, 58))]
    for rows, items in planted:
        matrix[np.ix_(rows, items)] = random.random((len(rows), len(items))) < kept
    return lists(matrix), planted


@pytest.mark.parametrize(("noisy", "kept", "seed"), [(False, 1, 0), (True, 0.9, 1), (True, 0.9, 2)])
def test_planted_tiles_lead_where_frequency_gives_popular_items(noisy, kept, seed):
    baskets, planted = planted_baskets(seed, kept)
    found = surprise.tiles(baskets, top=2, noisy=noisy, min_count=12)
    for rows, items in planted:
        assert best_match(items, found.table["items"]) == 1
        assert best_match(rows, [tile.rows for tile in found.patterns]) >= 0.8
    assert (found.table["zeros"] > 0).all() == noisy
    assert rt.mine.itemsets(baskets, top=20, min_length=2).table["items"].explode().max() < 20
    for again in {"beliefs": found.beliefs}, {"known": [items for _, items in planted]}:
        if not noisy or "beliefs" in again:
            later = surprise.tiles(baskets, top=3, min_count=12, **again).table["items"]
            assert all(best_match(items, later) < 0.5 for _, items in planted)


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_each_tile_is_the_best_by_brute_force(seed):
    matrix = np.random.default_rng(seed).random((9, 6)) < 0.45
    matrix[0] = True
    found = surprise.tiles(lists(matrix), top=60, min_count=1)
    chances = surprise.matrix_beliefs(lists(matrix)).probability(
        np.arange(9)[:, None], np.arange(6)
    )
    q = min(matrix.mean(), 0.5)
    closed = [
        (rows, list(items))
        for size in range(2, 7)
        for items in itertools.combinations(range(6), size)
        if matrix[rows := matrix[:, items].all(axis=1)].all(axis=0).sum() == size
    ]

    def best():
        return max(
            np.log(chances[np.ix_(rows, items)]).sum()
            / ((size := rows.sum() + len(items)) * math.log(q) + (15 - size) * math.log(1 - q))
            for rows, items in closed
        )

    for tile, score in zip(found.patterns, found.table["interestingness"], strict=True):
        assert score == pytest.approx(best())
        chances[np.ix_(tile.rows, tile.columns)] = 1
    assert best() < 1e-8


def test_topics_lead_in_abstracts(public_data):
    found = [
        set(items) for items in surprise.tiles(public_data / "baskets/kdd_stems.dat").table["items"]
    ]
    assert {"support", "vector", "machin"} <= found[0]
    assert not any({"data", "paper"} <= items for items in found)


def planted_graph(seed):
    random = np.random.default_rng(seed)
    weights = 2 * np.arange(1, 401) ** -0.6
    chances = np.outer(weights, weights)
    planted = [range(100, 115), range(200, 220), range(300, 312)]
    for nodes in planted:
        chances[np.ix_(nodes, nodes)] = 0.7
    return np.argwhere(random.random((400, 400)) < chances), planted


@pytest.mark.parametrize("directed", [False, True])
def test_planted_communities_lead_and_hubs_do_not(directed):
    edges, planted = planted_graph(directed)
    edges = edges if directed else edges[edges[:, 0] < edges[:, 1]]
    found = surprise.communities(edges, top=8, directed=directed)
    nodes = found.table["nodes"].to_list()
    assert all(best_match(one, nodes[:3]) >= 0.9 for one in planted)
    assert all(best_match(one, nodes[at + 1 :]) < 0.7 for at, one in enumerate(nodes[:-1]))
    assert found.evaluate(edges)["edges"].equals(found.table["edges"])
    informed = surprise.communities(edges, top=2, directed=directed, known=[planted[1]])
    assert best_match(planted[1], informed.table["nodes"]) < 0.2
    naive = surprise.communities(edges, top=5, directed=directed, prior="density")
    assert any({0, 1, 2} <= set(one) for one in naive.table["nodes"])


def test_a_sparse_subgraph():
    chances = np.full((60, 60), 0.5)
    chances[:15, :15] = 0
    edges = np.argwhere(np.triu(np.random.default_rng(0).random((60, 60)) < chances))
    found = surprise.communities(edges, top=2, kind="both", prior="density").table
    assert found["kind"][0] == "sparse"
    assert (
        best_match(range(15), found["nodes"][:1]) >= 0.9 > best_match(range(15), found["nodes"][1:])
    )


def test_football_conferences(public_data):
    graph = surprise.read_graph(public_data / "graphs/football.gml")
    conferences = graph.nodes.group_by("gt").agg("id")["id"].to_list()

    def matched(**prior):
        found = surprise.communities(graph, top=12, **prior).table["nodes"]
        return sum(best_match(teams, found) >= 0.8 for teams in conferences)

    assert matched() >= 8
    assert matched(blocks="gt") == 0


@pytest.fixture
def wards():
    random = np.random.default_rng(0)
    ward, age = random.choice(list("abcde"), 2000), random.integers(20, 25, 2000)
    cost, days = random.normal(size=(2, 2000))
    cost += 2 * ((ward == "a") & (age > 22))
    days = np.where(ward == "c", cost + 0.1 * days, days)
    return pl.DataFrame({"ward": ward, "age": age, "cost": cost, "days": days})


def test_a_planted_mean_and_a_planted_spread(wards):
    found = surprise.subgroups(wards, target=["cost", "days"], kind="both", top=2)
    by_kind = {row["kind"]: row for row in found.table.iter_rows(named=True)}
    assert by_kind["mean"]["conditions"] == ["ward = a", "age > 22"]
    assert by_kind["spread"]["conditions"] == ["ward = c"]
    assert np.prod(by_kind["spread"]["direction"]) == pytest.approx(-0.5, abs=0.05)
    assert found.evaluate(wards)["count"].equals(found.table["count"])
    later = surprise.subgroups(
        wards, target=["cost", "days"], kind="both", beliefs=found.beliefs, top=3
    )
    assert "mean of ward = a and age > 22" not in later.names()
    for direction in later.table.filter(pl.col("conditions") == ["ward = c"])["direction"]:
        assert abs(np.dot(direction, by_kind["spread"]["direction"])) < 0.5


def test_what_is_known_of_a_column_is_no_news(wards):
    shifted = wards.with_columns(pl.col("days") + 5 * (pl.col("ward") == "e"))
    assert surprise.subgroups(shifted, target="days", top=1).table["conditions"][0][0] == "ward = e"
    informed = surprise.subgroups(shifted, target="days", known="ward", ignore="cost")
    assert (informed.table["information"] < 5).all()


def test_the_commands_plans_and_figures(reticent, wards, tmp_path):
    baskets, edges, table = (tmp_path / name for name in ("baskets.dat", "edges.txt", "wards.csv"))
    baskets.write_text("\n".join(" ".join(map(str, row)) for row in planted_baskets(0, 1)[0]))
    np.savetxt(edges, planted_graph(0)[0], "%d")
    wards.write_csv(table)
    for name, file, options, column in (
        ("tiles", baskets, {"min_count": 12}, "items"),
        ("communities", edges, {}, "nodes"),
        ("subgroups", table, {"target": "cost"}, "conditions"),
    ):
        out, picture, saved = (tmp_path / f"{name}.{end}" for end in ("parquet", "svg", "json"))
        typed = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        command = ["surprise", name, file, "--top", 1, *typed, "-o", out]
        assert reticent(*command, "--figure", picture, "--save-beliefs", saved).status == 0
        assert b"<svg" in picture.read_bytes()
        plan = rt.source(file).pipe(getattr(surprise, name), top=1, **options)
        first = pl.read_parquet(out)[column].to_list()
        assert plan.run().table[column].to_list() == first
        assert hasattr(plan.pipe(surprise.plot).run(), "savefig")
        assert reticent(*command).status == 2
        assert reticent(*command, "--force", "--beliefs", saved).status == 0
        assert pl.read_parquet(out)[column].to_list() != first


def test_nothing_to_find():
    assert surprise.tiles([["a"], ["b"]]).table.is_empty()
    assert surprise.tiles([["a", "b"]] * 3, noisy=True).table.is_empty()
    assert surprise.communities([("a", "b")], kind="both").table.is_empty()
    flat = {"x": [1] * 30, "y": ["a", "b"] * 15}
    assert surprise.subgroups(flat, target="x", kind="both").table.is_empty()
    assert surprise.subgroups({"x": [1, 2, 3], "y": list("abc")}, target="x").table.is_empty()


def test_bad_input_is_named():
    edges, baskets = [(1, 2), (2, 3)], [["a", "b"], ["a"]]
    for message, call in {
        "no node 9": lambda: surprise.communities(edges, known=[[1, 9]]),
        "two nodes": lambda: surprise.communities([(1, 2, 3)]),
        "no edge": lambda: surprise.communities([(1, 1)]),
        "lack the attribute": lambda: surprise.communities(edges, blocks={1: "a"}),
        "another graph": lambda: surprise.communities(
            [(1, 2)], beliefs=surprise.graph_beliefs(edges)
        ),
        "must be MatrixBeliefs": lambda: surprise.tiles(
            baskets, beliefs=surprise.graph_beliefs(edges)
        ),
        "list of itemsets": lambda: surprise.tiles(baskets, known=["a", "b"]),
        "Did you mean 'margins'": lambda: surprise.tiles(baskets, prior="margin"),
        "no items": lambda: surprise.tiles([[]]),
        "top must be": lambda: surprise.tiles(baskets, top=0),
        "not a number": lambda: surprise.subgroups({"x": ["a", "b"], "y": [1, 2]}, target="x"),
        "nothing to draw": lambda: surprise.plot(surprise.tiles(baskets)),
    }.items():
        with pytest.raises(rt.InputError, match=message):
            call()
