"""What every view of a table offers."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.surprise.drawable import Drawable
from reticent.surprise.views.points import Labels, Points

if TYPE_CHECKING:
    from reticent.report.figures import Chart


@dataclass(frozen=True, eq=False, repr=False)
class View(Drawable):
    """`table` is the data with the coordinates `view_x` and `view_y`. A notebook draws them."""

    table: pl.DataFrame
    points: Points
    coordinates: Floats
    analyst: str
    """What the view takes as known."""

    def summary(self) -> str:
        return f"A view of {self.points.words()}, for {self.analyst}."

    def plot(self, *, by: Labels | None = None) -> "Chart":
        """The rows as points, coloured by a column or by a label for each row."""
        from reticent.surprise.views.scatter import scatter_chart

        labels = None if by is None else self.points.labels(by)
        return scatter_chart(self.coordinates, labels, self._axes(), self._expected())

    def _axes(self) -> tuple[str, str]:
        return "view_x", "view_y"

    def _expected(self) -> Floats | None:
        return None

    def _repr_html_(self) -> str:
        image = b64encode(self.plot()._repr_png_()).decode()
        return (
            f"<pre>{escape(self.summary())}</pre>"
            f'<img alt="The rows as points" width="720" src="data:image/png;base64,{image}">'
        )


@dataclass(frozen=True, eq=False, repr=False)
class LinearView(View):
    """A view whose coordinates are weighted sums of the standardized columns."""

    directions: Floats
    """A unit vector for each coordinate, as columns."""

    @property
    def weights(self) -> pl.DataFrame:
        across, up = self.directions.T
        return pl.DataFrame({"column": self.points.columns, "view_x": across, "view_y": up})

    def _axes(self) -> tuple[str, str]:
        def spelled(name: str, weights: Floats) -> str:
            heaviest = [at for at in np.argsort(-np.abs(weights)) if abs(weights[at]) >= 0.1]
            terms = (f"{weights[at]:+.2f} {self.points.columns[at][:14]}" for at in heaviest[:3])
            return f"{name}\n{'  '.join(terms)}{' …' * (not 0 < len(heaviest) <= 3)}"

        return spelled("view_x", self.directions[:, 0]), spelled("view_y", self.directions[:, 1])


def placed(points: Points, coordinates: Floats) -> tuple[pl.DataFrame, Points, Floats]:
    """The first fields of a view."""
    return points.extended(view_x=coordinates[:, 0], view_y=coordinates[:, 1]), points, coordinates
