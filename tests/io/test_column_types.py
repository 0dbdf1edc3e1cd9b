import polars as pl
import pytest

import reticent as rt

# The cells of a column, and what they are read as.
COLUMNS = {
    "whole": (["1", "-20", None], [1, -20, None]),
    "decimal": (["1.5", "2", "1e3"], [1.5, 2.0, 1000.0]),
    "comma": (["1,5", "2", None], [1.5, 2.0, None]),
    "padded": (["01", "2", "3"], ["01", "2", "3"]),
    "long": (["12345678901234567890", "1", "2"], ["12345678901234567890", "1", "2"]),
    "endless": (["1e999", "1", "2"], ["1e999", "1", "2"]),
    "code": (["E11", "1", "2"], ["E11", "1", "2"]),
    "word": (["nan", "1", "2"], ["nan", "1", "2"]),
    "empty": ([None] * 3, [None] * 3),
    "*": (["7", "8", "9"], [7, 8, 9]),
}


@pytest.mark.parametrize("copies", [1, 4_000])
def test_short_and_tall_files_get_the_same_types(tmp_path, copies):
    written, expected = (
        pl.DataFrame({name: pair[side] * copies for name, pair in COLUMNS.items()}).cast(
            {pl.Null: pl.String}
        )
        for side in (0, 1)
    )
    written.write_csv(tmp_path / "a.csv")
    read = rt.read_frame(tmp_path / "a.csv")
    assert read.schema == expected.schema
    assert read.equals(expected)


def test_a_name_finds_its_column_unless_several_fit():
    table = rt.load({"Patient ID": [1], "a b": [2], "A_B": [3]})
    assert [table.find(name) for name in ("patient_id", "A_B", "a-b", "c")] == [
        "Patient ID", "A_B", None, None
    ]  # fmt: skip
