"""Input past a limit is refused before the memory that it asks for is taken."""

import gzip
import io
import re
import shutil
import zipfile

import numpy as np
import polars as pl
import pytest

import reticent as rt
from reticent.core import limits
from tests.robustness.places import ROOT, STORED
from tests.robustness.refusals import OTHERS, REFUSALS

# On top of the libraries. Most of these jobs would take gigabytes, or never end.
_MEMORY = 600 * 2**20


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
        "predictors.toml": 'data = "many.csv"\none_row_per_person = true\n[columns]\na = "quasi"\n'
        + f'[[findings]]\nlinear = "a"\non = {list(map(str, range(51)))}',
        "nested.toml": "never = " + "[" * 10**6,
        "rules.toml": "".join(rule.format(k) for k in range(2, 1002)),
        "wide.csv": "\n".join(",".join(f"{c}{n}" for n in range(30_000)) for c in ("c", "")),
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
    shutil.copy(STORED / "cost.audit", made)
    return made


def test_every_limit_is_tried():
    assert REFUSALS.keys() | OTHERS.keys() == {name for name in vars(limits) if "MAX_" in name}


def test_the_manual_states_every_limit():
    rows = re.findall(
        r"\| ([\d,]+)( MB)?[^|]*\| `(MAX_\w+)`", (ROOT / "docs/limits.md").read_text()
    )
    stated = {name: int(size.replace(",", "")) << (20 if mb else 0) for size, mb, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if "MAX_" in name}


@pytest.mark.parametrize(
    ("name", "refusal"),
    [pytest.param(name, refusal, id=name) for name in REFUSALS for refusal in REFUSALS[name]],
)
def test_a_refusal_fits_in_little_memory(name, refusal, folder, in_child):
    limit = getattr(limits, name) if refusal.lowered is None else refusal.lowered
    attempt = {"folder": folder, "memory": _MEMORY, "lowered": {name: limit}}
    (outcome,) = in_child({"command": refusal.command, **attempt})
    assert outcome.status == refusal.status, outcome.said
    assert (refusal.says or f"{limit:,}") in outcome.said


def test_a_header_that_promises_a_vast_array_is_refused(folder, in_child):
    command = "link deduplicate vast.npz -o pairs.csv"
    (outcome,) = in_child({"command": command, "folder": folder, "memory": _MEMORY})
    assert (outcome.status, "damaged" in outcome.said) == (2, True)


def test_the_cap_holds(folder, in_child):
    command = f"rt.explore.mds(np.ones({2 * _MEMORY}, np.uint8))"
    (outcome,) = in_child({"command": command, "folder": folder, "memory": _MEMORY})
    assert "MemoryError" in outcome.said
