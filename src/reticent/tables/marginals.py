"""Whether marginals cause a privacy breach, and a maximal set of them that does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_number
from reticent.core.arrays import Floats, Mask
from reticent.core.errors import InputError, listed
from reticent.core.guarantee import Guarantee
from reticent.core.limits import MAX_MARGINAL_COLUMNS
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.io.load import TableLike, load
from reticent.report.words import count
from reticent.tables.beliefs import Beliefs, beliefs_of, margin
from reticent.tables.claim import beside
from reticent.tables.dimensions import TOTAL
from reticent.tables.layout import widest
from reticent.tables.source import VALUE, Spans, read_source, spans_of

_ESTIMATE = "The posterior is estimated: it is the limit for many people."


@dataclass(frozen=True, eq=False, repr=False)
class BreachTest(Result):
    """`table` has a row for each question: its labels, `prior`, `posterior` and `breach`."""

    table: pl.DataFrame
    exact: bool

    @property
    def breached(self) -> bool:
        return self.table["breach"].any()

    def summary(self) -> str:
        found = count(int(self.table["breach"].sum()), "breach", "breaches")
        line = f"{found} in {count(len(self.table), 'question')}."
        return line if self.exact else f"{line} {_ESTIMATE}"


@dataclass(frozen=True, eq=False, repr=False)
class SafeMarginals(Result):
    """`table` holds the counts of all `marginals`; a column outside a marginal reads Total."""

    table: pl.DataFrame
    marginals: tuple[tuple[str, ...], ...]
    guarantee: Guarantee

    def summary(self) -> str:
        chosen = "; ".join(" x ".join(each) or "the total alone" for each in self.marginals)
        return f"No breach from these marginals, and no other can be added: {chosen}."


@dataclass(frozen=True, eq=False)
class _Questions:
    """For each value of the sensitive columns: has a person with these known values got it?"""

    beliefs: Beliefs
    known: list[int]
    asked: list[int]
    rho1: float
    rho2: float

    def chances(self, cells: Floats) -> Floats:
        joint, given = margin(cells, self.asked), margin(cells, self.known)
        return np.asarray(np.divide(joint, given, out=np.zeros_like(joint), where=given > 0))

    @property
    def about_someone(self) -> Mask:
        shape = margin(self.beliefs.counts, self.asked).shape
        return np.broadcast_to(margin(self.beliefs.counts, self.known) > 0, shape)

    def breaches(self, posterior: Floats) -> Mask:
        unlikely = self.chances(self.beliefs.prior) <= self.rho1 + 1e-9
        return unlikely & (self.chances(posterior) >= self.rho2 - 1e-9) & self.about_someone


def breach_test(
    data: TableLike,
    *,
    marginals: Spans,
    sensitive: str | Sequence[str],
    prior: TableLike,
    rho1: float,
    rho2: float,
    known: str | Sequence[str] = (),
    person: str | None = None,
    one_row_per_person: bool = False,
) -> BreachTest:
    """Test whether marginals lift a belief about a person from at most rho1 to at least rho2.

    Args:
        marginals: The columns of each marginal to be published.
        sensitive: The columns whose combination of values the reader wants to learn.
        prior: "uniform", or a table of some of the columns with a `probability` for each row.
        known: The columns that the reader already knows of the person.
    """
    spans = spans_of(marginals)
    used = [name for span in spans for name in span]
    questions, axes, _ = _ask(
        data, used, sensitive, known, prior, rho1, rho2, person, one_row_per_person
    )
    beliefs, chosen = questions.beliefs, [[axes[name] for name in span] for span in spans]
    posterior, real = beliefs.posterior(chosen), questions.about_someone
    figures = {
        "prior": questions.chances(beliefs.prior)[real],
        "posterior": questions.chances(posterior)[real],
        "breach": questions.breaches(posterior)[real],
    }
    table = beside(_labels(beliefs, questions.asked, real), figures)
    return BreachTest(table, beliefs.is_exact(chosen))


def safe_marginals(
    data: TableLike,
    *,
    columns: Sequence[str],
    sensitive: str | Sequence[str],
    prior: TableLike,
    rho1: float,
    rho2: float,
    known: str | Sequence[str] = (),
    person: str | None = None,
    one_row_per_person: bool = False,
) -> SafeMarginals:
    """Choose marginals of `columns`, narrowest first, until any further one would cause a breach.

    The other arguments are those of `breach_test`.
    """
    if not 0 < len(wanted := names(columns)) <= MAX_MARGINAL_COLUMNS:
        raise InputError(f"Name 1 to {MAX_MARGINAL_COLUMNS} columns to choose marginals from.")
    questions, axes, unit = _ask(
        data, wanted, sensitive, known, prior, rho1, rho2, person, one_row_per_person
    )
    beliefs, offered = questions.beliefs, sorted({axes[name] for name in wanted})
    candidates = [c for size in range(len(offered)) for c in combinations(offered, size + 1)]
    chosen: list[tuple[int, ...]] = [()]
    with progress("Choosing marginals"):
        # A later marginal can lower a belief, so one that was refused is tried again.
        before = None
        while before != chosen:
            before = chosen
            for span in candidates:
                wider = widest([*chosen, span])
                if wider != chosen and not questions.breaches(beliefs.posterior(wider)).any():
                    chosen = wider
    frames = [pl.DataFrame(schema=dict.fromkeys(beliefs.columns[: len(offered)], pl.String))]
    for span in chosen:
        counts = margin(beliefs.counts, span)
        labels = _labels(beliefs, span, counts >= 0)
        frames.append(pl.DataFrame([*labels, pl.Series(VALUE, counts.ravel(), pl.Int64)]))
    exact = beliefs.is_exact(chosen)
    given = f", given their {listed(names(known))}," if names(known) else ""
    guarantee = Guarantee(
        (
            f"No value of a person's {listed(names(sensitive))} that{given} had a probability of "
            f"at most {rho1:g} gets one of {rho2:g} or more.",
        ),
        unit,
        "a reader who holds the stated prior, and takes people to be independent",
        (
            "The reader draws nothing from which marginals were left out, although that says that "
            "each would have caused a breach.",
            "The counts are exact, small ones too, and the list of categories is public.",
            *([] if exact else [_ESTIMATE]),
        ),
        formal=exact,
    )
    named = tuple(tuple(beliefs.columns[axis] for axis in span) for span in chosen)
    return SafeMarginals(pl.concat(frames, how="diagonal").fill_null(TOTAL), named, guarantee)


def _ask(
    data: TableLike,
    columns: Sequence[str],
    sensitive: str | Sequence[str],
    known: str | Sequence[str],
    prior: TableLike,
    rho1: float,
    rho2: float,
    person: str | None,
    one_row_per_person: bool,
) -> tuple[_Questions, dict[str, int], str]:
    """The questions, the axis of each column as the user named it, and the unit of protection."""
    require_number("rho1", rho1, above=0, most=1)
    require_number("rho2", rho2, above=rho1, most=1)
    every = [*columns, *names(known), *names(sensitive)]
    table = load(data, expect=every)
    source = read_source(table, every, None, None, person, one_row_per_person)
    axes = {name: source.columns.index(table.resolve(name)) for name in every}
    given, secret = ({axes[name] for name in names(each)} for each in (known, sensitive))
    if not secret or secret & given:
        raise InputError("Name at least one sensitive column, and none that is also known.")
    beliefs = beliefs_of(source, prior)
    questions = _Questions(beliefs, sorted(given), sorted(given | secret), rho1, rho2)
    return questions, axes, source.people.description


def _labels(beliefs: Beliefs, span: Sequence[int], cells: Mask) -> pl.DataFrame:
    places = np.nonzero(cells)
    columns = [pl.Series(beliefs.columns[a], beliefs.labels[a]).gather(places[a]) for a in span]
    return pl.DataFrame(columns)
