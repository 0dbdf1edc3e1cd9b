"""The catalogue of operators. `python -m reticent.algebra.listing` prints `docs/operators.md`."""

import inspect

import polars as pl

from reticent.algebra.building import followers
from reticent.algebra.kinds import kind_of
from reticent.algebra.library import everything
from reticent.algebra.operators import Operator

_FLOWS = {
    "private": "always private",
    "derives": "as its inputs",
    "k": "protects: classes of k",
    "cells": "protects: hidden cells",
    "differential": "protects: differential privacy",
    "informal": "protects: no formal guarantee",
}
_INTRODUCTION = """# Operators

Every function that [a plan](plans.md) can run. This page is the output of
`python -m reticent.algebra.listing`, and `rt.algebra.catalogue()` gives the same as a table.
Names are under `rt`. A signature shows the required inputs; `help` on the function shows the rest.
"""


def _public_name(operator: Operator) -> str:
    joins = operator.function.__module__.startswith("reticent.algebra.ops")
    return f"ops.{operator.name}" if joins else operator.name


def catalogue() -> pl.DataFrame:
    """The library's operators, each with its signature, type of data, task and flow."""
    return pl.DataFrame(
        {
            "operator": _public_name(operator),
            "signature": operator.signature,
            "data": operator.data,
            "task": operator.task,
            "result": _FLOWS[operator.flow],
            "does": " ".join((inspect.getdoc(operator.function) or "").split("\n\n")[0].split()),
        }
        for operator in everything()
    ).sort("task", "operator")


def _grid(*rows: tuple[str, ...]) -> str:
    lines = [rows[0], ("---",) * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(c.replace('|', '/') for c in line)} |\n" for line in lines)


def _quoted(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def page() -> str:
    table, parts = catalogue(), [_INTRODUCTION, "## By task\n"]
    for (task,), rows in table.group_by("task", maintain_order=True):
        cells = rows.select("operator", "signature", "result", "does").iter_rows()
        header = ("operator", "signature", "its result", "what it does")
        parts += [f"### {task.capitalize()}\n", _grid(header, *((f"`{n}`", *r) for n, *r in cells))]
    for key, title in (("signature", "signature"), ("data", "type of data")):
        groups = table.group_by(key).agg("operator").sort(key).iter_rows()
        rows_of = ((value, _quoted(names)) for value, names in groups)
        parts += [f"## By {title}\n", _grid((title, "operators"), *rows_of)]
    public = {operator.name: _public_name(operator) for operator in everything()}
    # Classes of one kind differ a little, so each kind shows what follows all of its classes.
    common: dict[str, set[str]] = {}
    for given in {operator.returns for operator in everything()}:
        if (kind := kind_of(given)) in ("Patterns", "Clustering", "Predictor", "Segments"):
            common[kind] = common.setdefault(kind, set(public)) & set(followers(given))
    after = ((kind, _quoted([public[n] for n in names])) for kind, names in sorted(common.items()))
    parts += [
        "## What can follow\n",
        "A Table can go to any operator that has one in its signature. `plan.followers()` "
        "answers for one plan.\n",
        _grid(("after", "operators"), *after),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
