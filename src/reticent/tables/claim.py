"""What a protected table claims, put to the independent checkers as it reads in a file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import polars as pl
from scipy import sparse

from reticent.check.table_audit import audit_cells
from reticent.check.table_cells import Cells, read_cells
from reticent.check.table_rounding import rounding_faults
from reticent.check.table_secrets import Facts, Secrets, recount
from reticent.core.arrays import Floats
from reticent.core.errors import PrivacyError
from reticent.report.words import count
from reticent.tables.rules import Rules
from reticent.tables.source import VALUE, Source

HIDDEN = "x"


@dataclass(frozen=True, eq=False)
class Claim:
    source: Source
    rules: Rules
    witnesses: sparse.csr_array | None = None
    base: int = 0
    """What the cells are rounded to, in units of the last decimal place; 0 if they are not."""
    reach: int = 0

    def read(self, table: pl.DataFrame) -> Cells:
        places = self.source.amounts.decimals
        texts = table[VALUE].to_list()
        shown = [
            np.nan if text == HIDDEN else float(Decimal(text).scaleb(places)) for text in texts
        ]
        trees = [side.tree for side in self.source.dimensions]
        cells = read_cells(table.drop(VALUE).rows(), np.array(shown), trees, self.rules.counts)
        attested = np.flatnonzero(self.source.attested(table.drop(VALUE)))
        cells.floors[attested] = self.rules.min_count * self.rules.counts
        return cells

    def check(self, table: pl.DataFrame) -> pl.DataFrame:
        """The evidence on each row of a table that passes."""
        cells = self.read(table)
        secrets = secrets_of(cells, self.source, self.rules)
        if self.base:
            faults = rounding_faults(cells, secrets, self.base, self.reach, self.rules.counts)
            low, high = np.maximum(cells.shown - self.reach, 0), cells.shown + self.reach
        elif untrue(cells, secrets).any():
            faults = ["A cell does not say what the source says."]
        else:
            findings = audit_cells(cells, secrets, self.rules.counts, self.witnesses)
            faults = [f"Row {row + 1}: {fault}" for row, fault in findings.faults.items()]
            low, high = findings.low, findings.high
        if faults:
            raise PrivacyError(
                f"The table failed its audit with {count(len(faults), 'fault')}. "
                f"{' '.join(faults[:3])}"
            )
        unit = 10**self.source.amounts.decimals
        return beside(table.drop(VALUE), evidence(cells, secrets, low, high, unit))


def secrets_of(cells: Cells, source: Source, rules: Rules) -> Secrets:
    labels = [side.to_text() for side in source.dimensions]
    facts = Facts(labels, source.people.codes, source.amounts.units, **vars(rules))
    secrets = recount(cells, [side.tree for side in source.dimensions], facts)
    if source.stand_ins is None:
        return secrets
    cell, person = (secrets.shares[name].to_numpy() for name in ("cell", "person"))
    people = np.bincount(cell, source.stand_ins[0][person], len(secrets.people))
    return replace(secrets, people=people.astype(np.int64))


def untrue(cells: Cells, secrets: Secrets) -> np.ndarray:
    """Which cells are published with a value that is not theirs."""
    return np.asarray(np.abs(cells.shown - secrets.values[: len(cells.keys)]) > 0)


def evidence(
    cells: Cells, secrets: Secrets, low: Floats, high: Floats, unit: int
) -> dict[str, np.ndarray]:
    values, printed = secrets.values, slice(cells.printed)
    others = np.where(np.isnan(cells.shown[printed]), "secondary", "safe")
    return {
        VALUE: values[printed] / unit,
        "people": secrets.people[printed],
        "status": np.where(secrets.above[printed] > 0, "sensitive", others),
        "need_low": (values - secrets.below)[printed] / unit,
        "need_high": (values + secrets.above)[printed] / unit,
        "low": (low[printed] / unit).round(9),
        "high": (high[printed] / unit).round(9),
    }


def beside(labels: pl.DataFrame, columns: Mapping[str, np.ndarray | pl.Series]) -> pl.DataFrame:
    """Labels and figures in one frame. A label column gives way if a figure has its name."""
    named = {f"{c.name} (label)" if c.name in columns else c.name: c for c in labels}
    return pl.DataFrame({**named, **columns})
