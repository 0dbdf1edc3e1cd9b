"""Cells laid out in rows and columns, with their margins."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_COLUMNS, MAX_PIVOT_CELLS
from reticent.core.text import as_text
from reticent.explore.dimensions import distinct_headers
from reticent.explore.facts import COUNT, PEOPLE, Facts

TOTAL, MISSING = "Total", "(missing)"


def crosstab(
    facts: Facts,
    kept: Mask | None,
    down: Mapping[str, int],
    across: Mapping[str, int],
    measure: str,
    totals: bool,
) -> pl.DataFrame:
    """Margins are measured like any cell: the total of means is the mean, not their sum."""
    sides, heads = facts.table(down, kept), facts.table(across, kept)
    if len(heads) > MAX_COLUMNS or len(sides) * len(heads) > MAX_PIVOT_CELLS:
        raise InputError(
            f"The crosstab would have {len(sides):,} rows and {len(heads):,} columns; the limits "
            f"are {MAX_COLUMNS:,} columns and {MAX_PIVOT_CELLS:,} cells. Roll up or slice first."
        )
    cells = facts.table({**down, **across}, kept)
    places = np.full((len(heads), len(sides)), len(cells))
    places[_places(cells, heads, [*across]), _places(cells, sides, [*down])] = range(len(cells))
    values = cells[measure].extend_constant(0 if measure in (COUNT, PEOPLE) else None, 1)
    titles = zip(*(_spelled(heads[name]) for name in across), strict=True)
    headers = distinct_headers([" / ".join(title) for title in titles], [*down, *[TOTAL] * totals])
    body = [values.gather(at).alias(header) for at, header in zip(places, headers, strict=True)]
    if not totals:
        return pl.DataFrame([*(sides[name] for name in down), *body])
    labels = [
        _spelled(sides[name]).replace(TOTAL, f"{TOTAL} (value)").extend_constant(TOTAL, 1)
        for name in down
    ]
    body = [column.append(heads[measure][at : at + 1]) for at, column in enumerate(body)]
    margin = pl.concat([sides[measure], facts.table({}, kept)[measure]])
    title = f"{TOTAL} (all)" if TOTAL in down else TOTAL
    return pl.DataFrame([*labels, *body, margin.alias(title)])


def side_by_side(left: pl.DataFrame, right: pl.DataFrame, keys: int, suffix: str) -> pl.DataFrame:
    headers = left.columns + [n + suffix * (n in left.columns) for n in right.columns[keys:]]
    if len(set(headers)) < len(headers):
        raise InputError(f"With the suffix {suffix!r}, two measures have one name. Choose another.")
    unlike = [at for at in range(keys) if left.dtypes[at] != right.dtypes[at]]
    left, right = (
        pl.DataFrame(
            (as_text(cells) if at in unlike else cells).alias(str(at))
            for at, cells in enumerate(side)
        )
        for side in (left, right)
    )
    on = left.columns[:keys]
    both = left.join(
        right, on, "full", coalesce=True, nulls_equal=True, maintain_order="left_right"
    )
    return pl.DataFrame(dict(zip(headers, both, strict=True)))


def _spelled(labels: pl.Series) -> pl.Series:
    return as_text(labels).fill_null(MISSING)


def _places(cells: pl.DataFrame, side: pl.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Each cell's row in a table of some of its dimensions."""
    ours, theirs = (
        pl.DataFrame({str(at): frame[name] for at, name in enumerate(names)})
        for frame in (cells, side)
    )
    numbered = theirs.with_row_index("place")
    found = ours.join(numbered, on=ours.columns, nulls_equal=True, maintain_order="left")
    return found["place"].to_numpy()
