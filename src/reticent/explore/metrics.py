"""The distances that a search can use."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.explore import object_spaces as objects
from reticent.explore.reading import matrix_of, number_columns, only
from reticent.explore.spaces import Space
from reticent.explore.vector_spaces import Angles, Patient
from reticent.hierarchies.fitting import fit
from reticent.hierarchies.hierarchy import Hierarchy, HierarchyLike

Weights: TypeAlias = Sequence[float] | Mapping[str, float] | None
"""One for each column, or by column, with 1 for the rest."""


class Metric(ABC):
    one_column: ClassVar[bool] = True

    def _columns(self, table: Table) -> list[str]:
        """What is compared when no column is named."""
        return table.frame.columns

    @abstractmethod
    def _space(self, table: Table) -> Space:
        """A table of just the compared columns, prepared for search."""


@dataclass(frozen=True)
class Minkowski(Metric):
    """(sum of weight x |difference|^p)^(1/p). For an infinite p, the largest weighted one."""

    p: float = 2
    weights: Weights = None
    one_column: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.p != math.inf:
            require_number("p", self.p, least=1)

    def _columns(self, table: Table) -> list[str]:
        return number_columns(table, None)

    def _space(self, table: Table) -> Space:
        return self._over(matrix_of(table, table.frame.columns), table)

    def _over(self, points: Floats, header: Table) -> Space:
        return Patient(points, self.p, _weights(self.weights, header))


@dataclass(frozen=True)
class Cosine(Metric):
    """One less the cosine of the angle between two rows or, if `centred`, their correlation."""

    centred: bool = False
    one_column: ClassVar[bool] = False

    def _columns(self, table: Table) -> list[str]:
        return number_columns(table, None)

    def _space(self, table: Table) -> Space:
        return Angles(table, self.centred)


@dataclass(frozen=True)
class Jaccard(Metric):
    """Between sets: the share of their union that only one of them holds."""

    def _space(self, table: Table) -> Space:
        return objects.Sets(table, relative=True)


@dataclass(frozen=True)
class Hamming(Metric):
    """How many columns differ. In a single column: how many items of lists, or letters of texts."""

    one_column: ClassVar[bool] = False

    def _space(self, table: Table) -> Space:
        first = table.frame.to_series()
        if table.frame.width == 1 and first.dtype.is_nested():
            return objects.Sets(table, relative=False)
        if table.frame.width == 1 and first.dtype in (pl.String, pl.Categorical):
            return objects.Words(table)
        parts = [objects.same_or_not(only(table, [name])) for name in table.frame.columns]
        return objects.Rows(table, parts, np.ones(len(parts)), mean=False)


@dataclass(frozen=True)
class Edit(Metric):
    """Between texts: the fewest insertions, deletions and replacements of a character."""

    def _space(self, table: Table) -> Space:
        return objects.Texts(table)


@dataclass(frozen=True)
class Hausdorff(Metric):
    """Between sets of points: the farthest that a point of one lies from all of the other."""

    def _space(self, table: Table) -> Space:
        return objects.Shapes(table)


@dataclass(frozen=True)
class HierarchyPath(Metric):
    """Between values of a hierarchy: the steps up to their lowest common label and down again."""

    hierarchy: HierarchyLike

    def _space(self, table: Table) -> Space:
        column = table.column(table.frame.columns[0])
        ladder = fit(self.hierarchy, column)
        # Read once, and not for each query.
        own = ladder.kind == "file" and not isinstance(self.hierarchy, Hierarchy)
        hierarchy = Hierarchy.read(str(self.hierarchy)) if own else self.hierarchy or ladder.kind

        def apart(value: str | None) -> Floats:
            levels, found = ladder.levels, column.values.eq_missing(value).arg_true()
            if len(found):
                labels = [level.labels[int(level.codes[found[0]])] for level in levels]
            elif ladder.kind == "file":
                query = Encoded(
                    column.name, np.zeros(1, np.int32), pl.Series([value], dtype=pl.String)
                )
                labels = [level.labels[0] for level in fit(hierarchy, query).levels]
            else:
                raise InputError(
                    "A built-in hierarchy knows only the data's values, and the query is not one "
                    "of them. Use a hierarchy of your own."
                )
            steps = np.full(len(column.values), 2.0 * len(levels))
            for height, (level, label) in reversed(
                list(enumerate(zip(levels, labels, strict=False)))
            ):
                steps[level.labels.eq_missing(label).to_numpy()[level.codes]] = 2 * height
            return steps

        return objects.Categories(table, apart)


@dataclass(frozen=True, eq=False)
class DistanceMatrix(Metric):
    """Between categories: your own symmetric matrix, with a row and a column for each value."""

    values: Sequence[object]
    distances: Sequence[Sequence[float]] | np.ndarray

    def _space(self, table: Table) -> Space:
        spelled = [as_text(pl.Series([value]))[0] for value in self.values]
        known = {value: at for at, value in enumerate(spelled)}
        try:
            matrix = np.array(self.distances, np.float64)
        except (TypeError, ValueError):
            matrix = np.zeros(0)
        if len(known) < len(spelled) or matrix.shape != (len(known), len(known)):
            raise InputError(
                "The matrix needs a row and a column of numbers for each distinct value."
            )
        sound = np.isfinite(matrix) & (matrix >= 0) & (matrix == matrix.T)
        if not sound.all() or matrix.diagonal().any():
            raise InputError(
                "Distances must be finite, at least 0, the same both ways, and 0 from a value to "
                "itself. Turn similarities into distances first."
            )
        column = table.column(table.frame.columns[0])
        # A missing cell that the matrix does not list is as far from everything as can be.
        matrix = np.pad(matrix, (0, 1), constant_values=matrix.max(initial=0))
        known.setdefault(None, len(spelled))
        places = np.array([known.get(value, -1) for value in column.values])
        if places.min() < 0:
            raise InputError(f"{column.where(int(places.argmin()))}: the matrix lacks this value.")

        def apart(value: str | None) -> Floats:
            if value not in known:
                raise InputError("The matrix lacks the value of the query.")
            return np.asarray(matrix[known[value], places])

        return objects.Categories(table, apart)


@dataclass(frozen=True)
class Mixed(Metric):
    """Gower's distance: the weighted mean over the columns that both rows fill, or 1 if none.

    Numbers, dates and ordered categories count by their difference as a share of the column's
    range, lists by Jaccard's distance, and all else as 0 or 1. `metrics` gives columns others.
    """

    metrics: Mapping[str, "MetricLike"] = field(default_factory=dict)
    weights: Weights = None
    one_column: ClassVar[bool] = False

    def _space(self, table: Table) -> Space:
        own = {table.resolve(name): metric_of(metric) for name, metric in self.metrics.items()}
        parts = [
            (own[name]._space if name in own else objects.by_type)(only(table, [name]))
            for name in table.frame.columns
        ]
        return objects.Rows(table, parts, _weights(self.weights, table), mean=True)


MetricLike: TypeAlias = Metric | str
_NAMED: dict[str, Metric] = {
    "euclidean": Minkowski(2),
    "manhattan": Minkowski(1),
    "maximum": Minkowski(math.inf),
    "cosine": Cosine(),
    "correlation": Cosine(centred=True),
    "jaccard": Jaccard(),
    "hamming": Hamming(),
    "edit": Edit(),
    "hausdorff": Hausdorff(),
    "mixed": Mixed(),
}


def metric_of(metric: MetricLike) -> Metric:
    if isinstance(metric, Metric):
        return metric
    require_choice("metric", metric, _NAMED)
    return _NAMED[metric]


def _weights(given: Weights, table: Table) -> Floats:
    columns = table.frame.columns
    if given is None:
        return np.ones(len(columns))
    if isinstance(given, Mapping):
        named = {table.resolve(name): weight for name, weight in given.items()}
        given = [named.get(name, 1) for name in columns]
    if not np.iterable(given) or len(given) != len(columns):
        raise InputError(f"weights needs one number for each of the {len(columns):,} columns.")
    for weight in given:
        require_number("Each weight", weight, least=0)
    return np.array(given, np.float64)
