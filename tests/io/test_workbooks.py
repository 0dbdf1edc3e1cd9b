import sys
from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

from reticent.core.errors import InputError
from reticent.io.load import load
from reticent.io.rows import read_rows

# Made-up tables, written with xlwt, odfpy and ReadStat.
SAMPLES = Path(__file__).with_name("samples")
VISITS = [["zip", "n"], ["01104", 1], ["NA", 2]]
READ = [("01104", "1"), ("NA", "2")]


@pytest.fixture
def workbook(tmp_path):
    def save(formats=None, hidden=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in rows:
                sheet.append(row)
            for cell, number_format in (formats or {}).items():
                sheet[cell].number_format = number_format
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


def test_cells_read_as_they_are_meant(workbook):
    rows = [
        [],
        [None, "Report"],
        [None, "code", "day", "x"],
        [None, 1104, date(2020, 1, 2), 0.1 + 0.2],
        [None, 1234567, datetime(2020, 1, 2, 3, 4), 1.5e-12],
        [None, 12, time(3, 4), 0.123456789012],
    ]
    table = load(workbook({"B4": "00000", "B5": r"000\-00\-0000"}, only=rows))
    assert table.frame.to_dict(as_series=False) == {
        "code": ["01104", "001-23-4567", "12"],
        "day": ["2020-01-02", "2020-01-02 03:04:00", "03:04:00"],
        "x": ["0.3", "1.5e-12", "0.123456789012"],
    }
    assert table.origin.row_number(0) == 4


def test_the_only_table_is_found_on_a_later_sheet(workbook):
    path = workbook(cover=[["Read me"], ["Made in May"]], empty=[], visits=VISITS)
    table = load(path)
    assert table.frame.rows() == READ
    assert "'visits'" in table.notes[0]


def test_several_tables_need_a_choice(workbook):
    path = workbook(staff=[["a", "b"], [1, 2]], visits=VISITS)
    with pytest.raises(InputError, match="`sheet`"):
        load(path)
    with pytest.raises(InputError, match="Did you mean 'visits'"):
        load(path, sheet="visit")
    assert load(path, sheet="Visits").frame.rows() == READ
    assert load(path, expect=["ZIP"]).frame.rows() == READ


def test_a_hidden_sheet_is_read_only_by_name(workbook):
    path = workbook(hidden=["old"], visits=VISITS, old=[["a", "b"], [1, 2]])
    assert load(path).frame.rows() == READ
    assert load(path, sheet="old").frame.rows() == [("1", "2")]


def test_a_formula_without_a_result_is_not_taken_for_a_missing_cell(workbook):
    with pytest.raises(InputError, match="cell B4"):
        load(workbook(only=[*VISITS, ["x", "=B2+1"]]))


def test_a_far_stray_cell_is_refused_before_it_fills_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ200000"] = "a", "b"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        load(tmp_path / "far.xlsx")


def test_rows_of_a_workbook(workbook):
    path = workbook(only=[[1, "low", "*"], [], [None, "*"]])
    assert read_rows(path) == [(1, ["1", "low", "*"]), (3, ["", "*"])]


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_labels_replace_codes(tmp_path, kind):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"sex": [1, 2, 3, None], "zip": ["01104", "", "NA", "?"]})
    path = tmp_path / f"data.{kind}"
    write = getattr(pyreadstat, f"write_{kind}")
    write(frame, str(path), variable_value_labels={"sex": {1: "Male", 2: "Female"}})
    rows = load(path, missing=["?"]).frame.rows()
    assert rows == [("Male", "01104"), ("Female", None), ("3", "NA"), (None, None)]


def test_portable_spss_files_are_read(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = pd.DataFrame({"age": [30.5, None], "zip": ["01104", "NA"]})
    pyreadstat.write_por(frame, str(tmp_path / "data.por"))
    assert load(tmp_path / "data.por").frame.rows() == [("30.5", "01104"), (None, "NA")]


def test_sas_files_are_read():
    pytest.importorskip("pyreadstat")
    rows = load(SAMPLES / "people.sas7bdat", missing=["?"]).frame.rows()
    assert rows == [("1", "01104"), ("2", None), ("3", "NA"), (None, None)]


@pytest.mark.parametrize("name", ["wards.xls", "wards.ods"])
def test_older_and_open_workbooks_are_read(name):
    table = load(SAMPLES / name)
    assert table.frame.rows() == [
        ("01104", "1", "70.123456789012", "2020-01-31"),
        ("NA", "2", None, "1999-12-01"),
        ("Zoë", "3", "0.5", None),
    ]
    assert table.origin.row_number(0) == 4


@pytest.mark.parametrize("name", ["wards.xls", "wards.ods", "people.sas7bdat"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes((SAMPLES / name).read_bytes()[:900])
    with pytest.raises(InputError):
        load(tmp_path / name)


def test_sas_transport_files_are_read(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    pyreadstat.write_xport(pd.DataFrame({"age": [30.0, None]}), str(tmp_path / "data.xpt"))
    assert load(tmp_path / "data.xpt").frame.rows() == [("30",), (None,)]


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    (tmp_path / "data.sav").write_bytes(b"$FL2")
    with pytest.raises(InputError, match=r"reticent\[stats\]"):
        load(tmp_path / "data.sav")


def test_parquet_gives_text_and_keeps_lists(tmp_path):
    frame = pl.DataFrame({"n": [1.0, -99.0], "t": [" a", ""], "items": [[1], []]})
    frame.write_parquet(tmp_path / "a[1].parquet")
    rows = load(tmp_path / "a[1].parquet", missing=["-99"]).frame.rows()
    assert rows == [("1", "a", [1]), (None, None, [])]


@pytest.mark.parametrize("other", [7, 7.5])
def test_a_nearly_whole_number_reads_the_same_whatever_the_other_rows(workbook, other):
    path = workbook(data=[["name", "n"], ["a", 3.0000000001], ["b", other]])
    assert load(path).frame["n"][0] == "3.0000000001"
