import json
import re
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import reticent as rt
from reticent.check.synthetic import Range, synthetic_failures
from reticent.dp.synthesis import sharing
from reticent.handover.manifest import checksum

COST = {"epsilon": 3, "delta": 1e-9}


def variation(first, second, names):
    shares = [
        side.select(names).with_columns(share=sign / side.height)
        for sign, side in ((1, first), (-1, second))
    ]
    return pl.concat(shares).group_by(names).sum()["share"].abs().sum() / 2


@pytest.mark.parametrize("method", ["mst", "aim"])
def test_rows_keep_types_spikes_and_relations(ledger_for, visits, declared, method):
    source = visits(20_000)
    result = rt.dp.synthesize(source, ledger=ledger_for(declared), method=method, **COST)
    table = result.table
    assert table.schema == source.schema
    assert table.height == pytest.approx(20_000, abs=200)
    assert not any(table.null_count().row(0))
    assert (table["cost"] == 0).mean() == pytest.approx(0.4, abs=0.02)
    assert table["cost"].round(2).equals(table["cost"])
    assert table["cost"].quantile(0.9) == pytest.approx(source["cost"].quantile(0.9), rel=0.1)
    assert (table.filter(ward="children")["age"] < 22).mean() > 0.9
    assert "epsilon 3, delta 1e-09" in str(result.guarantee)


def test_aim_finds_a_relation_that_no_pair_shows(ledger_for):
    a, b = np.random.default_rng(0).integers(0, 2, (2, 5000))
    source = pl.DataFrame({"a": a, "b": b, "c": a ^ b})
    ledger = ledger_for({name: {"values": [0, 1]} for name in "abc"})
    table = rt.dp.synthesize(source, ledger=ledger, method="aim", **COST).table
    assert (table["a"] ^ table["b"] == table["c"]).mean() > 0.95


@pytest.mark.parametrize(("method", "most"), [("mst", 0.055), ("aim", 0.05)])
def test_adult(public_data, ledger_for, method, most):
    sizes = json.loads((public_data / "synthesis/adult-domain.json").read_text())
    ledger = ledger_for({name: {"values": list(range(size))} for name, size in sizes.items()})
    source = pl.read_csv(public_data / "synthesis/adult.csv")
    result = rt.dp.synthesize(source, ledger=ledger, epsilon=1, delta=1e-9, method=method)
    counted = np.mean([variation(source, result.table, pair) for pair in combinations(sizes, 2)])
    assert counted < most
    assert rt.dp.evaluate_synthetic(source, synthetic=result).distances[2] == pytest.approx(counted)


@pytest.mark.parametrize("method", ["mst", "aim"])
@pytest.mark.parametrize(("size", "epsilon"), [(0, 1), (1, 1e-6), (3, 1e5)])
def test_tiny_tables_and_extreme_budgets(
    tmp_path, ledger_for, visits, declared, size, epsilon, method
):
    shared = rt.dp.share_synthetic(
        visits(size),
        tmp_path / "out",
        ledger=ledger_for(declared),
        epsilon=epsilon,
        method=method,
        holdout=visits(size),
        findings=[{"mean": "age", "by": "ward"}],
    )
    assert shared.table.height >= 1
    assert shared.synthetic.swamped or size == 3
    assert shared.evaluation.attacks == ()


def test_missing_values_are_kept_and_one_column_is_enough(tmp_path, ledger_for, declared):
    source = pl.DataFrame({"Ward": ["eyes", "?", None, "heart"] * 500})
    ledger = ledger_for(declared, missing=["?"])
    rt.dp.share_synthetic(source, tmp_path / "out", ledger=ledger, columns="ward", rows=400, **COST)
    lines = (tmp_path / "out/share/data.csv").read_text().splitlines()
    assert (lines[0], len(lines)) == ("Ward", 401)
    assert lines.count('""') == pytest.approx(200, abs=10)


