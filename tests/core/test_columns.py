import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.columns import encode
from reticent.core.grouping import group


@given(
    st.lists(st.none() | st.text("ab 0é", max_size=3)), st.sampled_from([pl.String, pl.Categorical])
)
def test_encoding_keeps_every_cell(cells, dtype):
    column = encode(pl.Series("c", cells, dtype))
    tidy = [(cell or "").strip() or None for cell in cells]
    assert column.to_text().to_list() == column.to_enum().to_list() == tidy
    assert column.values.to_list() == sorted(set(tidy), key=lambda cell: (cell is None, cell))


def test_numbers_are_spelled_as_in_a_file():
    cells = pl.Series([39.0, float("nan"), 2.5, -0.0, None])
    assert encode(cells).to_text().to_list() == ["39", None, "2.5", "0", None]


@given(
    st.lists(st.tuples(*[st.sampled_from([0, 1, 2**20 - 1])] * 5), min_size=1),
    st.integers(1, 5),
)
def test_grouping_tells_all_combinations_apart(rows, width):
    rows = [row[:width] for row in rows]
    columns = [column.cast(pl.Int32).to_numpy() for column in pl.DataFrame(rows, orient="row")]
    groups = group(columns, [2**20] * width)
    distinct = list(dict.fromkeys(rows))
    assert groups.ids.tolist() == [distinct.index(row) for row in rows]
    assert [rows[at] for at in groups.first] == distinct
