"""The ledger across restarts, races and kills, and its commands."""

import subprocess
import sys
from contextlib import ExitStack

import polars as pl
import pytest

from reticent import InputError, PrivacyError, dp

COLUMNS = {"cost": {"bounds": [0, 100]}}
RACER = """
import sys
from reticent import PrivacyError
from reticent.dp import Cost, Ledger
ledger, won = Ledger.open(sys.argv[1]), 0
print("ready", flush=True)
input()
for _ in range(30):
    try:
        ledger.charge(Cost.of(0.1), "race")
        won += 1
    except PrivacyError:
        pass
print(won)
"""
DYING = """
import os, sys
from reticent.cli.app import run
from reticent.dp import samplers
draw = samplers.add_noise
samplers.add_noise = lambda *a, **k: (draw(*a, **k), os._exit(9))
run(sys.argv[1:])
"""
DYING_IN_A_CHARGE = """
import os, sys
from reticent.dp import Ledger
with Ledger.open(sys.argv[1])._database.transaction() as connection:
    connection.execute("PRAGMA cache_size = 1")
    connection.execute("INSERT INTO charges VALUES (NULL, '', ?, '1/2', '0')", ("x" * 10**6,))
    os._exit(9)
"""


def test_decimals_add_up_exactly_across_restarts(ledger_for):
    path = ledger_for(COLUMNS, epsilon=0.3, delta=3e-7).path
    for _ in range(3):
        dp.Ledger.open(path).charge(dp.Cost.of(0.1, 1e-7), "test")
    assert dp.Ledger.open(path).statement().left == dp.Cost()
    with pytest.raises(PrivacyError):
        dp.Ledger.open(path).charge(dp.Cost.of(1e-6), "test")


def test_delta_runs_out_on_its_own_and_nothing_is_refunded(ledger_for):
    ledger = ledger_for(COLUMNS, epsilon=1, delta=0)
    with pytest.raises(PrivacyError):
        ledger.charge(dp.Cost.of(0.1, 1e-9), "test")
    with pytest.raises(InputError):
        ledger.charge(dp.Cost() - dp.Cost.of(1), "test")
    assert ledger.statement().spent == dp.Cost()


def test_racing_processes_never_spend_more_than_was_granted(ledger_for):
    ledger = ledger_for(COLUMNS, epsilon=4)
    command, pipe = [sys.executable, "-c", RACER, ledger.path], subprocess.PIPE
    with ExitStack() as stack:
        racers = [
            stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
            for _ in range(3)
        ]
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 3
        for racer in racers:
            racer.stdin.write("\n")
            racer.stdin.flush()
        assert sum(int(racer.stdout.read()) for racer in racers) == 40
    assert ledger.statement().spent.epsilon == 4


def test_a_kill_between_noise_and_writing_leaves_a_charge_and_no_answer(ledger_for, tmp_path):
    ledger = ledger_for(COLUMNS, epsilon=1)
    (tmp_path / "a.csv").write_text("cost\n1\n")
    asked = ["query", "a.csv", "--ledger", ledger.path, "--people", "--epsilon=1", "-o", "out.csv"]
    run = subprocess.run([sys.executable, "-c", DYING, *asked], cwd=tmp_path, capture_output=True)
    assert (run.returncode, run.stdout) == (9, b"")
    assert not list(tmp_path.rglob("out.csv"))
    assert ledger.statement().left.epsilon == 0


def test_a_kill_within_a_charge_leaves_the_earlier_ones(ledger_for):
    ledger = ledger_for(COLUMNS, epsilon=1)
    ledger.charge(dp.Cost.of(0.25), "test")
    assert subprocess.run([sys.executable, "-c", DYING_IN_A_CHARGE, ledger.path]).returncode == 9
    assert ledger.statement().spent == dp.Cost.of(0.25)


def test_the_commands(tmp_path, monkeypatch, reticent):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text(
        'person = "pid"\nmax_rows_per_person = 8\n[columns]\nregion = { values = ["N", "S"] }\n'
        "cost = { bounds = [0, 100] }\nday = { bounds = [2024-01-01, 2024-12-31] }\n"
    )
    (tmp_path / "a.csv").write_text("pid,region,cost,day\n1,N,500,2024-03-01\n")
    create = ["budget", "create", "l.db", "--schema=s.toml", "--epsilon=1"]
    assert reticent(*create).status == 0
    query = ["query", "a.csv", "--ledger=l.db", "--by=region", "--count", "--epsilon=0.5"]
    assert "Nothing was charged" in reticent(*query, "--preview").out
    assert "-400" in reticent("budget", "check", "a.csv", "--ledger=l.db").out
    assert "noise only" in reticent(*query, "--sum=cost", "--mean=cost", "-o", "b.csv").out
    figures = [n + end for n in ("count", "cost_sum", "cost_mean") for end in ("", "_low", "_high")]
    assert pl.read_csv("b.csv").columns == ["region", *figures]
    for free in (["-o", "b.csv"], ["-o", "no/b.csv"], ["-o", "b.txt"], ["--quantile=cost"]):
        assert reticent(*query, *free).status == 2
    assert reticent(*create).status == 2
    assert "cost_p90_high" in reticent(*query, "--quantile=cost:0.9", "--where", "cost > 1").out
    assert reticent(*query, "-o", "c.csv").status == 1
    assert not (tmp_path / "c.csv").exists()
    shown = reticent("budget", "show", "l.db").out
    assert "Left:    epsilon 0," in shown
    assert "count, cost_p90 by region where cost > 1" in shown
    assert reticent("budget", "show", "a.csv").status == 2
    assert reticent("budget", "show", "none.db").status == 2
