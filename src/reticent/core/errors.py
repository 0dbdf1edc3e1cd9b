"""The errors that users see. Each names the cause and the fix, and quotes no private cell."""

from collections.abc import Iterable
from difflib import get_close_matches


class ReticentError(Exception):
    """The base of every error that Reticent raises on purpose."""

    exit_status = 2


class InputError(ReticentError):
    """A file, a recipe or an argument cannot be used as it is."""


class SignatureError(ReticentError):
    """A step cannot follow the one before it."""


class PrivacyError(ReticentError):
    """The standard cannot be met, a check failed, or the budget is spent."""

    exit_status = 1


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that points from a mistyped word to what would have been accepted."""
    choices = list(choices)
    if close := get_close_matches(word, choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from {listed(choices, most=30)}."
