import hashlib
import json
import zipfile
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent as rt
from benchmarks.cases.people import two_files
from reticent.io.load import load
from reticent.link.encodings import FILE, LEVELS
from reticent.link.fields import read_fields
from reticent.link.sublists import sublists_of


def column(*cells):
    return {"id": list(range(len(cells))), "x": list(cells)}


def spelled(kind, *cells, order=None):
    (field,) = read_fields(load(column(*cells)), [f"x:{kind}"], order)
    return field.column.to_text().to_list()


def in_source_order(encoding):
    name = {"blindfold": "values", "exact": "exact"}.get(encoding.encodings.level, "filters")
    return encoding.encodings.arrays[name][np.argsort(encoding.source_rows)].tolist()


@pytest.mark.parametrize("level", LEVELS)
def test_case_accents_and_empty_cells_encode_alike(encode, level):
    cells = column("Jose", "JOSE", "José", " Jose\u0301 ", None, "", "Josie")
    rows = in_source_order(encode(cells, "x", level=level))
    assert rows[0] == rows[1] == rows[2] == rows[3] != rows[6]
    assert rows[4] == rows[5] != rows[0]


def test_one_spelling():
    assert set(spelled("text", "O'Brien", "o’brien", "O Brien", "OʼBrien")) == {"obrien"}
    assert spelled("text", "Groß", "Søren", "Łukasz", "İpek", "王 伟", "कि", "-") == [
        *("gross", "soren", "lukasz", "ipek", "王伟", "कि", None)
    ]
    assert set(spelled("code", "01104", "1104", "1104.0")) == {"1104"}
    assert set(spelled("code", "SW1A 1AA", "sw1a1aa")) == {"sw1a1aa"}


@given(
    st.dates(date(1900, 1, 1), date(2030, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%Y/%m/%d 10:30"]),
)
def test_date_spellings(day, form):
    assert spelled("date", day.strftime(form), None, order="dmy") == [f"{day:%Y%m%d}", None]


def test_a_mistyped_date_is_encoded_as_typed():
    cells = "1990-02-31", "31/02/1990", "19901345", "unknown", "0000-00-00", *["25/12/1990"] * 6
    assert spelled("date", *cells)[:6] == [
        "19900231",
        "19900231",
        "19901345",
        None,
        None,
        "19901225",
    ]


def test_the_order_of_day_and_month_is_read_or_asked_for():
    assert spelled("date", "01/02/1990", "25/12/1990", *["12/25/1990"] * 30)[0] == "19900102"
    assert spelled("date", "01/02/1990", order="dmy") == ["19900201"]
    with pytest.raises(rt.InputError, match="date_order"):
        spelled("date", "01/02/1990")
    with pytest.raises(rt.InputError, match="not dates"):
        spelled("date", *map(str, range(32000, 32010)))


@given(st.lists(st.none() | st.text(max_size=12), min_size=1, max_size=4), st.sampled_from(LEVELS))
def test_any_text_is_encoded_the_same_in_any_file(encode, cells, level):
    try:
        whole, alone = (encode(column(*part), "x", level=level) for part in (cells, cells[:1]))
    except rt.InputError as error:
        assert level == "blindfold", error  # noqa: PT017
        return
    if level == "blindfold":
        assert set(alone.encodings.sublists.digests) <= set(whole.encodings.sublists.digests)
    else:
        assert in_source_order(whole)[0] == in_source_order(alone)[0]


def test_the_filter_is_the_documented_one(encode, key):
    """Stored encodings depend on every step here: a change needs a new format version."""
    secret = hashlib.blake2b(b"1/record/text/record/text", key=key.secret, digest_size=32).digest()
    expected = 0
    for (a, b), draws in zip([" a", "al", "l "], [170, 171, 171], strict=True):
        stream = hashlib.shake_256(secret + (ord(a) << 21 | ord(b)).to_bytes(8, "little"))
        for bit in np.frombuffer(stream.digest(2 * draws), "<u2").tolist():
            expected |= 1 << bit % 1024
    assert (
        int.from_bytes(encode(column("Al"), "x").encodings.filters.tobytes(), "little") == expected
    )


def test_peter_has_fifteen_sublists(encode):
    parts = sublists_of("peter")
    assert parts[:5] == [("er",), ("et",), ("pe",), ("te",), ("er", "et")]
    assert parts[-1] == ("er", "et", "pe", "te")
    stored = encode(column("peter"), "x", level="blindfold").encodings.sublists
    assert np.bincount(stored.lengths).tolist() == [0, 4, 6, 4, 1]
    assert len(set(stored.digests)) == len(parts) == 15


def test_sublists_are_bounded(encode):
    with pytest.raises(rt.InputError, match=r"row 2.*20 bigrams"):
        encode(column("al", "a" * 22), "x", level="blindfold")
    with pytest.raises(rt.InputError, match="10,000,000"):
        encode(column(*(f"{n:x<21}" for n in range(11))), "x", level="blindfold")


@pytest.mark.parametrize("level", LEVELS)
def test_share_holds_nothing_of_the_source(encode, key, level, tmp_path):
    data = two_files(60).left.with_columns(id="patient" + pl.col("id").cast(pl.String))
    first, second = (encode(data, ["surname"], level=level) for _ in range(2))
    assert first.share(tmp_path).share == tmp_path / "share"
    shared = b"".join(file.read_bytes() for file in (tmp_path / "share").iterdir())
    long_names = [name.encode() for name in data["surname"] if len(name) > 6]
    for secret in (key.secret, key.secret.hex().encode(), b"patient", b"surname", *long_names):
        assert secret not in shared
    assert not set(first.table["token"]) & set(second.table["token"])
    assert list(range(60)) != first.source_rows.tolist() != second.source_rows.tolist()
    assert pl.read_csv(tmp_path / "internal/tokens.csv").equals(first.table)
    stored = rt.link.Encodings.read(tmp_path / "share")
    assert all(
        (stored.arrays[name] == array).all() for name, array in first.encodings.arrays.items()
    )
    for words in ("pseudonymous", "never reach a key holder", "The linker learns"):
        assert words in str(first.guarantee)
        assert words.encode() in shared
    assert "frequency attack" in (tmp_path / "internal/report.html").read_text("utf-8")


def test_encodings_that_fail_their_check_are_not_shared(encode, tmp_path):
    encoding = encode(column("a", "b"), "x")
    leaking = replace(
        encoding.encodings, arrays={**encoding.encodings.arrays, "rows": np.arange(2)}
    )
    with pytest.raises(rt.PrivacyError, match="rows"):
        replace(encoding, encodings=leaking).share(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_frequency_attack(encode):
    names = column(*["ann"] * 5, *["bob"] * 3, "cy", "di")
    # Ann and Bob have their own ranks; the two others are each guessed half the time.
    assert encode(names, "x", level="field").frequency_attack().row(0) == ("x", 0.9, 0.5)
    common = pl.Series(["maria"] * 300 + ["wei"] * 200 + [None] * 500)
    data = two_files(1000).left.with_columns(
        given_name=common.fill_null(two_files(1000)[0]["suburb"])
    )
    guessed = encode(data).frequency_attack()["guessed"]
    assert guessed[0] >= 0.5
    assert guessed[2] < 0.02


def test_key_files(key, tmp_path):
    path = tmp_path / "project.key"
    key.save(path)
    line = path.read_text()
    assert path.stat().st_mode & 0o077 == 0
    assert key.secret.hex() not in repr(key)
    assert rt.link.new_key() != rt.link.new_key()
    with pytest.raises(rt.InputError, match="exists"):
        rt.link.new_key().save(path)
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(line + "\r\n", encoding)
        assert rt.link.Key.read(path) == key
    wrong = {"damaged": line.replace("0a", "0b"), "version 2": line.replace(":1:", ":2:")}
    for message, text in {**wrong, "not a linkage key": "hunter2"}.items():
        path.write_text(text)
        with pytest.raises(rt.InputError, match=message):
            rt.link.Key.read(path)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"id": [1, 1], "x": ["a", "b"]}, {}, "same id"),
        ({"id": [1, None], "x": ["a", "b"]}, {}, "row 2.*missing"),
        (column(), {}, "no rows"),
        (column("a" * 257), {}, "256"),
        (column("a"), {"fields": "x:dat"}, "Did you mean 'date'"),
        (column("a"), {"fields": ["x", "X"]}, "twice"),
        (column("a"), {"fields": []}, "1 to 16"),
        (column("a"), {"level": "row"}, "level"),
        (column("a"), {"key": "hunter2"}, "^There is no such key file"),
    ],
)
def test_bad_input(encode, data, options, message):
    with pytest.raises(rt.InputError, match=message):
        encode(data, **{"fields": "x", **options})


