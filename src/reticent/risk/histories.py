"""How well people hide when a reader can join all their rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.core.columns import Encoded
from reticent.core.grouping import group
from reticent.core.unit import People
from reticent.risk.classes import Classes, classes_of
from reticent.risk.reidentification import Exposure, exposure_of


def history_exposure(tables: Sequence[tuple[Sequence[Encoded], People, Mask]], k: int) -> Exposure:
    """Measure each person's multiset of cells. A table is its columns, people and shown rows."""
    rows = []
    for at, (columns, people, shown) in enumerate(tables):
        person = pl.Series(people.codes) if people.ids is None else people.ids.gather(people.codes)
        label = classes_of(columns, people).groups.ids.astype(np.int64) + (at << 32)
        rows.append(pl.DataFrame({"person": person, "label": label}).filter(shown))
    histories = pl.concat(rows).group_by("person").agg(pl.col("label").sort()).with_row_index()
    codes = histories.select(pl.col("index").first().over("label").cast(pl.Int32)).to_series()
    everyone = People(np.arange(len(codes), dtype=np.int32), len(codes))
    return exposure_of(Classes(group([codes.to_numpy()], [len(codes)]), everyone), k)
