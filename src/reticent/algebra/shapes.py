"""Small rules that operators share: which columns come out, and whose rows they are."""

from reticent.algebra.operators import Columns, Reach
from reticent.algebra.steps import Step
from reticent.algebra.units import is_among


def same(step: Step) -> Columns:
    return step.data.columns


def released(step: Step) -> Columns:
    return tuple(step.named("quasi", "sensitive", "columns", "keep"))


def binned(step: Step, person: str | None) -> Reach:
    if person is not None and (step["columns"] is None or is_among(person, step.named("columns"))):
        return "mixed"
    # Without names, a column's other cells decide whether it is one of numbers.
    return "pooled" if step["edges"] is None or step["columns"] is None else "own"
