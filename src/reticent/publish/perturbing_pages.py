"""What the recipient, the privacy officer and the terminal are told of perturbation."""

from collections.abc import Sequence

from reticent.protect.perturbation.attacks import strongest
from reticent.publish.perturbing import Applied
from reticent.report.blocks import Block, Bullets, Facts, Notice, Paragraph, Section


def recipient_blocks(applied: Sequence[Applied]) -> list[Block]:
    if not applied:
        return []
    lead = "This has no formal guarantee. Allow for it in an analysis: a changed cell looks real."
    done = [sentence for each in applied for sentence in each.done]
    return [Section("What was perturbed", [Paragraph(lead), Bullets(done)])]


def caution_lines(applied: Sequence[Applied]) -> list[str]:
    if not applied:
        return []
    titles = "; ".join(each.title for each in applied if each.done)
    return [f"Perturbed with no formal guarantee, and not counted towards k: {titles}."]


def attack_lines(applied: Sequence[Applied]) -> list[str]:
    """Each step's strongest attack."""
    worst = [(each.title, strongest(each.attacks)) for each in applied]
    return [f"{title}, {attack.name}: {attack.finding}" for title, attack in worst]


def officer_blocks(applied: Sequence[Applied]) -> list[Block]:
    if not applied:
        return []
    blocks: list[Block] = [
        Notice(
            "These methods have no formal guarantee. The attacks below were run on the released "
            "rows; one that fails does not show that every other would."
        )
    ]
    for each in applied:
        told = [*each.done, *([f"The steward's reason: {each.reason}"] if each.reason else [])]
        results = Facts([(attack.title, attack.finding) for attack in each.attacks])
        blocks.append(Section(each.title, [*map(Paragraph, told), results]))
    return [Section("Perturbation, and attacks on it", blocks)]
