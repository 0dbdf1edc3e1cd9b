"""What a column's cells look like, worked out on demand and per distinct value."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from reticent.core.arrays import Codes, Floats, Ints, Mask
from reticent.core.columns import Encoded
from reticent.core.unit import People
from reticent.io.numbers import parse_numbers
from reticent.risk.headers import Topic, topics

Verdict = TypeVar("Verdict")
_SAMPLE = 120
_LONGEST_READ = 300
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY = (
    r"(?:[12]\d{3}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:[12]\d)?\d\d"
    r"|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
    rf"|\d\d?[a-z.]{{0,2}}[- /]?{_MONTH}[- /,]*\d{{2,4}}|{_MONTH} \d\d?[a-z]{{0,2}},? \d{{4}})"
)
DATE = rf"(?i){_DAY}(?:[T ,]+\d\d?:\d\d.{{0,20}})?"
ICD10 = r"[A-Z]\d[\dAB](?:\.?[\dA-Z]{1,4})?"


def solely_held(column: Encoded, holders: Codes) -> Mask:
    """For each value, whether all its rows belong to one holder."""
    owner = np.zeros(len(column.values), np.int32)
    owner[column.codes] = holders
    sole = np.ones(len(column.values), np.bool_)
    sole[column.codes[owner.take(column.codes) != holders]] = False
    return sole


@dataclass(frozen=True, eq=False)
class Cells:
    """Everything here leaves missing cells out, and is the same in any order of rows."""

    column: Encoded
    people: People

    def about(self, *wanted: Topic) -> bool:
        """Whether the header speaks of any of the topics."""
        return not topics(self.column.name).isdisjoint(wanted)

    @cached_property
    def distinct(self) -> int:
        return self.column.values.count()

    @cached_property
    def values(self) -> pl.Series:
        return self.column.values.head(self.distinct)

    @cached_property
    def counts(self) -> Ints:
        return self.column.counts[: self.distinct]

    @cached_property
    def filled(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def sample(self) -> list[str]:
        """Distinct values, evenly spread over their sorted order."""
        spread = self.values
        if self.distinct > _SAMPLE:
            spread = spread[np.arange(0, self.distinct, -(-self.distinct // _SAMPLE))]
        return [value[:_LONGEST_READ] for value in spread.to_list()]

    def share(self, pattern: str) -> float:
        """The share of distinct values that match a pattern whole."""
        matches = re.compile(pattern).fullmatch
        return sum(matches(value) is not None for value in self.sample) / max(len(self.sample), 1)

    @cached_property
    def length(self) -> int:
        """The median length of a value."""
        return sorted(map(len, self.sample))[len(self.sample) // 2]

    @cached_property
    def numbers(self) -> Floats:
        """Each value as a number, or NaN."""
        if not any(value[-1].isdigit() for value in self.sample):
            return np.full(self.distinct, np.nan)
        if not any("," in value for value in self.sample):
            plain = self.values.cast(pl.Float64, strict=False).to_numpy()
            return np.where(np.isfinite(plain), plain, np.nan)
        return parse_numbers(self.values).to_numpy()

    @cached_property
    def numeric(self) -> bool:
        """Whether the values are numbers, but for a few words such as `unknown`."""
        return bool(np.isfinite(self.numbers).sum() > 0.8 * self.distinct)

    @cached_property
    def dated(self) -> bool:
        return self.share(DATE) >= 0.8

    @cached_property
    def diagnoses(self) -> bool:
        """Whether the values are ICD-10 codes; `P001` and `P002` only have their shape."""
        chapters = {value[0] for value in self.sample}
        return len(chapters) >= 3 and self.length <= 6 and self.share(ICD10) >= 0.9

    @cached_property
    def sole(self) -> Mask:
        """For each value, whether one person alone holds it."""
        if self.people.one_row_each:
            return np.asarray(self.counts == 1)
        if self.counts.min(initial=self.filled) > self.people.most_rows:
            return np.zeros(self.distinct, np.bool_)
        return solely_held(self.column, self.people.codes)[: self.distinct]

    @cached_property
    def uniqueness(self) -> float:
        """The share of cells whose value belongs to one person."""
        if self.distinct * self.people.most_rows < 0.05 * self.filled:
            return 0.0
        return int(self.counts[self.sole].sum()) / max(self.filled, 1)

    @cached_property
    def scattered(self) -> bool:
        """Whether there are many values with a few rows each, as a repeated key has."""
        holders = min(self.filled, self.people.count)
        common = np.sort(self.counts)[-2:].min(initial=self.filled)
        return self.distinct >= max(20, holders / 25) and bool(common <= 0.08 * self.filled)

    @cached_property
    def sizes(self) -> Floats | None:
        """Each value's size, with NaN for words and in one more place for the missing value."""
        if self.distinct < 3:
            return None
        if self.dated:
            return np.append(_years(self.values), np.nan)
        return np.append(self.numbers, np.nan) if self.numeric else None

    @cached_property
    def ranks(self) -> Floats:
        """Each value's place among the rows, from -1/2 to 1/2; 0 where it has no size."""
        assert self.sizes is not None
        order = np.argsort(self.sizes)[: np.isfinite(self.sizes).sum()]
        counts = self.counts[order]
        ranks = np.zeros(len(self.sizes))
        ranks[order] = (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1) - 0.5
        return ranks

    def texts(self, rows: Ints) -> list[str]:
        """Cells without case or punctuation."""
        cells = (self.column.values[code] for code in self.column.codes[rows].tolist())
        return [re.sub(r"[\W_]+", " ", (cell or "")[:300]).lower().strip() for cell in cells]


def _years(dates: pl.Series) -> Floats:
    """Dates in years: to the day where the year comes first, else to the year."""
    parts = dates.str.extract_groups(r"([12]\d{3})(?:[-/.]?(\d\d)[-/.]?(\d\d))?").struct.unnest()
    year, month, day = parts.cast(pl.Float64)
    return (year + month.fill_null(6) / 12 + day.fill_null(15) / 372).to_numpy()


def remembered(judge: Callable[[Cells], Verdict]) -> Callable[[Cells], Verdict]:
    """Work a verdict out once, and keep it for as long as the cells are in use."""
    verdicts = WeakKeyDictionary[Cells, Verdict]()

    @wraps(judge)
    def recall(cells: Cells) -> Verdict:
        if cells not in verdicts:
            verdicts[cells] = judge(cells)
        return verdicts[cells]

    return recall
