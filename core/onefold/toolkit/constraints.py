"""What is known for sure about who is not whom, and clustering that never goes against it."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from onefold.plugin.data import Pairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Ints, expand
from onefold.toolkit.components import components
from onefold.toolkit.vectors import Vectors


@dataclass
class _Members:
    variants: set[int]
    identity: list[int]
    rivalries: set[int]


@dataclass(frozen=True)
class Constraints(Stored):
    """Two records cannot be one entity if any of these holds.

    - Their name `variants` differ, and are not among the sorted, packed `compatible` pairs.
    - A column of `identities`, such as ORCIDs, has a different value for each. -1 is no value.
    - They share a term of `rivalries`, as two authors of one paper do.

    The `bound` pairs are one entity, unless they cannot be.
    """

    variants: Ints
    compatible: Ints
    identities: Ints
    rivalries: Vectors
    bound: Pairs

    def part(self, start: int, stop: int) -> Self:
        inside = self.bound[(self.bound.left >= start) & (self.bound.right < stop)]
        return type(self)(
            self.variants[start:stop],
            self.compatible,
            self.identities[start:stop],
            self.rivalries.part(start, stop),
            Pairs(inside.left - start, inside.right - start),
        )

    def allow(self, pairs: Pairs) -> Flags:
        """Whether each pair, on its own, could be one entity."""
        variants = Pairs.of(self.variants[pairs.left], self.variants[pairs.right])
        named = variants.left == variants.right
        named[~named] = self._meet(variants[~named].packed())
        one, other = self.identities[pairs.left], self.identities[pairs.right]
        known_apart = ((one != other) & (one >= 0) & (other >= 0)).any(axis=1)
        allowed: Flags = named & ~known_apart
        return allowed & ~(self.rivalries.dots(pairs.left, pairs.right) > 0)

    def unite(self, pairs: Pairs, groups: Ints | None = None) -> Ints:
        """Join the groups along the pairs in turn, skipping any join that is ruled out.

        Each record gets the number of its group's first record. `groups` has that form too.
        """
        groups = np.arange(len(self.variants)) if groups is None else groups
        links = Pairs.of(groups[pairs.left], groups[pairs.right])
        joined = components(links.left, links.right, len(groups))[groups]
        doubtful = self._mixed(joined)
        careful = self._one_by_one(links[doubtful[links.left]], groups, np.flatnonzero(doubtful))
        labels = np.where(doubtful, careful + len(groups), joined)
        _, first, label = np.unique(labels, return_index=True, return_inverse=True)
        return first[label]

    def _meet(self, packed: Ints) -> Flags:
        ends = [np.searchsorted(self.compatible, packed, side) for side in ("left", "right")]
        found: Flags = ends[0] < ends[1]
        return found

    def _mixed(self, labels: Ints) -> Flags:
        """Whether each record's group holds two of anything. Most do not, and need no more care."""
        mixed = np.zeros(len(labels), bool)
        for column in (self.variants, *self.identities.T):
            some = np.full(len(labels), -1)
            some[labels[column >= 0]] = column[column >= 0]
            mixed[labels[(column >= 0) & (column != some[labels])]] = True
        holder = labels[expand(self.rivalries.sizes)[0]].astype(np.int64)
        keys = np.sort(holder << 32 | self.rivalries.terms)
        mixed[keys[1:][keys[1:] == keys[:-1]] >> 32] = True
        return mixed[labels]

    def _one_by_one(self, links: Pairs, groups: Ints, records: Ints) -> Ints:
        """Union-find, in which each root remembers what its members rule out."""
        members: dict[int, _Members] = {}
        for record, group in zip(records.tolist(), groups[records].tolist(), strict=True):
            own = self._members(record)
            members[group] = _together(members[group], own) if group in members else own
        parents = {group: group for group in members}
        for ends in zip(links.left.tolist(), links.right.tolist(), strict=True):
            one, other = (_root(parents, end) for end in ends)
            if one != other and self._agree(members[one], members[other]):
                members[one] = _together(members[one], members.pop(other))
                parents[other] = one
        united = groups.copy()
        united[records] = [_root(parents, group) for group in groups[records].tolist()]
        return united

    def _members(self, record: int) -> _Members:
        rivalries = self.rivalries.terms[slice(*self.rivalries.offsets[record : record + 2])]
        identity = self.identities[record].tolist()
        return _Members({int(self.variants[record])}, identity, set(rivalries.tolist()))

    def _agree(self, one: _Members, other: _Members) -> bool:
        identities = zip(one.identity, other.identity, strict=True)
        if any(a != b and min(a, b) >= 0 for a, b in identities):
            return False
        if not one.rivalries.isdisjoint(other.rivalries):
            return False
        new = product(one.variants - other.variants, other.variants - one.variants)
        packed = [min(pair) << 32 | max(pair) for pair in new]
        return not packed or bool(self._meet(np.array(packed)).all())


def _together(one: _Members, other: _Members) -> _Members:
    """The larger takes in the smaller, in place."""
    small, large = sorted((one, other), key=lambda members: len(members.rivalries))
    large.variants |= small.variants
    large.rivalries |= small.rivalries
    large.identity = list(map(max, one.identity, other.identity, strict=True))
    return large


def _root(parents: dict[int, int], node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
