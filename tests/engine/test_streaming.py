"""What holds on any engine, tried on the one that needs no Java."""

import hashlib
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import reticent as rt
from reticent.algebra.ops import relational as ops
from reticent.engine import delimited, grouping, large, streamed
from reticent.protect import large_screening
from reticent.publish import large_release

ALONE = "one_row_per_person = true"


def same_rows(left, right):
    assert_frame_equal(left, right, check_row_order=False)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(large, "_MOST_BLOCK_ROWS", 300)
    monkeypatch.setattr(large, "_ROWS_SENT_AT_ONCE", 1)
    monkeypatch.setattr(large_screening, "SAMPLE_ROWS", 1000)


@pytest.fixture
def single(visits):
    return visits.frame.with_columns(pid=pl.int_range(pl.len()))


@pytest.fixture
def release(make, tmp_path):
    def run(frame, top=ALONE, privacy="k = 5", **columns):
        recipe = make.recipe(tmp_path / "recipe.toml", top, privacy, **columns)
        return rt.release(recipe, tmp_path / "out", data=make.folder(frame, tmp_path / "data"))

    return run


@pytest.mark.parametrize(
    ("top", "privacy", "models"),
    [
        (ALONE, "k = 40", "entropy_l = 2.2"),
        (ALONE, 'k = 7\nobjective = "discernibility"', "t = 0.1"),
        (ALONE, "k = 9\nmax_group_dropped = 0.2", "recursive_cl = [2, 2]"),
        ('person = "pid"', "k = 11\nmax_dropped = 0.2", "probabilistic_l = 1.8, t = 0.2"),
    ],
)
def test_every_standard_gives_the_release_of_memory(
    top, privacy, models, small_blocks, visits, single, release, tmp_path
):
    frame = single if top == ALONE else visits.frame
    done = release(frame, top, privacy, illness=f'{{ role = "sensitive", {models} }}')
    frame.write_parquet(tmp_path / "one.parquet")
    expected = rt.release(
        tmp_path / "recipe.toml", tmp_path / "memory", data=tmp_path / "one.parquet"
    )
    for name in ("levels", "loss", "discernibility", "rows_dropped"):
        assert getattr(done, name) == getattr(expected, name)
    same_rows(done.table, expected.table)
    assert rt.verify(tmp_path / "out").complete
    assert not rt.verify(done.share).complete


def test_rows_are_shuffled_afresh(small_blocks, single, make, tmp_path):
    frame = single.with_columns(cost=pl.int_range(pl.len()))
    recipe = make.recipe(tmp_path / "r.toml", ALONE, cost='{ role = "keep", accept = "a test" }')
    data = make.folder(frame, tmp_path / "data")
    orders = [rt.release(recipe, tmp_path / n, data=data).table["cost"].cast(int) for n in "ab"]
    assert orders[0].sort().equals(orders[1].sort())
    for other in (orders[1], np.arange(len(orders[0])), orders[0].shift(1, fill_value=0)):
        assert abs(np.corrcoef(orders[0], other)[0, 1]) < 0.1


def test_a_task_that_runs_again_routes_as_before(single):
    routing = grouping.at_random()
    assert (routing(single, 3) == routing(single, 3)).all()
    assert not np.intersect1d(routing(single, 3), routing(single, 4)).size
    assert not np.intersect1d(routing(single, 3), grouping.at_random()(single, 3)).size


ROW = pl.int_range(pl.len())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"ward": pl.when(ROW == 5432).then(pl.lit("x@example.org")).otherwise("ward")}, "e-mail"),
        ({"ward": ROW.shuffle(1) + 10}, "it counts up"),
        ({"cost": pl.when(ROW % 40 == 0).then(pl.col("age") * 12)}, "gives back"),
    ],
)
def test_the_screening_sees_what_a_sample_would_miss(
    change, reason, small_blocks, single, release, tmp_path
):
    with pytest.raises(rt.PrivacyError, match=reason):
        release(single.with_columns(**change))
    assert not (tmp_path / "out").exists()


def test_a_few_people_with_many_rows_are_screened(small_blocks, visits, release, monkeypatch):
    monkeypatch.setattr(large_screening, "SAMPLE_ROWS", 600)
    who = ROW % 60
    frame = visits.frame.with_columns(
        pid=who + 1000, age=who + 20, cost=2007 - who, sex=pl.lit("F"), region=pl.lit("N")
    )
    with pytest.raises(rt.PrivacyError, match="gives back the coarsened column 'age'"):
        release(frame, 'person = "pid"', illness='"drop"')


