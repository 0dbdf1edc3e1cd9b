"""Adding a step to a plan, and refusing one that cannot follow."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from inspect import signature
from types import NoneType
from typing import Any

import polars as pl

from reticent.algebra import kinds
from reticent.algebra.conditions import Condition, required
from reticent.algebra.library import everything, operator_of
from reticent.algebra.operators import Columns, Operator
from reticent.algebra.sources import SOURCE, source_step
from reticent.algebra.steps import GIVEN, Body, Step, rewritten, walk
from reticent.algebra.units import declared, obstacle
from reticent.core.errors import SignatureError, listed, suggestion
from reticent.report.words import count

Trace = Callable[[Callable[..., Any], Sequence[Step]], Step]
"""Calls a user's function of plans on a loop's variables, and gives the step that it ends in."""

_LOOPS_AROUND = ContextVar("loops_around", default=0)


def build(
    function: Callable[..., Any], values: Sequence[Any], named: Mapping[str, Any], trace: Trace
) -> Step:
    operator = operator_of(function)
    _require_fit(operator, operator.first, values[0])
    arguments = _bound(operator, values, named)
    for name, value in arguments.items():
        hint = operator.hints.get(name)
        if isinstance(value, Step):
            _require_fit(operator, name, value)
        elif kinds.wants_table(hint) and not (value is None and NoneType in kinds.members(hint)):
            arguments[name] = source_step(value)
        elif hint is Condition:
            required(value)
        elif value is not None and not _admits(hint, value):
            raise SignatureError(f"{operator.name} takes {kinds.spelled(hint)} as {name}.")
    if operator.loop:
        for name, variables in operator.loop(Step(operator, dict(arguments))).items():
            arguments[name] = _body(operator, name, arguments[name], variables, trace)
    step = _with_person(Step(operator, arguments))
    if operator.flow == "differential":
        step = _on_a_ledger(step)
    if isinstance(step.data, Step):
        step.require_columns(step.data, step.named())
    if operator.check:
        operator.check(step)
    return step


def _admits(hint: Any, value: Any) -> bool:
    """Settings are checked by their operator, and results here."""
    flowing = all(kinds.spelled(member) for member in kinds.members(hint))
    return not flowing or kinds.wants_function(hint) or kinds.fits(hint, type(value))


def _bound(operator: Operator, values: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    parameters = operator.parameters.parameters
    known = [name for name, p in parameters.items() if p.kind is not p.VAR_KEYWORD]
    rest = [name for name in parameters if name not in known]
    further = kinds.keywords(operator.hints.get(rest[0])) if rest else []
    for name in named:
        if further is not None and name not in [*known, *further]:
            hint = suggestion(name, [*known[1:], *further])
            raise SignatureError(f"{operator.name} has no parameter {name!r}. {hint}")
    try:
        arguments = dict(operator.parameters.bind(*values, **named).arguments)
    except TypeError as error:
        raise SignatureError(f"{operator.name}: {error}.") from None
    others: dict[str, Any] = arguments.pop(rest[0], {}) if rest else {}
    return arguments | others


def _require_fit(operator: Operator, name: str, earlier: Step) -> None:
    hint = operator.hints.get(name, Any)
    # Only the loop knows what the values that it goes over are.
    if kinds.fits(hint, earlier.gives) or (earlier.operator is GIVEN and earlier.gives is object):
        return
    wanted = kinds.spelled(hint) or "a setting"
    kind, exact = kinds.kind_of(earlier.gives), earlier.gives.__name__
    place = "" if name == operator.first else f" as {name}"
    raise SignatureError(
        f"{operator.name} takes {wanted}{place}, but {earlier.operator.name} gives {kind}"
        f"{'' if exact in (kind, 'DataFrame', 'float') else f' ({exact})'}. "
        f"What can follow it: {listed(followers(earlier.gives), most=30)}."
    )


def followers(given: type) -> list[str]:
    """The operators that take this class. Those that take it first come first."""
    first, later = list[str](), list[str]()
    for operator in everything():
        taking = [
            name
            for name, hint in operator.hints.items()
            if name != "return" and kinds.fits(hint, given)
            if name == operator.first or kinds.spelled(hint) not in (None, "Any")
        ]
        if taking:
            (first if operator.first in taking else later).append(operator.name)
    return first + later


def _with_person(step: Step) -> Step:
    """Pass on what the source says of people, to a step that asks and was not told."""
    parameters = step.operator.parameters.parameters
    if "person" not in parameters or step["person"] or step["one_row_per_person"]:
        return step
    unit = {key: value for key, value in declared(step.data).items() if key in parameters}
    if not step.operator.protects and unit:
        person = str(unit["person"]) if "person" in unit else None
        if obstacle(step.data, person, _by_source, alone=False, shown=False):
            return step
    return step.but(**unit)


def _on_a_ledger(step: Step) -> Step:
    """Have the steps before noise read each cell on its own, and fail on none."""
    from reticent.dp.ledger import Ledger

    step = step.but(ledger=(ledger := Ledger.open(step["ledger"])))
    data = step.data
    direct = data.operator is SOURCE and not (data["missing"] or data["sheet"])
    if direct or any(each.operator.protects for each in walk([data])):
        return step

    def blind(written: Step, each: Step) -> Step:
        if _by_source(each) == "public":
            return each
        if each.operator is SOURCE:
            return each.but(ledger=ledger, header=each.columns)
        return each.but(strict=False) if each["strict"] else each

    return step.but(**{step.operator.first: rewritten([data], blind)[0]})


def _by_source(step: Step) -> str:
    return "public" if all(each["public"] for each in step.sources()) else "raw"


def _body(
    operator: Operator,
    name: str,
    function: Any,
    variables: Sequence[tuple[type, Columns]],
    trace: Trace,
) -> Body:
    depth = _LOOPS_AROUND.get()
    steps = tuple(
        Step(GIVEN, {"place": (depth, at), "kind": _passed(kind), "columns": columns})
        for at, (kind, columns) in enumerate(variables)
    )
    try:
        signature(function).bind(*steps)
    except (TypeError, ValueError):
        raise SignatureError(
            f"{operator.name} takes as {name} a function of {count(len(steps), 'plan')}."
        ) from None
    token = _LOOPS_AROUND.set(depth + 1)
    try:
        result = trace(function, steps)
    finally:
        _LOOPS_AROUND.reset(token)
    for step in walk([result]):
        if step.operator.protects and step.free:
            raise SignatureError(
                f"{step.operator.name} cannot run inside {operator.name}: each round would show "
                "another version of the data. Protect before the loop, or after it."
            )
    return Body(steps, result)


def _passed(kind: type) -> type:
    """Inside a loop, a protected table is just its table."""
    return pl.DataFrame if kinds.kind_of(kind) == kinds.TABLE else kind
