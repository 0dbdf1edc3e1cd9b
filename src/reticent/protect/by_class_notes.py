"""The report's words on the methods that choose labels class by class."""

import polars as pl

from reticent.protect.problem import MEAN_METHODS
from reticent.protect.protecting import Protected, ProtectedPart
from reticent.report.words import percent

_HOW = {
    "local": "Similar rows form a class, which shows the finest labels true of all its rows.",
    "ranges": (
        "Similar rows form a class, which shows the range or set of its own released values. A "
        "category that fewer than k released people hold reads (rare), and an end of a range that "
        "fewer than k reach is left open."
    ),
    "microaggregation": "Rows with similar numbers form a class, which shows its means.",
    "tree": (
        "Rows are halved again and again at the median of the column that varies most (a "
        "perturbation tree). Each class shows its means."
    ),
}
_TIGHT = (
    "Tight local labels tell a reader who knows the method more than global ones: a wide label "
    "hints at a rare value, or at a sensitive one that a tighter class would have given away. "
    'Where that matters, use method = "global".'
)
_ERROR = "A cell's loss is its squared error as a share of the column's variance."


def by_class_notes(protected: Protected) -> list[str]:
    standard = protected.job.standard
    how = (
        f"{_HOW[standard.method]} Rows that fit no class are dropped, at most "
        f"{percent(standard.max_dropped)} of them. The rest are shuffled."
    )
    if standard.method not in MEAN_METHODS:
        return [how, _TIGHT]
    return [how, _ERROR, *map(_linkage, protected.parts)]


def _linkage(result: ProtectedPart) -> str:
    from reticent.risk.record_linkage import distance_linkage

    rows, part = result.rows, result.part
    source = pl.DataFrame(column.ladder.column.take(rows).to_text() for column in part.quasi)
    released = pl.DataFrame(column.take(rows).to_text() for column in result.recoded.labels)
    return distance_linkage(source, released, person=part.people.codes[rows]).summary()
