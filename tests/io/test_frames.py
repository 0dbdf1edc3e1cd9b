import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from reticent.core.errors import InputError
from reticent.io.load import load

CELLS = {"n": [1, -99, None], "x": [0.5, -99.0, 2.0], "t": ["a", " N/A", None]}


@pytest.mark.parametrize("make", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_every_frame_keeps_its_types_and_loses_missing_codes(make):
    frame = load(make(CELLS), missing=["-99", "n/a"]).frame
    assert frame.rows() == [(1, 0.5, "a"), (None, None, None), (None, 2.0, None)]


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["a", "?"])])
def test_categories_keep_their_type(dtype):
    frame = pl.DataFrame({"t": pl.Series(["a", "?"], dtype=dtype)})
    assert load(frame).frame is frame
    cleaned = load(frame, missing=["?"]).frame
    assert (cleaned.schema, cleaned.rows()) == (frame.schema, [("a",), (None,)])


@pytest.mark.parametrize("prelude", ["", "import sys; sys.modules['pyarrow'] = None"])
def test_awkward_pandas_columns_with_and_without_pyarrow(prelude):
    script = f"""{prelude}
import pandas as pd
from reticent.io.load import load
table = load(pd.DataFrame({{
    0: [1, "a", 2.0, float("nan")],
    "int": pd.array([1, None, 3, 4], dtype="Int64"),
    "text": ["a", None, "b", "c"],
    "band": pd.cut([1, 6, 99, 1], [0, 5, 10]),
    "day": pd.to_datetime(["2020-01-02", None, None, None]),
}}))
print({{name: table.column(name).to_text().to_list() for name in table.frame.columns}})
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    expected = {
        "0": ["1", "a", "2", None],
        "int": ["1", None, "3", "4"],
        "text": ["a", None, "b", "c"],
        "band": ["(0, 5]", "(5, 10]", None, "(0, 5]"],
        "day": ["2020-01-02", None, None, None],
    }
    assert run.stdout.strip() == str(expected), run.stderr


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "not NoneType"),
        ({"a": [1], "b": [1, 2]}, "same number"),
        ({"a": "text"}, "list of cells"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "Two columns"),
    ],
)
def test_what_is_not_a_table_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        load(data)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", None])
def test_a_name_that_reads_as_a_pattern_is_refused(suffix, tmp_path):
    data = pl.DataFrame({"^cost$": ["1", "2"], "cost": ["a", "b"]})
    if suffix:
        path = tmp_path / f"table{suffix}"
        getattr(data, f"write_{suffix[1:]}")(path)
        data = path
    with pytest.raises(InputError, match=r"Rename '\^cost\$'"):
        load(data, missing=["?"])
