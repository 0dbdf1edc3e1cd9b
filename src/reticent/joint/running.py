"""Taking a party through a job."""

from collections.abc import Callable, Mapping
from functools import cache, partial

import polars as pl

from reticent.core.errors import InputError
from reticent.core.progress import progress
from reticent.dp.cost import Cost
from reticent.dp.ledger import Ledger, LedgerLike
from reticent.io.load import TableLike
from reticent.io.source import PathLike
from reticent.joint.connecting import TIMEOUT, connect, in_threads, require_holders
from reticent.joint.dealing import deal
from reticent.joint.guarantees import guarantee_of, warnings_of
from reticent.joint.identities import Identity, IdentityLike
from reticent.joint.job import Job, JobLike
from reticent.joint.party import Party
from reticent.joint.reading import Holding
from reticent.joint.results import JointResult, Outcome, Play, rows_of
from reticent.joint.tasks import Task, task_of


def run(
    job: JobLike,
    data: TableLike | None = None,
    *,
    identity: IdentityLike,
    via: PathLike,
    timeout: float = TIMEOUT,
    ledger: LedgerLike | None = None,
    sheet: str | None = None,
) -> JointResult:
    """Take part in a job. The data is read and checked before anyone is contacted.

    Args:
        job: The job file that every party holds, or a dict with the same keys.
        data: This party's table or baskets. The dealer has none.
        identity: The folder with this party's key.
        via: A shared folder, or a relay's URL.
        timeout: The seconds to wait for a party that has not come or has fallen silent.
        ledger: For a job with noise, a budget of this party's to charge.
        sheet: The sheet to read, if the data is a workbook.
    """
    job, identity = Job.read(job), Identity.read(identity)
    task, name = task_of(job), job.name_of(identity)
    if name == job.dealer and data is not None:
        raise InputError(f"{name!r} is the dealer, who brings no data. Leave the data out.")
    if name != job.dealer and data is None:
        raise InputError(f"{name!r} is a party with data. Name its file, with --data.")
    pay = _payment(job, ledger)
    play = _dealing if data is None else task.prepare(Holding(job, name, data, sheet, pay))
    with progress(job.name) as show:
        show("waiting for the other parties")
        with connect(job, identity=identity, via=via, timeout=timeout) as party:
            show("computing")
            return _played(job, task, play, party)


def trial(job: JobLike, data: Mapping[str, TableLike], *, sheet: str | None = None) -> JointResult:
    """Play every party in this process, on made-up data. The job's keys may be empty.

    Args:
        job: A job file, or a dict with the same keys.
        data: The table or baskets of each party but the dealer.
        sheet: The sheet to read from each workbook.
    """
    read = Job.read(job)
    task = task_of(read)
    require_holders(read, data, "The data")
    plays = {name: task.prepare(Holding(read, name, data[name], sheet)) for name in read.holders}
    results = in_threads(read, lambda party: _played(read, task, plays[party.name], party))
    return results[read.holders[0]]


def _payment(job: Job, source: LedgerLike | None) -> Callable[[], None]:
    """What charges the ledger, once."""
    if source is None:
        return lambda: None
    if job.noise is None or job.task == "pool":
        raise InputError("A ledger pays only for totals with `[noise]`. Leave it out for this job.")
    ledger, cost = Ledger.open(source), Cost.of(job.noise.epsilon, job.noise.delta)
    if ledger.schema.person != job.person:
        raise InputError("The ledger and the job must name the same `person` column, or none.")
    ledger.require(cost)
    return cache(partial(ledger.charge, cost, f"joint {job.task} {job.name}"))


def _dealing(party: Party) -> Outcome:
    deal(party)
    return Outcome(pl.DataFrame(), {})


def _played(job: Job, task: Task, play: Play, party: Party) -> JointResult:
    table, answer, model, warnings = play(party)
    schema = {"what": pl.String, "values": pl.Int64, "small_counts": pl.Int64}
    return JointResult(
        table,
        {"rows": rows_of(table)} if answer is None else answer,
        model,
        guarantee_of(job, task),
        pl.DataFrame(list(map(tuple, party.opened)), schema, orient="row"),
        (*warnings, *warnings_of(job, party.opened)),
        f"Job {job.name!r}: {job.task} over {len(job.holders)} parties' data.",
    )
