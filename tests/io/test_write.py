import csv
import json

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.errors import InputError
from reticent.io.write import FORMATS, as_written, read_written, write_table

AWKWARD = [
    "=1+1",
    "-5",
    "01",
    "1.0",
    "-0",
    "1e5",
    "nan",
    " ",
    "<r>x</r>",
    "_x000D_",
    "Total",
    "1,5",
]
CELLS = st.one_of(
    st.none(),
    st.sampled_from(AWKWARD),
    st.text("a1-='\",;\t\r\n é\ufeff", max_size=4),
)
NUMBERS = st.one_of(
    st.none(),
    st.integers().map(str),
    st.floats().map(str),
    st.decimals(places=11, min_value=-1, max_value=1).map(str),
)


@pytest.mark.parametrize("suffix", FORMATS)
@given(
    cells=st.lists(CELLS, min_size=1, max_size=5) | st.lists(NUMBERS, min_size=1, max_size=2),
    names=st.sampled_from([["a"], ["=a", 'b,"\n']]),
    as_enum=st.booleans(),
)
def test_what_is_read_back_is_what_was_promised(tmp_path_factory, suffix, cells, names, as_enum):
    text = pl.Series(cells, dtype=pl.String)
    column = text.cast(pl.Enum(text.drop_nulls().unique())) if as_enum else text
    path = tmp_path_factory.mktemp("written") / f"data{suffix}"
    write_table(pl.DataFrame(dict.fromkeys(names, column)), path)
    back = read_written(path)
    promised = as_written(column, suffix)
    assert back.columns == as_written(pl.Series(names), suffix).to_list()
    assert all(read.to_list() == promised.to_list() for read in back)
    assert as_written(promised, suffix).to_list() == promised.to_list()


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    frame = pl.DataFrame({"=h": ["=A1", "@x", "-1+1", " +x"], "n": ["-5", "-0.5", "3", "4"]})
    write_table(frame, tmp_path / "a.csv")
    assert list(csv.reader((tmp_path / "a.csv").read_text().splitlines())) == [
        ["'=h", "n"],
        ["'=A1", "-5"],
        ["'@x", "-0.5"],
        ["'-1+1", "3"],
        ["' +x", "4"],
    ]
    write_table(frame, tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert {cell.data_type for cell in book.active["A"]} == {"s"}
    assert [cell.value for cell in book.active["B"]] == ["n", -5, -0.5, 3, 4]
    assert book.properties.created.year == 2000


def test_parquet_stores_numbers_only_where_nothing_changes(tmp_path):
    frame = pl.DataFrame(
        {"n": ["1", None], "x": ["1.5", "2"], "zip": ["01", "2"], "id": ["1", "2"]}
    )
    write_table(frame, tmp_path / "a.parquet", text_columns=["id"])
    assert pl.read_parquet(tmp_path / "a.parquet").dtypes == [
        pl.Int64,
        pl.Float64,
        *[pl.String] * 2,
    ]


def test_parquet_holds_no_unused_category(tmp_path):
    kept = pl.Series(["kept"], dtype=pl.Enum(["dropped", "kept"]))
    write_table(pl.DataFrame({"a": kept, "b": kept.implode()}), tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").dtypes == [pl.String, pl.List(pl.String)]


def test_lists_and_typed_columns(tmp_path):
    frame = pl.DataFrame(
        {"items": [["=a", "b"]], "runs": [[[1, 2], [3]]], "x": [-0.5], "ok": [True]}
    )
    for suffix in (".csv", ".xlsx"):
        write_table(frame, tmp_path / f"a{suffix}")
        row = read_written(tmp_path / f"a{suffix}").row(0)
        assert row == ("'" * (suffix == ".csv") + "=a; b", "(1, 2); (3)", "-0.5", "true")
    write_table(frame, tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text()) == frame.to_dicts()


@pytest.mark.parametrize("suffix", [suffix for suffix in FORMATS if suffix != ".json"])
def test_a_table_without_rows_keeps_its_columns(tmp_path, suffix):
    write_table(pl.DataFrame(schema={"a": pl.String, "b": pl.Int64}), tmp_path / f"a{suffix}")
    back = read_written(tmp_path / f"a{suffix}")
    assert (back.columns, back.height) == (["a", "b"], 0)


@pytest.mark.parametrize(
    ("cells", "name", "message"),
    [
        (["x" * 32_768], "a.xlsx", "32,767"),
        (range(2**20), "a.xlsx", "1,048,575"),
        (["x"], "a.doc", "Use one of"),
        (["x"], "absent/a.csv", "cannot be written"),
    ],
    ids=["long cell", "many rows", "extension", "folder"],
)
def test_what_cannot_be_written_leaves_no_file(tmp_path, cells, name, message):
    with pytest.raises(InputError, match=message):
        write_table(pl.DataFrame({"a": cells}), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_reading_back_tidies_nothing(tmp_path):
    (tmp_path / "a.csv").write_text('a,b\n x,"1,5"\n,\nTotal,1.5\n')
    assert read_written(tmp_path / "a.csv").rows() == [
        (" x", "1,5"),
        (None, None),
        ("Total", "1.5"),
    ]


@pytest.mark.parametrize(
    "content",
    [b"a,b\n1\n", b"a,b\n1,2,\n", b"a,b\n\n1,2\n", b'a,b\n"1,2\n', b"a,a\n1,2\n", b"a\n\xe9\n"],
)
def test_a_malformed_file_is_refused(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.csv"):
        read_written(tmp_path / "a.csv")
