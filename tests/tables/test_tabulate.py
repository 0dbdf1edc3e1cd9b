import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import reticent as rt
from reticent.io.workbook import read_sheets
from reticent.tables import tabulating, writing
from reticent.tables.suppression import Pattern
from tests.tables.table_oracle import Oracle, people_in, random_rows

ONE = {"one_row_per_person": True}
GROUPS = {"a0": "west", "a1": "west", "a2": "east", "a3": "east"}
LAYOUTS = {
    "two-way": ((4, 3), ["a", "b"], 40),
    "three-way": ((2, 3, 2), ["a", "b", "c"], 45),
    "chain": ((3, 3, 2), [["a", "b"], ["b", "c"], ["a"]], 30),
    "ring": ((3, 2, 2), [["a", "b"], ["b", "c"], ["a", "c"]], 22),
}


def values(result):
    return {row[:-1]: row[-1] for row in result.table.rows()}


def amounts(cells):
    rows = [(*key, v) for key, each in cells.items() for v in each]
    return pl.DataFrame(rows, ["r", "c", "v"], orient="row").with_row_index("id")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("summed", [None, "v"])
@pytest.mark.parametrize("people", [None, 20])
def test_no_reader_narrows_a_sensitive_cell(layout, summed, people):
    shape, by, rows = LAYOUTS[layout]
    data, p = random_rows(len(layout), shape, rows, people), summed and 15
    result = rt.tables.tabulate(
        data, by=by, sum=summed, p_percent=p, person="id", public_labels=data.columns[:-2]
    )
    oracle = Oracle(data, result.table, summed)
    assert oracle.hidden.any()
    assert oracle.is_truthful()
    assert not oracle.exposed(3, p)


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.lists(st.integers(1, 5), min_size=1, max_size=4).filter(lambda s: np.prod(s) <= 60),
    st.integers(1, 200),
    st.sampled_from([None, 5, 60]),
    st.sampled_from([{}, {"sum": "v"}, {"sum": "v", "p_percent": 20, "dominance": (1, 60)}]),
)
def test_random_tables_pass_the_audit_without_any_hint(seed, shape, rows, people, rules):
    data = random_rows(seed, shape, rows, people)
    result = rt.tables.tabulate(data, by=data.columns[:-2], person="id", **rules)
    assert rt.tables.audit(result.table, data=data, person="id", **rules).safe
    assert (result.cells["high"] >= result.cells["need_high"] - 1e-3).all()


@pytest.mark.parametrize("summed", [None, "v"])
def test_subtotals_are_protected_with_their_parts(summed):
    data = random_rows(3, (4, 3), 45)
    tree = rt.Hierarchy.from_rows([(*pair, "*") for pair in GROUPS.items()])
    result = rt.tables.tabulate(data, by=["a", "b"], sum=summed, hierarchies={"a": tree}, **ONE)
    order = result.table["a"].unique(maintain_order=True).to_list()
    assert order == ["a0", "a1", "west", "a2", "a3", "east", "Total"]
    oracle = Oracle(data, result.table, summed, GROUPS)
    assert oracle.is_truthful()
    assert not oracle.exposed(3, summed and 10)
    assert rt.tables.audit(result.table, hierarchies={"a": tree}, amounts=bool(summed)).safe


def test_a_ragged_hierarchy_and_a_group_named_like_its_member():
    tree = rt.Hierarchy.from_rows([("Bern", "Bern"), ("Thun", "Bern"), ("Zug", "Zug")])
    data = {"place": ["Bern"] * 3 + ["Thun"] * 4 + ["Zug"] * 5}
    result = rt.tables.tabulate(data, by="place", hierarchies={"place": tree}, **ONE)
    assert result.table["place"].to_list() == ["Bern", "Thun", "Bern (subtotal)", "Zug", "Total"]
    assert result.table["value"].to_list() == ["3", "4", "7", "5", "12"]


def test_contributors_are_people():
    data = {"ward": ["A"] * 12 + ["B"] * 5 + ["C"] * 9, "id": [0] * 12 + list(range(1, 15))}
    result = rt.tables.tabulate(data, by="ward", person="id", public_labels="ward")
    assert result.table["value"].to_list() == ["x", "x", "9", "26"]


