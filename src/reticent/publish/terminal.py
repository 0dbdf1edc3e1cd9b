"""The few lines that `reticent release` prints."""

from collections.abc import Sequence
from pathlib import Path

from reticent.handover.shared import REPORT
from reticent.handover.staging import INTERNAL, SHARE
from reticent.protect.protecting import Protected
from reticent.protect.summary import summary_of
from reticent.publish.measuring import Measures
from reticent.publish.officer_report import risk_sentences
from reticent.publish.perturbing import Applied
from reticent.publish.perturbing_pages import attack_lines, caution_lines
from reticent.publish.preparing import Prepared


def terminal_summary(
    prepared: Prepared,
    protected: Protected,
    measures: Measures,
    applied: Sequence[Applied],
    folder: Path,
) -> str:
    lines = [note for source in prepared.sources.values() for note in source.table.notes]
    lines += [summary_of(protected), *risk_sentences(prepared, protected, measures)]
    lines += [*caution_lines(applied), *(f"  {line}" for line in attack_lines(applied))]
    if findings := measures.findings:
        lines.append(f"Findings that held: {sum(f.held for f in findings)} of {len(findings)}.")
        lines += [f"  Did not hold: {finding.title}" for finding in findings if not finding.held]
    lines += [f"To share:   {folder / SHARE}", f"The report: {folder / INTERNAL / REPORT}"]
    return "\n".join(lines)
