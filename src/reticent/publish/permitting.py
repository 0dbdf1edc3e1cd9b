"""Holding a release to its policies, before the search begins."""

import math
from dataclasses import replace
from typing import Any

from reticent.core.text import folded_name
from reticent.handover.policy import PolicyLike, Protection, enforce, policy_of
from reticent.publish.column_roles import beside
from reticent.publish.preparing import Prepared


def addressed(prepared: Prepared, recipient: str | None, purpose: str | None) -> Prepared:
    """The report must name the recipient and the purpose that a policy was asked about."""
    given = {key: word for key, word in (("recipient", recipient), ("purpose", purpose)) if word}
    assessment = prepared.recipe.assessment.model_copy(update=given)
    return replace(prepared, recipe=prepared.recipe.model_copy(update={"assessment": assessment}))


def permission(prepared: Prepared, further: PolicyLike | None) -> dict[str, Any]:
    """Refuse what the recipe's policies or further ones do not allow; give the manifest's facts."""
    recipe, parts = prepared.recipe, prepared.job.parts
    policies = [policy_of(beside(prepared.recipe_path.parent, file)) for file in recipe.policy]
    policies += [] if further is None else [policy_of(further)]
    if not policies:
        return {}
    columns = [name for part in parts for name in part.released]
    use = recipe.assessment
    return {"policy": enforce(policies, use.recipient, use.purpose, columns, _strength(prepared))}


def _strength(prepared: Prepared) -> Protection:
    """A name that stands in several tables is as protected as in the weakest of them."""
    parts, k = prepared.job.parts, int(prepared.job.standard.k)
    accepted = prepared.recipe.privacy.linkable != "rows" or any(part.accepted for part in parts)
    quasi: dict[str, bool] = {}
    least_l: dict[str, float] = {}
    most_t: dict[str, float] = {}
    for part in parts:
        rules = (each.rule() for each in part.sensitive)
        bounds = ((rule.column, rule.name, rule.bound) for rule in rules)
        own = Protection.of_classes(k, (column.name for column in part.quasi), bounds, accepted)
        for column in part.released:
            name = folded_name(column)
            quasi[name] = quasi.get(name, True) and column in own.quasi
            least_l[name] = min(least_l.get(name, math.inf), own.distinct_l.get(column, 1))
            most_t[name] = max(most_t.get(name, 0), own.t.get(column, 1))
    return Protection(
        k,
        tuple(name for name, everywhere in quasi.items() if everywhere),
        {name: l for name, l in least_l.items() if l > 1},
        {name: t for name, t in most_t.items() if t < 1},
        accepted,
    )
