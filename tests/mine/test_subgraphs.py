from collections import Counter
from functools import cache
from itertools import combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.core.protocols import LocalPatterns
from reticent.io.graphs import read_graphs, read_network
from reticent.mine import fragments

TU = {
    "A": "1, 2\n2, 1\n3, 4\n4, 3\n4, 5\n5, 4\n",
    "graph_indicator": "1\n1\n2\n2\n2\n",
    "node_labels": "6\n8\n8\n6\n6\n",
    "graph_labels": "1\n-1\n",
}


@st.composite
def graphs(draw):
    nodes = draw(st.lists(st.sampled_from("CCN"), min_size=2, max_size=5))
    pairs = st.sampled_from(list(combinations(range(len(nodes)), 2)))
    edges = draw(st.dictionaries(pairs, st.sampled_from("--="), max_size=6))
    return nodes, [(*pair, label) for pair, label in edges.items()]


@cache
def canonical(nodes, edges):
    used = {end for edge in edges for end in edge[:2]}
    return min(
        (
            tuple(nodes[node] for node in order),
            tuple(sorted((*sorted(map(order.index, edge[:2])), edge[2]) for edge in edges)),
        )
        for order in permutations(used)
    )


def is_connected(edges):
    reached = {edges[0][0]}
    for _ in edges:
        reached |= {end for edge in edges if reached & set(edge[:2]) for end in edge[:2]}
    return all(edge[0] in reached for edge in edges)


def parts(nodes, edges):
    subsets = (part for size in range(len(edges)) for part in combinations(edges, size + 1))
    return {canonical(tuple(nodes), part) for part in subsets if is_connected(part)}


def shapes(result):
    return [
        canonical(tuple(nodes), tuple(tuple(edge.values()) for edge in edges))
        for nodes, edges in result.table["nodes", "edges"].rows()
    ]


@settings(max_examples=60)
@given(st.lists(graphs(), max_size=4), st.lists(graphs(), max_size=3), st.integers(1, 2))
def test_agrees_with_brute_force(mined, others, least):
    counted = Counter(shape for graph in mined for shape in parts(*graph))
    result = rt.mine.subgraphs(mined, min_count=least)
    found = list(zip(shapes(result), result.table["count"], strict=True))
    assert sorted(found) == sorted(pair for pair in counted.items() if pair[1] >= least)
    extended, held = result.extend(others), [parts(*graph) for graph in others]
    for name, shape in zip(result.names(), shapes(result), strict=True):
        assert extended[name].to_list() == [shape in one for one in held]


def test_fragments_predict_mutagenicity(public_data):
    molecules = public_data / "science/mutag"
    found = rt.mine.subgraphs(molecules, min_support=0.2, max_edges=8)
    assert isinstance(found, LocalPatterns)
    assert found.evaluate(molecules)["count"].equals(found.table["count"])
    model = rt.mine.classify(found.extend(molecules), target="class", method="linear")
    assert model.table["accuracy"].item() > 0.75  # Guessing the commoner class scores 0.66.


def test_an_oversized_result_is_refused(monkeypatch):
    monkeypatch.setattr(fragments, "MAX_SUBGRAPHS", 10)
    with pytest.raises(rt.InputError, match="max_edges"):
        rt.mine.subgraphs([("ABCD", list(combinations(range(4), 2)))], min_count=1)


def folder(path, **changes):
    for part, text in (TU | changes).items():
        (path / f"X_{part}.txt").write_text(text, newline="\r\n")
    return path


def test_a_folder_in_tu_format(tmp_path):
    assert read_graphs(folder(tmp_path))["class", "nodes"].rows() == [(1, [6, 8]), (-1, [8, 6, 6])]
    found = rt.mine.subgraphs(tmp_path, min_count=2, min_edges=0)
    assert found.names().to_list() == ["6", "8", "6 8 | 0-1 0"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"A": "1, 9"}, "row 1"), ({"A": "1, 3"}, "two graphs"), ({"node_labels": "1"}, "1 rows")],
)
def test_a_broken_folder_is_explained(tmp_path, changes, message):
    with pytest.raises(rt.InputError, match=message):
        read_graphs(folder(tmp_path, **changes))


@pytest.mark.parametrize(
    "data", [[("CO", [(0, 2)])], [("CO", [(0, 0)])], [("CO", [(0, 1, "a"), (1, 0, "b")])], [5], 5]
)
def test_a_bad_graph_is_explained(data):
    with pytest.raises(rt.InputError, match=r"Graph 1|A graph is"):
        rt.mine.subgraphs(data, min_count=1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# edges\n10 20\n\n20  30\n"),
        ("a.csv", "Source;Target\r\n10;20\r\n20;30\r\n"),
        (
            "a.gml",
            "graph [ node [ id 10 ] node [ id 20 ] node [ id 30 ]\n"
            "edge [ source 10 target 20 ] edge [ source 20 target 30 ] ]",
        ),
    ],
)
def test_networks(tmp_path, name, text):
    (path := tmp_path / name).write_text(text, newline="")
    network = read_network(path)
    assert (network.nodes["id"].to_list(), network.pairs.tolist()) == (
        [10, 20, 30],
        [[0, 1], [1, 2]],
    )
    path.write_text(text + " [ x" * 40)
    with pytest.raises(rt.InputError, match="row"):
        read_network(path)
