"""What a run promises, in words."""

from collections.abc import Sequence

from reticent.core.errors import listed
from reticent.core.guarantee import Guarantee
from reticent.joint.job import Job
from reticent.joint.party import Opened
from reticent.joint.tasks import Task


def guarantee_of(job: Job, task: Task) -> Guarantee:
    promises = _promises(job, task)
    assumptions = [
        "Every party follows the protocol, though it may study all that it sees.",
        _collusion(job),
        "The result, with what a party knows, can itself reveal inputs; so can the results of "
        "several runs together.",
        "The folder or relay may know the times and sizes of messages, which hint at the numbers "
        "of keys, rounds and results.",
    ]
    unit = "each party's own data"
    if job.noise:
        cost = f"epsilon {job.noise.epsilon:g}"
        if job.task == "pool":
            promises = [
                f"Only perturbed records leave a holder. They protect a person's values at {cost}.",
                "Nobody is told which party gave a record. The number of records is exact.",
            ]
        else:
            promises.append(
                f"All that is opened is differentially private at {cost}, delta "
                f"{job.noise.delta:g}, on the noise of any {job.noise.honest} parties alone."
            )
            assumptions.append(f"At least {job.noise.honest} parties keep their noise secret.")
        unit = f"a person, with all rows of one {job.person!r}" if job.person else "a person's row"
        assumptions.append("A person is at one party only. Each run spends the epsilon again.")
    against = "the other parties, and whoever runs or reads the folder or relay"
    return Guarantee(tuple(promises), unit, against, tuple(assumptions))


def _promises(job: Job, task: Task) -> list[str]:
    opens = (job.dealer and task.opens_with_dealer) or task.opens
    if job.holds:
        opens += "; each holder's number of keys, less any left out for a missing value"
    elif job.dealer and task.opens_with_dealer and job.task != "decision-tree":
        opens += "; each holder's number of complete rows"
    promises = [f"No row leaves its holder. The holders learn only: {opens}."]
    if job.holds:
        promises.append(
            "Nobody is told which keys the holders have in common. But a holder knows its own "
            "columns, so a total over few rows can tell it others' values for people it can name."
        )
    if job.dealer:
        promises.append(
            "The dealer gets no result. It learns only the sizes of the steps, which tell the "
            "numbers of rows or keys, and of rounds, candidate sets or nodes."
        )
    return promises


def _collusion(job: Job) -> str:
    holders = len(job.holders)
    if job.dealer:
        return f"The dealer, {job.dealer!r}, colludes with none of {listed(job.holders)}."
    if holders == 2:
        return "Neither party makes up keys to test the other's."
    if job.protocol == "ring":
        return f"No party's two neighbours collude, in the ring {listed(job.holders)}."
    if holders == 3:
        return f"No two of {listed(job.holders)} collude."
    return f"At most {holders - 2} of {listed(job.holders)} collude."


def warnings_of(job: Job, opened: Sequence[Opened]) -> tuple[str, ...]:
    if not (flagged := [opening for opening in opened if opening.small_counts]):
        return ()
    return (
        f"Warning: {sum(opening.small_counts for opening in flagged):,} opened counts are under "
        f"k = {job.k}, in {listed((opening.what for opening in flagged), 3)}. Every party saw "
        "them, and they may point to individuals.",
    )
