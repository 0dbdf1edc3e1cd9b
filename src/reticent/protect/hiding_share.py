"""Sanitized baskets in `share/`, and what was hidden in `internal/`."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from reticent.core.errors import PrivacyError
from reticent.core.text import as_text
from reticent.handover.manifest import write_manifest
from reticent.handover.public_claim import README, job_claim
from reticent.handover.shared import REPORT
from reticent.handover.staging import require_room, staged
from reticent.io.write import as_written, read_written, write_table
from reticent.report.blocks import Facts, Grid, Notice, Paragraph, Section, guarantee_blocks
from reticent.report.page import render_page

if TYPE_CHECKING:
    from reticent.protect.hiding import Hidden

_FILE = "data.csv"
_MOST_LISTED = 100


def share_hidden(hidden: "Hidden", folder: Path, accept: str | None, force: bool) -> None:
    if not (isinstance(accept, str) and accept.strip()):
        raise PrivacyError(
            "Hiding gives no formal guarantee, so nothing was written. Read the attacks in its "
            'summary; to share it anyway, give accept="your reason".'
        )
    require_room(folder, force, hidden.inputs)
    # An empty basket keeps a row, since it counts in every support.
    rows = (
        hidden.table.with_row_index("basket", 1)
        .rename({"items": "item"})
        .explode("item", empty_as_null=True)
    )
    with staged(folder, force) as stage:
        write_table(rows, stage.share / _FILE)
        back = read_written(stage.share / _FILE)
        if not all(as_text(back[c.name]).equals(as_written(c, ".csv")) for c in rows):
            raise PrivacyError("The file does not read back as it was written. Nothing was shared.")
        page = _readme(hidden, job_claim(stage.share, "hide"))
        (stage.share / README).write_text(page, "utf-8")
        (stage.internal / REPORT).write_text(_report(hidden, accept), "utf-8")
        facts = {"date": date.today().isoformat(), "method": hidden.method, "accept": accept}
        write_manifest(stage, "hide", {**facts, "guarantee": asdict(hidden.guarantee)})


def _readme(hidden: "Hidden", claim: dict[str, str]) -> str:
    layout = "One row per item, beside a random number for its basket. An empty basket has a blank."
    facts = Facts([("File", _FILE), ("Baskets", hidden.table.height), ("Layout", layout)])
    sections = [
        Section("What is here", [facts]),
        Section("Protection", guarantee_blocks(hidden.guarantee)),
    ]
    return render_page(
        "About these baskets", "For their recipient", sections, confidential=False, meta=claim
    )


def _report(hidden: "Hidden", accept: str) -> str:
    headers = [name.replace("_", " ").capitalize() for name in hidden.secrets.columns]
    secrets = Grid(headers, hidden.secrets.with_columns(pl.col(pl.Float64).round(3)).rows())
    found = map(Paragraph, hidden.findings())
    accepted = Notice(f"Accepted by the holder: {accept}")
    sections = [
        Section("Protection", [accepted, *guarantee_blocks(hidden.guarantee)]),
        Section("What was hidden, and attacks on it", [*found, secrets]),
    ]
    for title, patterns in (("Lost patterns", hidden.lost), ("Ghost rules", hidden.ghosts)):
        if patterns.height:
            shown = patterns.head(_MOST_LISTED)
            header = f"{shown.height:,} of {patterns.height:,}"
            sections.append(Section(title, [Grid([header], shown.rows())]))
    return render_page("Sanitized baskets", "For the privacy officer", sections, confidential=True)
