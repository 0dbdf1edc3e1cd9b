"""Schemas, and reading in which no row has a say in how another is read."""

import gzip
from datetime import date

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reticent import InputError
from reticent.dp import Schema
from reticent.dp.reading import read_rows

COLUMNS = {
    "town": {"values": ["Köln", "Ely", "7"]},
    "cost": {"bounds": [0, 2000], "step": 0.01},
    "day": {"bounds": [date(2024, 1, 1), date(2024, 12, 31)], "format": "%d/%m/%Y"},
}
CLEAN = "pid,town,cost,day\n1,Köln,1234.5,03/02/2024\n2,Ely,0.25,01/01/2024\n"
CODES = {"town": [0, 1], "cost": [123450, 25], "day": [33, 0]}


def schema(**keys):
    return Schema.read({"person": "pid", "max_rows_per_person": 2, "columns": COLUMNS} | keys)


def codes(data, **keys):
    return {name: cells.tolist() for name, cells in read_rows(data, schema(**keys)).codes.items()}


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (CLEAN.encode(), {}),
        (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), {}),
        (CLEAN.replace("\n", "\r").rstrip().encode(), {}),
        (CLEAN.replace(",", "\t").encode("utf-16"), {}),
        (CLEAN.encode("cp1252"), {"encoding": "windows-1252"}),
        (CLEAN.replace("\n2", f"\n\ufeff{CLEAN[:18]}2").encode("utf-8-sig"), {}),
        (gzip.compress(CLEAN.encode()), {}),
        (CLEAN.replace(",", ";").replace(".", ",").encode(), {}),
        (CLEAN.replace(",", ";").replace("1234.5", "1.234,5").encode(), {"decimal": ","}),
        (CLEAN.replace("1234.5", '"$1,234.50"').encode(), {}),
        (CLEAN.replace("03/02/2024", "3-Feb-2024").encode(), {}),
        (CLEAN.upper().replace(",", " , ").encode(), {}),
        (CLEAN.replace("03/02/2024", "2024-02-03T10:00:00").encode(), {}),
        (f"Costs, by town\n\n{CLEAN},,,\n\n{CLEAN[:18]}Total,,1234.75,\n".encode(), {}),
    ],
)
def test_files_as_people_save_them(tmp_path, content, keys):
    (path := tmp_path / "data.csv").write_bytes(content)
    assert codes(path, **keys) == CODES


def test_a_date_in_doubt_is_missing():
    days = ["03/02/24", "03-02-24", "02/13/2024", "30/02/2024"]
    assert read_rows({"pid": range(4), "day": days}, schema(), ["day"]).codes["day"].max() == -1


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("us"), pl.Datetime("ms", "Asia/Tokyo")])
def test_an_infinite_date_is_clipped(dtype):
    most = 2**31 - 1 if dtype == pl.Date else 2**63 - 1
    days = pl.Series([most, -most]).cast(dtype)
    table = {"pid": [1, 2], "town": days, "cost": days, "day": days}
    assert codes(table, missing=["?"]) == {"town": [-1, -1], "cost": [-1, -1], "day": [365, 0]}


def test_frames_and_typed_files(tmp_path):
    days = [date(2024, 2, 3), date(2024, 1, 1)]
    frame = pl.DataFrame(
        {"pid": [1, 2], "town": ["Köln", "Ely"], "cost": [1234.5, 0.25], "day": days}
    )
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_excel(tmp_path / "a.xlsx", position="B3")
    for data in (
        frame,
        frame.lazy(),
        frame.to_pandas(),
        tmp_path / "a.parquet",
        tmp_path / "a.xlsx",
    ):
        assert codes(data, decimal=",") == CODES


cell = st.sampled_from(
    [
        "",
        "NaN",
        "1,234",
        "1.234",
        "1,5",
        "2.5",
        "07",
        "ely",
        "13/01/2024",
        "01/13/2024",
        "?",
        "a\nb",
    ]
) | st.text(st.characters(codec="utf-8"), max_size=4)


@settings(suppress_health_check=list(HealthCheck), max_examples=20)
@given(st.lists(st.tuples(cell, cell, cell), min_size=2, max_size=4), st.sampled_from(",;"))
def test_a_row_reads_the_same_among_any_others(tmp_path, rows, separator):
    def read(some):
        frame = pl.DataFrame([("1", *row) for row in some], ["pid", *COLUMNS], orient="row")
        frame.write_csv(tmp_path / "a.csv", separator=separator)
        return list(zip(*codes(tmp_path / "a.csv", missing=["?"]).values(), strict=True))

    assert read(rows) == [alone for row in rows for alone in read([row])]


