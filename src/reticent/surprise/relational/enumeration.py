"""The maximal complete connected sets of entities. A set is the bits of a whole number."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from reticent.core.arrays import Ints
from reticent.surprise.indexing import runs_of
from reticent.surprise.relational.database import Database

_DEPTH = 12


class _State(NamedTuple):
    chosen: int
    compatible: int
    """The other entities, each of which would leave the set complete."""
    adjacent: int
    """All entities of the types that are related to a chosen one's."""


def members(bits: int) -> Ints:
    packed = np.frombuffer(bits.to_bytes(-(-bits.bit_length() // 8), "little"), np.uint8)
    return np.unpackbits(packed, bitorder="little").view(np.bool_).nonzero()[0]


class Enumeration:
    def __init__(self, database: Database, least: Sequence[int]) -> None:
        """`least` has the fewest entities of each type."""
        starts = database.starts.tolist()
        self.masks = [(1 << last) - (1 << first) for first, last in pairwise(starts)]
        self.kinds: list[int] = np.repeat(range(len(least)), np.diff(starts)).tolist()
        self.everything, self.least, self.work = (1 << starts[-1]) - 1, least, 0
        self.related = [0] * len(least)
        self.allowed = [self.everything] * starts[-1]
        """For each entity, those that may stand beside it."""
        self.wide: list[tuple[tuple[int, ...], dict[tuple[int, ...], int]]] = []
        """For each relationship of over two types, what extends each part of a tuple."""
        for relationship in database.relationships:
            types, extending = relationship.types, _extensions(relationship.tuples)
            for kind in types:
                others = sum(self.masks[other] for other in types if other != kind)
                self.related[kind] |= others
                for entity in range(starts[kind], starts[kind + 1]):
                    self.allowed[entity] &= extending.get((entity,), 0) | self.everything ^ others
            if len(types) > 2:
                self.wide.append((types, extending))
        linked = np.concatenate([each.tuples.ravel() for each in database.relationships])
        self.degrees = np.bincount(linked, minlength=starts[-1])
        self.relationships = database.relationships

    @cached_property
    def links(self) -> csr_array:
        """Which entities stand together in some tuple."""
        sides = [pair for each in self.relationships for pair in permutations(each.tuples.T, 2)]
        ends = np.hstack(sides)
        return csr_array((np.ones(ends.shape[1], np.bool_), tuple(ends)), (len(self.kinds),) * 2)

    def maximal(self, effort: float) -> tuple[set[int], bool]:
        """The sets, and whether they are all. With too little effort, greedy ones are added."""
        found, root = set(), _State(0, self.everything, 0)
        stack = [self._branches(root, 0)]
        while stack and self.work < effort:
            if (branch := next(stack[-1], None)) is None:
                stack.pop()
            elif state := self._closed(*branch):
                if state.compatible & state.adjacent or not state.chosen:
                    stack.append(self._branches(state, branch[1]))
                elif self._enough(state.chosen):
                    found.add(state.chosen)
        if stack:
            found.update(filter(self._enough, self._greedy(root, effort)))
        return found, not stack

    def _branches(self, state: _State, excluded: int) -> Iterator[tuple[_State, int]]:
        """One for each open entity of the type with the fewest, and one with none of those."""
        options = state.compatible & ~excluded & (state.adjacent or self.everything)
        if sides := [side for mask in self.masks if (side := options & mask)]:
            entities = members(min(sides, key=int.bit_count))
            for entity in entities[np.argsort(self.degrees[entities], stable=True)].tolist():
                yield self._with(state, entity), excluded
                excluded |= 1 << entity
            yield state, excluded

    def _closed(self, state: _State, excluded: int) -> _State | None:
        """With all that every maximal set of this branch holds; None if the branch has none."""
        while True:
            live = state.compatible & ~excluded
            self.work += 40
            if not self._enough(state.chosen | live):
                return None
            forced = self._beside_all(state.compatible & state.adjacent, live)
            if self.wide:
                forced = [e for e in forced if self._suits(e, state.chosen | live)]
            if not forced:
                return state
            if any(excluded >> entity & 1 for entity in forced):
                return None
            for entity in forced:
                state = self._with(state, entity)

    def _beside_all(self, near: int, live: int) -> list[int]:
        """Those of `near` that may stand beside all of `live`. Each side rules out the other."""
        tests = 0
        for side in sorted((live & mask for mask in self.masks), key=int.bit_count):
            if 0 < (size := side.bit_count()) < near.bit_count() // 2:
                for entity in members(side).tolist():
                    near &= self.allowed[entity]
                tests += size
        left = members(near).tolist()
        self.work += (tests + len(left)) * (1 + len(self.kinds) // 4000)
        return [entity for entity in left if live & self.allowed[entity] == live]

    def _with(self, state: _State, entity: int) -> _State:
        kind, compatible = self.kinds[entity], state.compatible & self.allowed[entity]
        self.work += 3
        for types, extending in self.wide:
            if kind in types:
                for part, rest in self._parts(entity, types, extending, state.chosen):
                    compatible &= extending[tuple(sorted((*part, entity)))] | ~rest
        bit = 1 << entity
        return _State(state.chosen | bit, compatible & ~bit, state.adjacent | self.related[kind])

    def _suits(self, entity: int, among: int) -> bool:
        """Whether the entity extends every part of a tuple that these entities can form."""
        return all(
            not extending[part] & among & rest & ~extending.get(tuple(sorted((*part, entity))), 0)
            for types, extending in self.wide
            if self.kinds[entity] in types
            for part, rest in self._parts(entity, types, extending, among)
        )

    def _parts(
        self, entity: int, types: tuple[int, ...], extending: dict[tuple[int, ...], int], among: int
    ) -> Iterator[tuple[tuple[int, ...], int]]:
        """Parts of tuples that lack the entity's type and another, with those other types."""
        others = sum(self.masks[kind] for kind in types if kind != self.kinds[entity])
        stack: list[tuple[tuple[int, ...], int, int]] = [((), others, among & others)]
        while stack:
            part, rest, options = stack.pop()
            for other in members(options).tolist():
                longer, left = (*part, other), rest & ~self.masks[self.kinds[other]]
                self.work += 5
                if longer in extending:
                    yield longer, left
                    if len(longer) < len(types) - 2:
                        later = options & left & extending[longer] & -(1 << other)
                        stack.append((longer, left, later))

    def _enough(self, entities: int) -> bool:
        counts = [(entities & mask).bit_count() for mask in self.masks]
        return sum(map(bool, counts)) > 1 and all(map(int.__ge__, counts, self.least))

    def _greedy(self, root: _State, effort: float) -> Iterator[int]:
        """From the entities of highest degree, add those of their type that keep the most links."""
        for kind, mask in enumerate(self.masks):
            entities, until = members(mask), self.work + effort / len(self.masks)
            for entity in entities[np.argsort(-self.degrees[entities], stable=True)].tolist():
                state = self._with(root, entity)
                for _ in range(max(_DEPTH, self.least[kind])):
                    yield (completed := self._completed(state, mask))
                    near = members(state.compatible & self.related[kind])
                    options = members(state.compatible & mask & ~completed)
                    self.work += len(options)
                    linked = self.links.indices[runs_of(self.links.indptr, near)[0]]
                    kept = np.bincount(linked, minlength=len(self.kinds))[options]
                    if kept.max(initial=0) < 2:
                        break
                    state = self._with(state, int(options[kept.argmax()]))
                if self.work > until:
                    break

    def _completed(self, state: _State, last: int) -> int:
        """A maximal set around the state, in which the entities of `last` come last."""
        while options := state.compatible & state.adjacent:
            entities = members(options & ~last or options)
            for entity in entities[np.argsort(-self.degrees[entities], stable=True)].tolist():
                if state.compatible >> entity & 1:
                    state = self._with(state, entity)
        return state.chosen


def _extensions(tuples: Ints) -> dict[tuple[int, ...], int]:
    """For each proper part of a tuple, the entities that occur with it."""
    extending: dict[tuple[int, ...], int] = {}
    for row in tuples.tolist():
        bits = sum(1 << entity for entity in row)
        for size in range(1, len(row)):
            for part in combinations(row, size):
                extending[part] = extending.get(part, 0) | bits
    return extending