def test_the_sample_is_sized_by_the_rows_that_are_left(single, make, tmp_path):
    rows = rt.source(
        streamed(single.with_columns(cost=2027 - pl.col("age"))), one_row_per_person=True
    )
    chosen = replace(rows.pipe(ops.select, where=rt.col("age") > 20).run(), rows=10**10)
    with pytest.raises(rt.PrivacyError, match="gives back the coarsened column 'age'"):
        rt.release(make.recipe(tmp_path / "r.toml", ALONE), tmp_path / "out", data=chosen)


def test_share_holds_nothing_else_and_verify_sees_what_is_added(single, release, tmp_path):
    def rare(name):
        return pl.when(ROW == 7).then(pl.lit("Atlantis")).otherwise(name).cast(pl.Categorical)

    done = release(single.with_columns(age=40, region=rare("region"), ward=rare("ward")))
    assert {path.name for path in done.share.iterdir()} == {"README.html", "data", "data.sha256"}
    assert "Atlantis" not in done.table["ward"]
    for path in (done.share / "README.html", *done.data.iterdir()):
        assert b"Atlantis" not in path.read_bytes()
    assert ">data.sha256<" not in (done.share / "README.html").read_text("utf-8")
    (done.share / "data copy.csv").touch()
    for folder in (tmp_path / "out", done.share):
        with pytest.raises(rt.PrivacyError, match=r"data copy\.csv was added"):
            rt.verify(folder)


def test_a_job_in_memory_refuses_a_large_table(single):
    with pytest.raises(rt.InputError, match="does not take a large table"):
        rt.anonymize(streamed(single), quasi=["age"], one_row_per_person=True)


def test_a_number_that_repeats_in_another_file_is_noticed(small_blocks, single, make, tmp_path):
    ids = "P" + (ROW % 3000 + 100_000).cast(pl.String)
    data = make.folder(single.with_columns(patient_id=ids), tmp_path / "data")
    recipe = make.recipe(tmp_path / "recipe.toml", ALONE, patient_id='"drop"')
    with pytest.raises(rt.PrivacyError, match="looks like a person's number"):
        rt.release(recipe, tmp_path / "out", data=data)


@pytest.mark.parametrize(
    "fault",
    [
        lambda block: pl.concat([block[1:], block[-1:]]),
        lambda block: block.with_columns(pl.col("cost").reverse()),
        lambda block: block.with_columns(pl.col("age").reverse()),
        lambda block: block[:-1],
    ],
)
def test_the_check_catches_a_faulty_rewrite(fault, single, release, tmp_path, monkeypatch):
    right = large_release._relabelled
    monkeypatch.setattr(large_release, "_relabelled", lambda *given: right(*given).map(fault))
    with pytest.raises(rt.PrivacyError, match="independent check failed"):
        release(single)
    assert not (tmp_path / "out").exists()


def test_verify_recounts_though_every_checksum_fits(single, release, tmp_path):
    done = release(single)
    part, listing = min(done.data.iterdir()), done.share / "data.sha256"
    before = hashlib.sha256(part.read_bytes()).hexdigest()
    edited = pl.when(ROW == 0).then(pl.lit("Atlantis")).otherwise("region").alias("region")
    pl.read_parquet(part.read_bytes()).with_columns(edited).write_parquet(part)
    with pytest.raises(rt.PrivacyError, match="was changed after it was written"):
        rt.verify(tmp_path / "out")
    listing.write_text(
        listing.read_text().replace(before, hashlib.sha256(part.read_bytes()).hexdigest())
    )
    path = tmp_path / "out" / "internal" / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["sha256"][listing.name] = hashlib.sha256(listing.read_bytes()).hexdigest()
    path.write_text(json.dumps(manifest))
    with pytest.raises(rt.PrivacyError, match="k = 5 fails in 1 of the classes"):
        rt.verify(tmp_path / "out")
    (done.data / "more.parquet").touch()
    with pytest.raises(rt.PrivacyError, match=r"more\.parquet was added"):
        rt.verify(done.share)


@pytest.mark.parametrize(
    ("privacy", "columns", "named"),
    [
        ('method = "local"', {}, "`method` = 'local'"),
        ("max_rows_per_person = 2", {}, "max_rows_per_person"),
        ("series = true", {}, "series"),
        ("", {"pid": '"pseudonym"'}, "\"pseudonym\" of 'pid'"),
    ],
)
def test_what_needs_memory_is_refused_by_name(privacy, columns, named, visits, release):
    with pytest.raises(rt.InputError, match=named):
        release(visits.frame, 'person = "pid"', privacy, **columns)


