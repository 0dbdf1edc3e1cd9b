"""Tables and files that a step is given from outside its plan, at any depth of an argument."""

import os
from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from reticent.algebra.kinds import members, wants_path, wants_table
from reticent.algebra.steps import Step


def outside_data(step: Step) -> Iterator[str]:
    """Why the step may read data that no source declares."""
    for name, argument in step.arguments.items():
        for hints, value in _pieces([step.operator.hints.get(name, Any)], argument):
            if _names_file(value, hints, step.operator.ours):
                yield f"reads a file, as {name}, that may hold private data"
            elif any(map(wants_table, hints)) and not isinstance(value, Step | None):
                yield f"is given a table in {name}, which may hold private data"


def _names_file(value: Any, hints: list[Any], ours: bool) -> bool:
    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    path = os.path.expanduser(value)  # noqa: PTH111 - Path's methods raise on some texts
    if any(map(wants_path, hints)):
        return os.path.exists(path)  # noqa: PTH110
    # Only the library is known to open no file by a parameter that is annotated as text.
    may_open = not ours or any(Any in members(hint) for hint in hints)
    return may_open and os.path.isfile(path)  # noqa: PTH113


def _pieces(hints: list[Any], value: Any) -> Iterator[tuple[list[Any], Any]]:
    """A value and all that it holds, each with the annotations for its place."""
    yield hints, value
    if isinstance(value, dict):
        items = [pair for entry in value.items() for pair in enumerate(entry)]
    else:
        items = list(enumerate(value)) if isinstance(value, list | tuple | set | frozenset) else []
    for at, item in items:
        inner = [each for hint in hints for each in _item_hints(hint, at)]
        yield from _pieces(inner or [Any], item)


def _item_hints(hint: Any, at: int) -> list[Any]:
    """For a place in a tuple or list; in a mapping, 0 is a key's and 1 a value's."""
    arguments = [each for each in get_args(hint) if each is not ...]
    if get_origin(hint) in (Union, UnionType):
        return [each for member in arguments for each in _item_hints(member, at)]
    if get_origin(hint) is Annotated:
        return _item_hints(arguments[0], at)
    return arguments[at : at + 1] or arguments
