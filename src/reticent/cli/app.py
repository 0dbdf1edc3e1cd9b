"""The entry point: the list of commands, and errors turned into exit statuses."""

import gc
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


def main() -> None:
    # Imports make many objects that live to the end; looking for garbage among them is wasted.
    gc.set_threshold(200_000)
    # A thread that comes back from Polars or NumPy should not wait long for its turn.
    sys.setswitchinterval(0.0003)
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        # The reader of our output has gone, as `head` does; leave nothing for Python to flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    gc.freeze()
    sys.exit(status)
