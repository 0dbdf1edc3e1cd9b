"""What a collector may ask. Both the devices and the collector hold the same question."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, cast

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.labels import MISSING
from reticent.core.limits import MAX_GRID_CELLS
from reticent.core.randomness import uniform
from reticent.dp.columns import Bounded, Listed
from reticent.dp.mechanisms import CONFIDENCE
from reticent.dp.reading import Rows
from reticent.dp.responses import Response
from reticent.dp.schema import Schema

_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Question(ABC):
    """What each device is asked, and the `epsilon` with which it randomizes its answer."""

    _: KW_ONLY
    epsilon: float

    def __post_init__(self) -> None:
        require_number("epsilon", self.epsilon, least=1e-3)
        self.schema  # noqa: B018 - raises if the question is not usable

    @cached_property
    def schema(self) -> Schema:
        return Schema.read({"columns": self._declared(), "one_row_per_person": True})

    @abstractmethod
    def _declared(self) -> dict[str, dict[str, Any]]: ...

    @property
    @abstractmethod
    def response(self) -> Response: ...

    @abstractmethod
    def codes(self, rows: Rows) -> Ints:
        """Each row's true answer. A row without one has an answer too, or silence would tell."""

    @abstractmethod
    def table(self, reports: Ints) -> pl.DataFrame: ...

    def _counts(self, reports: Ints, *keys: pl.Series) -> pl.DataFrame:
        count, deviation = self.response.estimate(reports)
        ends = {
            "count": np.rint(count),
            "count_low": np.floor(count - _Z * deviation),
            "count_high": np.ceil(count + _Z * deviation),
        }
        return pl.DataFrame(
            [key.extend_constant(None, 1) for key in keys]
            + [pl.Series(name, end.astype(np.int64)) for name, end in ends.items()]
        )


@dataclass(frozen=True)
class Frequencies(Question):
    """How many people have each value. The last estimate, a null `value`, is of all the rest."""

    column: str
    _: KW_ONLY
    values: Sequence[str] | Sequence[int]

    def _declared(self) -> dict[str, dict[str, Any]]:
        return {self.column: {"values": list(v) if isinstance(v := self.values, range) else v}}

    @property
    def response(self) -> Response:
        return Response(len(self.values) + 1, self.epsilon)

    def codes(self, rows: Rows) -> Ints:
        return rows.codes[self.column].astype(np.int64) % self.response.size

    def table(self, reports: Ints) -> pl.DataFrame:
        labels = cast(Listed, self.schema.column(self.column)).labels
        return self._counts(reports, labels.alias("value"))


@dataclass(frozen=True)
class Mean(Question):
    """The mean of a number, from one bit a person. A missing one counts as the bounds' middle."""

    column: str
    _: KW_ONLY
    bounds: tuple[float, float]

    def _declared(self) -> dict[str, dict[str, Any]]:
        return {self.column: {"bounds": self.bounds}}

    @property
    def response(self) -> Response:
        return Response(2, self.epsilon)

    def codes(self, rows: Rows) -> Ints:
        return (uniform(rows.count) < np.nan_to_num(_places(rows, self.column), nan=0.5)) * 1

    def table(self, reports: Ints) -> pl.DataFrame:
        """The interval allows for the rounding to one bit, at its worst for this mean."""
        people, (low, high) = len(reports), self.bounds
        counts, _ = self.response.estimate(reports)
        place = counts[1] / people
        ones = (reports.sum() + 2) / (people + 4)
        width = _Z * np.sqrt(ones * (1 - ones) / people) / (1 - 2 * self.response.lie)
        ends = low + (high - low) * np.clip([place, place - width, place + width], 0, 1)
        return pl.DataFrame([ends.tolist()], ["mean", "mean_low", "mean_high"], orient="row")


@dataclass(frozen=True)
class Locations(Question):
    """How many people are in each cell of a grid. The last estimate is of those with no place.

    Places outside the bounds count in the nearest cell.
    """

    x: str
    y: str
    _: KW_ONLY
    x_bounds: tuple[float, float]
    y_bounds: tuple[float, float]
    cells: int = 8
    """The number of cells along each side."""

    def _declared(self) -> dict[str, dict[str, Any]]:
        require_number("cells", self.cells, least=1, most=MAX_GRID_CELLS, whole=True)
        if self.x == self.y:
            raise InputError("x and y must be two different columns.")
        return {self.x: {"bounds": self.x_bounds}, self.y: {"bounds": self.y_bounds}}

    @property
    def response(self) -> Response:
        return Response(int(self.cells) ** 2 + 1, self.epsilon)

    def codes(self, rows: Rows) -> Ints:
        x, y = (
            (_places(rows, n) * self.cells // 1).clip(0, self.cells - 1) for n in (self.x, self.y)
        )
        return np.asarray(np.nan_to_num(x * self.cells + y, nan=self.cells**2), np.int64)

    def table(self, reports: Ints) -> pl.DataFrame:
        cells = int(self.cells)
        x, y = (np.linspace(*bounds, cells + 1) for bounds in (self.x_bounds, self.y_bounds))
        i, j = np.divmod(np.arange(cells**2), cells)
        edges = {"x_from": x[i], "x_to": x[i + 1], "y_from": y[j], "y_to": y[j + 1]}
        return self._counts(reports, *pl.DataFrame(edges))


def _places(rows: Rows, name: str) -> Floats:
    """Each number between the bounds, which read 0 and 1; NaN where there is none."""
    codes, column = rows.codes[name], cast(Bounded, rows.schema.column(name))
    return np.where(codes == MISSING, np.nan, codes / column.span)
