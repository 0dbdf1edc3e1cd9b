"""Comparing synthetic rows with their source, for the holder alone."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict

from reticent.core.arrays import Codes, Ints
from reticent.core.errors import InputError
from reticent.core.labels import MISSING
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.text import as_text
from reticent.core.unit import People, key_spelling
from reticent.dp.columns import Bounded, Listed
from reticent.dp.files import Cells
from reticent.dp.reading import Rows, cells_for, coded
from reticent.dp.schema import Schema
from reticent.dp.synthesis.axes import axis_of, comparing_axis, values_of
from reticent.dp.synthesis.fidelity import marginal_distances
from reticent.dp.synthesis.marginals import Coded
from reticent.dp.synthesis.membership import FEWEST_LEFT_OUT, Attack, Group, attacks
from reticent.dp.synthesis.synthesizing import Synthetic, known_column
from reticent.io.load import TableLike
from reticent.io.settings import read_toml, validated
from reticent.io.source import PathLike
from reticent.risk.findings import FindingResult, check_findings, compare_findings
from reticent.risk.findings_spec import Finding

FindingsLike: TypeAlias = PathLike | Sequence[Mapping[str, Any]]
TOO_FEW = f"Membership was not tested: that takes {FEWEST_LEFT_OUT} people who were left out."


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """Private: exact figures of the source. `table` has each marginal's distance from it."""

    table: pl.DataFrame
    findings: tuple[FindingResult, ...]
    attacks: tuple[Attack, ...] | None
    """None without a holdout, and empty if it has too few people."""
    rows_in: int
    rows_capped: int
    blank: dict[str, int]
    """For each column, the source's cells that are empty, unparsable or unlisted."""
    also_members: int
    """People of the holdout who are in the source too, and so were not used."""

    @property
    def distances(self) -> dict[int, float]:
        """The mean total variation distance over marginals of 1, 2 and 3 columns."""
        return dict(self.table.group_by("width").agg(pl.mean("distance")).sort("width").rows())

    def summary(self) -> str:
        lines = ["For the holder alone: these figures are not protected."]
        lines += [f"Mean {n}-way total variation: {at:.3f}" for n, at in self.distances.items()]
        lines += map(str, self.findings)
        lines += [
            f"Membership by {a.name}: AUC {a.auc:.3f} ({a.low:.3f} to {a.high:.3f})"
            for a in self.attacks or ()
        ]
        return "\n".join(lines + [TOO_FEW] * (self.attacks == ()))


def evaluate_synthetic(
    data: TableLike,
    *,
    synthetic: Synthetic,
    holdout: TableLike | None = None,
    findings: FindingsLike = (),
) -> Evaluation:
    """Compare synthetic rows with the `data` that they were made from. Nothing is charged.

    Args:
        holdout: Rows of people who are like those of `data`, but were left out of it.
        findings: A TOML file of `[[findings]]`, as in a recipe, or such entries as dicts.
    """
    if not isinstance(synthetic, Synthetic):
        raise InputError("`synthetic` must be the result of rt.dp.synthesize.")
    columns = synthetic.schema.resolve_all(synthetic.table.columns)
    return Evidence.read(data, synthetic.schema, columns, holdout, findings).evaluation(synthetic)


class _Findings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    findings: list[Finding]


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that an evaluation needs. It is read first, so that a faulty file costs no budget."""

    source: Rows
    holdout: Rows | None
    also_members: int
    findings: list[Finding]

    @classmethod
    def read(
        cls,
        data: TableLike,
        schema: Schema,
        columns: Sequence[str],
        holdout: TableLike | None,
        findings: FindingsLike,
    ) -> Self:
        wanted = _checked_findings(findings, schema, columns)
        cells = cells_for(data, schema, columns)
        source = coded(cells, schema, columns)
        if holdout is None:
            return cls(source, None, 0, wanted)
        others, shared = cells_for(holdout, schema, columns), 0
        if schema.person:
            ours, theirs = (
                key_spelling(as_text(c.columns[schema.person])) for c in (cells, others)
            )
            members = theirs.is_in(ours.implode()).fill_null(False)
            shared = theirs.filter(members).n_unique()
            kept = {name: column.filter(~members) for name, column in others.columns.items()}
            others = Cells(kept, others.separator)
        return cls(source, coded(others, schema, columns), shared, wanted)

    def evaluation(self, synthetic: Synthetic) -> Evaluation:
        source, schema = self.source, self.source.schema
        cells = Cells({schema.resolve(column.name): column for column in synthetic.table})
        names, headers = list(cells.columns), synthetic.table.columns
        drawn = coded(cells, schema.model_copy(update={"person": None}), names)
        people = _people(source)
        tested = None
        if self.holdout is not None:
            measured = [tuple(map(headers.index, each)) for each in synthetic.marginals]
            sides = [Group(_in_cells(r, names, True), _people(r)) for r in (source, self.holdout)]
            tested = attacks(_in_cells(drawn, names, True), measured, *sides)
        return Evaluation(
            marginal_distances(_in_cells(source, names), _in_cells(drawn, names), headers),
            self._compared(drawn, people),
            tested,
            source.count,
            int((np.bincount(people) - schema.most_rows).clip(0).sum()),
            {drawn.headers[name]: int((source.codes[name] == MISSING).sum()) for name in names},
            self.also_members,
        )

    def _compared(self, drawn: Rows, people: Codes) -> tuple[FindingResult, ...]:
        if not self.findings:
            return ()
        before, after = (_as_table(rows.codes, rows.schema) for rows in (self.source, drawn))
        distinct, numbered = np.unique(people, return_inverse=True)
        unit = People(numbered.astype(np.int32), len(distinct))
        results: list[FindingResult] = []
        for finding in self.findings:
            try:
                results += compare_findings([finding], before, after, people=unit)
            except InputError:
                reason = "Not judged: the source lacks the values that it needs."
                results.append(FindingResult(finding.title, False, reason))
        return tuple(results)


def _checked_findings(given: FindingsLike, schema: Schema, columns: Sequence[str]) -> list[Finding]:
    """Findings that the schema's values could answer, whatever the rows hold."""
    if isinstance(given, str | os.PathLike):
        findings = validated(_Findings, read_toml(given), Path(given).name).findings
    else:
        findings = validated(_Findings, {"findings": given}, "The findings").findings
    if findings:
        edges = {name: _possible_codes(known_column(schema, name)) for name in columns}
        height = max(map(len, edges.values()))
        codes = {name: np.resize(each, height).astype(np.int32) for name, each in edges.items()}
        check_findings(findings, _as_table(codes, schema))
    return findings


def _possible_codes(column: Listed | Bounded) -> Ints:
    """Every listed value; of numbers the bounds, which may be the 0 and 1 of an event."""
    return (
        np.arange(len(column.values)) if isinstance(column, Listed) else np.array([0, column.span])
    )


def _as_table(codes: Mapping[str, Codes], schema: Schema) -> Table:
    values = {name: values_of(each, known_column(schema, name)) for name, each in codes.items()}
    return Table(pl.DataFrame(values))


def _people(rows: Rows) -> Codes:
    return np.arange(rows.count, dtype=np.int32) if rows.people is None else rows.people


def _in_cells(rows: Rows, names: Sequence[str], fine: bool = False) -> Coded:
    axes = [(axis_of if fine else comparing_axis)(known_column(rows.schema, n)) for n in names]
    cells = [axis.cells(rows.codes[name]) for axis, name in zip(axes, names, strict=True)]
    return Coded(cells, tuple(axis.size for axis in axes))
