"""Settings files: TOML in, a checked model or one clear error out."""

import tomllib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from reticent.core.errors import InputError, suggestion
from reticent.core.limits import MAX_SETTINGS_BYTES
from reticent.io.source import PathLike, decode, existing_file

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

M = TypeVar("M", bound=BaseModel)
_MOST_FAULTS = 8


def read_toml(path: PathLike) -> dict[str, Any]:
    """Read a TOML file as any editor saves it."""
    file = existing_file(path)
    if file.stat().st_size > MAX_SETTINGS_BYTES:
        raise InputError(
            f"{file.name} is larger than {MAX_SETTINGS_BYTES >> 20} MB, too large for settings. "
            "Check that it is the TOML file, not the data."
        )
    data = file.read_bytes()
    text = data.decode() if data.isascii() and b"\0" not in data else decode(data, file.name)
    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except RecursionError:
        raise InputError(f"{file.name} is nested too deeply. Flatten it.") from None
    except ValueError as error:
        fault = str(error).replace("end of document", f"line {len(text.splitlines())}, the end")
        raise InputError(f"{file.name} is not valid TOML: {fault}. {_advice(fault)}") from None


def _advice(fault: str) -> str:
    if "hex value" in fault or "Unescaped" in fault:
        return "Write a Windows path in single quotes, or with forward slashes."
    if "overwrite" in fault or "twice" in fault:
        return "Give each key and each [section] once."
    return 'Write key = "text" with straight quotes, numbers as 0.05, and true or false.'


def validated(model: type[M], raw: object, origin: str) -> M:
    """Check settings against a pydantic model; `origin` names their file in the error."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        # A mistyped key is the usual cause of a missing one, so it comes first.
        details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
    faults = list(dict.fromkeys(_describe(model, raw, detail) for detail in details))
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS:] = [f"And {len(faults) - _MOST_FAULTS:,} more."]
    raise InputError(f"{origin}: " + "\n  ".join(faults))


def _describe(model: type[BaseModel], raw: object, detail: "ErrorDetails") -> str:
    place, kind = detail["loc"], detail["type"]
    key = _key(raw, place, absent=kind == "missing")
    if kind == "extra_forbidden":
        known = _keys_at(model, place[:-1])
        hint = suggestion(str(place[-1]).lower(), known) if known else "Remove it."
        return f"`{key}` is not a known key. {hint}"
    if kind == "missing":
        return f"`{key}` is missing. Add it."
    message = detail["msg"].removeprefix("Value error, ").rstrip(".")
    if kind in ("model_type", "dict_type", "model_attributes_type"):
        message = "Input should be a table of keys"
    if message.startswith("Input should"):
        given = detail["input"]
        found = f", not {given!r:.60}" if isinstance(given, str | int | float) else ""
        return f"`{key or 'the file'}`{message.removeprefix('Input')}{found}."
    return f"`{key}`: {message}." if key else f"{message}."


def _key(raw: object, place: tuple[int | str, ...], *, absent: bool) -> str:
    """The key as the user wrote it, without the names that pydantic gives a union's members."""
    key = ""
    for depth, step in enumerate(place, 1):
        if isinstance(raw, dict) and step in raw:
            key, raw = f"{key}.{step}", raw[step]
        elif isinstance(raw, list) and isinstance(step, int) and step < len(raw):
            key, raw = f"{key}[{step + 1}]", raw[step]
        elif absent and depth == len(place):
            key = f"{key}.{step}"
    return key.removeprefix(".")


def _keys_at(model: type[BaseModel], place: tuple[int | str, ...]) -> list[str]:
    models = [model]
    for step in place:
        fields = [
            field
            for inner in models
            for name, field in inner.model_fields.items()
            if step in (name, field.alias)
        ]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or models
    keys = (field.alias or name for inner in models for name, field in inner.model_fields.items())
    return list(dict.fromkeys(keys))


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
