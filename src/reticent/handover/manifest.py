"""`internal/manifest.json`: what a job did, and the checksums of what it shared."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reticent.core.errors import InputError
from reticent.handover.staging import Stage

MANIFEST = "manifest.json"
BROWSER_FILES = frozenset({".DS_Store", "Thumbs.db", "desktop.ini"})
"""A file browser leaves these in any folder that it shows."""
_UNSEALED = BROWSER_FILES | {MANIFEST}
FORMAT_VERSION = 1


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_manifest(
    stage: Stage, job: str, facts: Mapping[str, Any], known: Mapping[str, str] | None = None
) -> None:
    """Write it last: it records every file that is in `share/` by then, some `known` already."""
    from importlib.metadata import version

    files = sorted(stage.share.iterdir())
    manifest = {
        "format_version": FORMAT_VERSION,
        "job": job,
        "reticent_version": version("reticent"),
        "sha256": {f.name: (known or {}).get(f.name) or checksum(f) for f in files},
        **facts,
    }
    (stage.internal / MANIFEST).write_bytes(_encoded(sealed(manifest, stage.internal)))


def sealed(facts: Mapping[str, Any], internal: Path | None = None) -> dict[str, Any]:
    """With a checksum of the facts themselves, and of the other files in `internal/`.

    It proves nothing to a reader. It tells damage from a fault of ours, where a recount breaks.
    """
    files = sorted(internal.rglob("*")) if internal else []
    evidence = [checksum(f) for f in files if f.is_file() and f.name not in _UNSEALED]
    rest = {key: value for key, value in facts.items() if key != "seal"}
    return {**rest, "seal": hashlib.sha256(json.dumps([rest, evidence]).encode()).hexdigest()}


def _encoded(manifest: object) -> bytes:
    return json.dumps(manifest, indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def read_manifest(internal: Path) -> dict[str, Any]:
    path = internal / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        _encoded(manifest)  # What cannot be written, such as an infinity, was not written by us.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        manifest = None
    if not isinstance(manifest, dict) or not isinstance(manifest.get("sha256"), dict):
        raise InputError(f"{path} is damaged: it is not a manifest that Reticent wrote.")
    require_version(manifest, path)
    return manifest


def require_version(stored: Mapping[str, Any], path: Path) -> None:
    if stored.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {stored.get('format_version')!r}, and this Reticent reads "
            f"version {FORMAT_VERSION}. Upgrade Reticent."
        )


def changed_files(share: Path, checksums: Mapping[str, str]) -> list[str]:
    """How a shared folder differs from what was written to it."""
    present = {entry.name for entry in share.iterdir()} - BROWSER_FILES
    failures = [f"{name} was added to share/." for name in sorted(present - set(checksums))]
    for name, expected in checksums.items():
        if name not in present or not (share / name).is_file():
            failures.append(f"{name} is missing from share/.")
        elif checksum(share / name) != expected:
            failures.append(f"{name} was changed after it was written.")
    return failures