@pytest.fixture(scope="module")
def stored(encode, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    encode(column("peter", "anna"), "x", level="blindfold").encodings.write(folder)
    return folder / FILE


@given(st.data())
def test_a_damaged_file_is_refused_or_read_whole(stored, data):
    whole = stored.read_bytes()
    at = data.draw(st.integers(0, len(whole) - 1))
    damaged = stored.with_name("damaged.npz")
    rest = data.draw(st.sampled_from([b"", whole[at + 1 :]]))
    damaged.write_bytes(whole[:at] + data.draw(st.binary(min_size=1, max_size=1)) + rest)
    try:
        read = rt.link.Encodings.read(damaged)
    except rt.InputError:
        return
    assert (read.sublists.digests == np.load(stored)["digests"]).all()


def test_files_that_would_mislead_the_kernels_are_refused(stored, tmp_path):
    arrays = dict(np.load(stored))
    later = {**json.loads(arrays["header"].tobytes()), "format_version": 2}
    changes = [
        ({"values": arrays["values"] + np.int32(9)}, "damaged"),
        ({"starts": arrays["starts"][::-1]}, "damaged"),
        ({"tokens": arrays["tokens"][:1]}, "damaged"),
        ({"header": np.frombuffer(json.dumps(later).encode(), np.uint8)}, "version 2"),
    ]
    for change, message in changes:
        np.savez(tmp_path / FILE, **{**arrays, **change})
        with pytest.raises(rt.InputError, match=message):
            rt.link.Encodings.read(tmp_path)
    with zipfile.ZipFile(tmp_path / FILE, "w") as archive, archive.open("tokens.npy", "w") as file:
        header = {"descr": "<u8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(rt.InputError, match="damaged"):
        rt.link.Encodings.read(tmp_path)
