"""Every measure of one table's risk, in one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats
from reticent.core.columns import Encoded
from reticent.core.errors import InputError
from reticent.core.limits import MAX_QUASI_COLUMNS, MAX_ROWS
from reticent.core.result import Result
from reticent.core.table import Table
from reticent.core.unit import people_of
from reticent.engine.choosing import is_large, refuse
from reticent.engine.counted import frequencies
from reticent.engine.large import streamed
from reticent.io.load import TableLike, load
from reticent.io.source import PathLike
from reticent.risk.classes import Classes, classes_of
from reticent.risk.counted import counted_classes
from reticent.risk.disclosure import Disclosure, disclosure
from reticent.risk.linkage import Linkage, link
from reticent.risk.population import Population, population_risk
from reticent.risk.reidentification import Exposure, exposure_of
from reticent.risk.uniques import Uniques, uniques_of


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Result):
    """A table's risk. Only `table` holds cells of the data."""

    table: pl.DataFrame
    """One row per class, weakest first: its quasi values, `rows`, `people`, `k`, with weights
    `population_risk`, and for a sensitive column s, `s_distinct_l`, `s_t` and so on. Such a name
    gains an underscore if a quasi column has it."""
    source: str
    rows: int
    quasi: tuple[str, ...]
    person: str | None
    exposure: Exposure
    sensitive: dict[str, Disclosure]
    uniques: Uniques
    population: Population | None
    linkage: Linkage | None
    notes: tuple[str, ...]
    """What the reader set aside."""

    @property
    def k(self) -> int:
        """The largest k that the table meets."""
        return self.exposure.smallest_k

    @property
    def prosecutor_risk(self) -> float:
        """The highest chance of picking the row of someone known to be in the table."""
        return self.exposure.highest_risk

    @property
    def journalist_risk(self) -> float:
        """The highest chance of naming a row's person, not knowing who is in the table.

        Without weights the table is taken as the whole population, which is the worst case.
        """
        return (self.population or self.exposure).highest_risk

    @property
    def marketer_risk(self) -> float:
        """The share of people named rightly by someone who tries them all."""
        return (self.population or self.exposure).average_risk

    def summary(self) -> str:
        from reticent.risk.wording import summary

        return summary(self)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the report (.html), the figures (.json), or one row per class (any table format).

        The file is for its owner alone to read, and replaces another only with `force`.
        """
        from reticent.risk.saving import save

        save(self, path, force=force)

    def __repr__(self) -> str:
        # Unlike other results, the table is left out: it lists exactly who stands out.
        return self.summary()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.summary())}</pre>"


def assess(
    data: TableLike,
    *,
    quasi: str | Sequence[str],
    sensitive: str | Sequence[str] = (),
    person: str | None = None,
    weight: str | None = None,
    against: TableLike | None = None,
    k: int = 11,
    max_set_size: int | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> Assessment:
    """Measure how exposed the people in a table are.

    Args:
        data: A path or a frame, raw or released. A large table is counted where it lies.
        quasi: The columns that an outsider could know.
        sensitive: The columns that an outsider must not learn; each gets its l and t.
        person: The column that says who a row is about. Without it, each row is a person.
        weight: A column of survey weights: how many people each person stands for.
        against: A second table, to link with on the quasi columns that it also has.
        k: People in a class that fails this k count as at risk.
        max_set_size: The most columns in a set that singles people out; by default, as many as
            is quick.
        missing: Codes that mean a missing value in either table, besides the empty cell.
        sheet: The sheet of `data`, if it is a workbook.
    """
    require_number("k", k, least=1, most=MAX_ROWS, whole=True)
    if max_set_size is not None:
        require_number("The largest set size", max_set_size, least=1, whole=True)
    k, max_set_size = int(k), max_set_size and int(max_set_size)
    quasi, sensitive = names(quasi), names(sensitive)
    if not 0 < len(quasi) <= MAX_QUASI_COLUMNS:
        raise InputError(
            f"Name from 1 to {MAX_QUASI_COLUMNS} quasi columns: those that an outsider could know."
        )
    named = [*quasi, *sensitive, *(name for name in (person, weight) if name is not None)]
    counts = None
    if is_large(data):
        refuse({"survey weights": weight, "linking with a second table": against is not None})
        large = streamed(data, missing=missing)
        who = people_of(large.header, person, person is None).column
        counts = frequencies(large, list(map(large.header.resolve, (*quasi, *sensitive))), who)
    table = counts.table if counts else load(data, missing=missing, sheet=sheet, expect=named)
    known, secret = _columns(table, quasi), _columns(table, sensitive)
    if not len(table):
        raise InputError(f"There are no rows in {table.origin.name}, so no risk to measure.")
    for column in secret:
        if column in known:
            raise InputError(f"Column {column.name!r} is both quasi and sensitive. Choose one.")

    classes: Classes
    if counts:
        classes = counted = counted_classes(known, counts.people)
        exposure = counted.exposure(k)
    else:
        classes = classes_of(known, people_of(table, person, person is None))
        exposure = exposure_of(classes, k)
    population = chance = linkage = None
    if weight is not None:
        population, chance = population_risk(classes, table.column(weight), k)
    notes = table.notes
    if against is not None:
        other = load(against, missing=missing)
        linkage, notes = link(known, classes, other), notes + other.notes
    disclosures = [disclosure(classes, column) for column in secret]
    return Assessment(
        table=_class_table(known, classes, chance, disclosures),
        source=table.origin.name,
        rows=int(classes.rows.sum()),
        quasi=tuple(column.name for column in known),
        person=classes.people.column,
        exposure=exposure,
        sensitive={overall.column: overall for overall, _ in disclosures},
        uniques=uniques_of(known, classes, max_set_size),
        population=population,
        linkage=linkage,
        notes=notes,
    )


def _columns(table: Table, wanted: Sequence[str]) -> list[Encoded]:
    return table.encoded(dict.fromkeys(map(table.resolve, wanted)))


def _class_table(
    quasi: list[Encoded],
    classes: Classes,
    chance: Floats | None,
    disclosures: list[tuple[Disclosure, pl.DataFrame]],
) -> pl.DataFrame:
    measures = [pl.Series("rows", classes.rows), pl.Series("people", classes.heads)]
    measures.append(pl.Series("k", classes.k))
    if chance is not None:
        measures.append(pl.Series("population_risk", chance))
    for overall, by_class in disclosures:
        measures += [column.alias(f"{overall.column}_{column.name}") for column in by_class]

    codes = [column.codes.take(classes.groups.first) for column in quasi]
    # By value within each k, so that the order tells nothing of the source's.
    keys = pl.DataFrame([classes.k, *codes], orient="col")
    order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
    columns = {
        column.name: column.values.gather(held.take(order))
        for column, held in zip(quasi, codes, strict=True)
    }
    for measure in measures:
        name = measure.name
        while name in columns:
            name += "_"
        columns[name] = measure.gather(order)
    return pl.DataFrame(columns)
