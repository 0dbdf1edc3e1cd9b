"""Every public function and command: cold, warm, at ten times the size, and its peak memory.

Each job gets a fresh process for its small input, and another for its large one. Cold is that
process's start with its first call, the kernels being cached; where an input is itself a result,
making it has loaded some libraries. Then come a warm call, and one at ten times the large size.

Parts: files, steward, risk, perturb, dp, tables, link, joint, mine, explore, surprise, plans,
commands, and start, which sets `reticent --help` beside a Python that only imports its command-line
library.

Needs the extras `relay` and `spark`. It has no rivals, and all its data is generated.
"""

import json
import resource
import sys
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import AREAS, cases_of
from benchmarks.cases.inputs import Inputs
from benchmarks.harness.process import RETICENT, process, whole_process
from benchmarks.harness.run import Run
from benchmarks.harness.table import Row, Table

GROUPS = {area: cases_of(area) for area in (*AREAS, "commands")}
CASES = {name: case for group in GROUPS.values() for name, case in group.items()}
# Ten times the input may take this many times as long: n log n, and caches that it outgrows.
LINEAR = 15
_HEADER = (
    "| job | small, cold | warm | large size | cold | warm | at 10x | growth | MB | MB at 10x |\n"
    + "| --- " * 10
    + "|"
)


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f}"


def _timed(name: str, inputs: Inputs) -> Cost:
    work = CASES[name].call(name, inputs)
    start, cpu = time.perf_counter(), time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(time.perf_counter() - start, time.process_time() - cpu, megabytes)


def _work(name: str, work: str, launched: str, *sizes: str) -> None:
    """In the fresh process: print the cost of a call at each size. The first includes the start."""
    waited, spent = time.time() - float(launched), time.process_time()
    inputs = cache(lambda size: Inputs(int(size), Path(work)))
    first, *warm = (_timed(name, inputs(size)) for size in sizes)
    cold = Cost(waited + first.seconds, spent + first.cpu, first.megabytes)
    print(f"\n{json.dumps([cold, *warm])}", end="")


def _in_fresh_process(name: str, work: Path, *sizes: int) -> list[Cost]:
    worker = ["env", "NUMBA_DEBUG_CACHE=1", sys.executable, "-m", "benchmarks.suites.everything"]
    for _ in range(2):
        output = process([*worker, name, work, str(time.time()), *map(str, sizes)]).output
        if "[cache] data saved" not in output:  # Otherwise it compiled, and does not count.
            break
    return [Cost(*cost) for cost in json.loads(output.rpartition("\n")[2])]


def measure(name: str, run: Run) -> list[Cost]:
    """Cold and warm on the small input; then the same on the large one, and at ten times."""
    small, usual = CASES[name].small, CASES[name].usual
    costs = _in_fresh_process(name, run.work, small, small)
    if usual and not run.quick:
        costs += _in_fresh_process(name, run.work, usual, usual, 10 * usual)
    return costs


def line(name: str, costs: list[Cost]) -> str:
    cold, warm, *larger = costs
    cells = ["", "", "", "", "", f"{warm.megabytes:.0f}", ""]
    if larger:
        _, large, largest = larger
        growth = largest.cpu / large.cpu
        steep = growth > LINEAR and largest.cpu > 0.1
        cells = [
            f"{CASES[name].usual:,}",
            *map(str, larger),
            f"**{growth:.0f}x**" if steep else f"{growth:.1f}x",
            f"{large.megabytes:.0f}",
            f"{largest.megabytes:.0f}",
        ]
    return f"| {' | '.join([f'`{name}`', str(cold), str(warm), *cells])} |"


def group(part: str, run: Run) -> Iterator[str]:
    title = f"Wall seconds. Growth is in CPU time, and is bold above {LINEAR}x."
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
