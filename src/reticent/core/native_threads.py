"""Keeping BLAS and OpenMP to one core while threads of our own use them all."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


def one_native_thread() -> AbstractContextManager[object]:
    limited: AbstractContextManager[object] = _controller(len(sys.modules)).limit(limits=1)
    return limited


@lru_cache(1)
def _controller(_modules: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import brings a new one."""
    return ThreadpoolController()
