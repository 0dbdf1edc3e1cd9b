"""How a run fails."""

from reticent.core.errors import PrivacyError


class RunError(PrivacyError):
    """A run stopped with no result. The message holds no data, so the others are told it too."""


class RelayedError(RunError):
    """Another party stopped the run, and this is what it said."""


def oversized() -> RunError:
    return RunError(
        "A message is larger than any party would send. Check who else can write to the folder "
        "or relay, and run again."
    )
