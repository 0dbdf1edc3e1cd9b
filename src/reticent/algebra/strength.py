"""What a policy needs to know of a plan: how strong its guarantee is, and which columns it uses."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

from reticent.algebra.ops.relational import project
from reticent.algebra.steps import Step, walk
from reticent.algebra.units import among, unit_of
from reticent.core.errors import InputError

if TYPE_CHECKING:
    from reticent.handover.policy import Protection


def protection_of(origins: Sequence[Step]) -> "Protection":
    """Several origins are all differentially private, and their budgets add up."""
    from reticent.handover.policy import Protection

    step = origins[0]
    match step.operator.flow:
        case "differential":
            epsilon, delta = (
                math.fsum(_number(o, n) for o in origins) for n in ("epsilon", "delta")
            )
            return Protection(epsilon=epsilon, delta=delta)
        case "cells":
            return Protection(min_count=int(_number(step, "min_count")))
        case "k":
            return Protection.of_classes(
                int(_number(step, "k")),
                step.named("quasi", "columns"),
                _rules(step),
                bool(step["accept"]),
            )
    return Protection()


def _number(step: Step, name: str) -> float:
    value = step[name] or 0
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number; it is {value!r}.") from None


def _rules(step: Step) -> Iterator[tuple[str, str, float]]:
    if not step["sensitive"]:
        return
    from reticent.protect.diversity import DEFAULT_MODEL

    given = step["sensitive"]
    for column in step.named("sensitive"):
        models: Any = (given[column] if isinstance(given, Mapping) else None) or DEFAULT_MODEL
        for model in models if isinstance(models, list | tuple) else [models]:
            name = "t" if hasattr(model, "t") else "l"
            yield column, name, getattr(model, name, 1)


def columns_used(origins: Sequence[Step]) -> list[str]:
    """The columns of private sources that the protected results show or depend on."""
    steps = walk(origins)
    sources = [step for step in steps if not step.inputs and not step["public"]]
    if any(source.columns is None for source in sources):
        return ["(data without named columns)"]
    available = list(dict.fromkeys(name for each in sources for name in each.columns or ()))
    read: list[str] = []
    for step in steps:
        if step.inputs and not step.calls(project):
            lister = step.operator.reads_named
            read += lister(step) if callable(lister) else step.named()
            for earlier in () if lister else step.inputs:
                read += available if earlier.columns is None else earlier.columns
    people = [person for person in map(unit_of, origins) if person]
    read += [n.removesuffix("_right") for n in read]
    shown = [name for origin in origins for name in origin.named("quasi", "keep", "by", "columns")]
    uncounted = filterfalse(among(shown), people)
    return list(filterfalse(among(uncounted), filter(among(read), available)))
