"""Results that draw themselves."""

from abc import abstractmethod
from collections.abc import Sized
from typing import TYPE_CHECKING

from reticent.core.errors import InputError
from reticent.core.result import Result

if TYPE_CHECKING:
    from reticent.report.figures import Chart


class Drawable(Result):
    """A result that has a picture."""

    @abstractmethod
    def plot(self) -> "Chart":
        """The picture, which is as private as the data."""


def require_some(patterns: Sized) -> None:
    if not len(patterns):
        raise InputError("No pattern was found, so there is nothing to draw.")
