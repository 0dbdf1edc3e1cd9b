"""The claim that travels inside `share/README.html`, so that a recipient can verify too."""

import json
from collections.abc import Mapping
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from reticent.handover.manifest import FORMAT_VERSION, checksum, sealed

README = "README.html"
META_NAME = "reticent-claim"


def job_claim(share: Path, job: str, facts: Mapping[str, Any] | None = None) -> dict[str, str]:
    """The page's meta tag, with the checksums of the files that are in `share/` by now."""
    checksums = {file.name: checksum(file) for file in sorted(share.iterdir())}
    claim = {"format_version": FORMAT_VERSION, "job": job, "sha256": checksums, **(facts or {})}
    return {META_NAME: json.dumps(sealed(claim))}


class _Finder(HTMLParser):
    content: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "meta" and dict(attrs).get("name") == META_NAME:
            self.content = dict(attrs).get("content")


def stored_claim(page: Path) -> dict[str, Any]:
    """Empty if the page is missing or holds none."""
    finder = _Finder()
    try:
        finder.feed(page.read_text("utf-8"))
        stored = json.loads(finder.content or "")
    except (OSError, ValueError, RecursionError):
        return {}
    return stored if isinstance(stored, dict) else {}
