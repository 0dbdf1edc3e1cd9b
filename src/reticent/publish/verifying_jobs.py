"""Verifying the folders of jobs other than `release`: statistical tables, plans and the rest."""

from pathlib import Path
from typing import Any

from reticent.check.release import require
from reticent.check.shared_classes import small_classes
from reticent.core.errors import InputError, PrivacyError
from reticent.handover.manifest import changed_files, checksum, read_manifest, require_version
from reticent.handover.public_claim import README, stored_claim
from reticent.io.write import read_written

_FAILED = "Verification failed. Do not share this folder."
_UNSEEN = "The guarantee itself: it rests on how the files were made."


def other_job(share: Path, internal: Path | None) -> tuple[list[str], list[str]] | None:
    """What was checked and what could not be; None for a release."""
    facts = read_manifest(internal) if internal else stored_claim(share / README)
    if facts.get("job", "release") == "release":
        return None
    require_version(facts, share / README)
    if not isinstance(checksums := facts.get("sha256"), dict):
        raise InputError(f"{README} is damaged: it lists no files.")
    if internal is None:
        checksums = {**checksums, README: checksum(share / README)}
    require(changed_files(share, checksums), _FAILED)
    but = "" if internal else f", {README} aside"
    checked = [f"No file in share/ was changed, added or removed{but}."]
    try:
        recounted, unchecked = _recount(share, internal, facts)
    except PrivacyError as failure:
        raise PrivacyError(f"{_FAILED}\n  {failure}") from None
    if internal is None:
        unchecked.append("That the files are the ones that the data's holder made.")
    return checked + recounted, unchecked


def _recount(
    share: Path, internal: Path | None, facts: dict[str, Any]
) -> tuple[list[str], list[str]]:
    if facts["job"] == "tabulate":
        from reticent.tables.records import audit_again

        if internal is None:
            return [], ["The intervals of sensitive cells, which need internal/."]
        return audit_again(share, internal, facts), []
    if facts["job"] == "synthesize":
        from reticent.dp.synthesis.contents import check_again

        return [check_again(share, facts)], [_UNSEEN]
    match facts.get("classes"):
        case {"file": str(file), "k": int(k), "quasi": list(quasi)} if file in facts["sha256"]:
            if failures := small_classes(read_written(share / file), quasi, k):
                raise PrivacyError(f"{file}: {failures[0]}")
            rest = "k in people, and any model on a sensitive column: they need the source."
            return [f"{file}: k = {k}, counted in rows."], [rest]
    return [], [_UNSEEN]
