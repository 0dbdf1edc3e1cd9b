"""Every public function and command: cold, warm, at ten times the size, and its peak memory.

Each job gets a fresh process. Cold is that process's start with the first call on the small input,
the kernels being cached; where an input is itself a result, making it has loaded some libraries.
Then come warm calls on the small input, the large one, and one ten times as large, each timed once.

Parts: steward, risk, perturb, dp, tables, link, joint, mine, explore, surprise, plans, commands,
and start, which sets `reticent --help` beside a Python that only imports its command-line library.

Needs the extras `relay` and `spark`. It has no rivals, and all its data is generated.
"""

import json
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import reticent as rt
from benchmarks.harness.process import RETICENT, process, whole_process
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table
from benchmarks.suites._commands import COMMANDS
from benchmarks.suites._functions import FUNCTIONS
from benchmarks.suites._inputs import Inputs

GROUPS = FUNCTIONS | {"commands": COMMANDS}
CASES = {name: case for group in GROUPS.values() for name, case in group.items()}
SMALL = 500
# Ten times the input may take this many times as long: n log n, and caches that it outgrows.
LINEAR = 15
_HEADER = (
    "| job | cold | small | large size | large | at 10x | growth | MB large | MB at 10x |\n"
    + "| --- " * 9
    + "|"
)


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} ({self.cpu:.3f})"


def _command(name: str, *words: Any) -> None:
    from reticent.cli.app import run

    if status := run([*name.split()[1:], *map(str, words)]):
        raise BenchmarkError(f"{name} ended with status {status}.")


def _finish(value: Any, inputs: Inputs) -> None:
    """Do the work that a result has put off."""
    if isinstance(value, Iterator):
        list(value)
    elif type(value).__name__ == "Plan":
        value.run()
    elif type(value).__name__ == "Chart":
        value.save(inputs.new(".png"))
    else:
        getattr(value, "table", None)  # It may be worked out on first use.


def _timed(name: str, inputs: Inputs) -> Cost:
    case = CASES[name]
    positional, keywords = case.arguments(inputs)
    start, cpu = time.perf_counter(), time.process_time()
    # Looking a function up is what imports it.
    function = partial(_command, name) if name in COMMANDS else attrgetter(name[3:])(rt)
    if case.through:
        function = partial(case.through, function)
    with redirect_stdout(StringIO()):
        _finish(function(*positional, **keywords), inputs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(time.perf_counter() - start, time.process_time() - cpu, megabytes)


def _work(name: str, work: str, usual: str, launched: str) -> None:
    """In the fresh process: print the costs, from the cold call to the largest."""
    waited, spent = time.time() - float(launched), time.process_time()
    size = int(usual)
    small = Inputs(min(SMALL, size // 2 or SMALL), Path(work))
    first = _timed(name, small)
    costs = [Cost(waited + first.seconds, spent + first.cpu, first.megabytes), _timed(name, small)]
    costs += [_timed(name, Inputs(times * size, Path(work))) for times in (1, 10) if size]
    print(f"\n{json.dumps(costs)}", end="")


def measure(name: str, run: Run) -> list[Cost]:
    usual = 0 if run.quick else CASES[name].usual
    worker = ["env", "NUMBA_DEBUG_CACHE=1", sys.executable, "-m", "benchmarks.suites.everything"]
    for _ in range(2):
        output = process([*worker, name, run.work, str(usual), str(time.time())]).output
        if "[cache] data saved" not in output:  # Otherwise it compiled, and does not count.
            break
    return [Cost(*cost) for cost in json.loads(output.rpartition("\n")[2])]


def line(name: str, costs: list[Cost]) -> str:
    cold, small, *larger = costs
    cells: list[Any] = ["", "", "", "", f"{small.megabytes:.0f}", ""]
    if larger:
        large, largest = larger
        growth = largest.cpu / large.cpu
        steep = growth > LINEAR and largest.cpu > 0.1
        cells = [
            f"{CASES[name].usual:,}",
            large,
            largest,
            f"**{growth:.0f}x**" if steep else f"{growth:.1f}x",
        ]
        cells += [f"{cost.megabytes:.0f}" for cost in larger]
    return f"| {' | '.join(map(str, [f'`{name}`', cold, small, *cells]))} |"


def group(part: str, run: Run) -> Iterator[str]:
    title = f"Wall seconds (CPU seconds). Growth is in CPU time, and is bold above {LINEAR}x."
    lines = (line(name, measure(name, run)) for name in GROUPS[part])
    yield "\n".join([title, "", _HEADER, *lines])


def start(run: Run) -> Iterator[Table]:
    bare = whole_process([sys.executable, "-c", "import cyclopts"], run.repeats).seconds
    ours = whole_process([RETICENT, "--help"], run.repeats).seconds
    yield Table(
        "Starting.",
        [
            Row("`import cyclopts`, seconds", bare),
            Row("`reticent --help`, seconds", ours),
            Row("times as long", ours / bare, at_most=3),
        ],
    )


PARTS = {"start": start} | {part: partial(group, part) for part in GROUPS}

if __name__ == "__main__":
    _work(*sys.argv[1:])
