"""The claim that travels inside `share/README.html`, so that a recipient can verify too."""

import json
from collections.abc import Sequence
from html.parser import HTMLParser
from pathlib import Path

from pydantic import BaseModel

from reticent.core.errors import InputError
from reticent.handover.manifest import FORMAT_VERSION, checksum, require_version
from reticent.io.settings import validated
from reticent.publish.evidence import TableRecord

README = "README.html"
META_NAME = "reticent-claim"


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
    return {META_NAME: claim.model_dump_json()}


class _Finder(HTMLParser):
    content: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "meta" and dict(attrs).get("name") == META_NAME:
            self.content = dict(attrs).get("content")


def read_public_claim(path: Path) -> PublicClaim:
    finder = _Finder()
    try:
        finder.feed(path.read_text("utf-8"))
        stored = json.loads(finder.content or "")
    except (OSError, ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or not stored.get("tables"):
        raise InputError(f"{path} is missing, or does not hold the claim of a released table.")
    require_version(stored, path)
    return validated(PublicClaim, stored, f"{README} is damaged")
