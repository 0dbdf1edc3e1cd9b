"""Sets of nodes that lie in a few balls of a network and share exceptional counts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.errors import InputError
from reticent.core.limits import MAX_BALL_MEMBERS
from reticent.surprise.graph import Graph
from reticent.surprise.networks.count_model import BINS, Exceptional

_MOST_BALLS, _MOST_BRANCHES, _CHUNK = 150, 5_000, 256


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

    def best(self, told: Floats) -> tuple[Exceptional, Described] | None:
        """The best pattern, for an analyst who was `told` so many bits of each node and tail."""
        rated = [self.shortest(each, told) for each in nlargest(self.width, self.met(told), _score)]
        if not rated or (best := max(rated, key=_score)).score <= 0:
            return None
        return self._rate(best.nodes, best.region, best.balls, told)

    def met(self, told: Floats) -> list[Described]:
        """The closed sets of a beam search. A wide enough beam meets them all."""
        met: dict[bytes, Described] = {}
        fresh = list(self._seeds(told))
        while fresh:
            better = {}
            for nodes, region, balls in fresh:
                if len(nodes) >= self.min_size:
                    rated, key = self._rate(nodes, region, balls, told)[1], nodes.tobytes()
                    if key not in met or rated.score > met[key].score:
                        met[key] = better[key] = rated
            beam = nlargest(self.width, better.values(), _score)
            bar = nlargest(self.width, met.values(), _score)[-1].score if met else 0
            fresh = [c for each in beam if each.score >= bar / 2 or len(met) <= self.width
                     for c in self._narrowed(each)]  # fmt: skip
        return list(met.values())

    def shortest(self, found: Described, told: Floats) -> Described:
        """These nodes in their shortest description, by branch and bound on the smallest balls."""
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
        return self._rate(
            found.nodes, reduce(np.intersect1d, map(self._members, best)), best, told
        )[1]

    def _bits(self, ball: int) -> int:
        held = np.zeros(self.balls.shape[1], np.bool_)
        held[self.balls.indices[self.balls.indptr[ball] : self.balls.indptr[ball + 1]]] = True
        return int.from_bytes(np.packbits(held).tobytes(), "big")

    def length(self, pattern: Exceptional, found: Described) -> float:
        where = self._where(len(found.nodes), len(found.region), len(found.balls))
        return float(where + self._what(len(pattern.tails)))

    @cached_property
    def _holding(self) -> csr_array:
        return csr_array(self.balls.T)

    def _overlaps(self, nodes: Ints) -> Ints:
        return np.bincount(self._holding[nodes].indices, minlength=self.balls.shape[0])

    def _members(self, ball: int) -> Ints:
        first, last = self.balls.indptr[ball : ball + 2]
        return np.sort(self.balls.indices[first:last]).astype(np.int64)

    def _where(self, size: Ints | int, region: Ints | int, balls: int) -> Floats:
        exceptions = (region - size + 1) * np.log2(np.maximum(region, 1))
        return np.asarray((balls + 1) * math.log2(self.balls.shape[0]) + exceptions)

    def _what(self, tails: Ints | int) -> Floats:
        attributes = math.log2(self.extremes.shape[1] // 2)
        return np.asarray((tails + 1) * attributes + tails * math.log2(2 * (len(BINS) - 1)))

    def _rate(
        self, nodes: Ints, region: Ints, balls: tuple[int, ...], told: Floats
    ) -> tuple[Exceptional, Described]:
        """With the tails that are worth naming, each as tight as the nodes allow."""
        bits = self.extremes[nodes].min(axis=0)
        gains = (bits - told[nodes]).clip(0).sum(axis=0)
        order = np.argsort(-gains, stable=True)
        where = self._where(len(nodes), len(region), len(balls))
        scores = gains[order].cumsum() / (where + self._what(np.arange(1, len(order) + 1)))
        tails = order[: scores.argmax() + 1]
        return Exceptional(nodes, tails, bits[tails]), Described(scores.max(), nodes, region, balls)

    def _seeds(self, told: Floats) -> Iterator[tuple[Ints, Ints, tuple[int, ...]]]:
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
            region = self._members(ball)
            yield region[self.extremes[region, tail] >= bits], region, (ball,)

    def _narrowed(self, found: Described) -> Iterator[tuple[Ints, Ints, tuple[int, ...]]]:
        _, nodes, region, balls = found
        own = self.extremes[nodes]
        tighter = own > own.min(axis=0)
        promise = (own * tighter).sum(axis=0)
        for tail in self._leading(promise, tighter.sum(axis=0) >= self.min_size):
            yield nodes[tighter[:, tail]], region, balls
        counts, sizes = self._overlaps(nodes), self._overlaps(region)
        scores = counts / (self._where(counts, sizes, len(balls) + 1) + self._what(1))
        for ball in self._leading(scores, (counts >= self.min_size) & (sizes < len(region))):
            members = self._members(ball)
            inside = (np.intersect1d(each, members, True) for each in (nodes, region))
            yield next(inside), next(inside), (*balls, ball)

    def _leading(self, scores: Floats, allowed: Mask) -> list[int]:
        places = np.flatnonzero(allowed)
        return list(places[np.argsort(-scores[places], stable=True)[: self.width]].tolist())


def _score(found: Described) -> float:
    return found.score
