"""Progress of long work, shown on standard error when that is a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5


@contextmanager
def progress(task: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that takes the latest state. Quick work shows nothing."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda _state: None
        return
    from rich.console import Console
    from rich.text import Text

    status = Console(stderr=True).status(Text(task))
    timer = threading.Timer(_QUIET_SECONDS, status.start)
    due = 0.0

    def show(state: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.1
            status.update(Text(f"{task}: {state}"))

    timer.start()
    try:
        yield show
    finally:
        timer.cancel()
        timer.join()
        status.stop()
