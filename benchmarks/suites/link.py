"""Record linkage beside anonlink and clkhash (both in `ANONLINK_PYTHON`).

errors: false plus missed links with default settings, on `linkage/` and on generated people.
speed: all-pairs Dice on the same filters, and encoding from a CSV file.
million: 1M x 1M through the command, with blocking. All pairs is timed on a fiftieth of the left
file and multiplied, and the links lost are counted on that part.
million-in-full: the same beside a whole run of all pairs, which takes some minutes.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import reticent as rt
from benchmarks.cases.people import FIELDS, two_files
from benchmarks.harness.process import RETICENT, Finished, process
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.harness.timing import once, warm
from reticent.io.load import load
from reticent.link.encodings import Encodings
from reticent.link.neighbours import from_all_pairs, from_blocks

_TARGETS = {"febrl_hard": (48, 10), "historical": (520, 330)}
_COLUMNS = ["id", *(field.partition(":")[0] for field in FIELDS)]
_KEYS = 5


def _sets(run: Run) -> Iterator[tuple[str, pl.DataFrame, pl.DataFrame, set[tuple[str, str]]]]:
    def read(name: str) -> pl.DataFrame:
        return load(run.data(f"linkage/{name}.csv")).frame.cast(pl.String)

    for name in _TARGETS:
        yield name, read(f"{name}/left"), read(f"{name}/right"), set(read(f"{name}/truth").rows())
    person = pl.col("rec_id").str.extract(r"(\d+)").alias("id")
    others = {
        "febrl4": [read(f"febrl4{side}").with_columns(person).select(_COLUMNS) for side in "ab"],
        "generated": two_files(3000, seed=101),
        "generated, twice the errors": two_files(3000, errors=0.3, seed=102),
        "generated, nobody in common": two_files(3000, overlap=0, seed=103),
    }
    for name, files in {} if run.quick else others.items():
        left, right = (file.cast(pl.String) for file in files)
        yield name, left, right, {(id, id) for id in set(left["id"]) & set(right["id"])}


def _linked(left: pl.DataFrame, right: pl.DataFrame, level: str) -> set[tuple[str, str]]:
    key = rt.link.new_key()
    both = [rt.link.encode(f, key=key, id="id", fields=FIELDS, level=level) for f in (left, right)]
    pairs = rt.link.resolve(rt.link.match(*both), *both).table
    return set(pairs.select("left_id", "right_id").rows())


def _written(run: Run, left: pl.DataFrame, right: pl.DataFrame) -> dict[str, Path]:
    paths = {side: run.work / f"{side}.csv" for side in ("left", "right")}
    left.write_csv(paths["left"])
    right.write_csv(paths["right"])
    return paths


def errors(run: Run) -> Iterator[Table]:
    rival, rows = find_rival("anonlink"), []
    for name, left, right, truth in _sets(run):
        theirs = None
        if rival:
            found = rival.call("link", **_written(run, left, right))
            theirs = len(truth ^ {(left["id"][a], right["id"][b]) for a, b in found})
        for level, most in zip(("record", "field"), _TARGETS.get(name, (None, None)), strict=True):
            wrong = sorted(len(truth ^ _linked(left, right, level)) for _ in range(_KEYS))
            note = f"{wrong[0]} to {wrong[-1]}; {len(truth):,} true pairs"
            rows.append(Row(f"{name}, {level}", wrong[_KEYS // 2], theirs, at_most=most, note=note))
    yield Table(f"False plus missed links, median of {_KEYS} keys", rows, rival and rival.label)


def speed(run: Run) -> Iterator[Table]:
    rival, key = find_rival("anonlink"), rt.link.new_key()
    size = 2000 if run.quick else 20_000
    files = two_files(size)
    left, right = (rt.link.encode(file, key=key, id="id", fields=FIELDS) for file in files)
    above = warm(lambda: rt.link.screen(left, right, min_score=0.8, top=50), run.repeats)
    whole = warm(lambda: rt.link.match(left, right), run.repeats)
    theirs = None
    if rival:
        paths = {side: run.work / f"{side}.npy" for side in ("left", "right")}
        for path, encoding in zip(paths.values(), (left, right), strict=True):
            np.save(path, encoding.encodings.filters)
        found = rival.call("dice", repeats=min(run.repeats, 3), **paths)
        if found["pairs"] != len(above.value.table):
            raise BenchmarkError("anonlink finds other pairs at a Dice score of 0.8.")
        theirs = found["seconds"]
    rows = [
        Row(f"all pairs above 0.8, {size:,} x {size:,}", above.seconds, theirs, _dice_target()),
        Row("a whole match, with its automatic cut", whole.seconds, theirs),
    ]
    yield Table("Dice, seconds", rows, rival and rival.label)
    data = _written(run, *two_files(5 * size))["right"]
    ours = warm(lambda: rt.link.encode(data, key=key, id="id", fields=FIELDS), run.repeats)
    row = Row(f"{5 * size:,} records", ours.seconds, rival and rival.call("encode", data=data), 3)
    clkhash = find_rival("anonlink", "clkhash")
    yield Table("Encoding, seconds", [row], clkhash and clkhash.label)


def _dice_target() -> int:
    from llvmlite.binding import get_host_cpu_features

    return 10 if get_host_cpu_features().get("avx512f") else 3


def _end_to_end(run: Run) -> list[Finished]:
    paths, key = _written(run, *two_files(50_000 if run.quick else 10**6)), run.work / "key"
    rt.link.new_key().save(key)
    options = ["--key", key, "--id", "id", "--fields", ",".join(FIELDS), "-o"]
    steps = [["encode", path, *options, run.work / side] for side, path in paths.items()]
    steps.append([*_match(run, "blocked"), *["--blocking"] * run.quick])
    return [process([RETICENT, "link", *step]) for step in steps]


def _match(run: Run, name: str) -> list[str | Path]:
    return ["match", run.work / "left", run.work / "right", "-o", run.work / f"{name}.parquet"]


def _beside_all_pairs(steps: list[Finished], seconds: float, lost: float) -> Iterator[Table]:
    *encoding, _ = steps
    theirs = seconds + sum(step.seconds for step in encoding)
    parts = " + ".join(f"{step.seconds:.1f}" for step in steps)
    rows = [
        Row(
            "encode twice and match, seconds", sum(s.seconds for s in steps), theirs, 10, note=parts
        ),
        Row("peak memory, MB", max(step.megabytes for step in steps), at_most=4000),
        Row("links lost, %", 100 * lost, at_most=1),
    ]
    yield Table("A million by a million", rows, "all pairs")


def million(run: Run) -> Iterator[Table]:
    steps = _end_to_end(run)
    left, right = (Encodings.read(run.work / side) for side in ("left", "right"))
    part = len(left) // 50
    from_all_pairs(left.filters[:9], right.filters[:9], 4)
    seconds, nearest = once(lambda: from_all_pairs(left.filters[:part], right.filters, 4))
    # A link of all pairs is taken to be a best pair whose score is among those of the links.
    links = pl.read_parquet(run.work / "blocked.parquet")
    best = nearest.pairs()
    best = best.take(np.diff(best.queries, prepend=-1) > 0)
    best = best.take(best.scores >= links["score"].quantile(0.001))
    compared = from_blocks(left.filters[:part], right.filters, 4).pairs()
    found = np.isin(*(pairs.queries * len(right) + pairs.references for pairs in (best, compared)))
    yield from _beside_all_pairs(steps, 50 * seconds, 1 - found.mean())


def million_in_full(run: Run) -> Iterator[Table]:
    steps = _end_to_end(run)
    seconds = process([RETICENT, "link", *_match(run, "all"), "--no-blocking"]).seconds
    blocked, every = (pl.read_parquet(run.work / f"{name}.parquet") for name in ("blocked", "all"))
    lost = every.join(blocked, on=["left", "right"], how="anti")
    yield from _beside_all_pairs(steps, seconds, len(lost) / len(every))


PARTS = {"errors": errors, "speed": speed, "million": million, "million-in-full": million_in_full}
