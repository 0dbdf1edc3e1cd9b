"""Progress of long work, shown on standard error when that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_SECONDS = 0.5


@contextmanager
def progress(task: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that takes the latest state. Quick work shows nothing."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda _state: None
        return
    from rich.console import Console
    from rich.text import Text

    status = Console(stderr=True).status(task)
    due = time.monotonic() + _QUIET_SECONDS
    with ExitStack() as stack:
        stack.callback(status.stop)

        def show(state: str) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + 0.1
                status.update(Text(f"{task}: {state}"))
                status.start()

        yield show
