"""What the predictors share. They hold parameters alone, never a row."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import polars as pl

from reticent.core.arguments import require_number
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.io.load import TableLike
from reticent.mine.features import extended, read_table
from reticent.mine.occurring import require_same_type
from reticent.mine.totals.records import Categorical, Records, Variable


@dataclass(frozen=True, eq=False, repr=False)
class TotalsModel(Result):
    """A predictor of `target`. `table` has its parameters."""

    title: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]
    """The columns of `table` that name a parameter."""

    table: pl.DataFrame
    target: Variable
    features: tuple[Variable, ...]

    @abstractmethod
    def _predict(self, records: Records) -> np.ndarray:
        """Each row's number, or the code of its class."""

    def summary(self) -> str:
        return f"{self.title} of {self.target.name!r} from {len(self.features):,} columns."

    def predict(self, data: TableLike) -> pl.Series:
        """Each row's predicted value."""
        values = self._predict(Records.read(data, self.features))
        if isinstance(self.target, Categorical):
            return self.target.labels.gather(values).alias("predicted")
        return pl.Series("predicted", values)

    def extend(self, data: TableLike, *, name: str = "predicted") -> pl.DataFrame:
        """The data with each row's prediction."""
        table = read_table(data, [feature.name for feature in self.features])
        return extended(table.frame, self.predict(table).alias(name))

    def filter(self, data: TableLike, *, wrong: bool = False, within: float = 0) -> pl.DataFrame:
        """The rows predicted rightly, or the `wrong` ones. A number may be off by `within`."""
        require_number("within", within, least=0)
        table = read_table(data, [feature.name for feature in self.features])
        records = Records.read(table, (*self.features, self.target))
        errors = np.abs(self._predict(records) - records.cells[self.target.name])
        right = errors <= (0 if isinstance(self.target, Categorical) else within)
        return table.frame.filter(records.present(self.target) & (right != wrong))

    def evaluate(self, data: TableLike) -> pl.DataFrame:
        """`accuracy` and `balanced_accuracy`, or `r2`, `rmse` and `mae`: as private as the data."""
        records = Records.read(data, (*self.features, self.target)).complete([self.target])
        if not records.count:
            raise InputError(f"No row has a value of {self.target.name!r} to be judged by.")
        guessed, actual = self._predict(records), records.cells[self.target.name]
        if isinstance(self.target, Categorical):
            recalls = [np.mean(guessed[actual == code] == code) for code in np.unique(actual)]
            measures = {
                "accuracy": np.mean(guessed == actual),
                "balanced_accuracy": np.mean(recalls),
            }
        else:
            squared = np.mean((guessed - actual) ** 2)
            measures = {
                "r2": 1 - squared / actual.var() if actual.var() else None,
                "rmse": np.sqrt(squared),
                "mae": np.mean(np.abs(guessed - actual)),
            }
        return pl.DataFrame([{"rows": records.count, **measures}])

    def compare(self, other: Self) -> pl.DataFrame:
        """The parameters of two models of one column, side by side; null where one has none."""
        require_same_type(self, other)
        if self.target != other.target:
            raise InputError("These models predict different columns, so they cannot be compared.")
        return self.table.join(
            other.table,
            self.keys,
            "full",
            suffix="_other",
            coalesce=True,
            nulls_equal=True,
            maintain_order="left_right",
        )
