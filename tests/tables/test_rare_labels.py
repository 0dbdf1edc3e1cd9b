"""A label that few people hold is as secret as a small cell."""

import polars as pl
import pytest

import reticent as rt
from tests.tables.table_oracle import Oracle, random_rows


@pytest.mark.parametrize("options", [[], ["--round", "5"]])
def test_a_rare_label_is_in_no_shared_file(reticent, tmp_path, options):
    jobs = ["nurse"] * 6 + ["Archbishop"] * 4 + ["Mayor", None]
    pl.DataFrame({"job": jobs, "id": [*range(6), 6, 6, 6, 6, 7, 8]}).write_csv(tmp_path / "d.csv")
    command = ["tabulate", tmp_path / "d.csv", "--by", "job", "--person", "id", *options, "-o"]
    assert "--public-labels" in reticent(*command, tmp_path / "a").out
    labels = pl.read_csv(tmp_path / "a/share/table.csv")["job"].to_list()
    assert labels == ["nurse", "(missing)", "(rare)", "Total"]
    assert "Archbishop" not in (tmp_path / "a/share/README.html").read_text("utf-8")
    reticent(*command, tmp_path / "b", "--public-labels", "job")
    assert "Mayor" in pl.read_csv(tmp_path / "b/share/table.csv")["job"]


def test_rare_values_are_merged_within_their_subtotal():
    data = {"age": [21] * 4 + [22, 23] + [33] * 5 + [87]}
    bands = {"age": rt.Hierarchy.builtin("age", widths=[10])}
    result = rt.tables.tabulate(data, by="age", hierarchies=bands, one_row_per_person=True)
    assert dict(result.cells.select("age", "value").rows()) == {
        "21": 4,
        "(rare in 20 to 29)": 2,
        "20 to 29": 6,
        "33": 5,
        "30 to 39": 5,
        "(rare)": 1,
        "Total": 12,
    }
    again = rt.tables.audit(result.table, data=data, hierarchies=bands, one_row_per_person=True)
    assert again.safe


def test_a_reader_knows_that_a_printed_label_has_enough_people():
    data = {"a": ["u"] + ["v"] * 3 + ["w"] * 9}
    table = rt.tables.tabulate(data, by="a", one_row_per_person=True).table
    assert dict(table.rows())["w"] == "x"


@pytest.mark.parametrize("seed", range(4))
def test_merged_tables_hold_against_that_reader(seed):
    data = random_rows(seed, (7, 3), 24)
    table = rt.tables.tabulate(data, by=["a", "b"], person="id").table
    merged = data.with_columns(
        pl.when(pl.len().over(name) >= 3).then(name).otherwise(pl.lit("(rare)")) for name in "ab"
    )
    oracle = Oracle(merged, table)
    oracle.floors[[key.count("Total") == 1 and "(rare)" not in key for key in oracle.keys]] = 3
    assert oracle.is_truthful()
    assert not oracle.exposed()
