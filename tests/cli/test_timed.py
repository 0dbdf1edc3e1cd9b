import inspect

from benchmarks.harness.run import Run
from benchmarks.suites import everything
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