def test_too_many_combinations_are_refused_with_the_way_out(visits, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_FREQUENCY_LINES", 100)
    with pytest.raises(rt.InputError, match=r"more than 100 different.*Name fewer columns"):
        rt.risk.assess(visits.folder, quasi=["age", "cost"])


def test_a_file_too_large_to_load_streams_unasked(visits, make, tmp_path, monkeypatch):
    monkeypatch.setattr(large, "MAX_LOADED_ROWS", 100)
    recipe = make.recipe(tmp_path / "recipe.toml")
    monkeypatch.setattr(large_screening, "SAMPLE_ROWS", 1000)
    done = rt.release(recipe, tmp_path / "a", data=visits.file)
    assert done.data.is_dir()
    for told in ("so it was streamed", "folder of Parquet files", "judged on about 1,000 rows"):
        assert told in done.summary()
    with pytest.raises(rt.InputError, match="the format csv"):
        rt.release(recipe, tmp_path / "b", data=visits.file, format="csv", stream=True)
    assert rt.release(recipe, tmp_path / "b", data=visits.file, format="csv").data.is_file()
    monkeypatch.setattr(grouping, "MAX_FREQUENCY_LINES", 100)
    assert rt.release(recipe, tmp_path / "c", data=visits.file).data.is_file()


def test_a_csv_file_streams_as_it_loads(visits, make, tmp_path, monkeypatch):
    monkeypatch.setattr("reticent.io.source.BLOCK_BYTES", 20_000)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 20_000)
    file, recipe = tmp_path / "visits.csv", make.recipe(tmp_path / "recipe.toml")
    frame = visits.frame.with_columns(pl.col("ward").replace("c", 'c;\n"ü"'))
    frame.write_csv(file, separator=";", include_bom=True, line_terminator="\r\n")
    streamed = rt.release(recipe, tmp_path / "a", data=file, stream=True)
    same_rows(streamed.table, rt.release(recipe, tmp_path / "b", data=file).table)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,é\n".encode("cp1252"), "neither Parquet nor UTF-8"),
        (b"a;b\nx;1,5\ny;2,5\n", "decimal commas"),
        (b"a,b\nx,1\ny\nz,3\n", "row 3: 1 cell"),
        (b"a,b\nx,1\ny,2\nz,3\nTotal,6\n", "totals"),
        (b"Report,\na,b\nx,1\n", "must name every column"),
        (b"\na,b\nx,1\n", "first line must be its header"),
    ],
)
def test_a_csv_file_that_needs_guessing_is_refused(text, cause, tmp_path):
    (tmp_path / "t.csv").write_bytes(text)
    with pytest.raises(rt.InputError, match=cause):
        rt.risk.assess(streamed(tmp_path / "t.csv"), quasi="a")


def test_folder_names_are_columns_and_odd_files_are_refused(single, tmp_path):
    frame = single.select("age", "illness")
    frame.write_parquet(tmp_path / "data", partition_by="illness")
    asked = {"quasi": ["age", "illness"]}
    assert_frame_equal(
        rt.risk.assess(tmp_path / "data", **asked).table, rt.risk.assess(frame, **asked).table
    )
    single.write_parquet(tmp_path / "data" / "other.parquet")
    with pytest.raises(rt.InputError, match="other columns or types"):
        streamed(tmp_path / "data")


def test_counts_of_many_people_are_tabulated_as_in_memory(small_blocks, single):
    asked = {"by": ["region", "sex", "illness"], "min_count": 5, "one_row_per_person": True}
    found, expected = (rt.tables.tabulate(rows, **asked) for rows in (streamed(single), single))
    assert_frame_equal(found.table, expected.table)
    assert found.cells["people"].equals(expected.cells["people"])


def test_baskets_that_span_blocks_are_mined_whole(small_blocks):
    random = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"bill": random.integers(0, 1500, 6000), "item": random.zipf(1.6, 6000) % 12}
    )
    asked = {"basket": "bill", "item": "item", "min_support": 0.03}
    expected = rt.mine.itemsets(rows, **asked).table.cast({"items": pl.List(pl.Int64)})
    same_rows(rt.mine.itemsets(streamed(rows), **asked).table, expected)


@pytest.mark.parametrize("step", [ops.union, ops.difference])
def test_missing_values_survive_steps_on_two_tables(step, small_blocks, single, tmp_path):
    frames = single[["age", "illness"]], single[["illness", "age"]][:200]

    def run(first, second):
        source = rt.source(first, one_row_per_person=True)
        return source.pipe(step, other=rt.source(second, one_row_per_person=True)).run()

    run(*map(streamed, frames)).save(tmp_path / "out")
    same_rows(pl.read_parquet(tmp_path / "out"), run(*frames))


