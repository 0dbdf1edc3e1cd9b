"""The linker's side: pairs from encodings, with no labels and no threshold to guess."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from reticent.core.arguments import require_choice, require_number
from reticent.core.arrays import Floats, Ints
from reticent.core.errors import InputError
from reticent.core.limits import MAX_LINK_HOLDERS, MAX_SCREEN_HITS
from reticent.core.result import Result
from reticent.engine.choosing import refuse
from reticent.engine.sessions import SparkLike, spark_session
from reticent.link.deciding import Decision, between
from reticent.link.duplicates import groups_of, within
from reticent.link.encodings import Encodings, require_comparable
from reticent.link.holder import EncodingsLike, encodings_of
from reticent.link.neighbours import Pairs, from_blocks
from reticent.link.spreading import from_blocks_on
from reticent.report.words import count

if TYPE_CHECKING:
    from reticent.report.figures import Chart

_DIGITS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Links(Result):
    """Pairs of records that are judged to be one person."""

    table: pl.DataFrame
    """`left` and `right` (tokens) and `score` (Dice), surest first. With duplicates, or more than
    two files, also `group`: a number that the pairs of one person share."""
    false_links: float
    """An estimate of how many pairs are two people."""
    missed_links: float
    """A rough estimate of the true pairs left out: it can be several times too high or too low.
    NaN for exact digests."""
    rejected_scores: Floats
    """The scores of the best pairs that were not linked."""
    blocked: bool
    """Whether blocking chose the pairs to compare."""

    def summary(self) -> str:
        found = f"Found {count(len(self.table), 'link')}{', with blocking' * self.blocked}."
        if math.isnan(self.missed_links):
            return f"{found} Exact digests miss every pair with a typing error or an empty field."
        return (
            f"{found} Estimated: about {self.false_links:,.0f} false, and very roughly "
            f"{self.missed_links:,.0f} missed.\nTrue pairs that look like strangers cannot be "
            "counted, so several times as many may be missed."
        )

    def plot(self) -> "Chart":
        """How the scores of the links, and of the best pairs left out, are distributed."""
        from reticent.report.figures import MUTED, PALETTE, Chart

        chart = Chart()
        axes = chart.panel(xlabel="Dice score", ylabel="Pairs")
        scores = [self.rejected_scores, self.table["score"].to_numpy()]
        lowest = min(math.floor(10 * part.min(initial=0.5)) / 10 for part in scores)
        labels = [f"best pairs not linked ({len(scores[0]):,})", f"linked ({len(scores[1]):,})"]
        colours = [MUTED, PALETTE[0]]
        axes.hist(scores, 50, range=(lowest, 1), stacked=True, color=colours, label=labels)
        axes.legend(frameon=False)
        axes.set_title(self.summary().partition("\n")[0], fontsize=10, loc="left")
        return chart


@dataclass(frozen=True, eq=False, repr=False)
class Hits(Result):
    """The records that resemble an entry of a list."""

    table: pl.DataFrame
    """`left` (a record's token), `right` (an entry's) and `score` (Dice), highest first."""
    screened: int
    min_score: float
    cut_short: int
    """The records that reach `min_score` with more entries than were asked for."""

    def summary(self) -> str:
        text = (
            f"{self.table['left'].n_unique():,} of {count(self.screened, 'record')} score at least "
            f"{self.min_score:g} against the list, in {count(len(self.table), 'pair')}."
        )
        more = f" For {self.cut_short:,} of them, only the best entries are listed: see top."
        return text + more * bool(self.cut_short)


def match(
    left: EncodingsLike,
    right: EncodingsLike,
    *more: EncodingsLike,
    mode: Literal["one-to-one", "many-to-one"] = "one-to-one",
    min_score: float | None = None,
    blocking: bool | None = None,
    spark: SparkLike | None = None,
) -> Links:
    """Find the people whom two or more encoded files have in common.

    Args:
        left: What `encode` returned, or the `share/` folder that it wrote.
        right: Another holder's.
        more: Further holders'. A person's `group` then has at most one record of each.
        mode: With `many-to-one`, several left records may link to the same right one.
        min_score: Link by this Dice score, in place of the cut that the files themselves suggest.
        blocking: Compare only likely pairs. By default, when the files are large.
        spark: A Spark master or session, whose executors compare the blocks.
    """
    require_choice("mode", mode, ("one-to-one", "many-to-one"))
    if more and mode != "one-to-one":
        raise InputError("many-to-one takes two files. Match each file with the last in turn.")
    if 2 + len(more) > MAX_LINK_HOLDERS:
        raise InputError(f"At most {MAX_LINK_HOLDERS} files can be matched at once.")
    files = _checked([left, right, *more], min_score, blocking)
    if spark is not None:
        level, blocked = files[0].level, blocking is not False
        refuse({"all pairs": not blocked, f"the level {level}": level in ("exact", "blindfold")})
        blocking = True
    ends = list(combinations(range(len(files)), 2))
    with spark_session(spark) as session:
        search = from_blocks if session is None else partial(from_blocks_on, session)
        exclusive = mode == "one-to-one"
        decisions = [
            between(files[a], files[b], exclusive, blocking, min_score, search) for a, b in ends
        ]
    tables = [
        _table(files[a], files[b], decision.links).with_columns(a=a, b=b)
        for (a, b), decision in zip(ends, decisions, strict=True)
    ]
    table = _one_of_each(pl.concat(tables)) if more else tables[0]
    return _links(table.drop("a", "b"), decisions)


def deduplicate(
    encodings: EncodingsLike, *, min_score: float | None = None, blocking: bool | None = None
) -> Links:
    """Find the records of one file that are the same person. The options are those of `match`."""
    (file,) = _checked([encodings], min_score, blocking)
    decision = within(file, blocking, min_score)
    groups = _numbered(groups_of(decision.links, len(file))[decision.links.queries])
    return _links(_table(file, file, decision.links).with_columns(groups), [decision])


def screen(
    records: EncodingsLike, watchlist: EncodingsLike, *, min_score: float = 0.8, top: int = 10
) -> Hits:
    """Compare every record with every entry of a list, and report only those that score enough.

    Args:
        records: The encoded records.
        watchlist: The encoded list: of people, or of reference addresses.
        min_score: The least Dice score to report. Unrelated Bloom filters score about 0.4.
        top: The most entries to report for one record.
    """
    require_number("min_score", min_score, above=0, most=1)
    require_number("top", top, least=1, most=MAX_SCREEN_HITS, whole=True)
    queries, entries = _checked([records, watchlist], min_score, None)
    if queries.level == "exact":
        pairs, cut_short = between(queries, entries, False, None, None).links, 0
    else:
        pairs, cut_short = _best_above(queries, entries, min(int(top), len(entries)), min_score)
    table = _table(queries, entries, pairs.take(np.argsort(-pairs.scores, kind="stable")))
    return Hits(table, len(queries), min_score, cut_short)


def _best_above(
    queries: Encodings, entries: Encodings, top: int, least: float
) -> tuple[Pairs, int]:
    parts, cut_short = [], 0
    step = 2**24 // top
    for start in range(0, len(queries), step):
        rows = np.arange(start, min(start + step, len(queries)))
        found = queries.take(rows).nearest_in(entries, top + 1, least).pairs()
        rank = np.arange(len(found.queries)) - np.searchsorted(found.queries, found.queries)
        cut_short += int((rank == top).sum())
        parts.append(found._replace(queries=found.queries + start).take(rank < top))
    return Pairs(*map(np.concatenate, zip(*parts, strict=True))), cut_short


def _checked(
    sources: list[EncodingsLike], min_score: float | None, blocking: bool | None
) -> list[Encodings]:
    if min_score is not None:
        require_number("min_score", min_score, above=0, most=1)
    files = [encodings_of(source) for source in sources]
    require_comparable(files)
    if len({int(file.arrays["tokens"][0]) for file in files}) < len(files):
        raise InputError("The same encodings were given twice. For one file, use deduplicate.")
    if blocking and files[0].level == "blindfold":
        raise InputError("The blindfolded protocol has no blocking. Leave the option out.")
    return files


def _table(left: Encodings, right: Encodings, pairs: Pairs) -> pl.DataFrame:
    tokens = {"left": left.tokens(pairs.queries), "right": right.tokens(pairs.references)}
    return pl.DataFrame({**tokens, "score": pairs.scores.round(_DIGITS)})


def _links(table: pl.DataFrame, decisions: list[Decision]) -> Links:
    return Links(
        table,
        float(sum(decision.false for decision in decisions)),
        float(sum(decision.missed for decision in decisions)),
        np.concatenate([decision.rejected for decision in decisions]),
        any(decision.blocked for decision in decisions),
    )


def _one_of_each(pairs: pl.DataFrame) -> pl.DataFrame:
    """Join pairs into groups, best first, and drop any that would put one file in a group twice."""
    pairs = pairs.sort("score", descending=True, maintain_order=True)
    tokens = pl.concat([pairs["left"], pairs["right"]]).rank("dense").to_numpy()
    lefts, rights = tokens.reshape(2, -1).tolist()
    parent, files = list(range(len(tokens) + 1)), [0] * (len(tokens) + 1)
    for token, file in zip(lefts + rights, pl.concat([pairs["a"], pairs["b"]]), strict=True):
        files[token] = 1 << file

    def root(token: int) -> int:
        while parent[token] != token:
            token = parent[token]
        return token

    kept = []
    for left, right in zip(lefts, rights, strict=True):
        a, b = root(left), root(right)
        kept.append(a == b or not files[a] & files[b])
        if kept[-1]:
            parent[b], files[a] = a, files[a] | files[b]
    groups = np.array([root(left) for left in lefts], np.int64)
    return pairs.filter(pl.Series(kept, dtype=pl.Boolean)).with_columns(_numbered(groups[kept]))


def _numbered(groups: Ints) -> pl.Series:
    return pl.Series("group", np.unique(groups, return_inverse=True)[1] + 1)
