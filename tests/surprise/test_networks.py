"""Backbones, connecting trees and cohesive subgraphs."""

import math
from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

import reticent as rt
from reticent.surprise.networks.cohesive_search import CohesiveSearch, hop_balls

TINY = st.lists(st.sampled_from([*combinations(range(6), 2)]), min_size=3, max_size=9, unique=True)
PATH = [(0, 100), (100, 101), (101, 1)]


def parts(pairs, count):
    pairs = np.reshape(pairs, (-1, 2)).astype(int)
    return connected_components(csr_array((np.ones(len(pairs)), tuple(pairs.T)), (count, count)))[0]


def subsets(items):
    return (some for size in range(1, len(items) + 1) for some in combinations(items, size))


def undirected(pairs):
    return {tuple(sorted(pair)) for pair in pairs}


@pytest.fixture(scope="module")
def hubs():
    """Three hubs that reach most nodes, and a path of obscure ones from node 0 to node 1."""
    random = np.random.default_rng(0)
    spokes = [(n, hub) for n in range(40) for hub in (50, 51, 52) if n < 2 or random.random() < 0.9]
    return [*spokes, *pairwise(range(2, 40)), *PATH]


def test_a_planted_path_is_the_best_tree_until_it_is_known(hubs, tmp_path):
    found = rt.surprise.connecting_trees(hubs, nodes=[0, 1])
    assert undirected(zip(*found.table.select("parents", "children").row(0), strict=True)) == (
        undirected(PATH)
    )
    found.beliefs.save(tmp_path / "told.json")
    for told in ({"known": PATH}, {"beliefs": rt.surprise.Beliefs.read(tmp_path / "told.json")}):
        again = rt.surprise.connecting_trees(hubs, nodes=[0, 1], **told).table
        assert not {100, 101} & {*again["parents"][0], *again["children"][0]}
    assert undirected(found.patterns[0].pairs.tolist()) <= undirected(
        found.beliefs.sample().tolist()
    )
    assert found.plot().svg()


@given(st.integers(0, 10_000), st.booleans())
@settings(max_examples=20)
def test_trees_are_trees_with_chosen_leaves(seed, directed):
    random = np.random.default_rng(seed)
    edges = [*pairwise([*range(14), 0]), *map(tuple, random.integers(14, size=(14, 2)).tolist())]
    chosen = random.choice(14, 4, replace=False).tolist()
    found = rt.surprise.connecting_trees(edges, nodes=chosen, top=2, max_depth=9, directed=directed)
    for root, parents, children in found.table.select("root", "parents", "children").rows():
        depths = {root: 0}
        for parent, child in zip(parents, children, strict=True):
            assert (parent, child) in edges or (not directed and (child, parent) in edges)
            assert child not in depths
            depths[child] = depths[parent] + 1
        assert set(children) - set(parents) <= set(chosen) <= set(depths)
        assert max(depths.values()) <= 9


def test_the_backbone_holds_a_planted_path_until_it_is_known(hubs):
    found = rt.surprise.backbone(hubs)
    assert undirected(PATH) <= undirected(found.table.select("source", "target").rows())
    again = rt.surprise.backbone(hubs, known=PATH).table
    assert not undirected(PATH) & undirected(again.select("source", "target").rows())
    assert again.height == found.table.height - 3
    assert rt.surprise.backbone(hubs, beliefs=found.beliefs).table.is_empty()
    assert found.plot().svg()


@given(TINY, st.integers(0, 2))
@settings(max_examples=25)
def test_the_backbone_is_the_best_of_all_connected_subsets(edges, extra):
    graph = rt.surprise.read_graph(edges)
    count, pairs = len(graph), graph.pairs
    size = min(count - parts(pairs, count) + extra, len(pairs))
    bits = -np.log2(rt.surprise.graph_beliefs(graph).probability(*pairs.T))
    options = map(list, combinations(range(len(pairs)), size))
    best = max(bits[o].sum() for o in options if parts(pairs[o], count) == parts(pairs, count))
    found = rt.surprise.backbone(graph, edges=size)
    assert found.table["information"].sum() == pytest.approx(best, abs=1e-6)
    assert parts(found.pattern.pairs, count) == parts(pairs, count)


