"""Frequent itemsets of a large table, in two passes.

A set that is frequent in all the baskets is as frequent in some block of them. So the first pass
mines each block, and the second counts what any block found.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arguments import names
from reticent.core.table import Table
from reticent.engine.blocks import Blocks
from reticent.engine.choosing import refuse
from reticent.engine.grouping import totals
from reticent.engine.large import Large, streamed
from reticent.io.baskets import Baskets, Reading, read_baskets
from reticent.mine.item_lists import ItemLists
from reticent.mine.itemset_search import Query
from reticent.mine.itemset_table import Found
from reticent.mine.occurring import least_count

_WAY_OUT = "Here they are sets of items: raise min_count, or lower max_length."
_TEXTS = pl.List(pl.String)


def large_itemsets(
    data: Any,
    reading: Reading,
    min_count: int | None,
    min_support: float | None,
    lengths: tuple[int, int | None],
    mine: Callable[[Baskets, Query], Found],
) -> tuple[pl.DataFrame, int, int]:
    """The table of itemsets, the number of baskets, and the threshold."""
    refuse({'layout "lines"': reading.get("layout") == "lines"})
    least_count(1, min_count, min_support, None)
    large = streamed(data, missing=names(reading.get("missing")))
    blocks, origin = _even_blocks(large, reading), large.header.origin

    def read(block: pl.DataFrame) -> Baskets:
        return read_baskets(Table(block, type(origin)(f"a block of {origin.name}")), **reading)

    sizes = blocks.map(lambda block: pl.DataFrame({"baskets": len(read(block))})).results()
    total = sum(size.item() for size in sizes)
    least = least_count(total, min_count, min_support, None)

    def local(block: pl.DataFrame) -> pl.DataFrame:
        baskets = read(block)
        query = Query("frequent", max(-(-least * len(baskets) // total), 1), *lengths)
        items = mine(baskets, query).table(baskets, total)["items"]
        return items.cast(_TEXTS).list.sort().to_frame().with_columns(blocks=1)

    found = totals(blocks.map(local), ["items"], _WAY_OUT)
    items = found["items"] if found.height else pl.Series("items", [], _TEXTS)
    counts = np.zeros(len(items), np.int64)

    def counted(block: pl.DataFrame) -> pl.DataFrame:
        baskets = read(block)
        own = ItemLists.of(items, baskets).counts(baskets)
        return pl.DataFrame({"count": own.astype(np.int64)}).with_row_index()

    if len(items):
        counts = totals(blocks.map(counted), ["index"], _WAY_OUT)["count"].to_numpy()
    table = pl.DataFrame({"items": items, "count": counts}).filter(pl.col("count") >= least)
    if _holds_numbers(large, reading):
        table = table.with_columns(pl.col("items").cast(pl.List(pl.Int64)).list.sort())
    table = table.sort(pl.col("items").list.len(), "items")
    return table.with_columns(support=pl.col("count") / max(total, 1)), total, least


def _even_blocks(large: Large, reading: Reading) -> Blocks:
    """Whole baskets, well mixed: in a small or a one-sided block, too much would be frequent."""
    named = [
        *names(reading.get("basket")),
        *names(reading.get("item")),
        *names(reading.get("columns")),
    ]
    wanted = [*named, *names(reading.get("ignore"))] if named else large.columns
    blocks = large.blocks([large.header.resolve(name) for name in wanted])
    if (basket := reading.get("basket")) is not None:
        return blocks.together([large.header.resolve(basket)])
    # Sorted first, so that a task which runs again deals the rows out as before.
    ordered = blocks.map(lambda block: block[block.hash_rows().arg_sort()])
    return ordered.exchanged(lambda block, at: np.arange(at, at + len(block), dtype=np.uint64))


def _holds_numbers(large: Large, reading: Reading) -> bool:
    schema, item = large.header.frame.schema, reading.get("item")
    lists = [dtype for dtype in schema.values() if isinstance(dtype, pl.List | pl.Array)]
    if item is None and (len(lists) != 1 or reading.get("columns")):
        return False
    dtype = lists[0] if item is None else schema[large.header.resolve(item)]
    return bool(getattr(dtype, "inner", dtype).is_integer())
