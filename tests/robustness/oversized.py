"""Inputs of any size, which the calls in `refusals` may name."""

import numpy as np
import polars as pl

import reticent as rt

ONE = {"one_row_per_person": True}


def headers(count):
    return [f"c{at}" for at in range(count)]


def wide(columns, rows=12, values=1000):
    cells = np.random.default_rng(0).integers(values, size=(rows, columns))
    return pl.DataFrame(cells, schema=headers(columns))


def numbered(rows, columns="ab"):
    return pl.DataFrame(dict.fromkeys(columns, np.arange(rows)))


def chain(nodes):
    return np.column_stack([np.arange(nodes - 1), np.arange(1, nodes)])


def star(nodes):
    return np.column_stack([np.zeros(nodes - 1, int), np.arange(1, nodes)])


def clique(labels):
    edges = [(one, other, "-") for one in range(len(labels)) for other in range(one)]
    return [(list(labels), edges)] * 2


def ledger(columns, **unit):
    schema = {"columns": columns, **(unit or ONE)}
    path = f"{np.random.default_rng().integers(2**60)}.ledger"
    return {"ledger": rt.dp.Ledger.create(path, schema=schema, epsilon=9, delta=1e-6), "epsilon": 1}


def encoded(names, **options):
    table = {"id": list(range(len(names))), "name": names}
    return rt.link.encode(table, id="id", key=rt.link.new_key(), fields="name", **options)


def words(count, length):
    letters = np.random.default_rng(0).choice([*"abcdefghijklmnopqrstuvwxyz"], (count, length))
    return ["".join(word) for word in letters]


def trial(data, holders="abc", *, dealer=False, **job):
    """`data` is every holder's table, or a dict of them."""
    parties = dict.fromkeys([*holders, *["dealer"] * dealer], "")
    job = {"name": "n", "parties": parties, "dealer": "dealer" if dealer else None, **job}
    return rt.joint.trial(job, data if isinstance(data, dict) else dict.fromkeys(holders, data))


def steps(plan, count):
    for at in range(count):
        plan = plan.pipe(rt.ops.select, rt.col("a") > at)
    return plan
