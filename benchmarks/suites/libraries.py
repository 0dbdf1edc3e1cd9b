"""Every public function beside the library that a user would pick instead, where there is one.

Both sides run warm and in turns, on generated input: the small size of `everything`, and ten times
its large one. The two are level within a tenth, and a gap of under 5 ms is not called slower.

Parts: files, steward, risk, perturb, dp, tables, link, joint, mine, explore, surprise, plans.

The libraries, which `peers/requirements.txt` lists, are installed beside Reticent. Rivals that
cannot be have suites of their own.
"""

import statistics
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module, metadata
from io import StringIO

from benchmarks.cases import AREAS, cases_of
from benchmarks.cases.case import Case
from benchmarks.cases.inputs import Inputs
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.timing import once
from benchmarks.peers.peer import Peer

_LEVEL_SHARE, _UNNOTICED = 0.1, 0.005
_SECONDS_OF_REPEATS = 3
_HEADER = (
    "| function | library | small: ours | theirs | large size | ours | theirs | ratio | verdict |\n"
    + "| --- " * 9
    + "|"
)


def peers_of(area: str) -> dict[str, Peer | str]:
    """A text stands in for a peer where there is none, or where another suite has it."""
    return import_module(f"benchmarks.peers.{area}").PEERS


def race(name: str, case: Case, peer: Peer, inputs: Inputs, repeats: int) -> tuple[float, float]:
    """Each side's median seconds. A slow job is repeated less often."""
    ours: list[float] = []
    theirs: list[float] = []
    while len(ours) < repeats and sum(ours) + sum(theirs) < _SECONDS_OF_REPEATS:
        with redirect_stdout(StringIO()):
            mine, other = once(case.call(name, inputs)), once(peer.prepare(inputs))
        if peer.agree and not ours and not peer.agree(mine.value, other.value):
            raise BenchmarkError(f"{name} and {peer.library} disagree.")
        ours.append(mine.seconds)
        theirs.append(other.seconds)
    return statistics.median(ours), statistics.median(theirs)


def verdict(races: list[tuple[float, float]]) -> str:
    """The last race is the largest."""
    lost = [ours - theirs > max(_LEVEL_SHARE * theirs, _UNNOTICED) for ours, theirs in races]
    if any(lost):
        return "**slower**" if lost[-1] else "**slower when small**"
    ours, theirs = races[-1]
    if ours > (1 + _LEVEL_SHARE) * theirs:
        return "within 5 ms"
    return "faster" if theirs > (1 + _LEVEL_SHARE) * ours else "level"


def line(name: str, usual: Case, peer: Peer, run: Run) -> str:
    case = peer.ours or usual
    small = Inputs(case.small, run.work)
    race(name, case, peer, small, 1)
    races = [race(name, case, peer, small, run.repeats)]
    cells = ["", "", ""]
    if case.usual and not run.quick:
        races.append(race(name, case, peer, Inputs(10 * case.usual, run.work), run.repeats))
        cells = [f"{10 * case.usual:,}", *(f"{seconds:.3f}" for seconds in races[1])]
    cells = [
        f"`{name}`",
        f"{peer.library} {metadata.version(peer.library)}" + (peer.note and f", {peer.note}"),
        *(f"{seconds:.4f}" for seconds in races[0]),
        *cells,
        f"{races[-1][1] / races[-1][0]:.3g}x",
        verdict(races),
    ]
    return f"| {' | '.join(cells)} |"


def group(area: str, run: Run) -> Iterator[str]:
    cases, lines, without = cases_of(area), [], {}
    for name, peer in peers_of(area).items():
        if isinstance(peer, str):
            without.setdefault(peer, []).append(f"`{name}`")
        elif any(metadata.distributions(name=peer.library)):
            lines.append(line(name, cases[name], peer, run))
        else:
            without.setdefault(f"{peer.library} is not installed", []).append(f"`{name}`")
    if lines:
        yield "\n".join(["Seconds. The ratio is that of the large input.", "", _HEADER, *lines])
    yield "\n".join(f"- {why}: {', '.join(names)}" for why, names in without.items())


PARTS = {area: partial(group, area) for area in AREAS}
