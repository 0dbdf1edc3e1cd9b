"""A release of a large table: the engine counts, this process searches, the engine rewrites."""

import shutil
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.check.counted import mark_failures, with_weighed_shares
from reticent.check.release import cell_failures, require
from reticent.core.errors import PrivacyError
from reticent.core.grouping import load_kernels
from reticent.core.progress import progress
from reticent.core.text import as_text
from reticent.core.threads import meanwhile
from reticent.core.unit import people_of
from reticent.engine.blocks import Blocks
from reticent.engine.counted import Frequencies, frequencies, repeats_of, rows_by
from reticent.engine.grouping import MARK, PERSON, ROWS, with_people
from reticent.engine.large import Large
from reticent.handover.manifest import write_manifest
from reticent.handover.public_claim import README
from reticent.handover.shared import REPORT
from reticent.handover.staging import Stage
from reticent.protect.advice import refusal
from reticent.protect.checking import CHECK_FAILED
from reticent.protect.global_recoding import labelling
from reticent.protect.guarantees import claim_of, guarantee_of
from reticent.protect.job import Job
from reticent.protect.large_screening import require_one_row_each_in, screened_large
from reticent.protect.protecting import Protected, ProtectedPart
from reticent.protect.roles import make_part
from reticent.protect.solving import Solver
from reticent.publish.column_roles import by_column, roles_of
from reticent.publish.evidence import LISTING, PARTS
from reticent.publish.large_report import Risks, large_report, parts_section
from reticent.publish.parts import WEIGHT, Written, read_parts, write_parts
from reticent.publish.preparing import Prepared, Source, standard_of
from reticent.publish.recipe import MAIN_TABLE, Recipe
from reticent.publish.recipient_readme import recipient_readme
from reticent.publish.writing import manifest_facts, records_of
from reticent.risk.drop_rates import GroupDrops, drop_rates, groups_of, is_grouping

# Listed this way round, so that a key that is new is refused and never ignored.
_TOP_KEYS = {"data", "person", "one_row_per_person", "columns", "missing", "policy", "assessment"}
_PRIVACY_KEYS = {"k", "max_dropped", "objective", "time_limit", "max_group_dropped"}


def beyond_engines(recipe: Recipe) -> list[str]:
    """What a recipe asks for that only works in memory."""
    top = recipe.model_dump(exclude_defaults=True).keys() - _TOP_KEYS - {"privacy"}
    privacy = recipe.privacy.model_dump(exclude_defaults=True)
    found = [f"`{key}`" for key in sorted(top)]
    found += [f"`{key}` = {privacy[key]!r}" for key in privacy if key not in _PRIVACY_KEYS]
    for name, settings in recipe.columns.items():
        found += [f'the role "pseudonym" of {name!r}'] * (settings.role == "pseudonym")
        found += [f"`shift_dates` of {name!r}"] * settings.shift_dates
    return found


class CountedPart(ProtectedPart):
    """Its `recoded` is by line of the frequency set. Of `rows`, only the number is known here."""

    @cached_property
    def group_drops(self) -> list[GroupDrops]:
        part, lost = self.part, ~self.recoded.kept
        sensitive = {each.column.name: each.column for each in part.sensitive}.values()
        columns = [
            *(groups_of(q.whole_ladder) for q in part.quasi),
            *filter(is_grouping, sensitive),
        ]
        return [
            replace(
                drop_rates(column, np.flatnonzero(lost)),
                dropped=rows_by(column.codes, len(column.values), repeats_of(part.people), lost),
            )
            for column in columns
        ]


@dataclass(frozen=True, eq=False)
class Counted:
    large: Large
    counts: Frequencies
    prepared: Prepared


def counted(large: Large, recipe: Recipe, recipe_path: Path) -> Counted:
    """As `prepare`, with the frequency set in place of the rows."""
    standard, columns = standard_of(recipe), by_column(large.header, recipe.columns)
    person = people_of(large.header, recipe.person, recipe.one_row_per_person).column
    judged = [name for name, each in columns.items() if each.role in ("quasi", "sensitive")]
    kept = [name for name, each in columns.items() if each.role == "keep"]
    for name in (*judged, *kept):
        as_text(large.header.frame[name])  # It refuses lists and the like.
    with meanwhile(load_kernels):
        counts = frequencies(large, judged, person, kept)
    roles = roles_of(counts.table, columns, person, recipe.privacy, recipe_path.parent)
    part = make_part(MAIN_TABLE, counts.table, counts.people, roles, recipe.missing)
    sources = {MAIN_TABLE: Source(large.path or Path(large.name), part.table, part.people, columns)}
    prepared = Prepared(recipe_path, recipe, sources, Job((part,), standard), None, {}, None, ())
    return Counted(large, counts, prepared)


