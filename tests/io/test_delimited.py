import csv
import gzip
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.core.errors import InputError
from reticent.io import source
from reticent.io.load import load, read_frame

HEADER = "name,zip,weight,ward\n"
BODY = "Zoë,01104,70.5,NA\nJosé,02139,1081.25,East\nAl,10001,,East\n"
CLEAN = HEADER + BODY
ROWS = [
    ("Zoë", "01104", "70.5", "NA"),
    ("José", "02139", "1081.25", "East"),
    ("Al", "10001", None, "East"),
]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SAME = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode("cp1252"), mtime=0),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "grouped with points": EUROPEAN.replace("1081", "1.081"),
    "grouped with commas": CLEAN.replace("1081.25", '"1,081.25"'),
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Ward report\n" + CLEAN,
    "title with a comma": "Ward report, spring\n\n" + CLEAN,
    "padded title": "Ward report,,,\n,,,\n" + CLEAN,
    "title over semicolons": "Wards, beds, and more, 2026\n" + EUROPEAN,
    "total": CLEAN + "Total,,1151.75,\n",
    "short total": CLEAN + "\nTOTAL,3\n",
    "footnote": CLEAN + "\nSource: the ward\n",
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing on rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing on header": HEADER.replace("\n", ",\n") + BODY,
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "spaces": CLEAN.replace(",", " , ").replace("José", ' "José"').replace("NA", '"NA" '),
    "units row": HEADER + ",,kg,\n" + BODY,
    "accents as two characters": CLEAN.replace("é", "e\u0301"),
    "repeated header": CLEAN.replace("Al,", HEADER + "Al,"),
}


@pytest.mark.parametrize("expect", [(), ("ZIP", "Ward")])
@pytest.mark.parametrize("variant", SAME)
def test_a_variant_reads_as_the_clean_file(saved, variant, expect):
    frame = load(saved(SAME[variant]), expect=expect).frame
    assert frame.columns == ["name", "zip", "weight", "ward"]
    assert frame.rows() == ROWS
    assert all(isinstance(dtype, pl.Categorical) for dtype in frame.dtypes)


