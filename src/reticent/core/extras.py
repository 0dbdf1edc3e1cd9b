"""Libraries that few users need, and that a plain install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager

from reticent.core.errors import InputError


@contextmanager
def importing(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ImportError:
        raise InputError(
            f"{purpose} needs the extra {extra!r}. Run: pip install 'reticent[{extra}]'"
        ) from None