def protect_large(job: Counted) -> Protected:
    """As `protect`. The rows are shuffled later, as they are written."""
    asked, people = job.prepared.job, job.counts.people
    (part,) = asked.parts
    require_one_row_each_in(job.large, part)
    started, solver = time.perf_counter(), Solver(asked)
    if (solution := solver.solve()) is None:
        raise refusal(solver)
    seconds = time.perf_counter() - started
    (problem,), (recoded,) = solution.problems, solution.tables
    labellings = {q.name: labelling(q.whole_ladder, recoded.levels[q.name]) for q in part.quasi}
    with progress("Screening the kept columns"):
        screening = screened_large(job.large, part, people, labellings)
    weights = pl.Series(people.weights)
    rules = tuple(
        with_weighed_shares(each.rule(), part.table.frame[each.column.name], weights)
        for each in part.sensitive
    )
    claim = replace(claim_of(asked, solution, part, problem), rules=rules)
    rows = np.broadcast_to(np.int64(-1), problem.rows_of(recoded.kept))
    result = CountedPart(part, problem, recoded, claim, screening, rows)
    return Protected(asked, solution, (result,), guarantee_of(asked, solution), seconds)


def write_large(
    stage: Stage, job: Counted, protected: Protected, risks: Risks, facts: dict[str, Any]
) -> None:
    """Write the parts, check them as they lie on disk, and describe them."""
    prepared, (result,) = job.prepared, protected.parts
    records = records_of(prepared, protected, LISTING)
    labels = {column.name: column.values for column in result.recoded.labels}
    write_parts(_relabelled(job, result), labels, stage, records[0])
    try:
        written = read_parts(stage.share, stage.internal, records[0], job.large.spark)
    except PrivacyError as error:
        raise PrivacyError(f"{CHECK_FAILED}\n  {error}") from None
    require(written.failures() or _source_failures(job.counts, result, written), CHECK_FAILED)
    readme = recipient_readme(
        prepared, protected, records, stage.share, [parts_section(records[0])]
    )
    (stage.share / README).write_text(readme, "utf-8")
    (stage.internal / REPORT).write_text(large_report(prepared, protected, risks), "utf-8")
    shutil.copy(prepared.recipe_path, stage.internal / "recipe.toml")
    # The manifest lists files. The listing, which is one of them, answers for the parts.
    aside = (stage.share / PARTS).rename(stage.share.parent / PARTS)
    write_manifest(stage, "release", manifest_facts(prepared, protected, records) | facts)
    aside.rename(stage.share / PARTS)


def _relabelled(job: Counted, result: ProtectedPart) -> Blocks:
    """The rows that are released, with the codes of their labels in place of quasi cells."""
    part, recoded, visits = result.part, result.recoded, job.counts.visits
    codes = pl.DataFrame([pl.Series(column.name, column.codes) for column in recoded.labels])
    lookups = {
        cells.name: pl.DataFrame({"value": part.table.frame[cells.name], "code": cells}).unique()
        for cells in codes
    }
    quasi, released, failing = codes.columns, part.released, codes.filter(~recoded.kept).unique()
    person = part.people.column

    def relabelled(block: pl.DataFrame) -> pl.DataFrame:
        # A value that was not counted has no label, and fails the check that follows.
        block = block.with_columns(
            block[name].replace_strict(
                own["value"], own["code"], default=None, return_dtype=pl.Int32
            )
            for name, own in lookups.items()
        )
        if failing.height:
            block = block.join(failing, on=quasi, how="anti", maintain_order="left")
        if person is None:
            return block[released]
        rows = pl.col(PERSON).hash().replace_strict(visits[PERSON], visits[ROWS], default=1)
        return block.select(*released, PERSON, (1 / rows).alias(WEIGHT))

    blocks = job.large.blocks([*released, *filter(None, [person])])
    return (blocks if person is None else with_people(blocks, person, job.large.name)).map(
        relabelled
    )


def _source_failures(counts: Frequencies, result: ProtectedPart, written: Written) -> list[str]:
    """Whether the labels are true, and the files hold the source's rows under them, once each."""
    part, recoded = result.part, result.recoded
    labels, every = [column.to_text() for column in recoded.labels], np.arange(len(part.table))
    failures = [
        failure
        for cells in labels
        for failure in cell_failures(
            PARTS, part.table.column(cells.name), every, cells, recoded.truths[cells.name]
        )
    ]
    sensitive = map(part.table.frame.get_column, {each.column.name for each in part.sensitive})
    totals = pl.Series(ROWS, counts.people.repeats), counts.marks.alias(MARK)
    source = pl.DataFrame([*labels, *sensitive, *totals])
    least = result.problem.rows_in - result.problem.allowance
    return failures + mark_failures(PARTS, source, written.lines[source.columns], least)
