"""One `[[findings]]` entry of a recipe: something that the researchers will compute."""

from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from reticent.core.limits import MAX_PREDICTORS
from reticent.core.text import folded_name


def _as_texts(given: object) -> object:
    """Let one value stand for a list of it, and `1` or `true` for their spelling in a file."""
    items = given if isinstance(given, list | tuple) else [given]
    return [str(item) if isinstance(item, int | float) else item for item in items]


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class Finding(BaseModel):
    """A mean, a cross-tabulation, or a linear or logistic regression. Nothing is evaluated.

    Attributes:
        mean: The column to average, in each group of `by` if that is given.
        crosstab: Two columns; the shares of the second are taken within each group of the first.
        linear: The outcome of a linear regression `on` other columns.
        logistic: The outcome of a logistic regression `on` other columns.
        event: The outcome's value, or values, whose odds are modelled. Without it: 1, yes or true.
        categorical: Those of `on` whose numbers are codes and not amounts.
        tolerance: The share by which an estimate may move even though its intervals part.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str | None = None
    table: str = "data"
    mean: str | None = None
    by: str | None = None
    crosstab: Texts = ()
    linear: str | None = None
    logistic: str | None = None
    on: Texts = Field((), max_length=MAX_PREDICTORS)
    event: Texts = ()
    categorical: Texts = ()
    tolerance: float = Field(0.1, ge=0, le=1, strict=True)

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        regression = self.linear or self.logistic
        kinds = sum(map(bool, (self.mean, self.crosstab, self.linear, self.logistic)))
        named = [folded_name(column) for column in self.columns]
        coded = {folded_name(column) for column in self.categorical}
        faults = {
            "a finding takes exactly one of mean, crosstab, linear and logistic": kinds != 1,
            "crosstab takes two columns": len(self.crosstab) not in (0, 2),
            "by goes with mean only": self.by and not self.mean,
            "a regression needs its predictors, as on = [...]": regression and not self.on,
            "on goes with linear or logistic only": self.on and not regression,
            "event goes with logistic only": self.event and not self.logistic,
            "categorical takes only columns that are in on": coded - set(map(folded_name, self.on)),
            "a finding names each column once": len(set(named)) < len(named),
        }
        for message, broken in faults.items():
            if broken:
                raise ValueError(message)
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column used, the outcome first."""
        named = (self.mean, self.by, self.linear, self.logistic, *self.crosstab, *self.on)
        return tuple(filter(None, named))

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        if self.mean:
            return f"Mean of {self.mean}" + (f" by {self.by}" if self.by else "")
        if self.crosstab:
            return f"{self.crosstab[1]} by {self.crosstab[0]}"
        kind = "Linear" if self.linear else "Logistic"
        return f"{kind} regression of {self.columns[0]} on {', '.join(self.on)}"
