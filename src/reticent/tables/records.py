"""What `internal/` keeps of a table's source, so that its audit can be made again."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from reticent.core.errors import InputError, PrivacyError
from reticent.core.unit import People
from reticent.io.write import as_written, read_written
from reticent.tables.claim import Claim
from reticent.tables.dimensions import Dimension
from reticent.tables.layout import printed_labels
from reticent.tables.rules import Rules
from reticent.tables.source import VALUE, Amounts, Source
from reticent.tables.workbook import cross_tables, reads_the_same

TABLE, WORKBOOK = "table.csv", "table.xlsx"
_CONTRIBUTIONS, _WITNESSES = "contributions.parquet", "witnesses.parquet"


def write_records(claim: Claim, internal: Path) -> dict[str, Any]:
    """Write the rows, with numbers for people, and give the manifest's facts."""
    source = claim.source
    codes = {str(axis): side.codes for axis, side in enumerate(source.dimensions)}
    rows = pl.DataFrame({**codes, "person": source.people.codes, "units": source.amounts.units})
    rows.write_parquet(internal / _CONTRIBUTIONS)
    if claim.witnesses is not None:
        moves = claim.witnesses.tocoo()
        changes = pl.DataFrame({"witness": moves.row, "cell": moves.col, "change": moves.data})
        changes.write_parquet(internal / _WITNESSES)
    return {
        "tables": [[source.columns[axis] for axis in span] for span in source.spans],
        "sum": source.summed,
        "rules": vars(claim.rules),
        "rows_in": source.stand_ins[1] if source.stand_ins else len(rows),
        "decimals": source.amounts.decimals,
        "rounding": [claim.base, claim.reach],
        "dimensions": [
            [side.name, side.labels, side.parents.tolist(), side.attested]
            for side in source.dimensions
        ],
    }


def read_back(path: Path, labels: pl.DataFrame) -> pl.DataFrame:
    """The file's values, beside the labels as they were before formulas were made harmless."""
    found = [column.cast(pl.String) for column in read_written(path)]
    if [c.to_list() for c in found[:-1]] != [as_written(c, ".csv").to_list() for c in labels]:
        raise PrivacyError(f"The labels in {path.name} are not the table's.")
    if not found[-1].str.contains(r"^(x|[0-9]+(\.[0-9]+)?)$").fill_null(False).all():
        raise PrivacyError(f"A value in {path.name} is neither a number nor x.")
    return labels.with_columns(found[-1].alias(VALUE))


def audit_again(share: Path, internal: Path, manifest: dict[str, Any]) -> list[str]:
    """Audit the shared files against the kept rows, and say what held."""
    try:
        claim = _claim(internal, manifest)
        labels = printed_labels(claim.source)
    except OSError:
        raise InputError(f"{internal} is damaged: the table's evidence cannot be read.") from None
    table = read_back(share / TABLE, labels)
    sensitive = (claim.check(table)["status"] == "sensitive").sum()
    if not reads_the_same(share / WORKBOOK, cross_tables(claim.source, table)):
        raise PrivacyError(f"{WORKBOOK} differs from {TABLE}.")
    return [
        f"{TABLE}: {claim.rules.describe()}",
        f"{TABLE}: every such cell ({sensitive:,} of {len(table):,}) keeps its interval.",
        f"{WORKBOOK} says the same.",
    ]


def _claim(internal: Path, manifest: dict[str, Any]) -> Claim:
    rows = pl.read_parquet((internal / _CONTRIBUTIONS).read_bytes())
    sides = [
        Dimension(name, labels, np.array(parents), rows[str(axis)].to_numpy(), tuple(attested))
        for axis, (name, labels, parents, attested) in enumerate(manifest["dimensions"])
    ]
    columns = [side.name for side in sides]
    source = Source(
        sides,
        [tuple(map(columns.index, span)) for span in manifest["tables"]],
        People(rows["person"].to_numpy(), rows["person"].n_unique()),
        Amounts(rows["units"].to_numpy(), manifest["decimals"]),
        manifest["sum"],
        (),
    )
    base, reach = manifest["rounding"]
    witnesses = None
    if not base:
        witness, cell, change = pl.read_parquet((internal / _WITNESSES).read_bytes())
        # Numbered afresh, so that a damaged number cannot make millions of empty witnesses.
        numbers, places = np.unique(witness, return_inverse=True)
        witnesses = sparse.csr_array((change, (places, cell)), (len(numbers), manifest["cells"]))
    return Claim(source, Rules(**manifest["rules"]), witnesses, base, reach)
