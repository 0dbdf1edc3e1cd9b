"""Whose baskets they are."""

from dataclasses import replace

import polars as pl

from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.io.baskets import Baskets
from reticent.mine.basket_patterns import per_basket


def people_per_basket(baskets: Baskets, person: str | None, one_row_per_person: bool) -> People:
    """As `people_of`, with a basket in the place of a row."""
    if person is None:
        return people_of(Table(pl.DataFrame({"size": baskets.lengths})), None, one_row_per_person)
    people = people_of(baskets.source_table, person, one_row_per_person)
    return replace(people, codes=per_basket(baskets, person, people.codes))
