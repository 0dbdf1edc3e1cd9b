"""Dates that a spreadsheet saved as its own day numbers."""

import polars as pl
import pytest

from reticent.core.columns import encode
from reticent.protect.safe_harbor_columns import concern


@pytest.mark.parametrize(
    ("header", "kind"),
    [("admitted", "date"), ("born", "birth"), ("admission_cost", None), ("visit_id", None)],
)
def test_day_numbers_are_dates_under_the_header_of_an_event(header, kind):
    assert concern(encode(pl.Series(header, ["46023", "46024", "45210", "46101"]))) == kind
