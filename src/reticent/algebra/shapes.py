"""Small rules that operators share: which columns come out, and whose rows they are."""

from reticent.algebra.operators import Columns, Reach
from reticent.algebra.steps import Step
from reticent.algebra.units import is_among
from reticent.core.text import folded_name

ASKING = ("by", "sum", "mean", "variance", "median", "quantiles", "columns", "item", "target")
"""The parameters of differentially private steps that name columns."""


def same(step: Step) -> Columns:
    return step.data.columns


def released(step: Step) -> Columns:
    return tuple(step.named("quasi", "sensitive", "columns", "keep"))


def binned(step: Step, person: str | None) -> Reach:
    if person is not None and (step["columns"] is None or is_among(person, step.named("columns"))):
        return "mixed"
    if step["edges"] is None and step["method"] == "equal-width":
        return "extremes"
    # Without names, a column's other cells decide whether it is one of numbers.
    return "pooled" if step["edges"] is None or step["columns"] is None else "own"


def cubed(step: Step, person: str | None) -> Reach:
    return "mixed" if is_among(person, step.named("by")) else "carried"


def viewed(step: Step, _person: str | None) -> Reach:
    return "own" if step["learnt_labels"] is False else "pooled"


def asked(step: Step) -> list[str]:
    """The columns that a differentially private step may read."""
    public = list(step["ledger"].schema.columns)
    if "columns" in step.operator.hints and step["columns"] is None:
        return public
    filters = folded_name(" ".join(step.named("where")))
    return [*step.named(), *(name for name in public if folded_name(name) in filters)]
