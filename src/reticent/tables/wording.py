"""What a protected table promises, and what its holder should know."""

from reticent.core.guarantee import Guarantee
from reticent.tables.claim import Claim
from reticent.tables.dimensions import RARE
from reticent.tables.rules import Rules

_ALONE = "No other figures from these rows are published, unless protected in the same run."


def suppression_guarantee(claim: Claim) -> Guarantee:
    rules = claim.rules
    interval = (
        f"cannot rule out that it is large enough for {rules.min_count:g} people"
        if rules.counts
        else "cannot narrow it to within the margin of the rule that it breaks, on either side "
        "(10% where it only has too few people)"
    )
    return Guarantee(
        (
            f"{rules.describe()} Every sensitive cell is hidden, and so are others to protect it.",
            f"From all published cells and totals together, a reader {interval}.",
        ),
        claim.source.people.description,
        "a reader who knows the rules and that empty cells are shown as 0, also one who is the "
        "only contributor to a hidden cell",
        (
            _labels(claim),
            _ALONE,
            "Readers do not pool what they know, know no cell that others contribute to, and do "
            "not reason from how the cheapest cells to hide were chosen.",
            *_unlimited(rules),
            "A published cell may show what all of its people have in common.",
        ),
    )


def rounding_guarantee(claim: Claim) -> Guarantee:
    spell = claim.source.amounts.spell
    return Guarantee(
        (
            f"Every cell and total is rounded at random to a multiple of {spell(claim.base)}, at "
            f"most {spell(claim.reach)} from its true value, and the table still adds up.",
            "The sums narrow no cell further, so a 0 need not be empty.",
            f"{claim.rules.describe()} Where it holds an amount, or several rows of one person, "
            "that range covers the rule's margin.",
        ),
        claim.source.people.description,
        "a reader who has the table and knows how it was rounded",
        (
            _labels(claim),
            "These rows are rounded once: several roundings can be averaged.",
            _ALONE,
            *_unlimited(claim.rules),
        ),
    )


def holder_notes(claim: Claim) -> tuple[str, ...]:
    source, rules = claim.source, claim.rules
    notes = list(source.notes)
    if rules.counts and not source.people.one_row_each:
        notes.append("The values count rows; the rules count people.")
    notes += _unlimited(rules)
    notes += [
        f"In {side.name!r}, labels that fewer than {rules.min_count:g} people hold are merged "
        f"({side.merged:,} of them). If its categories are public, name it in --public-labels."
        for side in source.dimensions
        if side.merged
    ]
    return tuple(notes)


def _labels(claim: Claim) -> str:
    return (
        f"A label that fewer than {claim.rules.min_count:g} people hold is printed only if the "
        f"holder declared it public. Any other is merged into {RARE})."
    )


def _unlimited(rules: Rules) -> list[str]:
    limited = rules.counts or rules.p_percent or rules.dominance
    return [] if limited else ["The p% rule is off: one person may make up most of a sum."]
