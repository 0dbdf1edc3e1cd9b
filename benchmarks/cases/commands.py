"""A case for every command, by what a user types."""

import shlex
import subprocess
from collections.abc import Callable
from typing import Any

import polars as pl

from benchmarks.cases.case import QUICK, SLOW, USUAL, Case, given, side_by_side
from benchmarks.cases.inputs import HOLDERS, Inputs
from benchmarks.cases.people import FIELDS
from benchmarks.harness.process import RETICENT

ONE = "--one-row-per-person"


def typed(usual: int, line: str, **files: Callable[[Inputs], Any]) -> Case:
    """In `line`, {d.NAME} is an input, {new} an unused path, and any other name one of `files`."""

    def words(d: Inputs) -> Any:
        named = {name: make(d) for name, make in files.items()}
        return given(*(word.format(d=d, new=d.new(), **named) for word in shlex.split(line)))

    return Case(usual, words)


def _parties(d: Inputs) -> Any:
    job, via = d.job(), d.new()
    lines = (given(job, "--data", d.csv, "--as", folder, "--via", via) for folder in d.identities)
    return given(*lines)


def _relayed(_: Any, job: Any, data: pl.DataFrame, identities: Any) -> None:
    """A relay of our own on this machine, from its start to the end of one job."""
    from reticent.joint import run

    command = [RETICENT, "joint", "relay", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as relay:
        try:
            url = relay.stdout.readline().split()[-1]
            side_by_side(run, *(given(job, data, identity=each, via=url) for each in identities))
        finally:
            relay.terminate()


def _log(d: Inputs) -> Any:
    return d.written(d.log)


_COMMANDS = {
    "example": typed(0, "-o {new}"),
    "scan": typed(USUAL, "{d.csv} -o {new}.toml"),
    "compare": typed(USUAL, "{d.recipe}"),
    "release": typed(USUAL, "{d.recipe} -o {new}"),
    "verify": typed(USUAL, "{d.released}"),
    "risk": typed(USUAL, "{d.csv} --quasi age,sex,zip --sensitive diagnosis"),
    "policy explain": typed(0, "{d.policy}"),
    "policy combine": typed(0, "{d.policy} {d.policy}"),
    "budget create": typed(0, "{new} --schema {d.schema} --epsilon 3"),
    "budget show": typed(0, "{d.ledger}"),
    "budget check": typed(USUAL, "{d.csv} --ledger {d.ledger}"),
    "query": typed(QUICK, "{d.csv} --ledger {d.ledger} --by ward --mean cost --epsilon 1"),
    "synthesize": typed(SLOW, "{d.csv} --ledger {d.ledger} --epsilon 1 --delta 1e-9 -o {new}"),
    "tabulate": typed(USUAL, "{d.csv} --by ward,diagnosis --sum cost -o {new} " + ONE),
    "audit tables": typed(USUAL, "{d.published} --data {d.csv} " + ONE),
    "audit create": typed(USUAL, "{new} --data {d.csv} --sum cost --public ward,sex " + ONE),
    "audit sum": typed(USUAL, "{d.auditor} --where sex=F"),
    "audit history": typed(0, "{d.auditor}"),
    "link key": typed(0, "-o {new}"),
    "link encode": typed(
        SLOW,
        "{people} --key {d.key} --id id -o {new} --fields " + ",".join(FIELDS),
        people=lambda d: d.written(d.people[0]),
    ),
    "link match": typed(SLOW, "{d.shares[0]} {d.shares[1]} -o {new}.csv"),
    "link deduplicate": typed(SLOW, "{d.shares[0]} -o {new}.csv"),
    "link screen": typed(USUAL, "{d.shares[0]} {d.watchlist} -o {new}.csv"),
    "link resolve": typed(SLOW, "{d.pairs} {d.encoded[0]} -o {new}.csv"),
    "joint identity": typed(0, "-o {new}"),
    "joint run": Case(USUAL, _parties, side_by_side),
    "joint trial": typed(
        USUAL, "{job}" + "".join(f" --data {name}={{d.csv}}" for name in HOLDERS), job=Inputs.job
    ),
    "joint relay": Case(0, lambda d: given(d.job(), d.table, d.identities), _relayed),
    "mine itemsets": typed(QUICK, "{d.basket_file} --min-support 0.01 -o {new}.csv"),
    "mine rules": typed(QUICK, "{d.basket_file} --min-support 0.01 -o {new}.csv"),
    "mine sequences": typed(
        QUICK, "{log} --case case --item activity --time time --top 50 -o {new}.csv", log=_log
    ),
    "mine subgroups": typed(USUAL, "{d.csv} --target ill --ignore id -o {new}.csv"),
    "mine process": typed(QUICK, "{log} -o {new}.csv", log=_log),
    "surprise tiles": typed(SLOW, "{d.basket_file} --top 3 -o {new}.csv"),
    "surprise communities": typed(
        USUAL,
        "{edges} --top 3 -o {new}.csv",
        edges=lambda d: d.written(pl.DataFrame(d.edges, schema=["source", "target"])),
    ),
    "surprise subgroups": typed(SLOW, "{d.csv} --target cost --columns age,sex,ward --top 3"),
    "cube": typed(QUICK, "{d.csv} --by ward,sex,age --sum cost -o {new}.csv"),
    "summarize": typed(QUICK, "{d.csv} --columns age,sex,zip,ward -o {new}.csv"),
    "plot": typed(USUAL, "histogram {d.csv} --columns cost -o {new}.png"),
}
CASES = {f"reticent {name}": case for name, case in _COMMANDS.items()}
