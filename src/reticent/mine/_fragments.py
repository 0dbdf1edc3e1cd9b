"""gSpan's growth of a connected subgraph along its rightmost path.

A pattern is its `code`: a row per edge in depth-first order, with the two nodes, the edge's label
and the second node's label. A *match* is a row of graph nodes, one per node of the pattern. The
`key` of a further edge sorts as gSpan's order does.
"""

from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Codes, Ints
from reticent.core.jit import kernel


class Adjacency(NamedTuple):
    starts: Ints
    neighbours: Codes
    edge_labels: Codes
    node_labels: Codes
    kinds: int
    """Above every label of either sort."""


@kernel
def extensions(graph: Adjacency, code: Ints, matches: Codes, room: int) -> Ints:
    """Each way to add an edge, as a row: key, match, node reached. Filling `room` cuts it short."""
    size = matches.shape[1]
    last = size - 1
    parents = np.zeros(size, np.int64)
    # The last node may close a ring with nodes of the rightmost path that it does not yet touch.
    closable = np.zeros(size, np.int64)
    for edge in range(len(code)):
        if code[edge, 0] < code[edge, 1]:
            parents[code[edge, 1]] = code[edge, 0]
    path = np.zeros(size, np.int64)
    path[0], steps = last, 1
    while path[steps - 1]:
        path[steps] = parents[path[steps - 1]]
        closable[path[steps]] = steps > 1
        steps += 1
    for edge in range(len(code)):
        if code[edge, 0] == last:
            closable[code[edge, 1]] = 0
    bound = 0
    for match in range(len(matches)):
        for step in range(steps):
            node = matches[match, path[step]]
            bound += graph.starts[node + 1] - graph.starts[node]
    found = np.empty((min(bound, room), 3), np.int64)
    count = 0
    for match in range(len(matches)):
        lowest = graph.node_labels[matches[match, 0]]
        for step in range(steps):
            node = matches[match, path[step]]
            for at in range(graph.starts[node], graph.starts[node + 1]):
                other = graph.neighbours[at]
                label = graph.node_labels[other]
                slot = -1
                for known in range(size):
                    slot = known if matches[match, known] == other else slot
                if slot < 0 and label >= lowest:
                    slot = 2 * size - 1 - path[step]
                elif slot < 0 or step or not closable[slot]:
                    continue
                if count == room:
                    return found
                found[count, 0] = (slot * graph.kinds + graph.edge_labels[at]) * graph.kinds + label
                found[count, 1], found[count, 2] = match, other
                count += 1
    return found[:count]


@kernel
def add_edge(code: Ints, size: int, key: int, kinds: int) -> Ints:
    longer = np.empty((len(code) + 1, 4), np.int64)
    for edge in range(len(code)):
        for field in range(4):
            longer[edge, field] = code[edge, field]
    slot = key // (kinds * kinds)
    longer[-1, 0] = size - 1 if slot < size else 2 * size - 1 - slot
    longer[-1, 1] = min(slot, size)
    longer[-1, 2], longer[-1, 3] = key // kinds % kinds, key % kinds
    return longer


@kernel
def key_of(code: Ints, edge: int, size: int, kinds: int) -> int:
    slot = code[edge, 1] if code[edge, 1] < size else 2 * size - 1 - code[edge, 0]
    return int((slot * kinds + code[edge, 2]) * kinds + code[edge, 3])


@kernel
def follow(matches: Codes, found: Ints, key: int, kinds: int) -> Codes:
    """The matches of the pattern with one more edge."""
    size = matches.shape[1]
    count = 0
    for row in range(len(found)):
        count += found[row, 0] == key
    grows = key >= size * kinds * kinds
    longer = np.empty((count, size + grows), np.int32)
    count = 0
    for row in range(len(found)):
        if found[row, 0] == key:
            longer[count, -1] = found[row, 2]
            for node in range(size):
                longer[count, node] = matches[found[row, 1], node]
            count += 1
    return longer


@kernel
def tally(found: Ints, ids: Codes, keys: int, matches: Codes, owners: Codes) -> Ints:
    """The number of graphs for each distinct key. Matches come graph by graph."""
    counts, previous = np.zeros(keys, np.int64), np.zeros(keys, np.int64)
    for row in range(len(found)):
        owner = owners[matches[found[row, 1], 0]] + 1
        counts[ids[row]] += previous[ids[row]] != owner
        previous[ids[row]] = owner
    return counts


@kernel
def is_first_code(code: Ints, root_label: int, kinds: int, room: int) -> bool:
    """Whether no walk through the pattern spells it earlier, so that each is reported once."""
    size = 1
    for edge in range(len(code)):
        size += code[edge, 0] < code[edge, 1]
    starts, labels = np.zeros(size + 1, np.int64), np.empty(size, np.int32)
    neighbours, edge_labels = np.empty(2 * len(code), np.int32), np.empty(2 * len(code), np.int32)
    labels[0] = root_label
    matches, roots, filled = np.empty((size, 1), np.int32), 0, 0
    for node in range(size):
        for edge in range(len(code)):
            for side in range(2):
                if code[edge, side] == node:
                    neighbours[filled], edge_labels[filled] = code[edge, 1 - side], code[edge, 2]
                    filled += 1
            if code[edge, 1] == node:
                labels[node] = code[edge, 3]
        starts[node + 1] = filled
        matches[roots, 0] = node
        roots += labels[node] == root_label
    pattern = Adjacency(starts, neighbours, edge_labels, labels, kinds)
    matches = matches[:roots]
    for edge in range(len(code)):
        found = extensions(pattern, code[:edge], matches, room)
        key = key_of(code, edge, matches.shape[1], kinds)
        for row in range(len(found)):
            if found[row, 0] < key:
                return False
        matches = follow(matches, found, key, kinds)
    return True
