"""A release's claim, as it travels inside `share/README.html`."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from reticent.core.errors import InputError
from reticent.handover.manifest import FORMAT_VERSION, checksum, require_version, sealed
from reticent.handover.public_claim import META_NAME, README, stored_claim
from reticent.io.settings import validated
from reticent.publish.evidence import TableRecord


class PublicClaim(BaseModel):
    format_version: int = FORMAT_VERSION
    sha256: dict[str, str]
    tables: list[TableRecord]


def public_claim(records: Sequence[TableRecord], share: Path) -> dict[str, str]:
    """The page's meta tag."""
    claim = PublicClaim(
        sha256={record.file: checksum(share / record.file) for record in records},
        tables=[record.model_copy(update={"claim": record.claim.public()}) for record in records],
    )
    return {META_NAME: json.dumps(sealed(claim.model_dump(mode="json")), separators=(",", ":"))}


def read_public_claim(path: Path) -> PublicClaim:
    stored = stored_claim(path)
    if not stored.get("tables"):
        raise InputError(f"{path} is missing, or does not hold the claim of a released table.")
    require_version(stored, path)
    return validated(PublicClaim, stored, f"{README} is damaged")
