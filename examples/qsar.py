"""QSAR: which fragments of molecules predict their activity?

python examples/qsar.py [FOLDER_IN_TU_FORMAT]
"""

import random
import sys

import polars as pl

import reticent as rt
from reticent import ops


def plan(molecules: rt.Plan) -> rt.Plan:
    fragments = molecules.pipe(rt.mine.subgraphs, min_support=0.2, max_edges=3)
    return (
        molecules.pipe(ops.extend, fragments)
        .pipe(ops.project, without=["nodes", "edges"])
        .pipe(rt.mine.classify, target="class", method="linear")
        .pipe(rt.mine.important_features, top=5, method="weights")
    )


def generated(count: int = 120) -> pl.DataFrame:
    """Chains of atoms. The active ones have a nitrogen doubly bound to an oxygen."""
    draw, rows = random.Random(0), []
    for number in range(count):
        active = number % 2 == 0
        atoms = [*draw.choices("CCCSO", k=6), "N", "O" if active else "C"]
        bonds = [{"source": at, "target": at + 1, "label": "single"} for at in range(7)]
        bonds[-1]["label"] = "double" if active else "single"
        rows.append({"nodes": atoms, "edges": bonds, "class": "active" if active else "inactive"})
    return pl.DataFrame(rows)


if __name__ == "__main__":
    steps = plan(rt.source(sys.argv[1] if len(sys.argv) > 1 else generated()))
    print(steps.explain(), steps.run(), sep="\n\n")
