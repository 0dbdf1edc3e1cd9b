"""Perturbing the kept columns of a protected job.

It happens after the search, on the released rows alone. So it cannot count towards a model, and
no dropped row lends a value, a category or its weight in a spread.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reticent.core.errors import InputError, PrivacyError, listed
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.protect.perturbation.attacks import Attack, Trial
from reticent.protect.perturbation.withholding import sampled
from reticent.protect.protecting import Protected, ProtectedPart
from reticent.publish.perturbing_settings import NOISES, SAMPLE
from reticent.publish.perturbing_steps import Step, scaled_weight
from reticent.publish.preparing import Prepared
from reticent.risk.randomizers import Noise


@dataclass(frozen=True)
class Applied:
    """One step as it was carried out. Only `title` and `done` are for the recipient."""

    title: str
    done: tuple[str, ...]
    reason: str | None
    attacks: tuple[Attack, ...]


def perturbed(prepared: Prepared, protected: Protected) -> tuple[Protected, tuple[Applied, ...]]:
    """The job with the recipe's perturbations in its tables, and what each did."""
    applied = [_sample(prepared, step) for step in prepared.steps if step.settings.method == SAMPLE]
    linkable = protected.solution.history in ("multiset", "person-columns")
    parts = []
    for result in protected.parts:
        steps = [step for step in prepared.steps if step.table == result.part.name and step.columns]
        if steps and len(result.rows):
            if not linkable:
                _refuse_marking(result, steps)
            result, own = _perturbed_part(result, steps)
            applied += own
        parts.append(result)
    guarantee = protected.guarantee
    if changed := [name for step in prepared.steps for name in step.columns]:
        caveat = (
            f"Nothing is claimed for the perturbation of {listed(changed, len(changed))}: it has "
            "no formal guarantee, and does not count towards k."
        )
        guarantee = replace(guarantee, assumptions=(*guarantee.assumptions, caveat))
    return replace(protected, parts=tuple(parts), guarantee=guarantee), tuple(applied)


def _sample(prepared: Prepared, step: Step) -> Applied:
    source = prepared.sources[step.table]
    taken, everyone = source.people.count, source.whole.people.count
    finding = (
        f"{taken:,} of {everyone:,} people were taken. Findings start from everyone, and the "
        "other figures are about the sample. k holds even against a reader who knows who is in it."
    )
    attack = Attack("share taken", taken / everyone, finding)
    share = step.settings.options["share"]
    done = [sampled(share)]
    weight = scaled_weight(source, prepared.recipe.weight)
    if weight and source.columns[weight].role == "keep":
        done.append(f"The weights in {weight!r} were divided by {share:g}, to allow for that.")
    return Applied("the sample", tuple(done), step.settings.accept, (attack,))


def _refuse_marking(result: ProtectedPart, steps: list[Step]) -> None:
    noisy = [name for step in steps if step.settings.method in NOISES for name in step.columns]
    if noisy and np.bincount(result.part.people.codes[result.rows]).max() > 1:
        raise PrivacyError(
            f"Noise on {listed(noisy)} would undo k: fresh noise in each of a person's rows "
            "averages out, and the same noise ties the rows together. Set max_rows_per_person = 1, "
            'give the person the role "pseudonym", or use rounding or rank_swap.'
        )


def _perturbed_part(
    result: ProtectedPart, steps: list[Step]
) -> tuple[ProtectedPart, list[Applied]]:
    part, rows = result.part, result.rows
    shown, labels = part.table.take(rows), result.labels()
    shown = Table(shown.frame.with_columns(**labels), shown.origin)
    changing = tuple(name for step in steps for name in step.columns)
    # The attacks take the quasi-identifiers to be known, as k does.
    keep = tuple(name for name in (*labels, *part.exposed) if name not in changing)
    applied, columns = [], []
    noises: dict[str, Noise] = {}
    for step in steps:
        try:
            outcome = step.settings.function(
                shown,
                columns=step.columns,
                person=part.people.column,
                one_row_per_person=part.people.column is None,
                keep=keep,
                **step.settings.options,
            )
        except InputError as error:
            raise InputError(f"In the recipe, perturbing {listed(step.columns)}: {error}") from None
        noises |= outcome.noises
        for name in step.columns:
            cells = part.table.column(name).to_text()
            columns.append(cells.scatter(rows[outcome.source_rows], as_text(outcome.table[name])))
        title, done = ", ".join(step.columns), outcome.guarantee.promises
        applied.append(Applied(title, done, step.settings.accept, outcome.attacks))
    table = replace(part.table, frame=part.table.frame.with_columns(columns))
    if len(steps) > 1:
        before = shown.frame[[*changing, *keep]]
        after = before.with_columns(cells.gather(rows) for cells in columns)
        trial = Trial(Table(before), Table(after), rows, part.people.codes[rows], changing, keep)
        applied.append(_together(trial, noises))
    return replace(result, part=replace(part, table=table)), applied


def _together(trial: Trial, noises: Mapping[str, Noise]) -> Applied:
    """Columns that were perturbed one by one still give each other away."""
    filtering = trial.filtering(noises) if len(noises) > 1 else ()
    attacks = (*trial.linkage(), *filtering, *trial.known_samples())
    return Applied(f"{', '.join(trial.columns)} together", (), None, attacks)
