"""All that is public. `python -m reticent.cli.reference` prints `docs/reference.md`."""

import inspect
from collections.abc import Iterator
from dataclasses import MISSING, fields, is_dataclass
from functools import cached_property
from itertools import groupby
from types import ModuleType
from typing import Any

from cyclopts import App

import reticent
from reticent.cli.app import build_app
from reticent.core.result import Result

_INTRODUCTION = """# Reference

Every command, function and class. `reticent COMMAND --help` and Python's `help` say more.
`**reading` stands for the keywords of `rt.mine.read_baskets`.
This page is the output of `python -m reticent.cli.reference`.
"""


def commands(app: App | None = None, path: str = "reticent") -> dict[str, App]:
    """The program, its groups and its commands, by what a user types."""
    app = build_app() if app is None else app
    found = {path: app}
    for name in app:
        if not name.startswith("-"):
            found |= commands(app[name], f"{path} {name}")
    return found


def exports() -> dict[str, Any]:
    """Each public function and class, once, under its shortest name."""
    shortest: dict[Any, str] = {}
    for name, value in sorted(_exported(reticent, "rt"), key=lambda pair: pair[0].count(".")):
        shortest.setdefault(value, name)
    return {name: value for value, name in shortest.items()}


def _exported(module: ModuleType, path: str) -> Iterator[tuple[str, Any]]:
    for name in sorted(module.__all__):
        value = getattr(module, name)
        if isinstance(value, ModuleType):
            yield from _exported(value, f"{path}.{name}")
        else:
            yield f"{path}.{name}", value


def first_paragraph(text: str | None) -> str:
    return " ".join(inspect.cleandoc(text or "").split("\n\n")[0].split())


def _usage(path: str, command: App) -> str:
    words = [path]
    for argument in command.assemble_argument_collection(parse_docstring=True):
        if argument.show:
            word = "-o" if "-o" in argument.names else argument.name
            if argument.field_info.kind is inspect.Parameter.VAR_POSITIONAL:
                word += "..."
            elif "--no-" + word[2:] in argument.names:
                word = "--[no-]" + word[2:]
            words.append(word if argument.required else f"[{word}]")
    return " ".join(words)


def _signature(function: Any, *, skip: int = 0) -> str:
    """Without types, which are long and are spelled differently by each version of Python."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(signature.replace(parameters=bare[skip:], return_annotation=signature.empty))


def _has_plain_defaults(made: type) -> bool:
    """Whether a class has a constructor of ours whose signature can be printed."""
    if is_dataclass(made):
        return all(
            f.default_factory is MISSING and f.name[0] != "_" for f in fields(made) if f.init
        )
    return inspect.isfunction(vars(made).get("__init__"))


def _properties(made: type) -> list[str]:
    found = inspect.getmembers(made, lambda member: isinstance(member, property | cached_property))
    return [name for name, _ in found if name[0] != "_"]


def _entry(name: str, value: Any) -> str:
    said = first_paragraph(value.__doc__)
    if not inspect.isclass(value):
        returned = inspect.signature(value).return_annotation
        named = inspect.isclass(returned) and not hasattr(returned, "__origin__")
        gives = f" -> {returned.__name__}" if named and returned is not Any else ""
        return f"- `{name}{_signature(value)}{gives}`: {said}"
    if issubclass(value, Result) and is_dataclass(value):
        held = [field.name for field in fields(value) if field.repr and field.name[0] != "_"]
        held += _properties(value)
        head = f"`{name}`, a result with {', '.join(f'`{each}`' for each in held)}"
    elif _has_plain_defaults(value):
        head = f"`{name}{_signature(value)}`"
    else:
        head = f"`{name}`"
    methods = [
        f"`{method}{_signature(member, skip=inspect.isfunction(member))}`"
        for method, member in inspect.getmembers(value, inspect.isroutine)
        if method[0] != "_"
        and method != "summary"
        and (getattr(member, "__module__", None) or "").startswith("reticent")
    ]
    return f"- {head}: {said}" + f" Methods: {', '.join(methods)}." * bool(methods)


def page() -> str:
    lines = [_INTRODUCTION, "## Commands\n"]
    for path, command in commands().items():
        if command.default_command:
            lines.append(f"- `{_usage(path, command)}`: {first_paragraph(command.help)}")
    public = exports()
    placed = sorted((n.rpartition(".")[0], inspect.isclass(public[n]), n) for n in public)
    for package, members in groupby(placed, key=lambda member: member[0]):
        lines.append(f"\n## {package}\n")
        lines += [_entry(name.rpartition(".")[2], public[name]) for *_, name in members]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