REFUSED = {
    "short row": (CLEAN.replace(",02139", ""), "row 3: 3 cells"),
    "short last row": (CLEAN + "Mary Ann\n", "row 5: 1 cell "),
    "long row": (CLEAN.replace("José", "José, Jr"), "row 3: 5 cells"),
    "long row ending empty": (CLEAN + "Li, Bo,10001,60,\n", "row 5: 5 cells"),
    "long and short": (CLEAN.replace("NA", "NA,").replace(",02139", ""), "row 2: 5 cells"),
    "short header": ("name,zip,weight\n" + BODY, "row 2: 4 cells"),
    "commas in one column": ("name\nDíaz, José\nLi, Bo\n", "row 2: 2 cells"),
    "unclosed quote": (CLEAN.replace("José", '"José'), "row 3: a quote"),
    "two stray quotes": (CLEAN.replace("Zoë", '"Zoë').replace("Al", 'Al"'), "row 2: a stray"),
    "doubtful total": ("name,n\nJosé,1\nAl,2\nTotal,9\n", "row 4 is labelled as a total"),
    "duplicate names": (CLEAN.replace("ward", "zip"), "columns 2 and 4"),
    "no header": (BODY.replace("NA", "East"), "Add a header"),
    "mixed encodings": (CLEAN.encode() + "Noël,1,2,x\n".encode("cp1252"), "mixes"),
    "empty": ("", "is empty"),
    "only blanks": ("\n \n", "no table"),
    "binary": (bytes(range(256)), "not text"),
    "cut gzip": (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
    "not a workbook": (b"PK\x03\x04 and no more", "workbook"),
    "not parquet": (b"PAR1 and no more", "Parquet"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_fault_is_named_without_quoting_a_cell(saved, fault):
    content, message = REFUSED[fault]
    with pytest.raises(InputError, match=message) as raised:
        load(saved(content))
    assert "data.csv" in str(raised.value)
    assert "José" not in str(raised.value)


def test_paths_are_taken_literally(saved, tmp_path):
    assert load(saved(CLEAN, "a[1].csv")).frame.rows() == ROWS
    with pytest.raises(InputError, match="no file"):
        load(tmp_path / "*.csv")
    with pytest.raises(InputError, match="folder"):
        load(tmp_path)


def test_a_file_that_unpacks_without_end_is_refused(saved, monkeypatch):
    monkeypatch.setattr(source, "FREELY_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks"):
        load(saved(gzip.compress(b"a,b\n" * 500_000)))


def test_a_bomb_is_refused_before_any_of_it_is_kept(saved, monkeypatch):
    monkeypatch.setattr(source, "FREELY_UNPACKED_BYTES", 2**21)
    monkeypatch.setattr(source, "BLOCK_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks"):
        next(source.raw_blocks(saved(gzip.compress(b"a,b\n" * 10**6))))
    assert len(load(saved(gzip.compress(b"a,b\n" + b"1,2\n" * 400_000)))) == 400_000


def test_rows_keep_their_numbers_and_notes_say_what_was_left_out(saved):
    table = load(saved('Report\n\nname,n\n"Al\nB",1\n\nCy,2\nTotal,3\n'))
    assert [table.origin.row_number(row) for row in range(len(table))] == [4, 7]
    assert "row 3" in table.notes[0]
    assert "Row 8 is a total" in table.notes[1]


@pytest.mark.parametrize(
    "content",
    [
        "surgery,cost\nTotal,1\nPartial,2\nTotal,3\n",
        "surgery,side,cost\nPartial,left,1\nPartial,left,2\nTotal,right,3\n",
        "name,n\nAl,1\nBo,2\nCy,3\n",
        "name,city\n\nAl,Paris\nBo,Rome\n",
        ",city\nAl,Paris\nBo,Rome\nCy,Oslo\n",
        'name,height\nAl,5" tall\nBo,6\nCy,7" tall\n',
        "a,b\nx^y,1\nx,2\nx,3\n",
    ],
)
def test_data_is_not_mistaken_for_trimmings(saved, content):
    table = load(saved(content))
    assert table.frame.rows() == [
        tuple(line.split(",")) for line in content.splitlines()[1:] if line
    ]
    assert not table.notes


@pytest.mark.parametrize(
    ("content", "cells", "noted"),
    [
        ("a;b\n1,234;x\n2,345;y\n", ["1,234", "2,345"], True),
        ("a;b\n1,234;0,5\n2,345;1\n", ["1.234", "2.345"], False),
        ("a;b\n1.234;0,5\n12;1\n", ["1234", "12"], False),
        ("a;b\n1,2;x\n1,2,3;y\n", ["1,2", "1,2,3"], False),
        ("a;b\n1.2.2020;0,5\n3.4.2021;1\n", ["1.2.2020", "3.4.2021"], False),
        ("a\n1,5\n2,25\n", ["1.5", "2.25"], False),
    ],
)
def test_marks_in_numbers_follow_the_evidence(saved, content, cells, noted):
    table = load(saved(content))
    assert table.frame["a"].to_list() == cells
    assert bool(table.notes) == noted


def test_missing_codes_match_in_any_case(saved):
    table = load(saved("a,b\n n/a ,-99.0\nNA,999.0\n"), missing=["N/A", "-99", "999"])
    assert table.frame.rows() == [(None, None), ("NA", "999.0")]


def test_read_frame_types_numbers_but_not_codes(saved):
    frame = read_frame(saved(f"n,x,zip,id,t\n1,1.5,01104,{'9' * 20},nan\n,2,2139,1,2\n"))
    assert frame.dtypes == [pl.Int64, pl.Float64, pl.String, pl.String, pl.String]
    assert frame.rows() == [(1, 1.5, "01104", "9" * 20, "nan"), (None, 2.0, "2139", "1", "2")]


@given(
    rows=st.lists(st.lists(st.text('xé" ;\n', max_size=5), min_size=3, max_size=3), max_size=25),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    block=st.sampled_from([30, 60, 1000]),
)
def test_any_block_size_gives_what_was_written(tmp_path_factory, rows, quoting, ending, block):
    rows = [[f"k{number}", *row] for number, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator=ending).writerows([list("abcd"), *rows])
    path = tmp_path_factory.mktemp("blocks") / "data.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "BLOCK_BYTES", block)
        table = load(path, expect=["a", "b"])
    assert table.frame.rows() == [tuple(cell.strip() or None for cell in row) for row in rows]
    lines = text.getvalue().split("\n")
    for row, cells in enumerate(rows):
        assert cells[0] in lines[table.origin.row_number(row) - 1]


@given(st.text('ab1,;"\r\n \t.', max_size=40))
def test_any_text_gives_a_table_or_our_own_error(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("junk") / "data.csv"
    path.write_bytes(text.encode())
    try:
        outcome = load(path).origin.name
    except InputError as error:
        outcome = str(error)
    assert outcome.startswith("data.csv")


def test_diabetes_reads_as_polars_reads_it(public_data):
    path = public_data / "health" / "diabetes130.csv.gz"
    assert load(path).frame.cast(pl.String).equals(pl.read_csv(path, infer_schema=False))


@pytest.mark.parametrize("other", ["2,plain\n", '2, "padded" \n'])
def test_a_quoted_cell_reads_the_same_whatever_the_other_rows(tmp_path, other):
    path = tmp_path / "data.csv"
    path.write_text('n,text\n1,"a,"""" ,b"\n' + other)
    assert load(path).frame["text"].to_list() == ['a,"" ,b', other[2:].strip(' "\n')]
