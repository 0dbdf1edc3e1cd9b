"""The decorator that makes a function an operator."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    TypeAlias,
    TypeVar,
    get_args,
    get_type_hints,
    overload,
)

from reticent.algebra.kinds import has_guarantee, kind_of, members, spelled
from reticent.core.arguments import require_choice
from reticent.core.errors import SignatureError

if TYPE_CHECKING:
    from reticent.algebra.steps import Step

Function = TypeVar("Function", bound=Callable[..., Any])
Flow: TypeAlias = Literal["private", "derives", "k", "cells", "differential", "informal"]
Reach: TypeAlias = Literal["own", "both", "pooled", "drops", "extremes", "carried", "mixed"]
Columns: TypeAlias = tuple[str, ...] | None
"""A table's columns, or None where only running would tell."""

COLUMN_PARAMETERS = (
    *("column", "columns", "by", "on", "quasi", "sensitive", "keep", "target", "features"),
    *("person", "where", "ignore", "basket", "item", "sum", "mean", "min", "max"),
)
_ATTRIBUTE = "__operator__"


@dataclass(frozen=True)
class Mining:
    """What the optimizer may assume of a miner that has `min_count` and `min_support`."""

    size: tuple[str, str, str]
    """The result's column that holds a pattern's size, and the parameters that bound it."""
    items: str | None = None
    """The result's column of items, if the miner can be asked for those `containing` some."""
    unless: tuple[str, ...] = ("top",)
    """Parameters with which a stricter search is no longer a part of a looser one."""


@dataclass(frozen=True, eq=False)
class Operator:
    """A function, with what plans must know of it. `operator` explains the fields."""

    function: Callable[..., Any]
    name: str
    task: str = "other"
    data: str = "tables"
    flow: Flow = "private"
    rows: Reach | Callable[["Step", str | None], Reach] = "mixed"
    columns: Callable[["Step"], Columns] | None = None
    names: tuple[str, ...] = COLUMN_PARAMETERS
    reads_named: bool | Callable[["Step"], list[str]] = False
    reads_evidence: bool = False
    mining: Mining | None = None
    version: str | None = None
    unread: tuple[str, ...] = ()
    check: Callable[["Step"], None] | None = None
    loop: Callable[["Step"], Mapping[str, list[tuple[type, Columns]]]] | None = None
    hints: Mapping[str, Any] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        require_choice("flow", self.flow, get_args(Flow))
        if not callable(self.rows):
            require_choice("rows", self.rows, get_args(Reach))
        try:
            object.__setattr__(self, "hints", get_type_hints(self.function))
        except (NameError, TypeError) as error:
            raise SignatureError(
                f"The annotations of {self.name} cannot be read: {error}."
            ) from None
        parameters = self.parameters.parameters.values()
        if not parameters or any(
            p.kind in (p.VAR_POSITIONAL, p.POSITIONAL_ONLY) for p in parameters
        ):
            raise SignatureError(f"{self.name} must take its data first, and name each parameter.")
        if not {self.first, "return"} <= set(self.hints):
            raise SignatureError(
                f"{self.name} needs annotations on its first parameter and its result, such as "
                "`(data: pl.DataFrame) -> pl.DataFrame`."
            )
        if self.protects and not has_guarantee(self.returns):
            raise SignatureError(f"{self.name} protects, so its result needs a `guarantee`.")

    @cached_property
    def parameters(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def first(self) -> str:
        return next(iter(self.parameters.parameters))

    @property
    def returns(self) -> type:
        given = next(members(self.hints["return"]))
        return given if isinstance(given, type) else object

    @property
    def protects(self) -> bool:
        return self.flow not in ("private", "derives")

    @property
    def ours(self) -> bool:
        return self.function.__module__.startswith("reticent.")

    @cached_property
    def signature(self) -> str:
        """Such as `Table x Patterns -> Table`."""
        takes = [
            spelled(self.hints.get(name)) or ("Number" if name == self.first else None)
            for name, parameter in self.parameters.parameters.items()
            if parameter.default is parameter.empty or name == self.first
        ]
        result = self.hints["return"]
        gives = spelled(result) if isinstance(result, TypeVar) else kind_of(self.returns)
        return f"{' x '.join(filter(None, takes))} -> {gives}"


@overload
def operator(function: Function, /, **traits: Any) -> Function: ...
@overload
def operator(**traits: Any) -> Callable[[Function], Function]: ...
def operator(function: Any = None, /, **traits: Any) -> Any:
    """Make a typed function usable in plans. The function itself is returned, unwrapped.

    Args:
        flow: "private" (the default): the result may hold anything. "derives": it is computed
            from the arguments alone. Or it protects, by "k", "cells", "differential" or
            "informal", with its strength in the parameters k, min_count, or epsilon and delta.
        rows: What a protecting step may assume of the rows that come out. "own": each is made
            from one row alone, and none is repeated. "pooled": the same, but by a rule learnt
            from all rows. "both": from one person's rows of the data and of `other`. "drops":
            some rows or columns are left out. "extremes": its labels tell the least and greatest
            value. "carried": its table is mixed, but the result holds the rows, for a step that
            takes it whole. "mixed", the default, promises nothing.
        columns: Gives the result's columns from the step, so that later steps are checked early.
        names: The parameters that name columns of the data.
        reads_named: No other column is read, or a function that lists those that are. Otherwise
            a policy counts them all.
        reads_evidence: Of a protected result, it shows more than the table. This is assumed of
            every operator from outside the library.
        task: Its heading in the catalogue.
        data: The type of data that it is for, in the catalogue.
        mining: For a miner, what the optimizer may push into it.
        version: Lets a store reuse its results. Change it whenever they would change.
        unread: Parameters that count for what may be shared, but are not worked out or passed.
        check: Raises `SignatureError` for a step that fits the signature and still cannot run.
        loop: For each parameter that takes a function of plans, the classes and columns it gets.
        name: Its name in explanations.
    """

    def mark(function: Function) -> Function:
        if not inspect.isfunction(function):
            raise SignatureError("Only a plain function can become an operator.")
        try:
            marked = Operator(function, **{"name": function.__name__, **traits})
        except TypeError as error:
            raise SignatureError(f"rt.operator {str(error).partition(') ')[2]}.") from None
        setattr(function, _ATTRIBUTE, marked)
        return function

    return mark if function is None else mark(function)


def marked(function: object) -> Operator | None:
    found: Operator | None = getattr(function, _ATTRIBUTE, None)
    # functools.wraps copies the mark to a wrapper, which has promised nothing.
    return found if found and found.function is function else None
