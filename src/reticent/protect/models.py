"""Models of a sensitive column. Users only state them; we put them to work through `Sensitive`."""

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
    def _criterion(self, of: "Sensitive", people: People) -> Criterion: ...

    @abstractmethod
    def _rule(self, of: "Sensitive") -> Rule: ...

    @abstractmethod
    def _promise(self, columns: str) -> str: ...

    @abstractmethod
    def _setting(self) -> str: ...

    @abstractmethod
    def _weaker(self, of: "Sensitive") -> Iterator[Self]: ...


@dataclass(frozen=True, eq=False)
class Sensitive:
    """A column under a model."""

    column: Encoded
    model: Model
    missing: Sequence[str] = ()
    """The texts that mean a missing value, which the model's hierarchy may list too."""

    def criterion(self, people: People) -> Criterion:
        return self.model._criterion(self, people)

    def rule(self) -> Rule:
        """The model as plain data, for the checker to recount."""
        return self.model._rule(self)

    def promise(self, columns: str) -> str:
        """What the model promises for the columns, which are named in words."""
        return self.model._promise(columns)

    def setting(self) -> str:
        """The model as it is written in a recipe."""
        return self.model._setting()

    def weaker(self) -> Iterator[Model]:
        """Ever weaker models that still promise something."""
        return self.model._weaker(self)
