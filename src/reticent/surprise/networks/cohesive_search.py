"""Sets of nodes that lie in a few balls of a network and share exceptional counts."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from heapq import nlargest
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BALL_MEMBERS
from reticent.surprise.graph import Graph
from reticent.surprise.indexing import runs_of
from reticent.surprise.networks.count_model import BINS, Exceptional

_MOST_BALLS, _MOST_BRANCHES, _CHUNK, _CELLS = 150, 5_000, 256, 2**20
_Set: TypeAlias = tuple[Ints, Ints, tuple[int, ...]]
"""A `Described` without its score."""


class Described(NamedTuple):
    """Nodes as a `region`, the intersection of some `balls`, less the exceptions."""

    score: float
    nodes: Ints
    region: Ints
    balls: tuple[int, ...]


def hop_balls(graph: Graph, radius: int) -> csr_array:
    """Row (r - 1) n + v holds the nodes within r edges of node v, in either direction."""
    step = (graph.adjacency + graph.adjacency.T + eye_array(len(graph))).astype(np.bool_).tocsr()
    parts, members = [step], step.nnz
    blocks = [step[at : at + _CHUNK] for at in range(0, len(graph), _CHUNK)]
    for _ in range(radius - 1):
        for at, block in enumerate(blocks):
            blocks[at] = block @ step
            if (members := members + blocks[at].nnz) > MAX_BALL_MEMBERS:
                raise InputError(
                    f"The balls hold over {MAX_BALL_MEMBERS:,} nodes in all. Lower the radius."
                )
        parts += blocks
    return csr_array(vstack(parts, format="csr"))


@dataclass(frozen=True, eq=False)
class CohesiveSearch:
    balls: csr_array
    extremes: Floats
    min_size: int
    width: int
    _memory: dict[object, list[_Set]] = field(default_factory=dict)

    def best(self, told: Floats) -> tuple[Exceptional, Described] | None:
        """The best pattern, for an analyst who was `told` so many bits of each node and tail."""
        rated = [self.shortest(each, told) for each in nlargest(self.width, self.met(told), _score)]
        if not rated or (best := max(rated, key=_score)).score <= 0:
            return None
        _, bits, order, counts = self._rate([best[1:]], told)
        tails = order[0, : counts[0]]
        return Exceptional(best.nodes, tails, bits[0, tails]), best

    def met(self, told: Floats) -> list[Described]:
        """The closed sets of a beam search. A wide enough beam meets them all."""
        met: dict[bytes, Described] = {}
        fresh = list(self._seeds(told))
        while fresh := [each for each in fresh if len(each[0]) >= self.min_size]:
            better = {}
            for score, each in zip(self._scores(fresh, told), fresh, strict=True):
                if (key := each[0].tobytes()) not in met or score > met[key].score:
                    met[key] = better[key] = Described(score, *each)
            beam = nlargest(self.width, better.values(), _score)
            bar = nlargest(self.width, met.values(), _score)[-1].score
            fresh = [c for each in beam if each.score >= bar / 2 or len(met) <= self.width
                     for c in self._remembered(self._narrowed, each)]  # fmt: skip
        return list(met.values())

    def _remembered(
        self, work: Callable[[Described], Iterable[_Set]], found: Described
    ) -> list[_Set]:
        """What does not depend on the beliefs serves the search for every later pattern."""
        if (key := (work.__name__, found.nodes.tobytes(), found.balls)) not in self._memory:
            self._memory[key] = list(work(found))
        return self._memory[key]

    def shortest(self, found: Described, told: Floats) -> Described:
        """These nodes in their shortest description."""
        sets = self._remembered(self._shortened, found)
        return Described(self._scores(sets, told)[0], *sets[0])

    def _shortened(self, found: Described) -> Iterator[_Set]:
        """By branch and bound on the smallest balls."""
        size, best, branches = len(found.nodes), found.balls, 0
        around = np.flatnonzero(self._overlaps(found.nodes) == size)
        around = around[np.argsort(np.diff(self.balls.indptr)[around], stable=True)[:_MOST_BALLS]]
        least = self._where(size, len(found.region), len(found.balls))
        options = {self._bits(ball): ball for ball in around.tolist()}
        stack = [(-1, best[:0], list(options))]
        while stack and branches < _MOST_BRANCHES:
            region, balls, later = stack.pop()
            if self._where(size, size, len(balls) + 1) >= least:
                continue
            branches += len(later)
            useful = [bits for bits in later if region & bits != region]
            useful.sort(key=lambda bits: (region & bits).bit_count())
            longer = [
                (region & b, (*balls, options[b]), useful[at + 1 :]) for at, b in enumerate(useful)
            ]
            for inside, family, _ in longer[:1]:
                if (length := self._where(size, inside.bit_count(), len(family))) < least:
                    least, best = length, family
            stack += reversed(longer)
        yield found.nodes, reduce(np.intersect1d, map(self._members, best)), best

    def _bits(self, ball: int) -> int:
        held = np.zeros(self.balls.shape[1], np.bool_)
        held[self._members(ball)] = True
        return int.from_bytes(np.packbits(held).tobytes(), "big")

    def length(self, pattern: Exceptional, found: Described) -> float:
        where = self._where(len(found.nodes), len(found.region), len(found.balls))
        return float(where + self._what(len(pattern.tails)))

    @cached_property
    def _holding(self) -> csr_array:
        return csr_array(self.balls.T)

    def _overlaps(self, nodes: Ints) -> Ints:
        places, _ = runs_of(self._holding.indptr, nodes)
        return np.bincount(self._holding.indices[places], minlength=self.balls.shape[0])

    def _members(self, ball: int) -> Ints:
        return np.asarray(self.balls.indices[self.balls.indptr[ball] : self.balls.indptr[ball + 1]])

    def _where(self, size: Ints | int, region: Ints | int, balls: Ints | int) -> Floats:
        exceptions = (region - size + 1) * np.log2(np.maximum(region, 1))
        return np.asarray((balls + 1) * math.log2(self.balls.shape[0]) + exceptions)

    def _what(self, tails: Ints | int) -> Floats:
        attributes = math.log2(self.extremes.shape[1] // 2)
        return np.asarray((tails + 1) * attributes + tails * math.log2(2 * (len(BINS) - 1)))

    def _scores(self, sets: list[_Set], told: Floats) -> list[float]:
        step = max(_CELLS // (max(len(nodes) for nodes, _, _ in sets) * told.shape[1]), 1)
        parts = (self._rate(sets[at : at + step], told)[0] for at in range(0, len(sets), step))
        return [score for part in parts for score in part.tolist()]

    def _rate(self, sets: list[_Set], told: Floats) -> tuple[Floats, Floats, Ints, Ints]:
        """For each set: its score, how tight each tail can be, the tails from the most telling
        down, and how many of them are worth naming."""
        sizes, regions, balls = np.array([(len(a), len(b), len(c)) for a, b, c in sets]).T
        nodes, starts = np.concatenate([each[0] for each in sets]), sizes.cumsum() - sizes
        bits = np.minimum.reduceat(self.extremes[nodes], starts)
        gains = np.add.reduceat((bits.repeat(sizes, axis=0) - told[nodes]).clip(0), starts)
        order = np.argsort(-gains, stable=True)
        what = self._what(np.arange(1, order.shape[1] + 1))
        lengths = self._where(sizes, regions, balls)[:, None] + what
        scores = np.take_along_axis(gains, order, 1).cumsum(axis=1) / lengths
        return scores.max(axis=1), bits, order, scores.argmax(axis=1) + 1

    def _seeds(self, told: Floats) -> Iterator[_Set]:
        """The best pairs of one ball and one bin of a tail."""
        sizes, seeds = np.diff(self.balls.indptr), []
        for tail, own in enumerate(self.extremes.T):
            for bits in np.unique(own[own > 0]):
                nodes = np.flatnonzero(own >= bits)
                holding = self._holding[nodes]
                counts = np.bincount(holding.indices, minlength=len(sizes))
                gains = (bits - told[nodes, tail]).clip(0) @ holding
                scores = gains / (self._where(counts, sizes, 1) + self._what(1))
                for ball in self._leading(scores, counts >= self.min_size):
                    seeds.append((scores[ball], ball, tail, bits))
        for _, ball, tail, bits in nlargest(4 * self.width, seeds):
            region = np.sort(self._members(ball)).astype(np.int64)
            yield region[self.extremes[region, tail] >= bits], region, (ball,)

    def _narrowed(self, found: Described) -> Iterator[_Set]:
        _, nodes, region, balls = found
        own = self.extremes[nodes]
        tighter = own > own.min(axis=0)
        promise = (own * tighter).sum(axis=0)
        for tail in self._leading(promise, tighter.sum(axis=0) >= self.min_size):
            yield nodes[tighter[:, tail]], region, balls
        counts, sizes = self._overlaps(nodes), self._overlaps(region)
        options = np.flatnonzero((counts >= self.min_size) & (sizes < len(region)))
        counts, sizes = counts[options], sizes[options]
        scores = counts / (self._where(counts, sizes, len(balls) + 1) + self._what(1))
        inside = np.zeros(len(self.extremes), np.bool_)
        for ball in options[self._leading(scores, counts > 0)].tolist():
            inside[members := self._members(ball)] = True
            yield nodes[inside[nodes]], region[inside[region]], (*balls, ball)
            inside[members] = False

    def _leading(self, scores: Floats, allowed: Mask) -> list[int]:
        places = np.flatnonzero(allowed)
        return list(places[np.argsort(-scores[places], stable=True)[: self.width]].tolist())


def _score(found: Described) -> float:
    return found.score
