"""What every model of a sensitive column offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from reticent.check.claim import Rule
from reticent.core.columns import Encoded
from reticent.core.unit import People
from reticent.protect.criteria import Criterion


class Model(ABC):
    """A limit on what a class may tell about a sensitive column."""

    @abstractmethod
    def criterion(self, column: Encoded, people: People) -> Criterion:
        """Bind the model to an input."""

    @abstractmethod
    def rule(self, column: Encoded) -> Rule:
        """The model as plain data, for the checker to recount."""

    @abstractmethod
    def promise(self, columns: str) -> str:
        """What the model promises for the columns, which are named in words."""

    @abstractmethod
    def setting(self) -> str:
        """The model as it is written in a recipe."""

    @abstractmethod
    def weaker(self, column: Encoded) -> Iterator[Self]:
        """Ever weaker versions that still promise something."""

    def knowing(self, missing: Sequence[str]) -> Self:
        """The model for an input in which these texts mean a missing value."""
        return self


@dataclass(frozen=True, eq=False)
class Sensitive:
    column: Encoded
    model: Model
