"""Input past a limit is refused before the memory that it asks for is taken."""

import gzip
import io
import zipfile

import numpy as np
import polars as pl
import pytest

import reticent as rt
from tests.robustness.places import STORED

# On top of the libraries. Most of these jobs would take gigabytes, or never end.
_MEMORY = 600 * 2**20
_UNIT = "--one-row-per-person"
_JOB = "{'name': 'n', 'parties': dict.fromkeys('abc', ''), "
_EACH = "dict.fromkeys('abc', 'many.csv')"
REFUSALS = {
    "settings": ("policy explain huge.toml", "4 MB"),
    "nested settings": ("policy explain nested.toml", "nested too deeply"),
    "row": ("summarize row.csv", "32 MB"),
    "columns": ("summarize wide.csv", "20,000"),
    "zipped table": ("summarize bomb.csv.gz", "250 times"),
    "zipped workbook": ("summarize bomb.xlsx", "250 times"),
    "sheet": ("summarize far.xlsx", "100,000,000"),
    "encodings": ("link deduplicate vast.npz -o pairs.csv", "damaged"),
    "hierarchy levels": ("rt.Hierarchy.read('deep.csv')", "64 levels"),
    "nested graph": ("rt.surprise.read_graph('deep.gml')", "32 deep"),
    "itemsets": ("rt.mine.itemsets([list(range(60))] * 2, min_count=1)", "20,000,000"),
    "rules": ("rt.mine.rules([list(range(60))] * 2, min_count=1)", "20,000,000"),
    "sequences": ("rt.mine.sequences([list(range(24))] * 2, min_count=1)", "5,000,000"),
    "pairs of rows": ("rt.mine.cluster('many.csv', k=2, columns='x', method='ward')", "20,000"),
    "scaling": ("rt.explore.mds('many.csv', columns=['x'])", "3,000"),
    "crosstab": ("cube many.csv --by a,b --pivot b", "5,000,000"),
    "table cells": (f"tabulate many.csv --by a,b,c {_UNIT} -o out", "500,000"),
    "noisy totals": (
        "query many.csv --ledger many.ledger --by x,y --count --epsilon 1",
        "5,000,000",
    ),
    "synthetic cells": (
        "rt.dp.synthesize('many.csv', ledger='many.ledger', epsilon=1, delta=1e-9, rows=10**10)",
        "250,000,000",
    ),
    "cell bounds": (
        "rt.tables.cell_bounds([{k: list(range(3000)), 'value': [1] * 3000} for k in 'abc'])",
        "10,000",
    ),
    "beliefs": ("rt.surprise.value_beliefs('broad.csv')", "1,000"),
    "blindfolded value": (
        "rt.link.encode({'id': [1], 'name': ['abcdefghijklmnopqrstuvwxyz0123456789']}, id='id', "
        "key=rt.link.new_key(), fields='name', level='blindfold')",
        "20",
    ),
    "joint groups": (
        f"rt.joint.trial({_JOB}'task': 'count', 'by': ['a', 'b', 'c'], 'variables': "
        f"{{k: {{'values': list(range(3000))}} for k in 'abc'}}}}, {_EACH})",
        "100,000",
    ),
    "policy rules": ("policy combine rules.toml rules.toml", "1,000 rules"),
}


def _workbook(path, sheet):
    with (
        zipfile.ZipFile(STORED / "tables" / "share" / "table.xlsx") as valid,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as made,
    ):
        for name in valid.namelist():
            content = valid.read(name)
            made.writestr(name, sheet(content) if name.endswith("sheet1.xml") else content)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("limits")
    rule = '[[allow]]\nrecipients = "*"\npurposes = "*"\ncolumns = "*"\nk = {}\n'
    texts = {
        "nested.toml": "never = " + "[" * 10**6,
        "rules.toml": "".join(rule.format(k) for k in range(2, 1002)),
        "wide.csv": "\n".join(",".join(f"{c}{n}" for n in range(30_000)) for c in ("c", "")),
        "broad.csv": "\n".join(",".join(f"{c}{n}" for n in range(1001)) for c in ("c", "", "1")),
        "deep.csv": ",".join(map(str, range(100_000))),
        "deep.gml": "graph [ " * 10**5,
    }
    for name, text in texts.items():
        (made / name).write_text(text)
    for name in ("huge.toml", "row.csv"):
        with (made / name).open("wb") as file:
            file.write(b"a,b\n" + b"x" * 40 * 2**20)
            file.truncate(2**30)  # The rest takes no room on the disk.
    (made / "bomb.csv.gz").write_bytes(gzip.compress((b"a" * 999 + b",b\n") * 4000) * 100)
    _workbook(made / "bomb.xlsx", lambda xml: xml + b" " * 130 * 2**20)
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    _workbook(made / "far.xlsx", lambda xml: xml.replace(b"</sheetData>", far))
    header = {"descr": "<u8", "fortran_order": False, "shape": (10**10,)}
    np.lib.format.write_array_header_1_0(array := io.BytesIO(), header)
    with zipfile.ZipFile(made / "vast.npz", "w") as archive:
        archive.writestr("tokens.npy", array.getvalue())
    rows = np.arange(45_000)
    codes = {"a": rows % 3000, "b": rows // 15, "c": rows * 7 % 3000, "x": rows, "y": rows}
    pl.DataFrame(codes).write_csv(made / "many.csv")
    columns = {name: {"bounds": [0, 10**5], "bins": 50_000} for name in "xy"}
    schema = {"one_row_per_person": True, "columns": columns}
    rt.dp.Ledger.create(made / "many.ledger", schema=schema, epsilon=9, delta=1e-6)
    return made


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_fits_in_little_memory(name, folder, in_child):
    command, limit = REFUSALS[name]
    # Sequential patterns are kept as they are found, so the limit itself takes room.
    memory = _MEMORY * (3 if name == "sequences" else 1)
    (outcome,) = in_child({"command": command, "folder": folder, "memory": memory})
    assert outcome.status == 2, outcome.said
    assert limit in outcome.said


def test_the_cap_holds(folder, in_child):
    command = f"rt.explore.mds(np.ones({2 * _MEMORY}, np.uint8))"
    (outcome,) = in_child({"command": command, "folder": folder, "memory": _MEMORY})
    assert "MemoryError" in outcome.said
