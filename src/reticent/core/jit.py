"""Compiling hot loops."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, which machine code has no use for.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run time, and this one nothing.
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the machine code for later runs."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Nowhere is writable: compile in every process instead.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


@cache
def _announce_once() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("First run: compiling for this processor. Later runs start fast.", file=sys.stderr)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("reticent."):
            _announce_once()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
