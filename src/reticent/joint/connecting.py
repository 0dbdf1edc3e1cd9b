"""Bringing parties together: as real processes, or as threads for a trial."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import TypeVar

from reticent.core.arguments import require_number
from reticent.core.errors import InputError, listed
from reticent.io.source import PathLike
from reticent.joint.dealing import deal
from reticent.joint.errors import RelayedError
from reticent.joint.identities import Identity, IdentityLike
from reticent.joint.job import Job, JobLike
from reticent.joint.mailboxes import Mailbox, Memory, open_mailbox
from reticent.joint.party import Party, joined

Answer = TypeVar("Answer")
Input = TypeVar("Input")

TIMEOUT = 600.0


@contextmanager
def connect(
    job: JobLike, *, identity: IdentityLike, via: PathLike, timeout: float = TIMEOUT
) -> Iterator[Party]:
    """Meet the job's other parties. Trust what the block computed only once it has ended.

    Args:
        job: A job file, or a dict with the same keys.
        identity: This party's folder.
        via: A shared folder, or a relay's URL.
        timeout: The seconds to wait for a party that has not come or has fallen silent.
    """
    require_number("timeout", timeout, above=0, most=10**6)
    job, identity = Job.read(job), Identity.read(identity)
    roster, name = job.roster, job.name_of(identity)
    with (
        closing(open_mailbox(via, timeout)) as mailbox,
        joined(roster, name, identity.secret, mailbox, timeout) as party,
    ):
        yield party


def rehearse(
    protocol: Callable[[Party, Input], Answer], inputs: Mapping[str, Input], *, dealer: bool = False
) -> dict[str, Answer]:
    """Run `protocol(party, input)` for each holder in this process, and return their answers."""
    if dealer and "dealer" in inputs:
        raise InputError("The name 'dealer' is taken. Give that holder another.")
    parties = dict.fromkeys([*inputs, *["dealer"] * dealer], "")
    job = {"name": "trial", "task": "custom", "parties": parties}
    return in_threads(
        Job.read(job | {"dealer": "dealer"} if dealer else job),
        lambda party: protocol(party, inputs[party.name]),
    )


def in_threads(
    job: Job,
    work: Callable[[Party], Answer],
    mailbox: Mailbox | None = None,
    timeout: float = TIMEOUT,
) -> dict[str, Answer]:
    """The same handshake and encryption as between processes, under throwaway identities."""
    identities = {name: Identity() for name in job.parties}
    keys = {name: identity.public for name, identity in identities.items()}
    roster, shared = job.model_copy(update={"parties": keys}).roster, mailbox or Memory()
    answers: dict[str, Answer] = {}

    def play(name: str) -> None:
        with joined(roster, name, identities[name].secret, shared, timeout) as party:
            if name == job.dealer:
                deal(party)
            else:
                answers[name] = work(party)

    with ThreadPoolExecutor(len(keys)) as pool:
        played = [pool.submit(play, name) for name in keys]
    if errors := [error for part in played if (error := part.exception())]:
        raise min(errors, key=lambda error: isinstance(error, RelayedError))
    return {name: answers[name] for name in job.holders}


def require_holders(job: Job, named: object, what: str) -> None:
    if not isinstance(named, Mapping) or set(named) != set(job.holders):
        raise InputError(f"{what} must name exactly the parties with data: {listed(job.holders)}.")
