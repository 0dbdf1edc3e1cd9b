"""Numbers as a reader would say them."""

import math

NO_VALUE = "–"


def number(value: float) -> str:
    """A whole number in full; any other to three significant digits, or one decimal if large."""
    if math.isnan(value):
        return NO_VALUE
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if abs(value) >= 1e15:
        return f"{value:.3g}"
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,.1f}" if abs(value) >= 100 else f"{value:.3g}"


def count(n: float, one: str, many: str | None = None) -> str:
    """`1 person`, `1,200 people`. Without `many`, the plural adds an s."""
    return f"{number(n)} {one if n == 1 else many or one + 's'}"


def percent(share: float) -> str:
    """A share of 1 as a percentage, never rounded to none or all."""
    if not math.isfinite(share):
        return NO_VALUE
    if 0 < abs(share) < 0.001:
        return "<0.1%" if share > 0 else ">-0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{100 * share + 0.0:,.1f}".removesuffix(".0") + "%"
