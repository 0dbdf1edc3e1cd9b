"""Sequential patterns, beside prefixspan.

Parts:
- frequent: `rt.mine.sequences`, warm, from Python lists to the columnar result. Both sides must
  find as many patterns, with the same total count. The rival's time is that of one warm run.

Rivals:
- PREFIXSPAN_PYTHON: a Python with prefixspan 0.5.2.

Data: sequences/sign.spmf, sequences/leviathan.spmf and sequences/bms.txt.
"""

import json
from collections.abc import Iterator
from functools import partial

import reticent as rt
from benchmarks.harness.rival import find_rival
from benchmarks.harness.run import BenchmarkError, Run
from benchmarks.harness.table import Row, Table, mean_row
from benchmarks.harness.timing import warm

JOBS = [("sign.spmf", 146), ("leviathan.spmf", 117), ("bms.txt", 50)]
TIMES = 30


def frequent(run: Run) -> Iterator[Table]:
    rival = find_rival("prefixspan")
    rows = []
    for name, min_count in [("sign.spmf", 400)] if run.quick else JOBS:
        lines = run.data(f"sequences/{name}").read_text().splitlines()
        lists = [[int(item) for item in line.split() if item != "-2"] for line in lines]
        seconds, ours = warm(partial(rt.mine.sequences, lists, min_count=min_count), run.repeats)
        answer = [ours.table.height, ours.table["count"].sum()]
        theirs = None
        if rival:
            (saved := run.work / "lists.json").write_text(json.dumps(lists))
            theirs = rival.call("frequent", lists=saved, min_count=min_count, repeats=1)
            if theirs["answer"] != answer:
                raise BenchmarkError(f"{name}: we found {answer}, the rival {theirs['answer']}.")
        job = f"{name.partition('.')[0]} {min_count}"
        target = None if run.quick else TIMES
        note = f"{answer[0]:,} patterns"
        rows.append(Row(job, seconds, theirs and theirs["seconds"], target, note=note))
    yield Table(
        "Frequent sequential patterns, warm, from lists, in seconds.",
        [*rows, mean_row("**geometric mean**", rows, target)],
        rival and rival.label,
    )


PARTS = {"frequent": frequent}
