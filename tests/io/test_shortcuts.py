"""The quick ways through a file give what reading it row by row, as text, gives."""

from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.core.columns import FEW_ROWS, encode, encode_all
from reticent.core.errors import InputError
from reticent.core.text import as_text
from reticent.io import records, source
from reticent.io.column_types import typed
from reticent.io.load import load, load_typed, read_frame
from reticent.io.regular import Regular, regular_start

USUAL = [
    ["7", "120", "-3"],
    ["0.5", "1081.25", "-2.125"],
    ["0,5", "1,250", "-2"],
    ["a", "ward B", "NA"],
]
ODD = [
    *["", " ", '""', "007", "-01", "+5", "5.", "1e-05", "inf", "nan", "1234567890123456", " 5"],
    *[
        "5 ",
        '"5"',
        '"05"',
        '"1,5"',
        "1.234.567",
        "1'234",
        "e\u0301",
        "5\u00a0",
        '"a\nb"',
        '"a\r\n"',
    ],
    *['"a""b"', 'a"b', '"a', 'b"', '"a" ', "?", "Total", "1,2,3", "\n", "\r", '"1,\n2,3\n4"'],
]


def outcome(read):
    try:
        table = read()
    except InputError as error:
        return str(error)
    numbers = [table.origin.row_number(row) for row in range(len(table))]
    return table.frame.schema, table.frame.rows(), table.notes, numbers


@settings(max_examples=100)
@given(
    kinds=st.lists(st.sampled_from(USUAL), min_size=1, max_size=3),
    changes=st.lists(
        st.tuples(st.integers(0, 29), st.integers(0, 2), st.sampled_from(ODD)), max_size=3
    ),
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n"]),
    block=st.sampled_from([70, 2**20]),
)
def test_any_file_reads_as_it_does_row_by_row(
    tmp_path_factory, kinds, changes, separator, ending, block
):
    kinds = [kind for kind in kinds if separator != "," or "," not in kind[0]] or USUAL[:1]
    rows = [[kind[row % 3] for kind in kinds] for row in range(30)]
    for row, place, cell in changes:
        rows[row][place % len(kinds)] = cell
    path = tmp_path_factory.getbasetemp() / "shortcuts.csv"
    path.write_bytes(ending.join(map(separator.join, ["xyz"[: len(kinds)], *rows])).encode())

    def slowly():
        table = load(path, missing="?")
        return table.with_columns(typed(table.frame))

    nothing = Regular(0, np.zeros(1, np.int64), [], set(), set())
    with patch.object(source, "BLOCK_BYTES", block):
        quick = outcome(lambda: load_typed(path, missing="?"))
        with (
            patch.object(records, "regular_start", return_value=nothing),
            patch.object(records, "_PLAIN_CELL", "^$"),
        ):
            assert quick == outcome(slowly)


def test_a_block_is_regular_up_to_its_first_fault():
    start = regular_start(b'1,"a,b",05\n2,"c\nd",6\n3, e,7\n4,f\n5,g,8\n', ",", 3)
    assert (start.size, start.lines.tolist()) == (28, [0, 1, 3, 4])
    assert (start.untidy, start.padded) == ({1}, {2})


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_long_file_is_tidied_to_its_last_row(tmp_path, suffix):
    count = FEW_ROWS + 1
    cells = {"id": [*map(str, range(count)), " 007"], "n": [*map(str, range(count)), "N/A"]}
    frame, path = pl.DataFrame(cells), tmp_path / f"long{suffix}"
    frame.write_csv(path) if suffix == ".csv" else frame.write_parquet(path)
    assert load(path, missing="n/a").frame.tail(2).rows() == [("10000",) * 2, ("007", None)]
    assert read_frame(path, missing="n/a").tail(2).rows() == [("10000", 10000), ("007", None)]


@pytest.mark.parametrize("height", [0, 5, 300, 3 * FEW_ROWS])
def test_columns_of_any_type_encode_as_their_text(height):
    row = pl.when(pl.int_range(height) % 7 > 0).then(pl.int_range(height))
    text = (row % 11).cast(pl.String)
    frame = pl.select(
        key=row,
        far=row * 10**12,
        small=(row % 200 - 100).cast(pl.Int8),
        day=(row % 9).cast(pl.Date),
        half=row % 5 / 2,
        yes=row % 2 > 0,
        padded=pl.when(row % 2 > 0).then(" " + text).otherwise(text),
        coded=text.cast(pl.Categorical),
        blank=pl.when(row < 0).then(text),
    )
    for cells, column in zip(frame, encode_all(frame.get_columns()), strict=True):
        assert column.to_text().equals(as_text(cells))
        assert column.values.equals(as_text(cells).unique().sort(nulls_last=True))
        assert np.array_equal(column.codes, encode(cells).codes)


@pytest.mark.parametrize("cell", ["\ufeffa", "x^a", "(a"])
def test_a_cell_that_starts_like_a_mark_reads_the_same_in_every_row(tmp_path, cell):
    (path := tmp_path / "t.csv").write_text("ward,age\n" + f"{cell},1\n" * 3, "utf-8")
    assert load(path).frame["ward"].to_list() == [cell] * 3


@pytest.mark.parametrize("least", [-3, 0, 70_000, 2**40, 2**63 - 3])
def test_close_whole_numbers_of_any_size_keep_their_spelling(least):
    cells = pl.Series("n", [least + 2, None, least, least + 2])
    assert encode(cells).to_text().equals(as_text(cells))
