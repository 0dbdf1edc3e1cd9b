"""What flows between steps, read from annotations."""

from collections.abc import Callable, Iterator
from os import PathLike
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, Unpack, get_args, get_origin

import polars as pl

from reticent.core.protocols import Clustering, LocalPatterns, Mined, Predictor
from reticent.core.result import Result
from reticent.io.load import Frame

TABLE, NUMBER, FIGURE = "Table", "Number", "Figure"
_PROTOCOLS: dict[type, tuple[str, str]] = {
    Predictor: ("Predictor", "predict"),
    Clustering: ("Clustering", "assign"),
    LocalPatterns: ("Patterns", "rank"),
    Mined: ("Mined", "extend"),
}
"""Each kind of mined result, and the method that marks it."""


def members(annotation: Any) -> Iterator[Any]:
    """The classes that an annotation admits."""
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from members(member)
    elif origin is Annotated:
        yield from members(get_args(annotation)[0])
    elif isinstance(annotation, TypeVar):
        yield from members(annotation.__bound__ or Any)
    else:
        yield origin or annotation


def has_guarantee(given: type) -> bool:
    return "guarantee" in getattr(given, "__dataclass_fields__", ()) or hasattr(given, "guarantee")


def kind_of(given: type) -> str:
    """A class's name in signatures. A result counts as its table, unless it was mined."""
    if given in (pl.DataFrame, Frame):
        return TABLE
    if given in (int, float, bool):
        return NUMBER
    if hasattr(given, "savefig"):
        return FIGURE
    for kind, method in _PROTOCOLS.values():
        if hasattr(given, method) and (method != "extend" or given is Mined):
            return kind
    is_rows = issubclass(given, Result) and given is not Result and not hasattr(given, "__iter__")
    return TABLE if is_rows else given.__name__


def wants_table(annotation: Any) -> bool:
    return any(member in (pl.DataFrame, Frame) for member in members(annotation))


def wants_path(annotation: Any) -> bool:
    return any(isinstance(m, type) and issubclass(m, PathLike) for m in members(annotation))


def wants_function(annotation: Any) -> bool:
    return Callable in members(annotation)


def wants_whole(annotation: Any, given: type) -> bool:
    """Whether a result is passed as it is, not as its table."""
    return not wants_table(annotation) or given in members(annotation)


def fits(annotation: Any, given: type) -> bool:
    """Whether a step that gives this class can fill a parameter."""
    return any(_fits(member, given) for member in members(annotation))


def _fits(wanted: Any, given: type) -> bool:
    if wanted in (Any, object):
        return True
    if wanted in _PROTOCOLS:
        return given not in (pl.DataFrame, list) and hasattr(given, _PROTOCOLS[wanted][1])
    if wanted in (pl.DataFrame, Frame, int, float):
        return kind_of(given) == kind_of(wanted)
    # A frame can be iterated, but it is not a list of names.
    abstract = not isinstance(wanted, type) or wanted.__module__ == "collections.abc"
    return not abstract and issubclass(given, wanted)


def spelled(annotation: Any) -> str | None:
    """An annotation as it reads in a signature; None for a setting."""
    if wants_table(annotation):
        return "Result or Table" if Result in members(annotation) else TABLE
    if all(member is Callable for member in members(annotation)):
        return "Steps"
    flowing = [
        kind_of(member) if member in _PROTOCOLS else member.__name__
        for member in members(annotation)
        if member in _PROTOCOLS or (isinstance(member, type) and issubclass(member, Result))
    ]
    return " or ".join(flowing) or ("Any" if Any in members(annotation) else None)


def keywords(annotation: Any) -> list[str] | None:
    """The names that `**options: Unpack[Options]` admits; None for any."""
    if get_origin(annotation) is Unpack:
        return list(get_args(annotation)[0].__annotations__)
    return None
