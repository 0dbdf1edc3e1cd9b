"""The objections to a large table's columns, raised where its rows lie.

Every cell is searched for what is unmistakable, and every person's number for repeats. All else
is judged on one executor, on a fair sample of people, as the same tests do in memory.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from reticent.core.columns import Encoded, Origin, encode
from reticent.core.errors import PrivacyError
from reticent.core.table import Table
from reticent.core.unit import People, people_of
from reticent.engine.blocks import Blocks
from reticent.engine.counted import CountedPeople
from reticent.engine.grouping import person_keys
from reticent.engine.large import Large
from reticent.io.cells import is_plain
from reticent.protect.job import Part
from reticent.protect.objections import require_one_row_each
from reticent.risk.cells import Cells
from reticent.risk.headers import Topic, topics
from reticent.risk.identifiers import Kind, _unmistakable, detect
from reticent.risk.screening import Objection, Screening, screen

SAMPLE_ROWS = 100_000
_MOST_ROWS_EACH = 10
_UNUSUAL_ROWS = 2_000
_LOWEST_ROWS = 5_000
_KIND, _COLUMN, _REASON = "\tkind", "\tcolumn", "\treason"
_SAMPLED, _LOWEST, _FOUND = range(3)


def require_one_row_each_in(large: Large, part: Part) -> None:
    """As `require_one_row_each`, on blocks that each hold all the rows of their numbers."""
    origin, accepted = Origin(large.name), part.accepted

    def checked(block: pl.DataFrame) -> pl.DataFrame:
        table = Table(block, origin)
        if block.to_series().is_duplicated().any():
            require_one_row_each(Part("", table, people_of(table, None, True), ()))
        return block.clear()

    for cells in large.header.frame if part.people.column is None else ():
        personal = not topics(cells.name).isdisjoint((Topic.PERSON, Topic.RECORD_NUMBER))
        if personal and is_plain(cells) and cells.name not in accepted:
            filled = large.blocks([cells.name]).map(pl.DataFrame.drop_nulls)
            try:
                list(filled.together([cells.name]).map(checked).results())
            except PrivacyError as error:
                raise PrivacyError(f"{error} (Counted in one block of the rows.)") from None


def screened_large(
    large: Large, part: Part, everyone: CountedPeople, labellings: Mapping[str, pl.DataFrame]
) -> Screening:
    """What the kept columns give away. One that is not accepted is refused.

    Args:
        labellings: For each quasi column, every `value` with its `label`.
    """
    if not part.exposed:
        return Screening((), ())
    exposed, origin, person = part.exposed, Origin(large.name), everyone.column
    dropped = [c.name for c in large.header.frame if c.name not in part.released and is_plain(c)]
    sensitive = [each.column.name for each in part.sensitive]

    def judged(block: pl.DataFrame) -> pl.DataFrame:
        found = block.filter(pl.col(_KIND) == _FOUND).select(_COLUMN, _REASON).unique().rows()
        table = Table(block.filter(pl.col(_KIND) == _SAMPLED).drop(_KIND, _COLUMN, _REASON), origin)
        people = people_of(table, person, person is None)
        own = screen(
            table,
            people,
            exposed=exposed,
            coarsened=[_relabelled(table.column(n), each) for n, each in labellings.items()],
            dropped=dropped,
            linkable=False,
            sensitive=sensitive,
        )
        lines: list[tuple[str | None, str]] = [(o.column, o.reason) for o in own.objections]
        lines += [*sorted(found), *_handed_out(block.filter(pl.col(_KIND) == _LOWEST))]
        lines += [(None, sentence) for sentence in own.blank_patterns]
        return pl.DataFrame(lines, dict.fromkeys((_COLUMN, _REASON), pl.String), orient="row")

    blocks = large.blocks([*part.released, *dropped])
    lines = [
        row for b in _evidence(blocks, exposed, everyone).map(judged).results() for row in b.rows()
    ]
    reasons = dict(reversed(lines))
    objections = tuple(Objection(name, reasons[name]) for name in exposed if name in reasons)
    if refused := [each for each in objections if each.column not in part.accepted]:
        said = [f"  - {each.column!r} in {large.name}: {each.reason}" for each in refused]
        fix = 'Drop each, make it a quasi-identifier, or release it with accept = "your reason".'
        raise PrivacyError("\n".join(["These columns would undo the protection:", *said, fix]))
    return Screening(objections, tuple(reason for column, reason in lines if column is None))


def _evidence(blocks: Blocks, exposed: Sequence[str], everyone: CountedPeople) -> Blocks:
    """One block of the sample, each column's lowest numbers, and what was found in any cell."""
    person, share = everyone.column, SAMPLE_ROWS / int(everyone.repeats.sum())
    # Where each has many rows, whole people would be too few to judge by. Take some rows of more.
    people_share = min(1, max(share, SAMPLE_ROWS / _MOST_ROWS_EACH / everyone.count))
    most_unusual = max(_UNUSUAL_ROWS // blocks.count, 1)

    def reduced(block: pl.DataFrame, number: int) -> pl.DataFrame:
        # Which rows are looked at protects nobody, and the verdict must not vary between runs.
        draws = np.random.default_rng(number).random(block.height)
        chosen = draws < share
        if person is not None:
            drawn = person_keys(block[person]).hash().to_numpy() / 2**64 <= people_share
            chosen = drawn & (draws < share / people_share)
        parts = []
        for name in exposed:
            cells = block[name]
            if share < 1:
                unusual = _unusual(cells)
                chosen[unusual[np.argsort(draws[unusual])[:most_unusual]]] = True
                parts.append(_lowest(cells))
            if cells.dtype == pl.String and (found := _unmistakable(_distinct(cells))):
                parts.append(pl.DataFrame({_KIND: _FOUND, _COLUMN: name, _REASON: found.reason}))
        nothing = pl.lit(None, pl.String)
        sample = block.filter(chosen).with_columns(
            pl.lit(_SAMPLED, pl.Int64).alias(_KIND), nothing.alias(_COLUMN), nothing.alias(_REASON)
        )
        return pl.concat([sample, *parts], how="diagonal_relaxed")

    return blocks.map_numbered(reduced).as_one()


def _distinct(cells: pl.Series) -> Cells:
    column = encode(cells.unique())
    return Cells(column, People(np.arange(len(column), dtype=np.int32), len(column)))


def _unusual(cells: pl.Series) -> np.ndarray:
    """In a column that is nearly constant or empty, the other rows, which a sample would miss."""
    usual = cells.gather_every(len(cells) // 1000 + 1).mode()[:1]
    others = cells.ne_missing(usual) & cells.is_not_null()
    return (
        others.arg_true() if 20 * others.sum() < len(cells) else pl.Series(dtype=pl.UInt32)
    ).to_numpy()


def _lowest(cells: pl.Series) -> pl.DataFrame:
    """A sample has gaps, so it would not show that numbers count up. The lowest of all do."""
    text = cells.dtype == pl.String and cells.head(100).cast(pl.Int64, strict=False).count()
    whole = (
        text or cells.dtype.is_integer() or (cells.dtype.is_numeric() and (cells % 1 == 0).all())
    )
    numbers = (cells if whole else cells.clear().cast(pl.String)).cast(pl.Int64, strict=False)
    lowest = numbers.drop_nulls().bottom_k(_LOWEST_ROWS).cast(pl.String).to_frame(_REASON)
    return lowest.with_columns(pl.lit(_LOWEST).alias(_KIND), pl.lit(cells.name).alias(_COLUMN))


def _handed_out(lowest: pl.DataFrame) -> list[tuple[str, str]]:
    found = []
    for (name,), own in lowest.group_by(_COLUMN):
        column = encode(own[_REASON].cast(pl.Int64).bottom_k(_LOWEST_ROWS).alias(str(name)))
        seen = detect(column, People(np.arange(len(column), dtype=np.int32), len(column)))
        if seen and seen.kind is Kind.CODE and len(column.values) >= 0.95 * _LOWEST_ROWS:
            found.append((column.name, f"it looks like an identifier: {seen.reason}"))
    return found


def _relabelled(column: Encoded, labelling: pl.DataFrame) -> tuple[Encoded, Encoded]:
    labels = column.values.replace_strict(labelling["value"], labelling["label"])
    return column, column.relabel(labels)
