"""A policy as concrete actions, each judged by the code that enforces it."""

from collections.abc import Iterator
from dataclasses import replace

from reticent.handover.policy import ANY, Action, Allow, Policy, Protection, outside


def explained(policy: Policy) -> str:
    """What each rule just allows, and the nearest actions that are refused."""
    actions = {str(a): a for rule in policy.allow for a in _near(rule, policy)}
    verdicts = {text: policy.objections(action) for text, action in actions.items()}
    allowed = [f"  - {text}" for text, objections in verdicts.items() if not objections]
    refused = [
        "\n      ".join([f"  - {text}", *objections])
        for text, objections in verdicts.items()
        if objections
    ]
    return "\n".join(
        [
            "Allowed:",
            *(allowed or ["  nothing"]),
            "",
            "Refused:",
            *refused,
            "  - anything else that no rule allows",
        ]
    )


def _near(rule: Allow, policy: Policy) -> Iterator[Action]:
    named = [*rule.columns, *rule.quasi, *rule.distinct_l, *rule.t]
    shown = dict.fromkeys("any other column" if name == ANY else name for name in named)
    columns = tuple(outside(shown, policy.never))
    recipient = rule.recipients[0].replace(ANY, "anyone")
    purpose = rule.purposes[0].replace(ANY, "any purpose")
    protections = list(_protections(rule, columns))
    yield from (Action(recipient, purpose, columns, protection) for protection in protections)
    least = Action(recipient, purpose, columns, protections[0])
    yield from (replace(least, recipient=other) for other in rule.recipients[1:])
    yield from (replace(least, purpose=other) for other in rule.purposes[1:])
    if ANY not in rule.recipients:
        yield replace(least, recipient="someone else")
    if ANY not in rule.purposes:
        yield replace(least, purpose="another purpose")
    elsewhere = [name for other in policy.allow for name in other.columns if name != ANY]
    unlisted = outside([*elsewhere, "any other column"], rule.columns)
    for extra in [*unlisted[:1], *policy.never[:1]]:
        yield replace(least, columns=(*columns, extra))


def _protections(rule: Allow, columns: tuple[str, ...]) -> Iterator[Protection]:
    """Each least guarantee, followed by slightly weaker ones."""
    if rule.k:
        quasi = tuple(name for name in columns if not outside([name], rule.quasi))
        least = Protection(rule.k, quasi, rule.distinct_l, rule.t)
        yield least
        yield replace(least, k=max(rule.k - 1, 1))
        yield replace(least, quasi=quasi[1:])
        yield replace(least, distinct_l={}, t={})
        yield replace(least, exceptions=True)
    if rule.epsilon:
        yield Protection(epsilon=rule.epsilon, delta=rule.delta)
        yield Protection(epsilon=2 * rule.epsilon, delta=rule.delta)
    if rule.min_count:
        yield Protection(min_count=rule.min_count)
        yield Protection(min_count=max(rule.min_count - 1, 1))
    yield Protection()
