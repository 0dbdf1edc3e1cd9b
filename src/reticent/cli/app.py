"""The entry point: the list of commands, and errors turned into exit statuses."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError

from reticent.core.errors import InputError, ReticentError

# Each is a module of this package that holds `command`: a function, or an App of subcommands.
COMMANDS = (
    "scan",
    "compare",
    "release",
    "verify",
    "risk",
    "mine",
    "policy",
    "budget",
    "query",
    "synthesize",
    "tabulate",
    "audit",
    "link",
    "joint",
    "surprise",
    "cube",
    "summarize",
    "plot",
    "example",
)
_HELP = """Mine and share sensitive data without exposing anyone.

For example:

```
reticent scan visits.csv -o recipe.toml
reticent release recipe.toml -o out
```"""


def _version() -> str:
    from importlib.metadata import version

    return version("reticent")


def build_app() -> App:
    app = App(
        name="reticent",
        help=_HELP,
        version=_version,
        result_action="return_value",
    )
    for position, name in enumerate(COMMANDS):
        command = import_module(f"reticent.cli.{name}").command
        app.command(command, name=name)
        app[name].sort_key = position
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        build_app()(list(arguments), exit_on_error=False)
    except CycloptsError:
        return InputError.exit_status
    except ReticentError as error:
        print(f"reticent: {error}", file=sys.stderr)
        return error.exit_status
    return 0


def _print_any_text() -> None:
    """Files and pipes get UTF-8. A terminal gets escapes for the characters that it lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def _discard_output() -> None:
    """Leave nothing for Python to flush."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    # Imports make many objects that live to the end; looking for garbage among them is wasted.
    gc.set_threshold(200_000)
    # A thread that comes back from Polars or NumPy should not wait long for its turn.
    sys.setswitchinterval(0.0003)
    _print_any_text()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        # The reader of our output has gone, as `head` does.
        _discard_output()
        status = 141
    except UnicodeEncodeError:
        advice = "Set PYTHONUTF8=1, or rename the file."
        print(f"reticent: A name is not in this system's encoding. {advice}", file=sys.stderr)
        status = InputError.exit_status
    except OSError as error:
        # Such as output that is sent to a file on a full disk.
        _discard_output()
        place = f" ({error.filename})" if error.filename else ""
        print(f"reticent: {error.strerror or error}{place}.", file=sys.stderr)
        status = InputError.exit_status
    gc.freeze()
    sys.exit(status)
