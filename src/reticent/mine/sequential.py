"""Sequential patterns: events that many sequences hold in the same order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice, require_number
from reticent.core.arrays import Codes, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.grouping import order_by
from reticent.core.limits import MAX_ORDERED_PATTERN_ITEMS, MAX_ORDERED_PATTERNS
from reticent.core.progress import progress
from reticent.core.threads import mapped
from reticent.hierarchies.hierarchy import DateOrder
from reticent.io.sequences import Sequences
from reticent.mine._sequence_index import Index, count_holders, mark_holders
from reticent.mine._sequences import Goal, grow, spell_out
from reticent.mine.event_log import LogColumns
from reticent.mine.occurring import Matches, OccurringPatterns, least_count
from reticent.mine.sequence_input import SequencesLike, event_lists, load_sequences

_ANY_GAP = 2**40
_TASKS = 16


@dataclass(frozen=True, eq=False, repr=False)
class SequentialPatterns(OccurringPatterns[SequencesLike]):
    """`table` has `events` (each a list of items), `length` (in items), `count` and `support`."""

    kind: str
    min_count: int
    max_gap: int | None
    columns: LogColumns

    def summary(self) -> str:
        gap = "" if self.max_gap is None else f", with gaps of at most {self.max_gap} events"
        least = self.table["count"].to_numpy().min() if self.table.height else self.min_count
        return (
            f"{self.table.height:,} {self.kind} sequential patterns, each in at least {least:,} "
            f"of {self.total:,} sequences{gap}."
        )

    def names(self) -> pl.Series:
        """Each pattern as a text such as `a > b + c`: first a, later b and c together."""
        text = pl.element().cast(pl.String)
        quoted = '"' + text.str.replace_all('"', '""', literal=True) + '"'
        item = pl.when(text.str.contains(r'(^| )[>+]( |$)|"')).then(quoted).otherwise(text)
        events = self.table["events"].list.eval(pl.element().list.eval(item).list.join(" + "))
        return events.list.join(" > ").alias("pattern")

    def _match(self, data: SequencesLike) -> Matches:
        found, frame, sequence_of = load_sequences(data, self.columns)
        if frame is None:
            items = found.labels.gather(found.items)
            frame = event_lists(items, found.event_starts, found.starts).to_frame()
        return Matches(frame, len(found), self._holders(found), sequence_of)

    def _holders(self, found: Sequences) -> Iterator[Mask]:
        index = _index(found.items, found.event_starts, found.starts, len(found.labels))
        codes = {str(label): code for code, label in enumerate(found.labels)}
        for events in self.table["events"].to_list():
            steps = [
                2 * code + (place > 0)
                for event in events
                for place, code in enumerate(sorted(codes.get(str(item), -1) for item in event))
            ]
            holders = np.zeros(len(found), np.bool_)
            if min(steps) >= 0:
                mark_holders(index, np.array(steps, np.int32), _reach(self.max_gap), holders)
            yield holders


def sequences(
    sequences: SequencesLike,
    *,
    min_count: int | None = None,
    min_support: float | None = None,
    top: int | None = None,
    kind: Literal["frequent", "closed"] = "frequent",
    max_gap: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    case: str | None = None,
    item: str | None = None,
    time: str | None = None,
    date_order: DateOrder | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> SequentialPatterns:
    """Find the events that many sequences hold in the same order, commonest first.

    Args:
        sequences: Lists of events, each an item or a list of items that occur together; a file
            with one sequence a line, also in SPMF's form; a table with a column of such lists;
            or a long table with one row per item.
        min_count: The fewest sequences that must contain a pattern.
        min_support: The same as a share of all sequences.
        top: Keep only so many patterns, the commonest. It needs no threshold.
        kind: "closed" leaves out a pattern if one with an item more is in all its sequences.
        max_gap: The most events that may lie between two of a pattern; 0 allows none.
        min_length: The fewest items in a pattern.
        max_length: The most items in a pattern.
        case: In a long table, the column that says which sequence a row belongs to.
        item: The column of items, or of lists.
        time: The column of dates, times or numbers that orders rows. Items with the same time
            are one event. Without such a column, each row is an event, in the table's order.
        date_order: Whether 01/02/2024 has the day first ("dmy") or the month ("mdy").
        missing: Codes that stand for no value, besides the empty cell.
        sheet: The sheet of a workbook.
    """
    require_choice("kind", kind, ("frequent", "closed"))
    require_number("min_length", min_length, least=1, whole=True)
    if max_length is not None:
        require_number("max_length", max_length, least=min_length, whole=True)
    if max_gap is not None:
        require_number("max_gap", max_gap, least=0, whole=True)
    if top is not None:
        require_number("top", top, least=1, most=MAX_ORDERED_PATTERNS, whole=True)
    columns = LogColumns(case, item, time, date_order, names(missing), sheet)
    found = load_sequences(sequences, columns).sequences
    least = least_count(len(found), min_count, min_support, top)
    plain = kind == "frequent"

    counts = count_holders(found.items, found.event_starts[found.starts], len(found.labels))
    if top and plain and min_length == 1 and len(counts) >= top:
        least = max(least, int(np.sort(counts)[-int(top)]))
    frequent = np.argsort(-counts, kind="stable")[: (counts >= least).sum()].astype(np.int32)
    index = _pruned(found, counts >= least)
    longest = int(np.diff(index.event_starts[index.starts]).max(initial=1))
    lengths = range(int(min(min_length, longest + 1)), int(min(max_length or longest, longest)) + 1)
    goal = Goal(
        min_count=least,
        min_length=lengths.start,
        max_length=lengths.stop - 1,
        reach=_reach(max_gap),
        top=int(top or 0),
        first_only=max_gap is None and len(found.items) == len(found.event_starts) - 1,
        most_patterns=MAX_ORDERED_PATTERNS * (4 if top else 1),
        most_steps=MAX_ORDERED_PATTERN_ITEMS,
        with_parts=plain and max_gap is None and not top,
    )
    steps, facts = _search(index, goal, frequent if lengths else frequent[:0], plain)
    table = _table(steps, facts, found, goal.top)
    return SequentialPatterns(table, len(found), kind, least, max_gap, columns)


def _reach(max_gap: int | None) -> int:
    return _ANY_GAP if max_gap is None else int(min(max_gap + 1, _ANY_GAP))


def _owners(starts: Ints) -> Codes:
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def _pruned(found: Sequences, frequent: Mask) -> Index:
    """Rare items go, but their events stay, as they count towards a gap."""
    kept = frequent.take(found.items)
    event_starts = np.append(0, np.cumsum(kept))[found.event_starts]
    return _index(found.items[kept], event_starts, found.starts, len(found.labels))


def _index(items: Codes, event_starts: Ints, starts: Ints, kinds: int) -> Index:
    return Index(
        items,
        event_starts,
        starts,
        event_at=_owners(event_starts),
        owner_at=_owners(event_starts[starts]),
        postings=order_by(items, kinds),
        posting_starts=np.append(0, np.cumsum(np.bincount(items, minlength=kinds))),
    )


def _search(index: Index, goal: Goal, roots: Codes, plain: bool) -> tuple[Codes, Codes]:
    # `top` is one search, so that ties fall the same way in every run.
    tasks = 1 if goal.top else max(1, min(_TASKS, len(roots)))
    spent = np.zeros(2 * tasks + 2, np.int64)

    def stop() -> None:
        spent[-2] = goal.most_patterns + 1

    with progress("Mining sequences") as show:

        def run(task: int) -> tuple[Codes, Codes]:
            part = grow(
                index, goal, roots[task::tasks].copy(), spent, task, None if plain else True
            )
            show(f"{spent[::2].sum():,} patterns")
            return part

        parts = mapped(run, range(tasks), stop=stop)
    if spent[::2].sum() > goal.most_patterns or spent[1::2].sum() > goal.most_steps:
        closed = ', ask for kind="closed"' * plain
        raise InputError(
            f"There are more than {MAX_ORDERED_PATTERNS:,} sequential patterns, or more than "
            f"{MAX_ORDERED_PATTERN_ITEMS:,} items in them. Raise min_count{closed}, or set top, "
            "max_length or max_gap."
        )
    steps, facts = zip(*parts, strict=True)
    return np.concatenate(steps), np.concatenate(facts)


def _table(written: Codes, facts: Codes, found: Sequences, top: int) -> pl.DataFrame:
    every_length, counts = (facts[at::2].astype(np.int64) for at in range(2))
    longest = every_length.max(initial=0)
    order = np.argsort(every_length - counts * (longest + 1), kind="stable")[: top or None]
    lengths, counts = every_length[order], counts[order]
    offsets, places = np.append(0, np.cumsum(lengths)), np.full(len(every_length), -1)
    places[order], steps = offsets[:-1], np.empty(offsets[-1], np.int32)
    spell_out(written, every_length, places, np.empty(longest, np.int32), steps)
    opens = np.append(steps & 1 == 0, True)
    starts = offsets if opens.all() else (np.cumsum(opens) - 1)[offsets]
    events = event_lists(found.labels.gather(steps >> 1), np.flatnonzero(opens), starts)
    support = counts / max(len(found), 1)
    return pl.DataFrame({"events": events, "length": lengths, "count": counts, "support": support})
