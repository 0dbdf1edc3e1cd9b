"""Results that bring their own drawing to `figure`."""

from abc import abstractmethod
from typing import TYPE_CHECKING

from reticent.core.result import Result

if TYPE_CHECKING:
    from reticent.report.figures import Chart


class Drawable(Result):
    """A result that `rt.surprise.figure` draws."""

    @abstractmethod
    def _figure(self) -> "Chart":
        """Its parameters, if it has any, are the options of `figure` that apply."""
