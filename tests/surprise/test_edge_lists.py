"""Reading a network's edges."""

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.io import edge_lists
from reticent.io.graphs import network_of

CELLS = st.sampled_from(
    ["1", "20", "007", "a", "b c", " d", "é", "1.5", "", "#x", "source", "target", '"q"']
)


@settings(max_examples=150)
@example([["1", "2"], ["a", "3"]], " ", "\r\n", "# note\n")
@given(
    st.integers(2, 3).flatmap(
        lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), min_size=1, max_size=3)
    ),
    st.sampled_from([" ", "\t", ",", ";", "|", ", "]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "# note\n", "% one\r\n# two\n", "\n"]),
)
def test_the_quick_reader_agrees_with_the_general_one(tmp_path_factory, rows, gap, ending, head):
    file = tmp_path_factory.getbasetemp() / "edges.txt"
    file.write_bytes((head + "".join(gap.join(row) + ending for row in rows)).encode())
    if (quick := edge_lists._regular_cells(file)) is not None:
        general = edge_lists._cells(file, None)
        assert quick.select(general.columns).rows() == general.rows()


@pytest.mark.parametrize(
    "text", ["target,source\nb,a\nc,b\n", "Id;Source;Target;Type;Weight\n1;a;b;x;2\n2;b;c;;1\n"]
)
def test_named_columns_may_stand_in_any_order_among_others(tmp_path, text):
    (file := tmp_path / "edges.csv").write_text(text)
    graph = rt.surprise.read_graph(file, directed=True)
    assert (graph.ids.to_list(), graph.pairs.tolist()) == ([*"abc"], [[0, 1], [1, 2]])


@pytest.mark.parametrize("ids", [[0, 2, 3], [-5, 2, 2**62], ["a", "b", "c"]])
def test_nodes_are_numbered_in_order(ids):
    network = network_of(pl.Series(ids)[[2, 0, 1, 1]])
    assert network.nodes["id"].to_list() == ids
    assert network.pairs.tolist() == [[2, 1], [0, 1]]


def test_a_sheet_is_chosen_and_missing_nodes_are_left_out(reticent, tmp_path):
    from xlsxwriter import Workbook

    with Workbook(file := tmp_path / "edges.xlsx") as book:
        pl.DataFrame({"source": ["x"], "target": ["y"]}).write_excel(book, "old")
        pl.DataFrame({"source": [*"abca"], "target": [*"bca", "NA"]}).write_excel(book, "new")
    graph = rt.surprise.read_graph(file, sheet="new", missing=["na"])
    assert (graph.ids.to_list(), graph.pairs.tolist()) == ([*"abc"], [[0, 1], [0, 2], [1, 2]])
    done = reticent("surprise", "communities", file, "--sheet", "new", "--missing", "NA")
    assert "network of 3 nodes" in done.out