def test_the_command_writes_the_source_s_format_and_a_report(
    reticent, tmp_path, ledger_for, visits, declared
):
    for name, seed in (("data", 0), ("holdout", 1)):
        frame = visits(6000, seed).rename({"age": "AGE"})
        frame = frame.with_columns(id=pl.int_range(6000) // 3 + 1990 * seed, note=pl.lit("secret"))
        frame.write_csv(tmp_path / name, separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    (tmp_path / "findings.toml").write_text('[[findings]]\nmean = "age"\nby = "ward"\n')
    ledger, out = ledger_for(declared, person="id", max_rows_per_person=2), tmp_path / "out"
    arguments = ["synthesize", tmp_path / "data", "--ledger", ledger.path, "-o", out]
    arguments += ["--epsilon", 30, "--delta", 1e-9, "--holdout", tmp_path / "holdout"]
    done = reticent(*arguments, "--findings", tmp_path / "findings.toml")
    assert (done.status, done.err) == (0, "")
    assert sorted(file.name for file in (out / "share").iterdir()) == ["README.html", "data.csv"]
    header, *lines = (out / "share/data.csv").read_text().splitlines()
    assert header == "AGE;ward;cost;day"
    assert all(re.fullmatch(r"\d+;[a-z]+;\d+(,\d\d?)?;\d\d\.\d\d\.2024", line) for line in lines)
    manifest = json.loads((out / "internal/manifest.json").read_text())
    assert (manifest["rows_in"], manifest["rows_capped"]) == (6000, 2000)
    assert manifest["rows_out"] == len(lines) == pytest.approx(4000, abs=100)
    assert manifest["findings"] == [{"title": "Mean of age by ward", "held": True}]
    assert [attack["auc"] for attack in manifest["membership"]] == pytest.approx([0.5] * 2, abs=0.1)
    assert "10 people" in (out / "internal/report.html").read_text()
    assert not re.search("6,000|secret", (out / "share/README.html").read_text() + done.out)
    assert reticent(*arguments).status == 2
    assert ledger.statement().table.height == 1


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_labels_stay_text(tmp_path, ledger_for, format):
    labels = ["=1+1", "<b>x</b>", 'a,"b"\nc', "007", "é"]
    source = pl.DataFrame({"*": labels * 400, "@n": [-1.5, 2.0] * 1000})
    ledger = ledger_for({"*": {"values": labels}, "@n": {"bounds": [-5, 5]}}, encoding="cp1252")
    rt.dp.share_synthetic(source, tmp_path / "out", ledger=ledger, format=format, **COST)
    written = getattr(pl, f"read_{format}")(tmp_path / f"out/share/data.{format}")
    guard = "'" * (format == "csv")
    assert written.columns == ["*", guard + "@n"]
    assert set(written.to_series()) == {guard + labels[0], *labels[1:]}
    assert len(rt.verify(tmp_path / "out/share").checked) == 2
    assert "<b>x" not in (tmp_path / "out/share/README.html").read_text()


def test_the_membership_test_catches_copied_rows(ledger_for, visits, declared):
    source = visits(300)
    honest = rt.dp.synthesize(source, ledger=ledger_for(declared), epsilon=0.5)
    copied = rt.dp.Synthetic(
        **{**vars(honest), "table": source, "marginals": (("age", "cost", "day"),)}
    )
    for synthetic, least, most in ((honest, 0.38, 0.62), (copied, 0.65, 1)):
        found = rt.dp.evaluate_synthetic(source, synthetic=synthetic, holdout=visits(600, 1))
        assert [least < attack.auc <= most for attack in found.attacks] == [True, True]
    assert found.table["distance"].max() == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "gan"}, "method cannot be"),
        ({"rows": 0}, "rows must be"),
        ({"rows": 10**12}, "rows must be"),
        ({"epsilon": -1}, "epsilon must be"),
        ({"columns": ["wart"]}, "Did you mean 'ward'"),
        ({"columns": ["job"]}, "unknown to the schema"),
        ({"format": "doc"}, "format cannot be"),
        ({"holdout": "absent.csv"}, "no file"),
        ({"holdout": pl.DataFrame({"age": [1]})}, "no column"),
        ({"findings": [{"mean": "ward"}]}, "only numbers"),
        ({"findings": [{"mean": "height"}]}, "no column"),
        ({"findings": [{"median": "age"}]}, "not a known key"),
    ],
)
def test_a_faulty_request_costs_nothing(tmp_path, ledger_for, visits, declared, arguments, message):
    ledger = ledger_for({**declared, "job": {"values": "unknown"}})
    arguments = {"columns": list(declared), **COST, **arguments}
    with pytest.raises(rt.InputError, match=message):
        rt.dp.share_synthetic(visits(9), tmp_path / "out", ledger=ledger, **arguments)
    assert ledger.statement().table.is_empty()
    assert not (tmp_path / "out").exists()


def test_a_file_with_a_foreign_value_is_not_shared(
    monkeypatch, tmp_path, ledger_for, visits, declared
):
    drawn = sharing.Request.fulfil

    def leaking(request, source):
        result = drawn(request, source)
        result.table[0, "ward"] = "a private word"
        return result

    monkeypatch.setattr(sharing.Request, "fulfil", leaking)
    with pytest.raises(rt.PrivacyError, match="'ward' has a value"):
        rt.dp.share_synthetic(visits(99), tmp_path / "out", ledger=ledger_for(declared), **COST)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("cell", ["10.1", "-1", "nan", "ten"])
def test_the_check_refuses_a_number_out_of_bounds(cell):
    assert synthetic_failures(pl.DataFrame({"n": ["5", cell]}), {"n": Range(0, 10)}, 2)
    assert not synthetic_failures(pl.DataFrame({"n": ["5", None]}), {"n": Range(0, 10)}, 2)


@pytest.mark.parametrize("part", ["", "share"])
def test_verify_takes_the_folder_and_looks_past_checksums(
    reticent, tmp_path, ledger_for, visits, declared, part
):
    out = tmp_path / "out"
    rt.dp.share_synthetic(visits(900), out, ledger=ledger_for(declared, decimal=","), **COST)
    done = reticent("verify", out / part)
    assert done.status == 0
    assert "no value outside the public schema" in done.out
    assert "The guarantee itself" in done.out
    data, page, manifest = (
        out / name for name in ("share/data.csv", "share/README.html", "internal/manifest.json")
    )
    sums = [checksum(data), checksum(page)]
    data.write_text(data.read_text().replace("eyes", "a private word", 1))
    assert "was changed" in reticent("verify", out / part).err
    page.write_text(page.read_text("utf-8").replace(sums[0], checksum(data)), "utf-8")
    forged = manifest.read_text().replace(sums[0], checksum(data)).replace(sums[1], checksum(page))
    manifest.write_text(forged)
    done = reticent("verify", out / part)
    assert (done.status, "'ward' has a value" in done.err) == (1, True)
