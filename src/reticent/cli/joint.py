"""`reticent joint`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

from cyclopts import App, Parameter

from reticent.cli.options import (
    Force,
    Output,
    Repeated,
    Sheet,
)
from reticent.core.errors import InputError
from reticent.core.extras import importing

if TYPE_CHECKING:
    from reticent.joint.results import JointResult

ResultFile: TypeAlias = Annotated[
    Path | None,
    Parameter(
        alias="-o",
        help="The result, NAME.json. The guarantee and openings go to NAME.opened.json.",
    ),
]

command = App(
    name="joint",
    help="""Compute with other organisations, while every row stays with its holder.

For example:

```
reticent joint run job.toml --as north --data visits.csv --via /mnt/shared -o result.json
```""",
)


@command.command
def identity(*, output: Output) -> None:
    """Make this party's key.

    The others pin its public.txt in the job file.

    For example:

    ```
    reticent joint identity -o north
    ```

    Parameters
    ----------
    output
        A new folder. An existing identity is never replaced.
    """
    from reticent.joint import identities

    made = identities.identity(output)
    print(f"Wrote {output}. Keep secret.txt; give the others public.txt:\n{made.public}")


@command.command
def run(
    job: Path,
    /,
    *,
    identity: Annotated[Path, Parameter(name="--as")],
    via: str,
    data: Path | None = None,
    sheet: Sheet = None,
    output: ResultFile = None,
    timeout: float = 600,
    ledger: Path | None = None,
    force: Force = False,
) -> None:
    """Take part in a job.

    Every party runs this at about the same time.

    For example:

    ```
    reticent joint run job.toml --as north --data visits.csv --via /mnt/shared -o result.json
    ```

    Parameters
    ----------
    job
        The job file, the same at every party.
    identity
        The folder with this party's key.
    via
        A folder that all parties can write to, or a relay's URL.
    data
        This party's table. The dealer has none.
    timeout
        The seconds to wait for a party that has not come or has fallen silent.
    ledger
        For a job with noise, a budget of this party's to charge.
    """
    from reticent.joint import running

    _check(output, force)
    try:
        result = running.run(
            job, data, identity=identity, via=via, timeout=timeout, ledger=ledger, sheet=sheet
        )
    except KeyboardInterrupt:
        raise InputError("Interrupted: there is no result.") from None
    _report(result, output, force)


@command.command
def trial(
    job: Path,
    /,
    *,
    data: Repeated,
    sheet: Sheet = None,
    output: ResultFile = None,
    force: Force = False,
) -> None:
    """Try a job on made-up data, with every party in this process.

    It needs no keys.

    For example:

    ```
    reticent joint trial job.toml --data north=a.csv --data south=b.csv --data west=c.csv
    ```

    Parameters
    ----------
    job
        The job file.
    data
        PARTY=FILE, once for each party but the dealer.
    """
    from reticent.joint import running

    files = {party: file for party, _, file in (each.partition("=") for each in data) if file}
    if len(files) < len(data):
        raise InputError("Give --data as PARTY=FILE, once for each party.")
    _check(output, force)
    _report(running.trial(job, files, sheet=sheet), output, force)


@command.command
def relay(*, host: str = "127.0.0.1", port: int = 8750) -> None:
    """Pass sealed messages between parties that share no folder.

    It can read none of them.

    For example:

    ```
    reticent joint relay --port 8750
    ```

    Parameters
    ----------
    host
        The address to listen on. By default only this machine can connect.
    port
        The port; 0 takes a free one.
    """
    with importing("relay", "Running a relay"):
        from reticent.joint.relay_server import serve
    with suppress(KeyboardInterrupt):
        serve(host, port, lambda url: print(f"Relaying at {url}", flush=True))


def _check(output: Path | None, force: bool) -> None:
    from reticent.joint.results import check_output

    if output:
        check_output(output, force=force)


def _report(result: "JointResult", output: Path | None, force: bool) -> None:
    from reticent.cli.printing import print_whole

    if output is None:
        print_whole(result)
        return
    result.save(output, force=force)
    print(f"{result.summary()}\nWrote {output}.")