@pytest.mark.parametrize(
    "ids", [[5, 5, 6], [-3, -3, 0], [2**62, 2**62, 2**62 + 1], ["p1", "P1", "q"], [1.0, 1.0, 1.5]]
)
def test_people_of_any_type(ids):
    first, same, other = read_rows({"pid": [*ids, None]}, schema(), []).people
    assert first == same != other


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            (CLEAN + "1,Ely,1,\n" * 997).encode() + "3,Köln,1,\n".encode("cp1252"),
            "row 1001 is not in",
        ),
        (CLEAN.encode() + b"3,Ely,1,,secret\n", "row 4: 5 cells"),
        (CLEAN.encode() + b'3,"secret,1,\n', "never closed"),
        (b"1,secret,1,01/01/2024\n", "header row"),
        (b"pid,town,Town,cost,day\n", "Two columns"),
    ],
    ids=["encoding", "ragged", "quote", "headerless", "twice"],
)
def test_an_unreadable_file_is_an_error_before_any_charge(
    tmp_path, ledger_for, reticent, content, message
):
    (path := tmp_path / "data.csv").write_bytes(content)
    ledger = ledger_for(COLUMNS, most=2)
    run = reticent("query", path, "--ledger", ledger.path, "--by=town", "--sum=cost", "--epsilon=1")
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert "secret" not in run.err
    assert ledger.statement().table.is_empty()


@pytest.mark.parametrize("row", ["3,Ely,NaN,", "3,Ely,oops,", ",Ely,1,", "3,Atlantis,1e12,x"])
def test_a_bad_cell_changes_no_message(tmp_path, ledger_for, reticent, row):
    ledger, runs = ledger_for(COLUMNS, most=2), []
    for text in (CLEAN, CLEAN + row, CLEAN[:18]):
        (tmp_path / "a.csv").write_text(text, "utf-8")
        asked = ["--by=town", "--count", "--sum=cost", "--mean=cost", "--epsilon=1", "--force"]
        runs.append(
            reticent(
                "query",
                tmp_path / "a.csv",
                "--ledger",
                ledger.path,
                *asked,
                "-o",
                tmp_path / "b.csv",
            )
        )
        answer = pl.read_csv(tmp_path / "b.csv")
        assert answer.shape == (3, 10)
        assert answer.drop("town").select(pl.all().is_finite().all()).row(0) == (True,) * 9
    assert runs[0].status == 0
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"person": None}, "either `person`"),
        ({"one_row_per_person": True}, "either `person`"),
        ({"max_rows_per_person": None}, "max_rows_per_person"),
        ({"max_rows_per_person": 0}, "greater than or equal to 1"),
        ({"encoding": "rot13"}, "not a known encoding"),
        ({"columns": {"PID": {"values": [1]}}}, "never published"),
        ({"columns": {"a": {}}}, "either `values`"),
        ({"columns": {"a": {"bound": [0, 1]}}}, "Did you mean 'bounds'"),
        ({"columns": {"a": {"bounds": [1, 0]}}}, "rising"),
        ({"columns": {"a": {"bounds": [0, float("inf")]}}}, "rising"),
        ({"columns": {"a": {"bounds": [0, 1, 2]}}}, "lowest, highest"),
        ({"columns": {"a": {"bounds": [0, 1], "step": 0.3}}}, "multiples"),
        ({"columns": {"a": {"bounds": [1e12, 1e12 + 1]}}}, "too close"),
        ({"columns": {"a": {"values": ["x", "x "]}}}, "differ"),
        ({"columns": {"a": {"values": []}}}, "list of texts"),
        ({"columns": {"a": COLUMNS["day"] | {"format": "%Q"}}}, "whole date"),
        ({"columns": {"a": COLUMNS["day"] | {"format": "DD/MM/YYYY"}}}, "whole date"),
    ],
)
def test_a_faulty_schema_is_explained(keys, message):
    with pytest.raises(InputError, match=message):
        schema(**keys)


@pytest.mark.parametrize("gaps", [[], [None]])
@pytest.mark.parametrize("spell", [int, "Ward {}".format])
def test_a_long_column_is_read_as_its_cells_are_alone(ledger_for, spell, gaps):
    from reticent.dp.reading import read_rows

    values = [spell(number) for number in [-1, 0, *range(2**40, 2**50, 2**41)]]
    others = [spell(5), *gaps, *[" ward 0", ""] * (spell is not int)]
    schema, cells = ledger_for({"x": {"values": values}}).schema, [*values[::-1], *others]
    expected = [*range(len(values))[::-1], *read_rows({"x": others}, schema).codes["x"]]
    assert read_rows({"x": cells}, schema).codes["x"].tolist() == expected


def test_a_sheet_is_named_on_the_command_line(ledger_for, reticent, tmp_path):
    from xlsxwriter import Workbook

    with Workbook(book := tmp_path / "two.xlsx") as sheets:
        for name, count in (("old", 3), ("new", 7)):
            sheets.add_worksheet(name).write_column(0, 0, ["x", *"a" * count])
    given = [book, "--ledger", ledger_for({"x": {"values": ["a"]}}).path]
    assert "Choose one with" in reticent("budget", "check", *given).err
    given += ["--sheet", "new"]
    assert "7 rows" in reticent("budget", "check", *given).out
    given += ["--epsilon", "1e6", "-o"]
    reticent("query", *given, tmp_path / "count.csv", "--count")
    assert pl.read_csv(tmp_path / "count.csv")["count"][0] == 7
    reticent("synthesize", *given, tmp_path / "made")
    assert pl.read_csv(tmp_path / "made/share/data.csv").height == 7
