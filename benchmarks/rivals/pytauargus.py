"""pytauargus's modular cell suppression."""

import csv
from contextlib import chdir
from pathlib import Path
from typing import Any

from pytauargus import protect

from benchmarks.harness.timing import once


def suppress(data: str, work: str, singletons: bool) -> dict[str, Any]:
    """Hide sums of V under p = 10% and a count of 3: the time, and every cell with its status."""
    with Path(data).open(newline="") as file:
        header, *rows = csv.reader(file)
    columns = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    columns["V"] = [float(value) for value in columns["V"]]
    by = header[:-1]
    method = "MOD(1,0,1,1,0)" if singletons else "MOD(1)"
    Path(work).mkdir(exist_ok=True)
    with chdir(work):  # Its solver leaves logs in the current folder.
        seconds, result = once(
            lambda: protect(columns, by, "V", "P(10,1)|FREQ(3,10)", method, workdir=work)
        )
    cells = [[row[name] for name in (*by, "V", "status")] for row in result.tables[0].rows]
    return {"seconds": seconds, "cells": cells}
