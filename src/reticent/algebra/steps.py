"""The nodes of a plan, and the one way to walk them."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from reticent.algebra.conditions import Condition
from reticent.algebra.operators import Columns, Operator
from reticent.algebra.settings import outline
from reticent.core.errors import InputError, SignatureError, suggestion
from reticent.core.limits import MAX_PLAN_DEPTH
from reticent.core.text import folded_name

Found = TypeVar("Found")


@dataclass(frozen=True, eq=False)
class Step:
    """An operator with its arguments, in which other steps may stand at any depth."""

    operator: Operator
    arguments: Mapping[str, Any]
    memory: dict[str, Any] = field(default_factory=dict, repr=False)
    """What a protecting step drew, so that running it again shows nothing new."""
    written: Mapping[str, Any] = field(default_factory=dict)
    """What the optimizer's tighter settings replaced. It stands again if they are refused."""
    inputs: tuple["Step", ...] = field(init=False, repr=False)
    depth: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        inputs = tuple(found(dict(self.arguments), Step))
        depth = 1 + max((step.depth for step in inputs), default=0)
        if depth > MAX_PLAN_DEPTH:
            raise InputError(
                f"A plan is at most {MAX_PLAN_DEPTH} steps long. Use a loop, or split it."
            )
        object.__setattr__(self, "inputs", inputs)
        object.__setattr__(self, "depth", depth)

    def __getitem__(self, parameter: str) -> Any:
        """An argument, or its default; None if the operator has no such parameter."""
        if parameter in self.arguments:
            return self.arguments[parameter]
        known = self.operator.parameters.parameters.get(parameter)
        return None if known is None or known.default is known.empty else known.default

    @property
    def data(self) -> "Step":
        """The step that this one follows."""
        first: Step = self.arguments[self.operator.first]
        return first

    @property
    def settings(self) -> dict[str, Any]:
        """All arguments, defaults too, in one order."""
        names = sorted({*self.operator.parameters.parameters, *self.arguments})
        return {name: self[name] for name in names}

    def calls(self, function: Callable[..., Any]) -> bool:
        return self.operator.function is function

    def but(self, **arguments: Any) -> "Step":
        return Step(self.operator, {**self.arguments, **arguments})

    def with_inputs(self, change: Callable[["Step"], "Step"]) -> "Step":
        """The same step over inputs that give the same values."""
        arguments = mapped(dict(self.arguments), Step, change)
        if all(a is b for a, b in zip(found(arguments, Step), self.inputs, strict=True)):
            return self
        return replace(self, arguments=arguments)

    @cached_property
    def key(self) -> str:
        """Equal for steps that do the same, within this process."""
        spelt = outline(self.settings, _identity)
        return hashlib.sha256(
            repr((id(self.operator.function), spelt, outline(dict(self.written), id))).encode()
        ).hexdigest()

    @cached_property
    def gives(self) -> type:
        hints = self.operator.hints
        if self.calls(given):
            return cast("type", self["kind"])
        if isinstance(hints["return"], TypeVar):
            like = next(name for name, hint in hints.items() if hint is hints["return"])
            if isinstance(self[like], Step):
                return cast("type", self[like].gives)
        return self.operator.returns

    @cached_property
    def columns(self) -> Columns:
        return self.operator.columns(self) if self.operator.columns else None

    @cached_property
    def free(self) -> frozenset[str]:
        """The keys of the loop variables that the step's value depends on."""
        if self.calls(given):
            return frozenset([self.key])
        loops = [body for body in self.arguments.values() if isinstance(body, Body)]
        bound = {variable.key for body in loops for variable in body.variables}
        return frozenset().union(*(step.free for step in self.inputs)) - bound

    def named(self, *parameters: str) -> list[str]:
        """The columns that the step's arguments name."""
        values = [self.arguments.get(name) for name in parameters or self.operator.names]
        return list(dict.fromkeys(_names_in(values)))

    def sources(self) -> list["Step"]:
        return [step for step in walk([self]) if not step.inputs]

    def require_columns(self, earlier: "Step", names: Sequence[str]) -> None:
        if not names or earlier.columns is None:
            return
        if set(names) <= set(earlier.columns):
            return
        there = set(map(folded_name, earlier.columns))
        for name in names:
            if folded_name(name) not in there:
                raise SignatureError(
                    f"{self.operator.name} needs the column {name!r}, which "
                    f"{earlier.operator.name} does not give. {suggestion(name, earlier.columns)}"
                )


@dataclass(frozen=True, eq=False)
class Body:
    """The steps inside a loop."""

    variables: tuple[Step, ...]
    result: Step


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Condition):
        yield from value.columns()
    elif isinstance(value, Collection) and not isinstance(value, range):
        for item in value:
            yield from _names_in(item)


def _identity(value: Any) -> object:
    if isinstance(value, Body):
        return value.result.key, [variable.key for variable in value.variables]
    return value.key if isinstance(value, Step) else id(value)


def given(place: Any, kind: type, columns: Columns) -> Any:
    """A loop's variable. The loop fills it in."""
    raise InputError("A plan that a loop hands to its steps cannot be run outside that loop.")


GIVEN = Operator(given, "each", flow="derives", columns=lambda step: step["columns"], names=())


def mapped(value: Any, kind: type[Found], change: Callable[[Found], Any]) -> Any:
    """A copy of an argument, with everything of one class in it changed."""
    if type(value) is str:
        return value
    if isinstance(value, kind):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(mapped(item, kind, change) for item in value)
    if type(value) is dict:
        return {key: mapped(item, kind, change) for key, item in value.items()}
    if isinstance(value, Condition):
        return replace(value, value=mapped(value.value, kind, change))
    if isinstance(value, Body):
        return replace(value, result=mapped(value.result, kind, change))
    return value


def found(value: Any, kind: type[Found]) -> list[Found]:
    items: list[Found] = []
    mapped(value, kind, items.append)
    return items


def walk(roots: Iterable[Step]) -> list[Step]:
    """Each distinct step once, after those that it needs."""
    seen: set[str] = set()

    def visit(step: Step) -> Iterator[Step]:
        if step.key not in seen:
            seen.add(step.key)
            for earlier in step.inputs:
                yield from visit(earlier)
            yield step

    return [step for root in roots for step in visit(root)]


def rewritten(roots: Iterable[Step], rule: Callable[[Step, Step], Step]) -> list[Step]:
    """Apply `rule(step as written, step over rewritten inputs)` from the sources up."""
    roots, done = list(roots), dict[str, Step]()
    for step in walk(roots):
        done[step.key] = rule(step, step.with_inputs(lambda earlier: done[earlier.key]))
    return [done[root.key] for root in roots]