def test_a_plan_queries_a_large_table_and_refuses_what_needs_memory(small_blocks, visits, tmp_path):
    columns = {"cost": {"bounds": [0, 100]}, "sex": {"values": ["F", "M"]}}
    schema = {"person": "pid", "max_rows_per_person": 20, "columns": columns}
    ledger = rt.dp.Ledger.create(tmp_path / "ledger", schema=schema, epsilon=1e9)
    rows = rt.source(visits.folder, person="pid").pipe(ops.select, where=rt.col("cost") > 49)
    plan = rows.pipe(rt.dp.query, ledger=ledger, epsilon=1e6, count=True)
    assert "a large table" in plan.explain()
    assert plan.run().table["count"].item() == (visits.frame["cost"] > 49).sum()
    with pytest.raises(rt.InputError, match="the step anonymize"):
        rows.pipe(rt.anonymize, quasi=["age"]).run()


def test_jobs_in_memory_load_no_spark():
    modules = "publish.releasing publish.verifying dp.querying link.matching algebra.running"
    code = "".join(f"import reticent.{name};" for name in modules.split())
    subprocess.run(
        [sys.executable, "-c", f"{code}import sys; assert 'pyspark' not in sys.modules"], check=True
    )


def test_columns_of_any_plain_type_are_released_as_in_memory(small_blocks, single, make, tmp_path):
    day = (pl.col("cost") * 3 + 19_000).cast(pl.Date)
    kept = {
        "ratio": pl.when(pl.col("cost") > 3).then(pl.col("cost") / 8).otherwise(float("nan")),
        "price": (pl.col("cost") / 4).cast(pl.Decimal(8, 2)),
        "paid": pl.col("cost") > 50,
        "day": day,
        "moment": day.cast(pl.Datetime),
        "kind": pl.col("ward").cast(pl.Categorical),
        "nothing": pl.lit(None),
    }
    frame = single.with_columns(
        **kept, age=pl.col("age").cast(pl.Float32), lists=pl.concat_list("cost")
    )
    roles = dict.fromkeys(kept, '"keep"') | {"lists": '"drop"', "paid": '"sensitive"'}
    recipe, file = make.recipe(tmp_path / "recipe.toml", ALONE, **roles), tmp_path / "one.parquet"
    frame.write_parquet(file)
    streamed = rt.release(recipe, tmp_path / "a", data=file, stream=True)
    same_rows(streamed.table, rt.release(recipe, tmp_path / "b", data=file).table)
    recipe = make.recipe(tmp_path / "recipe.toml", ALONE, **roles | {"lists": '"keep"'})
    with pytest.raises(rt.InputError, match="'lists' holds List values"):
        rt.release(recipe, tmp_path / "c", data=file, stream=True)


@pytest.mark.parametrize(
    "job",
    [
        "risk --quasi age,sex",
        "cube --by region,sex --sum cost --missing ?",
        "mine itemsets --columns sex,illness --min-count 300",
        "tabulate --by region,sex --person pid -o OUT",
    ],
)
def test_commands_print_the_same_when_streaming(job, visits, reticent, tmp_path):
    def printed(name, *flags):
        done = reticent(*job.replace("OUT", str(tmp_path / name)).split(), visits.file, *flags)
        assert done.status == 0, done.err
        return done.out.split("\n")[0]

    assert printed("a", "--stream") == printed("b")


def test_aim_and_a_stored_shared_plan_work_on_a_large_table(small_blocks, visits, tmp_path):
    columns = {
        "cost": {"bounds": [0, 100], "bins": 4},
        "sex": {"values": ["F", "M"]},
        "illness": {"values": ["flu", "gout", "cold"]},
    }
    schema = {"person": "pid", "max_rows_per_person": 1, "columns": columns}
    ledger = rt.dp.Ledger.create(tmp_path / "ledger", schema=schema, epsilon=1e9)
    drawn = rt.dp.synthesize(visits.folder, ledger=ledger, epsilon=1e4, method="aim")
    people = visits.frame["pid"].str.to_lowercase().n_unique()
    assert drawn.table.height == pytest.approx(people, abs=2)
    rows = rt.source(visits.folder, person="pid").pipe(ops.project, columns=["pid", "sex"])
    assert rows.run(store=rt.Store(tmp_path / "store")).columns == ["pid", "sex"]
    rows.pipe(rt.dp.query, ledger=ledger, epsilon=1e4, count=True).share(tmp_path / "out")
    (shared,) = (tmp_path / "out" / "share").glob("*.csv")
    assert pl.read_csv(shared)["count"].item() == pytest.approx(people, abs=2)
    with pytest.raises(rt.ReticentError):
        rows.share(tmp_path / "raw")
