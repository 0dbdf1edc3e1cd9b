"""A recipe's `[[perturb]]`. Each method's own keys are the arguments of its function."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from reticent.core.errors import listed, suggestion

if TYPE_CHECKING:
    from reticent.perturb import Perturbed

SAMPLE = "sample"
NOISES = ("noise", "correlated_noise", "multiplicative_noise", "personal_noise")
METHODS = (*NOISES, "randomized_response", "pram", "rank_swap", "swap", "block", "rounding", SAMPLE)
_FROM_THE_RECIPE = {"data", "columns", "person", "one_row_per_person", "keep", "missing"}


class Perturbation(BaseModel):
    """A method over some columns, or a sample of the people."""

    model_config = ConfigDict(extra="allow", frozen=True, strict=True)
    method: str
    columns: list[str] = []
    table: str | None = None
    accept: str = ""

    @field_validator("method")
    @classmethod
    def _known(cls, typed: str) -> str:
        method = typed.strip().lower().replace("-", "_").replace(" ", "_")
        if method not in METHODS:
            raise ValueError(f"A recipe has no method {typed!r}. {suggestion(method, METHODS)}")
        return method

    @property
    def function(self) -> Callable[..., "Perturbed"]:
        from reticent import perturb

        function: Callable[..., Perturbed] = getattr(perturb, self.method)
        return function

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @model_validator(mode="after")
    def _keys_fit_method(self) -> Self:
        parameters = inspect.signature(self.function).parameters
        keys = [name for name in parameters if name not in _FROM_THE_RECIPE]
        if unknown := [key for key in self.options if key not in keys]:
            hint = suggestion(unknown[0], [*keys, "columns", "table", "accept"])
            raise ValueError(f"{self.method} has no key {unknown[0]!r}. {hint}")
        needed = [key for key in keys if parameters[key].default is inspect.Parameter.empty]
        if absent := [key for key in needed if key not in self.options]:
            raise ValueError(f"{self.method} needs {listed(absent)}.")
        return self

    @model_validator(mode="after")
    def _names_what_it_changes(self) -> Self:
        if self.method == SAMPLE and (self.columns or self.table):
            raise ValueError(
                "A sample takes whole people from all tables: name no column or table."
            )
        if self.method != SAMPLE and not self.columns:
            raise ValueError(f"{self.method} needs `columns`.")
        return self
