"""Many columns as a few: PCA and other projections."""

from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl
from sklearn.decomposition import PCA, FastICA, TruncatedSVD
from sklearn.manifold import TSNE
from sklearn.random_projection import GaussianRandomProjection

from reticent.core.arguments import require_number
from reticent.core.arrays import Floats
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.io.load import TableLike
from reticent.mine.estimators import Estimator, chosen, running
from reticent.mine.features import Columns, extended, read_table
from reticent.mine.scaling import Space


@dataclass(frozen=True, eq=False, repr=False)
class Projection(Result):
    """`table` has the columns that were not projected, then `component_1`, `component_2`, ..."""

    table: pl.DataFrame
    estimator: Any
    space: Space = field(repr=False)

    @property
    def explained(self) -> tuple[float, ...] | None:
        """Each component's share of the variance, if the method knows it."""
        shares = getattr(self.estimator, "explained_variance_ratio_", None)
        return None if shares is None else tuple(shares.tolist())

    @property
    def loadings(self) -> pl.DataFrame:
        """Each `feature`'s weight in each component of a linear projection."""
        weights = self._offered("components_", "has no loadings")
        return pl.DataFrame([pl.Series("feature", self.space.features.labels), *_named(weights.T)])

    def summary(self) -> str:
        kept = f", keeping {sum(self.explained):.1%} of the variance" if self.explained else ""
        columns = len(self.space.features.columns)
        return f"{columns:,} columns projected by {type(self.estimator).__name__}{kept}."

    def extend(self, data: TableLike) -> pl.DataFrame:
        """The data, which may be new, with its components."""
        transform = self._offered("transform", "cannot place new rows")
        table, points = self.space.read(data)
        with running(self.estimator):
            return extended(table.frame, *_named(transform(points)))

    def _offered(self, name: str, lack: str) -> Any:
        if not hasattr(self.estimator, name):
            raise InputError(f'{type(self.estimator).__name__} {lack}. Use method="pca".')
        return getattr(self.estimator, name)


def reduce_dimensions(
    data: TableLike,
    *,
    dimensions: int = 2,
    columns: Columns = None,
    method: Literal["pca", "svd", "ica", "random", "tsne"] | Estimator = "pca",
    scale: bool = True,
    seed: int = 0,
) -> Projection:
    """Replace many columns by a few components.

    Args:
        data: A table.
        dimensions: The number of components. An estimator brings its own.
        columns: What to project; by default, all numbers and categories.
        method: A name, or any transformer that follows scikit-learn's conventions.
        scale: Whether to give every column of numbers mean 0 and the same variance first.
        seed: Fixes the method's random choices.
    """
    table = read_table(data, columns)
    space, points = Space.learn(table, columns, scale)
    if not any(column.max() > column.min() for column in points.T):
        raise InputError("All rows are alike in these columns, so there is nothing to project.")
    if isinstance(method, str):
        require_number("dimensions", dimensions, least=1, most=min(points.shape), whole=True)
    named = {
        "pca": lambda: PCA(int(dimensions)),
        "svd": lambda: TruncatedSVD(int(dimensions)),
        "ica": lambda: FastICA(int(dimensions)),
        "random": lambda: GaussianRandomProjection(int(dimensions)),
        "tsne": lambda: TSNE(int(dimensions), perplexity=min(30, len(table) / 3)),
    }
    estimator = chosen(method, named, seed, "fit_transform")
    with running(estimator):
        components = _named(estimator.fit_transform(points))
    rest = [column for column in table.frame if column.name not in space.features.categories]
    return Projection(extended(pl.DataFrame(rest), *components), estimator, space)


def _named(components: Floats) -> list[pl.Series]:
    return [pl.Series(f"component_{n}", values) for n, values in enumerate(components.T, start=1)]
