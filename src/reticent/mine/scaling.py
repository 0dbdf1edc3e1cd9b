"""Rows as points: features without gaps, and of one size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reticent.core.arrays import Floats, Mask
from reticent.core.table import Table
from reticent.io.load import TableLike
from reticent.mine.features import Columns, Features, read_table

_CACHED_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Scaling:
    """Fills gaps with medians, and gives each column of numbers mean 0 and variance 1."""

    fill: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def learn(cls, matrix: Floats, numeric: Mask, scale: bool = True) -> Self:
        """Columns that are not `numeric` have no gaps, and stay as they are."""
        fill, centre, spread = np.zeros(len(numeric)), np.zeros(len(numeric)), np.ones(len(numeric))
        chosen = np.flatnonzero(numeric)
        step = _CACHED_CELLS // len(matrix) + 1
        for at in (chosen[first : first + step] for first in range(0, len(chosen), step)):
            own = matrix.T[at]
            fill[at] = _fill_with_medians(own)
            if scale:
                varies, centre[at] = own.max(axis=1) > own.min(axis=1), own.mean(axis=1)
                own -= centre[at, None]
                spread[at] = np.where(
                    varies, np.sqrt(np.einsum("ij,ij->i", own, own) / len(matrix)), 1
                )
        return cls(fill, centre, spread)

    def __call__(self, matrix: Floats, *, in_place: bool = False) -> Floats:
        points: Floats = np.subtract(matrix, self.centre, out=matrix if in_place else None)
        if np.isnan(points.sum()):
            np.copyto(points, self.fill - self.centre, where=np.isnan(points))
        points /= self.spread
        return points


def _fill_with_medians(rows: Floats) -> Floats:
    """Each row's median, which takes the place of its gaps. The rows lose their order."""
    gappy = np.isnan(rows.sum(axis=1))
    medians = np.zeros(len(rows)) if gappy.all() else _medians(rows)
    for at in np.flatnonzero(gappy):
        gaps = np.isnan(rows[at])
        rows[at, gaps] = medians[at] = 0 if gaps.all() else _medians(rows[at, ~gaps])
    return medians


def _medians(rows: Floats) -> Floats:
    """In place, and several times as quick as `np.median`, which selects three values."""
    size = rows.shape[-1]
    rows.partition(size // 2)
    return np.asarray(rows[..., : (size + 1) // 2].max(axis=-1) / 2 + rows[..., size // 2] / 2)


@dataclass(frozen=True, eq=False)
class Space:
    """Rows as points, placed in the same way for any later table."""

    features: Features
    scaling: Scaling

    @classmethod
    def learn(cls, table: Table, columns: Columns, scale: bool) -> tuple[Self, Floats]:
        features = Features.learn(table, columns)
        matrix = features.matrix(table)
        scaling = Scaling.learn(matrix, features.numeric, scale)
        return cls(features, scaling), scaling(matrix, in_place=True)

    def read(self, data: TableLike) -> tuple[Table, Floats]:
        table = read_table(data, self.features.columns)
        return table, self.scaling(self.features.matrix(table), in_place=True)
