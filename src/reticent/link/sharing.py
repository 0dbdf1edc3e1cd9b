"""`share/` for the linker and `internal/` for the holder."""

from pathlib import Path

from reticent.check.encodings import check_encodings
from reticent.core.errors import PrivacyError
from reticent.handover.manifest import write_manifest
from reticent.handover.public_claim import README, job_claim
from reticent.handover.shared import REPORT, Shared, shared_in
from reticent.handover.staging import staged
from reticent.io.write import write_table
from reticent.link.encodings import FILE, Encodings
from reticent.link.holder import Encoding, guarantee_of
from reticent.link.resolving import TOKENS
from reticent.report.blocks import (
    Bars,
    Block,
    Code,
    Facts,
    Grid,
    Notice,
    Paragraph,
    Section,
    guarantee_blocks,
)
from reticent.report.page import render_page
from reticent.report.words import percent

_NEVER = "Never give these encodings to anyone who has the key: they could test any name."


def share_encoding(encoding: Encoding, folder: Path, force: bool) -> Shared:
    share = encoding.encodings
    with staged(folder, force) as stage:
        share.write(stage.share)
        page = _readme(share, job_claim(stage.share, "link encode"))
        (stage.share / README).write_text(page, "utf-8")
        write_table(encoding.table, stage.internal / TOKENS)
        if failures := check_encodings(stage.share / FILE, stage.internal / TOKENS):
            raise PrivacyError(f"The encodings failed their check: {' '.join(failures)}")
        (stage.internal / REPORT).write_text(_report(encoding), "utf-8")
        facts = {
            "rows_in": len(share),
            "level": share.level,
            "fields": [f"{column.name}:{kind}" for kind, column in encoding.fields],
            "key_fingerprint": share.key_fingerprint,
            "schema_fingerprint": share.schema_fingerprint,
        }
        write_manifest(stage, "link encode", facts)
    return shared_in(folder, share.tokens().to_frame("token"), encoding.guarantee)


def _about(share: Encodings) -> list[Block]:
    facts = [
        ("Records", len(share)),
        ("Level", share.level),
        ("Field types", ", ".join(share.kinds)),
        ("Key fingerprint", share.key_fingerprint),
        ("Schema fingerprint", share.schema_fingerprint),
    ]
    guarantee = Section("What protects these people", guarantee_blocks(guarantee_of(share.level)))
    return [Notice(_NEVER), Facts(facts), guarantee]


def _readme(share: Encodings, claim: dict[str, str]) -> str:
    usage: list[Block] = [
        Paragraph("Match them with another holder's. Send back only the pairs, then delete them."),
        Code("reticent link match LEFT/share RIGHT/share -o pairs.csv"),
    ]
    blocks = [*_about(share), Section("How to use them", usage)]
    return render_page(
        "Encodings for linkage", "For the linker only", blocks, confidential=False, meta=claim
    )


def _report(encoding: Encoding) -> str:
    attack = encoding.frequency_attack()
    groups = {
        "record": "mines the filters (up to 8,192) for bits that occur together",
        "exact": "groups equal digests",
    }.get(encoding.encodings.level, "groups the equal encodings of each field")
    series = {
        "always guessing the commonest value": attack["commonest"].to_list(),
        "the attack": attack["guessed"].to_list(),
    }
    results: list[Block] = [
        Paragraph(
            "The attacker has no key, but knows how often each value occurs in this file. It "
            f"{groups}, and names each group after the value that is about as frequent. Stronger "
            "attacks exist: a low figure is no proof of safety."
        ),
        Bars("Filled cells whose value is guessed", attack["field"].to_list(), series, "%"),
    ]
    rows = [
        (column.name, kind, percent(column.present.mean()), column.values.count())
        for kind, column in encoding.fields
    ]
    fields = Grid(["column", "type", "filled", "distinct values"], rows)
    blocks = [
        *_about(encoding.encodings),
        Section("A frequency attack on these encodings", results),
        Section("Fields", [fields, *map(Paragraph, encoding.notes)]),
    ]
    return render_page("Encodings for linkage", "For the holder only", blocks, confidential=True)
