"""Whatever a file or a message holds, only our own errors come out, and nothing hangs."""

import gzip
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reticent as rt
from reticent.joint.connecting import in_threads
from reticent.joint.mailboxes import Memory
from tests.robustness.mutations import bytes_of
from tests.robustness.parsers import PARSERS, TEXTS

# Of this process's own work, so a busy machine cannot use them up.
_HANG_SECONDS = 120


@contextmanager
def _only_our_errors():
    previous = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("It hangs."))
    signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
    try:
        with suppress(rt.ReticentError):
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


@pytest.fixture
def files(stored):
    for name, text in TEXTS.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("costs.csv.gz").write_bytes(gzip.compress(TEXTS["costs.csv"].encode(), mtime=0))


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_file(name):
    file, read, damaged, examples = PARSERS[name]
    valid = Path(file).read_bytes()
    read()

    @settings(max_examples=examples)
    @given(damaged(valid))
    def attempt(content):
        Path(file).write_bytes(content)
        with _only_our_errors():
            read()

    attempt()


_EXTREMES = [
    ("k = 5", f"k = {10**400}"),
    ("importance = 2", f"top = {10**400}"),
    ("importance = 2", "widths = [1e-320]"),
    ("jobs.csv", "x" * 300),
    ("visits-1.csv", "x" * 300),
]


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(("usual", "extreme"), _EXTREMES, ids=lambda text: text[:12])
def test_an_extreme_value_in_a_recipe(usual, extreme):
    recipe = Path("recipe.toml")
    recipe.write_text(recipe.read_text().replace(usual, extreme))
    with pytest.raises(rt.InputError):
        rt.release(recipe, "out")


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("ledger", "UPDATE charges SET delta = '1e1000000000'"),
        ("ledger", "UPDATE budget SET schema = '{'"),
        ("ledger", "DELETE FROM budget"),
        ("auditor", "UPDATE settings SET prime = prime + 1"),
        ("auditor", "UPDATE groups SET labels = '[1'"),
    ],
)
def test_a_damaged_record_is_named(name, damage):
    with closing(sqlite3.connect(PARSERS[name].file, isolation_level=None)) as database:
        database.execute(damage)
    with pytest.raises(rt.InputError, match="is damaged"):
        PARSERS[name].read()


@pytest.mark.usefixtures("stored")
def test_a_witness_with_a_huge_number_costs_no_more_than_another():
    file = "tables/internal/witnesses.parquet"
    pl.read_parquet(file).with_columns(pl.col("witness") + 2**50).write_parquet(file)
    assert "keeps its interval" in rt.verify("tables").summary()


_PARTIES = {"name": "n", "task": "custom", "parties": dict.fromkeys("abc", "")}


@settings(max_examples=25)
@given(victim=st.integers(0, 30), content=st.binary(max_size=200), kept=st.integers(0, 200))
def test_a_message_damaged_on_its_way(victim, content, kept):
    numbers = count()

    class Damaging(Memory):
        def put(self, address, message):
            damaged = next(numbers) == victim
            super().put(address, message[:kept] + content if damaged else message)

    def summed(party):
        return rt.joint.secure_sum(party, [1, 2]).tolist()

    # Giving up on a slow party is one of our errors too, so the short wait cannot fail this.
    with _only_our_errors():
        totals = in_threads(rt.joint.Job.read(_PARTIES), summed, Damaging(), timeout=0.3)
        assert list(totals.values()) == [[3, 6]] * 3


@given(content=bytes_of(b'[1, "two", {"three": 3.0}]'))
def test_a_sealed_message_that_holds_anything(content):
    def protocol(party, read):
        if party.first:
            party.channels["b"].send("step", content)
        else:
            read(party)

    for read in (lambda p: p.announce("a", "step"), lambda p: p.receive("a", "step", (3,))):
        with _only_our_errors():
            rt.joint.rehearse(protocol, dict.fromkeys("ab", read))
