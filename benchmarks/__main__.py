"""Run benchmark suites and print their results as Markdown."""

import argparse
import ast
import importlib
import sys
import tempfile
from pathlib import Path

from benchmarks.harness.machine import describe_machine
from benchmarks.harness.run import BenchmarkError, Run

SUITES = {path.stem: path for path in sorted(Path(__file__).parent.glob("suites/[!_]*.py"))}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--list", action="store_true", help="describe the suites and their needs")
    parser.add_argument("--only", action="append", metavar="PART", help="may be given again")
    parser.add_argument("--quick", action="store_true", help="small inputs, one timed run")
    parser.add_argument("--repeats", type=int, metavar="N", help="timed runs of a job (default 5)")
    options = parser.parse_args()

    if unknown := [name for name in options.suites if name not in SUITES]:
        parser.error(f"no suite {unknown[0]!r}; there are: {', '.join(SUITES)}")
    if options.list:
        for name in options.suites or SUITES:
            source = ast.parse(SUITES[name].read_text(encoding="utf-8"))
            print(f"## {name}\n\n{ast.get_docstring(source)}\n")
        return
    if not options.suites:
        parser.error(f"name a suite: {', '.join(SUITES)}")
    repeats = (1 if options.quick else 5) if options.repeats is None else options.repeats
    if repeats < 1:
        parser.error("--repeats must be at least 1")

    parts = [
        (suite, name, part)
        for suite in options.suites
        for name, part in importlib.import_module(f"benchmarks.suites.{suite}").PARTS.items()
    ]
    names = [name for _, name, _ in parts]
    if unknown := [name for name in options.only or [] if name not in names]:
        parser.error(f"no part {unknown[0]!r}; there are: {', '.join(names)}")

    print(f"{describe_machine()}\n")
    if options.quick:
        print("A quick run: it shows that the benchmarks work, and its figures mean little.\n")
    for suite, name, part in parts:
        if name in (options.only or names):
            print(f"## {suite}: {name}\n", flush=True)
            with tempfile.TemporaryDirectory(prefix="reticent-benchmark-") as work:
                for table in part(Run(options.quick, repeats, Path(work))):
                    print(f"{table}\n", flush=True)


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(f"error: {error}")
