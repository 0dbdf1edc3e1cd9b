"""The three miners, each with a secret to keep."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Literal, Unpack

import numpy as np
import polars as pl

from reticent.core.arguments import names, require_choice
from reticent.core.arrays import Ints
from reticent.core.errors import InputError
from reticent.core.unit import people_of
from reticent.io.baskets import BasketsLike, Item, Reading, read_baskets
from reticent.io.lists import as_lists
from reticent.io.load import TableLike, load
from reticent.mine.basket_patterns import ignoring, item_codes
from reticent.mine.targets import is_positive, usual_positive
from reticent.protect.basket_people import people_per_basket
from reticent.surprise import community_mining, subgroup_mining, tiling
from reticent.surprise.community_search import CommunitySearch
from reticent.surprise.discretion import Discreet, Strategy, Tactics, levels, release
from reticent.surprise.exposure import (
    Limit,
    Measure,
    cluster_secret,
    count_secret,
    frequency,
    holders_secret,
)
from reticent.surprise.graph import GraphLike, Node, Subgraph, read_graph
from reticent.surprise.graph_model import GraphBeliefs
from reticent.surprise.graph_priors import GraphPrior
from reticent.surprise.matrix_model import MatrixBeliefs, MatrixPrior, Tile
from reticent.surprise.ranking import require_top
from reticent.surprise.subgroup_beam import Bounds, Finding
from reticent.surprise.value_model import Location, ValueBeliefs

_LARGEST_SUBGRAPH = 500
_CONDITIONS_TRIED = 40


def discreet_communities(
    graph: GraphLike,
    *,
    secret: Iterable[Node],
    bound: float,
    measure: Measure = "gain",
    within: tuple[float, float] | None = None,
    strategy: Strategy = "conceal",
    top: int = 10,
    prior: GraphPrior | None = None,
    beliefs: GraphBeliefs | None = None,
    directed: bool | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
) -> Discreet:
    """Release communities, while the number of edges among some nodes stays a surprise.

    Args:
        graph: A network, as for `communities`.
        secret: The nodes whose density is sensitive.
        bound: The most "gain" or "belief", or the least "surprise" or "uncertainty".
        measure: What is bounded. Belief is a probability, and the others are in bits.
        within: For belief, the range of counts that the reader must doubt. By default, the
            true count or more.
        strategy: For a pattern that breaks the bound: "conceal" a part of it, "offset" it with
            another true pattern, choose from "both", or "withhold" it.
        top: The number of patterns to release, besides those that offset them.
        prior: What the reader knows: the "degrees", which is the default, or the "density".
        beliefs: In place of a prior: the `beliefs` of an earlier result, or `graph_beliefs`.
        directed: Whether an edge leads one way. By default only if a GML file says so.
        person: Not for a network, in which a node is a person.
        one_row_per_person: State that nobody is more than one node.
    """
    limit, top = Limit(measure, bound), require_top(top)
    if person is not None or one_row_per_person is not True:
        raise InputError("State that nobody is more than one node, with one_row_per_person.")
    network = read_graph(graph, directed=directed)
    truth = network.subgraph(secret)
    beliefs = community_mining.prepared(network, beliefs, prior)
    search = CommunitySearch(network, _LARGEST_SUBGRAPH)

    def weaker(reader: GraphBeliefs, pattern: Subgraph) -> Iterator[Subgraph]:
        for edges in levels(int(reader.edge_count(pattern.nodes).mean) + 1, pattern.edges - 1):
            yield replace(pattern, edges=edges)
        shared = np.intersect1d(pattern.nodes, truth.nodes)
        for count in levels(1, min(len(shared), len(pattern.nodes) - 2)):
            nodes = np.setdiff1d(pattern.nodes, shared[:count])
            yield Subgraph(nodes, network.edges_among(nodes))

    def offsets(reader: GraphBeliefs, pattern: Subgraph) -> Iterator[Subgraph]:
        # Sets that hold more of the secret offset more, and take more nodes to be sparse.
        order = truth.nodes[np.argsort(np.isin(truth.nodes, pattern.nodes), stable=True)]
        for count in levels(2, len(order)):
            if (sparse := search.sparse_around(reader, order[:count])) is not None:
                yield sparse

    def is_secret(pattern: Subgraph) -> bool:
        return pattern.dense and _mostly_in(pattern.nodes, truth.nodes)

    return release(
        search.subgraphs(beliefs, [True]),
        beliefs,
        count_secret(lambda reader: reader.edge_count(truth.nodes), truth.edges, within),
        Tactics(search.length, is_secret, weaker, offsets),
        partial(community_mining.described, graph=network),
        limit=limit,
        strategy=strategy,
        top=top,
        aspect="the number of edges among certain nodes",
    )


def discreet_tiles(
    baskets: BasketsLike,
    *,
    secret: Sequence[Item],
    bound: float,
    aspect: Literal["holders", "frequency"] = "holders",
    measure: Measure = "gain",
    within: tuple[float, float] | None = None,
    strategy: Strategy = "conceal",
    top: int = 10,
    prior: MatrixPrior | None = None,
    beliefs: MatrixBeliefs | None = None,
    min_count: int | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
    **reading: Unpack[Reading],
) -> Discreet:
    """Release tiles, while it stays a surprise who holds some items, or how many baskets do.

    A tile names its `baskets` by position, so it is for a reader who may know the baskets apart.
    The other arguments are those of `discreet_communities` and `tiles`.

    Args:
        secret: An item, or items that are sensitive together.
        aspect: "holders" bounds the measure for each person who has them; "frequency" bounds it
            for the number of baskets.
    """
    limit, top = Limit(measure, bound), require_top(top)
    require_choice("aspect", aspect, ("holders", "frequency"))
    data = read_baskets(baskets, **ignoring(reading, person))
    people = people_per_basket(data, person, one_row_per_person)
    items = np.array(item_codes("secret", secret, data), np.int64)
    if not len(items) or not (held := np.all([data.holding(at) for at in items], axis=0)).any():
        raise InputError("No basket holds all the items in secret, so there is nothing to keep.")
    beliefs, search = tiling.prepared(data, prior, (), beliefs, min_count, 2)

    def weaker(_reader: MatrixBeliefs, tile: Tile) -> Iterator[Tile]:
        for item in np.intersect1d(tile.columns, items)[: None if len(tile.columns) > 2 else 0]:
            yield Tile(tile.rows, tile.columns[tile.columns != item])
        for count in levels(2, len(tile.rows) - 1):
            yield Tile(tile.rows[:count], tile.columns)

    def offsets(reader: MatrixBeliefs, _tile: Tile) -> Iterator[Tile]:
        """That the baskets likeliest to hold the rarest secret item do not."""
        item = items[[data.counts[items].argmin()]]
        lacking = np.flatnonzero(~data.holding(item[0]))
        lacking = lacking[np.argsort(-reader.probability(lacking, item), stable=True)]
        for count in levels(1, len(lacking) // 2 * (aspect == "frequency")):
            rows = np.sort(lacking[:count])
            yield Tile(rows, item, np.column_stack([rows, item.repeat(count)]))

    def described(found: Sequence[Tile]) -> pl.DataFrame:
        table = tiling.described(found, data)
        rows = pl.Series(np.concatenate([items[:0], *(tile.rows for tile in found)]))
        kinds = ["absent" if len(tile.zeros) else "present" for tile in found]
        return table.with_columns(
            kind=pl.Series(kinds, dtype=pl.String),
            baskets=as_lists(rows, table["count"].to_numpy()),
        )

    if aspect == "holders":
        kept, words = holders_secret(items, held, people.codes), "any holder's having certain items"
    else:
        kept = count_secret(partial(frequency, items=items), int(held.sum()), within)
        words = "the number of baskets that hold certain items"
    return release(
        search.tiles(beliefs, noisy=False),
        beliefs,
        kept,
        Tactics(search.code.of, lambda _tile: False, weaker, offsets),
        described,
        limit=limit,
        strategy=strategy,
        top=top,
        aspect=words,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class SubgroupMean(Location):
    conditions: tuple[int, ...]


def discreet_subgroups(
    data: TableLike,
    *,
    target: str | Sequence[str],
    secret: str,
    bound: float,
    measure: Literal["gain", "surprise", "belief"] = "gain",
    strategy: Strategy = "conceal",
    top: int = 10,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    beliefs: ValueBeliefs | None = None,
    max_length: int = 3,
    min_count: int = 11,
    bins: int = 5,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    person: str | None = None,
    one_row_per_person: bool = False,
) -> Discreet:
    """Release the means of subgroups, while it stays a surprise that some rows form a cluster.

    The other arguments are those of `discreet_communities` and `subgroups`.

    Args:
        secret: A column of yes and no that marks the cluster's rows. It gives no conditions.
        min_count: The fewest people in a subgroup.
    """
    # Telling a mean moves the reader's expectation, and leaves their uncertainty as it was.
    require_choice("measure", measure, ("gain", "surprise", "belief"))
    limit, top = Limit(measure, bound), require_top(top)
    loaded = load(data, missing=names(missing), sheet=sheet, expect=[*names(target), secret])
    unused, bounds = (*names(ignore), secret, *names(person)), Bounds(max_length, min_count, bins)
    table, values, beliefs, search = subgroup_mining.prepared(
        loaded, target, beliefs, columns, unused, categorical, bounds
    )
    people, marks = people_of(table, person, one_row_per_person), table.column(secret)
    if usual_positive(marks) is None:
        raise InputError(f"Column {marks.name!r} must say yes for the secret's rows, and else no.")
    inside = is_positive(marks, usual_positive(marks))[marks.codes]
    truth = Location(np.flatnonzero(inside), values[inside].mean(axis=0))

    def means(descriptions: Iterable[tuple[int, ...]]) -> Iterator[SubgroupMean]:
        for conditions in descriptions:
            if (
                conditions
                and len(np.unique(people.codes[rows := search.rows(conditions)])) >= min_count
            ):
                yield SubgroupMean(rows, values[rows].mean(axis=0), conditions=conditions)

    # The conditions that the fewest of the secret's rows meet come first.
    overlaps = [inside[search.rows([at])].sum() for at in range(len(search.conditions))]
    order = np.argsort(overlaps, stable=True).tolist()

    def weaker(_reader: ValueBeliefs, mean: SubgroupMean) -> Iterator[SubgroupMean]:
        own = mean.conditions
        yield from means(own[:at] + own[at + 1 :] for at in range(len(own)))
        extra = order[: _CONDITIONS_TRIED * (len(own) < max_length)]
        yield from means((*own, at) for at in extra if at not in own)

    def offsets(_reader: ValueBeliefs, _mean: SubgroupMean) -> Iterator[SubgroupMean]:
        return means((at,) for at in order[-_CONDITIONS_TRIED:])

    def length(mean: SubgroupMean) -> float:
        return Finding(mean.conditions, [mean], 0).description

    def described(found: Sequence[SubgroupMean]) -> pl.DataFrame:
        findings = [Finding(mean.conditions, [mean], 0) for mean in found]
        return subgroup_mining.described(findings, search).select("conditions", "count", "mean")

    return release(
        means(one.conditions for one in islice(search.findings(beliefs, [False]), 4 * top + 6)),
        beliefs,
        cluster_secret(truth, beliefs),
        Tactics(length, lambda mean: _mostly_in(mean.rows, truth.rows), weaker, offsets),
        described,
        limit=limit,
        strategy=strategy,
        top=top,
        aspect="the mean of certain rows",
    )


def _mostly_in(members: Ints, secret: Ints) -> bool:
    return bool(2 * np.isin(members, secret).sum() > len(members))
