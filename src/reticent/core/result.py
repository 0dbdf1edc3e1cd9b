"""How every result prints and displays."""

from abc import ABC, abstractmethod
from html import escape

import polars as pl


class Result(ABC):
    """The base of frozen results, declared with `@dataclass(frozen=True, eq=False, repr=False)`."""

    table: pl.DataFrame

    @abstractmethod
    def summary(self) -> str:
        """A few plain lines that say what this is."""

    def __repr__(self) -> str:
        return f"{self.summary()}\n{self.table}"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.summary())}</pre>{self.table._repr_html_()}"
