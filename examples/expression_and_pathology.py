"""Gene expression with pathology: what tells apart the patients whose genes behave alike?

python examples/expression_and_pathology.py
"""

import numpy as np
import polars as pl

import reticent as rt
from reticent import ops


def plan(patients: rt.Plan, genes: list[str], clinical: list[str]) -> rt.Plan:
    groups = patients.pipe(ops.project, genes).pipe(rt.mine.cluster, k=2)
    return (
        patients.pipe(ops.extend, groups)
        .pipe(ops.project, [*clinical, "cluster"])
        .pipe(rt.mine.classify, target="cluster", method="linear")
    )


def generated(count: int = 200) -> tuple[pl.DataFrame, list[str], list[str]]:
    """Ten of twenty genes follow the receptor status. Age and size tell nothing."""
    draw = np.random.default_rng(0)
    positive = draw.random(count) < 0.6
    genes = {f"gene_{n}": draw.normal(size=count) + 2 * positive * (n < 10) for n in range(20)}
    clinical = {
        "age": draw.integers(30, 80, count),
        "size": draw.gamma(4, 0.5, count),
        "er": np.where(positive, "positive", "negative"),
    }
    return pl.DataFrame(genes | clinical), list(genes), list(clinical)


if __name__ == "__main__":
    table, genes, clinical = generated()
    model = plan(rt.source(table, one_row_per_person=True), genes, clinical)
    steps = model.pipe(ops.pair, model.pipe(rt.mine.important_features))
    print(steps.explain(), *steps.run(), sep="\n\n")
