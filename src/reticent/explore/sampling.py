"""Samples of rows or of people."""

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.explore.codes import cells_of, value_codes
from reticent.explore.reading import Columns, chosen
from reticent.io.load import TableLike, read_frame


def sample(
    data: TableLike,
    *,
    size: int | None = None,
    share: float | None = None,
    by: Columns = (),
    person: str | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """Draw rows without replacement, in their order. It protects nobody.

    Args:
        data: A file or a frame.
        size: How many rows to draw, or how many people if `person` is given.
        share: The share to draw, in place of `size`.
        by: Columns whose groups each get their proportion, to within one.
        person: Draw people, each with all their rows. Their first row says their group.
        seed: Fixes the draw.
    """
    if (size is None) == (share is None):
        raise InputError("Give either size or share.")
    require_number("seed", seed, least=0, whole=True)
    table = Table(read_frame(data, expect=names(by)))
    people = people_of(table, person, person is None)
    if share is not None:
        require_number("share", share, above=0, most=1)
        size = round(share * people.count)
    require_number("size", size, least=0, most=people.count, whole=True)
    draw = np.random.default_rng(int(seed))
    size, drawn = int(size or 0), np.zeros(people.count, np.bool_)
    if size and (strata := [value_codes(table, name) for name in chosen(table, by)]):
        ids, first = cells_of(
            [codes for codes, _ in strata], [len(v) for _, v in strata], len(table)
        )
        stratum = np.empty(people.count, np.min_scalar_type(len(first)))
        stratum[people.codes[::-1]] = ids[::-1]
        order = draw.permutation(people.count)
        order = order[np.argsort(stratum[order], kind="stable")]
        # Equal strides from a random start give everyone the same chance.
        drawn[order[(np.arange(size) * people.count + draw.integers(people.count)) // size]] = True
    else:
        drawn[draw.choice(people.count, size, replace=False, shuffle=False)] = True
    return table.frame[np.flatnonzero(drawn if person is None else drawn[people.codes])]
