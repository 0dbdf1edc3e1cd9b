import inspect
import math

import pytest

from benchmarks.cases import AREAS, cases_of
from benchmarks.cases.case import on
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.peers.peer import Peer
from benchmarks.suites import everything, libraries
from reticent.cli.reference import commands, exports


def test_every_public_function_and_command_has_a_benchmark():
    functions = {name for name, value in exports().items() if not inspect.isclass(value)}
    typed = {path for path, command in commands().items() if command.default_command}
    assert everything.CASES.keys() == functions | typed, "See benchmarks/cases."


def test_a_case_is_measured_cold_and_warm_at_three_sizes(tmp_path):
    costs = everything.measure("rt.ops.score", Run(quick=False, repeats=1, work=tmp_path))
    assert len(costs) == 5
    assert costs[4].megabytes > costs[1].megabytes
    assert everything.line("rt.ops.score", costs).count("|") == 11


@pytest.mark.parametrize("area", AREAS)
def test_every_function_has_a_peer_or_a_reason(area):
    assert libraries.peers_of(area).keys() == cases_of(area).keys(), "See benchmarks/peers."


def test_a_race_stops_where_the_answers_differ(tmp_path):
    case, run = on(100, "table", "cost"), Run(quick=False, repeats=1, work=tmp_path)
    mean = Peer("polars", lambda d: d.table["cost"].mean, agree=math.isclose)
    assert libraries.line("rt.ops.score", case, mean, run).count("|") == 10
    median = Peer("polars", lambda d: d.table["cost"].median, agree=math.isclose)
    with pytest.raises(BenchmarkError, match="disagree"):
        libraries.line("rt.ops.score", case, median, run)


def test_a_function_that_is_slower_at_either_size_is_marked():
    assert libraries.verdict([(0.02, 0.001), (1, 9)]) == "**slower when small**"
    assert libraries.verdict([(0.003, 0.001)]) == "within 5 ms"
    assert libraries.verdict([(0.001, 0.001), (1.2, 1)]) == "**slower**"
    assert libraries.verdict([(0.002, 0.001), (1.05, 1)]) == "level"
    assert libraries.verdict([(0.002, 0.001), (1, 2)]) == "faster"
