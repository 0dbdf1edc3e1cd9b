"""`rt.verify`: recounting a release's guarantee from its files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import polars as pl

from reticent.check.claim import Claim, Sheet
from reticent.check.release import guarantee_failures, require
from reticent.check.safe_harbor import safe_harbor_failures
from reticent.core.errors import InputError
from reticent.core.result import Result
from reticent.engine.sessions import SparkLike, spark_session
from reticent.handover.manifest import changed_files, checksum, read_manifest, sealed
from reticent.handover.public_claim import README, stored_claim
from reticent.handover.staging import INTERNAL, SHARE
from reticent.io.faults import MALFORMED
from reticent.publish.evidence import PARTS, TableRecord, earlier_sheet, read_records, shared_sheet
from reticent.publish.parts import changed_share, recount_parts
from reticent.publish.public_claim import read_public_claim
from reticent.publish.verifying_jobs import other_job

_FAILED = "Verification failed. Do not share this release."


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Result):
    """A release that passed. `table` has one row for each check, and says if it was made."""

    table: pl.DataFrame
    checked: tuple[str, ...]
    unchecked: tuple[str, ...]
    """What could not be checked from the files at hand."""
    _heading: str

    @property
    def complete(self) -> bool:
        return not self.unchecked

    def summary(self) -> str:
        lines = ["Verified:" if self.complete else "Verified in part:"]
        lines += [f"  - {check}" for check in self.checked]
        if self.unchecked:
            lines.append(self._heading)
            lines += [f"  - {check}" for check in self.unchecked]
        return "\n".join(lines)


def verify(out_dir: str | PathLike[str], *, spark: SparkLike | None = None) -> Verification:
    """Recount the guarantee of a release, statistical tables or a plan from its files.

    `out_dir` holds `share/` and `internal/`. Given `share/` alone, the result says what could
    not be checked. A release in parts is streamed, or counted on `spark`, a master or a session.

    Raises:
        PrivacyError: A file was edited, or the guarantee does not hold.
        InputError: The folder holds no release.
    """
    folder = Path(out_dir)
    share = folder / SHARE if (folder / SHARE).is_dir() else folder
    internal = folder / INTERNAL if share != folder and (folder / INTERNAL).is_dir() else None
    try:
        return _verified(folder, share, internal, spark)
    except MALFORMED as error:
        if _as_written(share, internal):
            raise  # Then the fault is ours, and must be seen.
        raise InputError(
            f"{folder} cannot be verified: its claim or its evidence is damaged. Do not share it."
        ) from error


def _as_written(share: Path, internal: Path | None) -> bool:
    facts = read_manifest(internal) if internal else stored_claim(share / README)
    if facts != sealed(facts, internal):
        return False
    files = facts["sha256"].items()
    return all((share / name).is_file() and checksum(share / name) == sum for name, sum in files)


def _verified(
    folder: Path, share: Path, internal: Path | None, spark: SparkLike | None
) -> Verification:
    if other := other_job(share, internal):
        return _verification(*other, "Could not check:")
    if internal is None:
        if not (share / README).is_file():
            raise InputError(f"{folder} holds no release: it has neither share/ nor {README}.")
        public = read_public_claim(share / README)
        records, earlier = [_without_evidence(record) for record in public.tables], []
        checksums = {**public.sha256, README: checksum(share / README)}
    else:
        stored = read_records(internal)
        records, earlier, checksums = stored.tables, stored.earlier_tables, stored.sha256
    in_parts = records[0].in_parts
    if spark is not None and not in_parts:
        raise InputError(f"The release in {folder} was made in memory. Verify it without Spark.")
    failures = (changed_share if in_parts else changed_files)(share, checksums)
    try:
        if not in_parts:
            sheets = [shared_sheet(share, internal, record) for record in records]
        if internal is not None:
            public = read_public_claim(share / README)
            if [r.claim for r in public.tables] != [r.claim.public() for r in records]:
                failures.append(f"{README} and the manifest do not claim the same.")
    except InputError as error:
        # What was readable when it was written, and no longer is, has been edited.
        failures.append(str(error))
    else:
        if in_parts:
            with spark_session(spark) as session:
                found, rows = recount_parts(share, internal, records[0], session)
            failures, counted = failures + found, [(PARTS, records[0].claim, rows)]
        else:
            failures += recount(sheets, records, internal, earlier)
            counted = [(sheet.name, sheet.claim, sheet.frame.height) for sheet in sheets]
    require(failures, _FAILED)
    # The page holds the checksums of the others, and nothing in share/ holds its own.
    but = "" if internal else f", {README} aside"
    checked = [f"No file in share/ was changed, added or removed{but}."]
    checked += [line for each in counted for line in _checks(*each, internal is not None)]
    unchecked = [] if internal else _out_of_reach(public.tables)
    return _verification(checked, unchecked, "Could not check, without internal/:")


def _verification(checked: list[str], unchecked: list[str], heading: str) -> Verification:
    table = pl.DataFrame(
        {"check": checked + unchecked, "made": [True] * len(checked) + [False] * len(unchecked)}
    )
    return Verification(table, tuple(checked), tuple(unchecked), heading)


def recount(
    sheets: Sequence[Sheet],
    records: Sequence[TableRecord],
    internal: Path | None,
    earlier: Sequence[TableRecord],
) -> list[str]:
    for sheet in sheets:
        claim = sheet.claim
        if not {*claim.quasi, *claim.keys, *(r.column for r in claim.rules)} <= set(claim.columns):
            return [f"{sheet.name}: the claim names a column that was not released."]
    before = [earlier_sheet(internal, record) for record in earlier] if internal else []
    failures = guarantee_failures(sheets, before)
    for sheet, record in zip(sheets, records, strict=True):
        if record.harbor is not None and not failures:
            failures += safe_harbor_failures(
                sheet.name, sheet.frame, record.harbor, record.blocked_zips
            )
    return failures


def _without_evidence(record: TableRecord) -> TableRecord:
    """As much of a claim as follows from the rows alone."""
    claim = record.claim
    rules = [rule for rule in claim.rules if rule.name != "t"]
    if not claim.one_row_per_person:
        # Weights are unknown, but every l model needs that many distinct values.
        rules = [replace(rule, name="distinct_l") for rule in rules]
    history = claim.history if claim.history == "person-columns" or claim.keys else None
    if history and "person" not in claim.keys.values():
        history = None
    claim = replace(claim, rules=tuple(rules), history=history)
    return record.model_copy(update={"claim": claim})


def _checks(name: str, claim: Claim, rows: int, with_evidence: bool) -> list[str]:
    unit = "people" if with_evidence or claim.one_row_per_person else "rows"
    lines = [f"{name}: k = {claim.k}, counted in {unit}, over {rows:,} rows."]
    lines += [f"{name}: {r.setting} on {r.column!r}." for r in claim.rules]
    if claim.history:
        lines.append(f"{name}: the same among those whose rows can be joined or matched.")
    return lines


def _out_of_reach(records: Sequence[TableRecord]) -> list[str]:
    lines = ["That the files and this claim are the ones that the data's holder made."]
    claims = [record.claim for record in records]
    rules = [rule for claim in claims for rule in claim.rules]
    if not claims[0].one_row_per_person:
        lines.append("k in people: one person may hold several rows of a class.")
        lines += [f"{r.name} on {r.column!r}, weighed by person." for r in rules if r.name != "t"]
    closeness = [rule for rule in rules if rule.name == "t"]
    lines += [f"{r.setting} on {r.column!r}, which needs the input's values." for r in closeness]
    if records[0].release > 1 or claims[0].history:
        lines.append("Each person's whole history, over all tables and releases.")
    return lines
