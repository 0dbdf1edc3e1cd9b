"""What a newcomer meets: each command's help, its flags, and the names under `rt`."""

import inspect
import re
import shlex
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

from reticent.cli.app import build_app
from reticent.cli.reference import commands, exports, first_paragraph
from reticent.core import limits
from reticent.core.result import Result

COMMANDS = commands()
SOURCE = Path(limits.__file__).parents[1]
# A name that was tried for an idea, and the one that the idea has everywhere.
STRAYS = {"seconds": "time_limit", "shuffles": "permutations", "random_state": "seed"}


@pytest.mark.parametrize("path", COMMANDS)
def test_the_summary_is_one_short_sentence(path):
    summary = first_paragraph(COMMANDS[path].help)
    assert re.fullmatch(r"[A-Z][^.]{10,95}\.", summary)
    assert "example" not in summary.lower()


@pytest.mark.parametrize("path", COMMANDS)
def test_the_help_shows_an_example_that_parses(path, reticent):
    shown = reticent(*path.split()[1:], "--help")
    assert shown.status == 0
    # The parser of docstrings drops a section that is headed "Example:".
    assert re.search(rf"For example:\s+{path} ", shown.out)
    examples = re.findall(rf"^\s*({path} [^>\n]*)", COMMANDS[path].help, re.MULTILINE)
    assert examples
    for example in examples:
        function, *_ = build_app().parse_args(shlex.split(example)[1:], exit_on_error=False)
        assert function.__module__.startswith("reticent.cli.")


def test_a_flag_has_one_set_of_spellings():
    spellings = defaultdict(set)
    for command in COMMANDS.values():
        for flag in command.assemble_argument_collection() if command.default_command else ():
            spellings[flag.name].add(flag.names)
    assert spellings["--output"] == {("--output", "-o")}
    assert [name for name, seen in spellings.items() if len(seen) > 1] == []


def test_whatever_is_exported_is_listed_by_dir_and_described():
    for path, value in exports().items():
        package, _, name = path.rpartition(".")
        module = import_module("reticent")
        for part in package.split(".")[1:]:
            module = getattr(module, part)
        assert name in dir(module)
        # A dataclass without a docstring is given its signature for one.
        assert not (value.__doc__ or f"{name}(").startswith(f"{name}("), path


def test_public_functions_share_their_names_and_export_their_results():
    public = exports()
    for path, function in public.items():
        if inspect.isfunction(function):
            signature = inspect.signature(function)
            assert not STRAYS.keys() & signature.parameters.keys(), path
            returned = signature.return_annotation
            if Result in getattr(returned, "__mro__", ())[1:]:
                assert returned in public.values(), path


def test_every_limit_is_used():
    files = [file for file in SOURCE.rglob("*.py") if file.name != "limits.py"]
    used = {name for file in files for name in re.findall(r"MAX_\w+", file.read_text("utf-8"))}
    assert {name for name in vars(limits) if name.startswith("MAX_")} <= used
