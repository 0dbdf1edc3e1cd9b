import pytest

from reticent.io.rows import read_rows


@pytest.mark.parametrize("separator", ";\t|")
def test_commas_in_labels_are_not_separators(tmp_path, separator):
    text = "1;[0,4];a, b, c;*\r\n\r\n;é;*;\r\n".replace(";", separator)
    (tmp_path / "h.csv").write_bytes(text.encode("cp1252"))
    assert read_rows(tmp_path / "h.csv") == [
        (1, ["1", "[0,4]", "a, b, c", "*"]),
        (3, ["", "é", "*"]),
    ]


def test_commas_separate_where_other_marks_are_rare_or_quoted(tmp_path):
    (tmp_path / "h.csv").write_text('a,"x;y",*\nb;c,"x;y",*\nd,*\n')
    rows = [cells for _, cells in read_rows(tmp_path / "h.csv")]
    assert rows == [["a", "x;y", "*"], ["b;c", "x;y", "*"], ["d", "*"]]