def test_a_planted_district_is_found_until_it_is_known(tmp_path):
    grid = np.arange(225).reshape(15, 15)
    edges = [pair for line in (*grid, *grid.T) for pair in pairwise(line.tolist())]
    district = [node for node in range(225) if abs(node // 15 - 6) + abs(node % 15 - 8) <= 2]
    district.remove(grid[6, 9])
    values = np.random.default_rng(0).poisson(4, (225, 8))
    values[district, 2] += 60
    counts = pl.DataFrame(values, [*"abcdefgh"]).with_columns(id=grid.ravel()).reverse()
    found = rt.surprise.cohesive_subgraphs(edges, counts=counts, top=1)
    row = found.table.row(0, named=True)
    assert sorted(row["nodes"] + row["exceptions"]) == sorted([*district, grid[6, 9]])
    assert grid[6, 9] in row["exceptions"]
    assert len(row["exceptions"]) <= 2
    assert row["high"] == ["c"]
    assert (row["centres"], row["radii"]) == ([grid[6, 8]], [2])
    means = found.beliefs.ratios / (1 - found.beliefs.ratios)
    for axis in (0, 1):
        assert means.sum(axis) == pytest.approx(values.sum(axis))
    assert found.beliefs.sample()[row["nodes"], 2].min() > 20
    found.beliefs.save(tmp_path / "told.json")
    told = rt.surprise.Beliefs.read(tmp_path / "told.json")
    assert told.information(found.patterns[0]) == 0
    again = rt.surprise.cohesive_subgraphs(edges, counts=counts, top=1, beliefs=told).table
    assert again["interestingness"][0] < row["interestingness"] / 2
    assert found.plot().svg()
    plain = rt.surprise.cohesive_subgraphs(edges, counts=counts, top=1, prior="columns").table
    assert plain["nodes"][0].to_list() == district


@given(TINY, st.integers(0, 1000))
@settings(max_examples=15)
def test_a_wide_search_meets_every_closed_set_and_describes_it_shortest(edges, seed):
    graph = rt.surprise.read_graph(edges)
    count, hops = len(graph), shortest_path(graph.adjacency)
    extremes = np.random.default_rng(seed).choice([0.0, 1, 3], (count, 4))
    assume(extremes.any())
    balls = {frozenset(np.flatnonzero(row <= radius)) for row in hops for radius in (1, 2)}
    regions = {}
    for family in subsets(balls):
        regions.setdefault(frozenset.intersection(*family), len(family))
    closed = set()
    for nodes in map(list, subsets(range(count))):
        alike = set(np.flatnonzero((extremes >= extremes[nodes].min(axis=0)).all(axis=1)))
        if extremes[nodes].min(axis=0).any() and any(r & alike == set(nodes) for r in regions):
            closed.add(tuple(nodes))
    search, told = CohesiveSearch(hop_balls(graph, 2), extremes, 1, 10_000), 0 * extremes
    met = search.met(told)
    assert {tuple(each.nodes) for each in met} == closed

    def length(balls, region, nodes):
        return (balls + 1) * math.log2(2 * count) + (region - nodes + 1) * math.log2(region)

    for each in met:
        ours, size = search.shortest(each, told), len(each.nodes)
        least = min(length(n, len(r), size) for r, n in regions.items() if r >= set(each.nodes))
        assert length(len(ours.balls), len(ours.region), size) == pytest.approx(least)


def test_bad_input_is_refused():
    edges, find = [(1, 2), (2, 3), (3, 4), (5, 6)], rt.surprise
    counts = {"id": [1, 2, 3, 4, 5, 6], "a": [1, 2, 3, 4, 5, -6]}
    for message, call in {
        "connected. Allow": lambda: find.backbone(edges, edges=2),
        "Pair 1 of known": lambda: find.backbone(edges, known=[(1, 6)]),
        "No node leads": lambda: find.connecting_trees(edges, nodes=[1, 6]),
        "max_depth to 2": lambda: find.connecting_trees(edges, nodes=[1, 4], max_depth=1),
        "different nodes": lambda: find.connecting_trees(edges, nodes=[1, 1]),
        "Give counts": lambda: find.cohesive_subgraphs(edges),
        "column 'a'": lambda: find.cohesive_subgraphs(edges, counts=counts),
        "one row for each": lambda: find.cohesive_subgraphs(edges, counts={"id": [1], "a": [1]}),
    }.items():
        with pytest.raises(rt.InputError, match=message):
            call()
