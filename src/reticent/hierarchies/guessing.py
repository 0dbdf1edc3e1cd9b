"""Choosing the built-in hierarchy that suits a column."""

from reticent.core.columns import Encoded
from reticent.hierarchies.spans import parse_spans


def guess(column: Encoded) -> str:
    """The name of the built-in hierarchy that suits a column's values."""
    return "category" if parse_spans(column.values.drop_nulls()).unreadable.any() else "number"