def test_two_cells_of_one_person_do_not_give_away_their_sum():
    data = {"k": list("ABCCCDDD"), "id": [1, 1, 2, 3, 4, 5, 6, 7], "v": [500, 500] + [90] * 6}
    result = rt.tables.tabulate(data, by="k", sum="v", person="id", public_labels="k")
    assert result.table["value"].to_list().count("x") == 3


def test_a_lone_contributor_cannot_work_out_the_other_cell():
    data = amounts({("r", "A"): [100], ("r", "B"): [60, 50], ("r", "C"): [70] * 3})
    assert values(rt.tables.tabulate(data, by="c", sum="v", public_labels="c", **ONE))["C",] == "x"


def test_a_block_of_ones_is_not_taken_for_safe():
    data = people_in([[1, 1, 9], [5, 4, 9], [9, 9, 9]]).with_row_index("id")
    result = rt.tables.tabulate(data, by=["r", "c"], **ONE)
    assert values(result)["r0", "c2"] == "x"
    assert not Oracle(data, result.table).exposed()


@pytest.mark.parametrize(
    ("contributions", "rules", "needed"),
    [
        ([100, 50, 4], {"p_percent": 10}, (148, 160)),
        ([100, 50, 4], {}, (148, 160)),
        ([100, 50, 4], {"dominance": (1, 90)}, (148, 160)),
        ([100, 50, 4], {"p_percent": 0}, None),
        ([100, 50, 10], {"p_percent": 10}, None),
        ([80, 10, 10], {"dominance": (1, 64)}, (75, 125)),
        ([40, 40, 20], {"dominance": (2, 80)}, None),
        ([40, 40, 20], {"min_count": 4, "p_percent": 10}, (90, 110)),
        ([0], {}, (0, 1)),
    ],
)
def test_each_rule_sets_its_own_margin(contributions, rules, needed):
    data = amounts({("r", "A"): contributions, ("r", "B"): [50] * 40})
    result = rt.tables.tabulate(data, by="c", sum="v", public_labels="c", **rules, **ONE)
    cell = result.cells.row(0, named=True)
    assert cell["status"] == ("sensitive" if needed else "safe")
    assert not needed or (cell["need_low"], cell["need_high"]) == needed


def test_the_cheapest_cells_are_hidden():
    sizes = [[1, 10, 90], [20, 30, 90], [90, 90, 90]]
    cells = {(f"r{r}", f"c{c}"): [10] * n for (r, c), n in np.ndenumerate(sizes)}
    result = rt.tables.tabulate(amounts(cells), by=["r", "c"], sum="v", **ONE)
    assert result.cells.filter(status="secondary")["value"].to_list() == [100, 200, 300]


def test_empty_cells_missing_labels_and_decimals():
    data = {"a": ["10"] * 3 + ["9"] * 3 + [None] * 4, "b": list("uuuvvvuuuu")}
    data["v"] = [0.1, 0.2, 0.3] * 3 + [None]
    result = rt.tables.tabulate(data, by=["a", "b"], sum="v", **ONE)
    assert result.table["a"].unique(maintain_order=True).to_list() == [
        "9",
        "10",
        "(missing)",
        "Total",
    ]
    assert result.table["value"].to_list()[:3] == ["0.0", "0.6", "0.6"]
    assert values(result)["Total", "Total"] == "1.8"
    assert "Left out 1 row" in result.summary()


def test_amounts_of_very_different_sizes():
    data = random_rows(5, (5, 4, 3), 200)
    data = data.with_columns(
        v=pl.Series(10 ** np.random.default_rng(0).uniform(-2, 10, 200)).round(2)
    )
    result = rt.tables.tabulate(data, by=["a", "b", "c"], sum="v", p_percent=10, **ONE)
    assert (result.cells["status"] == "secondary").any()


