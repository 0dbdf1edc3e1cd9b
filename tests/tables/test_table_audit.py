import numpy as np
import polars as pl
import pytest

import reticent as rt
from tests.tables.table_oracle import Oracle, people_in, printed, random_rows

ONE = {"one_row_per_person": True}
BLOCK = [(0, 0), (0, 1), (1, 0), (1, 1)]


def intervals(result):
    return result.table.select("low", "high").rows()


def test_hidden_cells_are_known_not_to_be_empty():
    table = printed([[1, 1, 0], [5, 4, 7]], BLOCK)
    result = rt.tables.audit(table)
    assert not result.safe
    assert intervals(result) == [(1, 1), (1, 1), (2, 2), (5, 5), (4, 4)]  # 2 is a small total.
    assert intervals(rt.tables.audit(table, zeros_published=False))[0] == (0, 2)


def test_a_one_way_table_undoes_a_two_way_table():
    two_way = printed([[1, 6], [7, 8]], [(0, 0), (0, None), (None, 0), (None, None)])
    one_way = pl.DataFrame({"R": ["r0", "r1", "total"], "Value": [7, 15, 22]})
    assert intervals(rt.tables.audit(two_way))[0] == (1, np.inf)
    assert intervals(rt.tables.audit([two_way, one_way]))[0] == (1, 1)


def test_a_lone_contributor_is_found_with_the_source():
    data = pl.DataFrame({"k": list("ABBCCC"), "v": [100, 60, 50, 70, 70, 70]})
    table = {"k": ["A", "B", "C", "Total"], "value": ["x", "x", "210", "420"]}
    assert rt.tables.audit(table, amounts=True).safe
    faults = rt.tables.audit(table, data=data, sum="v", **ONE).table["fault"]
    assert faults[0] is None
    assert "lone contributor" in faults[1]


def test_the_sum_of_one_persons_cells_is_found():
    data = {"k": list("ABCCC"), "id": [1, 1, 2, 3, 4], "v": [50, 50, 9, 9, 9]}
    table = {"k": ["A", "B", "C", "Total"], "value": ["x", "x", "27", "127"]}
    assert "Its sum" in rt.tables.audit(table, data=data, sum="v", person="id").summary()


def test_a_published_small_count_is_a_fault():
    counts = [[2, 6], [7, 8]]
    assert not rt.tables.audit(printed(counts)).safe
    assert "published" in rt.tables.audit(printed(counts), data=people_in(counts), **ONE).summary()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("summed", [None, "v"])
@pytest.mark.parametrize("by", [["a", "b", "c"], [["a", "b"], ["b", "c"], ["a", "c"]]])
def test_intervals_and_faults_equal_the_oracles(seed, summed, by):
    data = random_rows(seed, (3, 2, 2), 24)
    made = rt.tables.tabulate(
        data, by=by, sum=summed, p_percent=0, public_labels=data.columns[:-2], **ONE
    )
    extra = pl.Series(np.random.default_rng(seed).random(len(made.table)) < 0.45)
    hide = (made.cells["status"] == "sensitive") | (extra & (made.cells["people"] > 0))
    table = made.table.with_columns(value=made.cells["value"].cast(int).cast(str).set(hide, "x"))
    result, oracle = (
        rt.tables.audit(table, data=data, sum=summed, p_percent=0, **ONE),
        Oracle(data, table, summed),
    )
    ends = [[oracle.extreme(c, sign) for sign in (-1, 1)] for c in np.flatnonzero(oracle.hidden)]
    assert np.minimum(intervals(result), 1e6) == pytest.approx(np.minimum(ends, 1e6), abs=1e-5)
    faulty = result.table.drop_nulls("fault").select("a", "b", "c").rows()
    assert set(faulty) == oracle.exposed()


def test_a_file_keeps_its_last_row_of_totals(reticent, tmp_path):
    (tmp_path / "t.csv").write_text("Staff\n\njob;N\nnurse;1200\nchief;*\nAll;1201\n")
    done = reticent(
        "audit",
        "tables",
        tmp_path / "t.csv",
        "--value",
        "n",
        "--total",
        "all",
        "-o",
        tmp_path / "o.csv",
    )
    assert done.status == 1
    assert pl.read_csv(tmp_path / "o.csv").row(0)[:3] == ("chief", 1, 1)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["5", "5", "11"], "No table fits"),
        (["x", "5", "5"], "No table fits"),
        (["<5", "5", "9"], "row 1"),
    ],
)
def test_tables_that_make_no_sense(values, message):
    with pytest.raises(rt.InputError, match=message):
        rt.tables.audit({"k": ["A", "B", "Total"], "value": values})


def test_the_wrong_source_is_refused():
    with pytest.raises(rt.InputError, match="do not say what the data say"):
        rt.tables.audit(printed([[5, 6], [7, 8]]), data=people_in([[5, 6], [7, 9]]), **ONE)
