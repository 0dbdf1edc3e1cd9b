"""Collection with no trusted server: each answer is randomized before it leaves its device."""

import json
from dataclasses import astuple, dataclass
from hashlib import sha256

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.guarantee import Guarantee
from reticent.core.randomness import permutation
from reticent.core.result import Result
from reticent.dp.bounding import bounded
from reticent.dp.private import Private
from reticent.dp.questions import Question
from reticent.dp.reading import read_rows
from reticent.dp.schema import Schema
from reticent.io.load import TableLike, load
from reticent.io.numbers import parse_numbers

_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Reports(Private, Result):
    """`table` has a row per person, shuffled: the `report`, and the `question`'s fingerprint."""

    table: pl.DataFrame
    question: Question

    def summary(self) -> str:
        return f"{self.table.height:,} reports, each randomized at epsilon {self.epsilon:g}."


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Private, Result):
    """`table` has each estimate with its `_low` and `_high`."""

    table: pl.DataFrame
    reports: int
    rejected: int
    """Reports that no honest device could have sent. They are left out."""

    def summary(self) -> str:
        return (
            f"Estimates from {self.reports:,} reports; {self.rejected:,} more were rejected. "
            "Intervals (95%) cover the randomization only, after clipping."
        )


def randomize(
    data: TableLike,
    *,
    question: Question,
    person: str | None = None,
    one_row_per_person: bool = False,
) -> Reports:
    """Make each person's report, from one of their rows. On a device, `data` is a single row.

    No ledger is charged. A person who answers again spends the question's epsilon again.
    """
    _require_question(question)
    if (person is None) != (one_row_per_person is True):
        raise InputError("Say who the rows are about: give either person or one_row_per_person.")
    schema = question.schema
    if person:
        schema = Schema.read(
            {"columns": schema.columns, "person": person, "max_rows_per_person": 1}
        )
    reports = question.response.randomize(question.codes(bounded(read_rows(data, schema))))
    table = pl.DataFrame({"report": reports[permutation(len(reports))]})
    table = table.with_columns(question=pl.lit(_fingerprint(question)))
    guarantee = _guarantee(question, schema.unit)
    return Reports(table, question, guarantee=guarantee, epsilon=question.epsilon, delta=0.0)


def estimate(reports: Reports | TableLike, *, question: Question | None = None) -> Estimates:
    """Estimate from `Reports`, or from their gathered tables and the `question` they answer."""
    unit = "a person, who sends one report"
    if isinstance(reports, Reports):
        question, unit, reports = (
            question or reports.question,
            reports.guarantee.unit,
            reports.table,
        )
    question = _require_question(question)
    table = load(reports, expect=["report", "question"])
    sent, asked = table.column("report"), table.column("question")
    numbers = parse_numbers(sent.values).to_numpy()[sent.codes]
    ours = asked.values.eq_missing(_fingerprint(question)).to_numpy()[asked.codes]
    valid = ours & (numbers >= 0) & (numbers < question.response.reports) & (numbers % 1 == 0)
    if not (count := int(valid.sum())):
        raise InputError(
            f"{table.origin.name} holds no report on this question. Give the very question, with "
            "the same epsilon, that the devices answered."
        )
    return Estimates(
        question.table(numbers[valid].astype(np.int64)),
        count,
        len(valid) - count,
        guarantee=_guarantee(question, unit),
        epsilon=question.epsilon,
        delta=0.0,
    )


def _require_question(question: object) -> Question:
    if not isinstance(question, Question):
        raise InputError("`question` must be a dp.Frequencies, a dp.Mean or a dp.Locations.")
    return question


def _fingerprint(question: Question) -> str:
    """The format's version, and all that a report's meaning depends on."""
    schema = question.schema
    meaning = [type(question).__name__, question.response.size, float(question.epsilon)]
    meaning += [astuple(schema.column(name)) for name in schema.columns]
    return f"v{_VERSION}-{sha256(json.dumps(meaning, default=str).encode()).hexdigest()[:12]}"


def _guarantee(question: Question, unit: str) -> Guarantee:
    return Guarantee(
        (f"local differential privacy at epsilon {question.epsilon:g}, between any two answers",),
        unit,
        "anyone who sees the reports, the collector included",
        (
            "that a person took part is no secret",
            "each person answers once; every further answer adds its epsilon",
        ),
    )