def test_the_order_of_rows_does_not_matter():
    data = random_rows(1, (5, 4), 70)
    tables = [
        rt.tables.tabulate(d, by=["a", "b"], sum="v", person="id") for d in (data, data[::-1])
    ]
    assert tables[0].table.equals(tables[1].table)


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        ({"a": ["u", "v"], "v": [1, -2]}, {"sum": "v"}, "row 2, column 'v'.*negative"),
        ({"a": ["u", "v"], "v": ["1", "n/a"]}, {"sum": "v"}, "row 2.*not a number"),
        ({"a": ["u"], "v": [1e300]}, {"sum": "v"}, "larger unit"),
        ({"a": ["u", "TOTAL"]}, {}, "row 2.*named Total"),
        ({"a": []}, {}, "no rows"),
        ({"a": ["u"]}, {"p_percent": 10}, "column to sum"),
        ({"a": ["u"], "v": [1]}, {"sum": "v", "p_percent": 0.1}, "p_percent"),
        ({"a": ["u"]}, {"min_count": 0}, "min_count"),
        ({"a": ["u"]}, {"by": []}, "at least one column"),
        ({"a": ["u"]}, {"one_row_per_person": False}, "Say who"),
        ({"a": ["u"]}, {"one_row_per_person": False, "person": "a"}, "identifies people"),
        ({"value": ["u"]}, {"by": "value"}, "Rename"),
        (
            dict.fromkeys("abc", tuple(range(100))),
            {"by": list("abc"), "public_labels": list("abc")},
            "too large to protect",
        ),
        ({"a": list(range(20_001))}, {"public_labels": "a"}, "20,001 cells are sensitive"),
    ],
)
def test_refusals(data, arguments, message):
    with pytest.raises(rt.InputError, match=message):
        rt.tables.tabulate(pl.DataFrame(data), **{"by": "a", **ONE, **arguments})


def test_the_audit_does_not_trust_the_suppressor(monkeypatch):
    def careless(problem):
        made_up = np.array([problem.given * 1e3, problem.given * -1e3])
        return Pattern(problem.given, sparse.csr_array(made_up))

    monkeypatch.setattr(tabulating, "suppress", careless)
    with pytest.raises(rt.PrivacyError, match="failed its audit"):
        rt.tables.tabulate(people_in([[1, 9], [9, 9]]), by=["r", "c"], **ONE)


def test_the_command_writes_a_table_a_workbook_and_a_report(reticent, tmp_path):
    data = random_rows(2, (4, 3, 2), 90).with_columns(pl.col("a").replace("a0", "=1+<b>"))
    data.rename({"b": "*"}).write_csv(tmp_path / "d.csv", separator=";")
    command = ["tabulate", tmp_path / "d.csv", "--by", "a,*", "--also", "a,c", "--sum", "v"]
    command += ["--dominance", "2,85", "--person", "id", "-o", tmp_path / "out"]
    assert reticent(*command).status == 0
    share, internal = tmp_path / "out/share", tmp_path / "out/internal"
    assert {file.name for file in share.iterdir()} == {"table.csv", "table.xlsx", "README.html"}
    table = pl.read_csv(share / "table.csv", infer_schema=False)
    assert table.columns == ["a", "*", "c", "value"]
    assert table["a"][0] == "'=1+<b>"
    sheets = read_sheets(share / "table.xlsx", None)
    assert sheets["Table 2"].row(2) == ("a", "c0", "c1", "Total")
    assert sheets["Table 2"].row(-1)[-1] == table["value"][-1] == str(int(data["v"].sum()))
    assert "=1+&lt;b&gt;" in (internal / "report.html").read_text("utf-8")
    manifest = json.loads((internal / "manifest.json").read_text("utf-8"))
    assert manifest["hidden"] == (table["value"] == "x").sum() > 0
    again = ["--data", tmp_path / "d.csv", "--sum", "v", "--dominance", "2,85", "--person", "id"]
    assert reticent("audit", "tables", share / "table.csv", *again).status == 0
    assert "several sheets" in reticent("audit", "tables", share / "table.xlsx").err
    assert "already exists" in reticent(*command).err
    assert reticent(*command, "--force", "--round", "100000").status == 0


def test_what_is_audited_is_the_file(monkeypatch, tmp_path):
    result = rt.tables.tabulate(people_in([[1, 9], [9, 9]]), by=["r", "c"], **ONE)
    leaky = result.table.with_columns(value=result.table["value"].clone().scatter(1, "9"))
    with pytest.raises(rt.PrivacyError):
        replace(result, table=leaky).share(tmp_path / "out")
    write = writing.write_table
    monkeypatch.setattr(writing, "write_table", lambda _table, path: write(leaky, path))
    with pytest.raises(rt.PrivacyError):
        result.share(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_public_table_hides_less_than_the_rival(public_data):
    path = public_data / "tables/50x50.csv"
    cells = rt.tables.tabulate(path, by=["A", "B"], sum="V", p_percent=10, **ONE).cells
    # What pytauargus 0.6 finds, with its protection against lone contributors.
    assert len(cells.filter(status="sensitive")) == 371
    assert cells.filter(status="secondary")["value"].sum() <= 3707
