"""A plan in words."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import polars as pl

from reticent.algebra.conditions import Condition
from reticent.algebra.flow import Standing, standings
from reticent.algebra.kinds import kind_of
from reticent.algebra.settings import unsettled
from reticent.algebra.sources import Held
from reticent.algebra.steps import Body, Step, walk
from reticent.algebra.strength import protection_of
from reticent.engine.large import Large

_LONGEST_LIST = 8


def numbers_of(root: Step) -> dict[str, int]:
    return {step.key: number for number, step in enumerate(walk([root]), 1)}


def signature_of(step: Step) -> str:
    takes = " x ".join(kind_of(earlier.gives) for earlier in step.inputs[:4])
    return f"{takes}{' x ...' * (len(step.inputs) > 4)} -> {kind_of(step.gives)}".lstrip()


def standing_text(step: Step, standing: Standing, numbers: Mapping[str, int]) -> str:
    if standing.fault is not None:
        own = standing.fault.key == step.key and bool(step.inputs)
        if own or (standing.origins and step.key in standing.origins):
            name = "it" if own else f"#{numbers[standing.fault.key]}"
            return f"private: {name} {standing.why}"
        return "private"
    if standing.public:
        return "as the loop's input" if step.free else "public"
    origins = ", ".join(f"#{numbers[key]}" for key in standing.origins if key != step.key)
    strength = protection_of(list(standing.origins.values()))
    return f"protected: {strength}" + (f", computed from {origins}" if origins else "")


def as_text(root: Step) -> str:
    """A line for each step, and below it its signature and guarantee."""
    numbers, known, lines = numbers_of(root), standings(root), []
    for step in walk([root]):
        standing = standing_text(step, known[step.key], numbers)
        lines.append(f"#{numbers[step.key]} {call_text(step, numbers)}")
        lines.append(f"     {signature_of(step)}; {standing}")
    return "\n".join(lines)


def call_text(step: Step, numbers: Mapping[str, int]) -> str:
    if step.free and not step.inputs:
        return step.operator.name
    shown = [
        f"{name}=" * (name != step.operator.first) + _spelled(value, numbers)
        for name, value in step.arguments.items()
        if name not in step.operator.unread
    ]
    return f"{step.operator.name}({', '.join(shown)})"


def _spelled(value: Any, numbers: Mapping[str, int]) -> str:
    match value:
        case Step():
            return f"#{numbers[value.key]}"
        case Body():
            return f"steps up to #{numbers[value.result.key]}"
        case Held(data=Large() as large):
            return f"a large table of {len(large.columns):,} columns"
        case Held(data=pl.DataFrame() as frame):
            return f"a table of {frame.width:,} columns"
        case Held():
            return "a list"
        case PurePath():
            return repr(value.name)
        case Condition(column=None):
            parts = [f"({_spelled(part, numbers)})" for part in value.value]
            return "~" + parts[0] if value.test == "~" else f" {value.test} ".join(parts)
        case Condition():
            compared = "" if value.value is None else f" {_spelled(value.value, numbers)}"
            return f"{value.column} {value.test}{compared}"
        case list() | tuple():
            return f"[{_shortened([_spelled(item, numbers) for item in value])}]"
        case dict():
            return f"{{{_shortened([f'{k!r}: {_spelled(v, numbers)}' for k, v in value.items()])}}}"
    return f"<{type(value).__name__}>" if unsettled(value) else " ".join(repr(value).split())


def _shortened(items: list[str]) -> str:
    rest = len(items) - _LONGEST_LIST
    return ", ".join(items[:_LONGEST_LIST]) + (f" and {rest:,} more" if rest > 0 else "")
