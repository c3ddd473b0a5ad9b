"""The data that stages exchange. All of it is whole arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from onefold.plugin.fields import Field, Role
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, run_starts, sort

Cardinality = Literal["auto", "one-to-one", "one-to-many", "many-to-one", "many-to-many"]


def single_partners(cardinality: Cardinality) -> tuple[bool, bool]:
    """Whether a right record has one left partner at most, and a left record one right partner."""
    return cardinality.startswith("one"), cardinality.endswith("one")


@dataclass(frozen=True)
class Survey(Stored):
    """What a row stands for, and which fields say which one it is.

    `subject` is the field that names the entity. With none, only copies of a row are merged.
    `unused` has the reason for each field that is no evidence, and `verdict` tells the user.
    """

    entity: str
    subject: str | None
    unused: dict[str, str]
    verdict: str


@dataclass(frozen=True)
class Records(Stored):
    """The things to resolve, numbered in an order that does not depend on the input's.

    With two sides, records below `split` are the left side's.
    """

    size: int
    fields: tuple[Field, ...] = ()
    split: int | None = None
    survey: Survey | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return self.size

    @property
    def possible_pairs(self) -> int:
        if self.split is None:
            return self.size * (self.size - 1) // 2
        return self.split * (self.size - self.split)

    def random_pairs(self, count: int, seed: int) -> Pairs:
        """Pairs drawn evenly, with replacement. Nearly all of them are strangers."""
        draw = np.random.default_rng(seed).integers
        if self.possible_pairs == 0:
            return Pairs.of([], [])
        if self.split is not None:
            return Pairs.of(draw(self.split, size=count), draw(self.split, self.size, count))
        first = draw(self.size, size=count)
        return Pairs.of(first, (first + draw(1, self.size, count)) % self.size)


@dataclass(frozen=True)
class Pairs(Stored):
    """Pairs of record numbers, the lower one on the left."""

    left: Ints
    right: Ints

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: Ints | Flags | slice) -> Pairs:
        return Pairs(self.left[chosen], self.right[chosen])

    @classmethod
    def of(cls, one: Ints | Sequence[int], other: Ints | Sequence[int]) -> Self:
        first, second = np.asarray(one, np.int32), np.asarray(other, np.int32)
        return cls(np.minimum(first, second), np.maximum(first, second))

    @classmethod
    def joined(cls, parts: Sequence[Pairs]) -> Self:
        none = np.empty(0, np.int32)
        return cls(
            np.concatenate([none, *(part.left for part in parts)]),
            np.concatenate([none, *(part.right for part in parts)]),
        )

    def records(self, size: int) -> Ints:
        """The records, out of `size`, that are in some pair."""
        paired = np.zeros(size, bool)
        paired[self.left] = paired[self.right] = True
        return np.flatnonzero(paired).astype(np.int32)

    def highest(self, scores: Floats, size: int, least: float = 0) -> Floats:
        """For each of `size` records, the highest score among its pairs."""
        highest = np.full(size, float(least))
        for end in (self.left, self.right):
            np.maximum.at(highest, end, scores)
        return highest

    def packed(self) -> Ints:
        """One sortable integer per pair."""
        return self.left.astype(np.int64) << 32 | self.right

    def distinct(self) -> Pairs:
        """Each pair once, sorted."""
        keys = self.packed()
        if not (keys[1:] > keys[:-1]).all():
            keys = sort(keys)
            keys = keys[run_starts(keys)]
        return Pairs((keys >> 32).astype(np.int32), keys.astype(np.int32))


@dataclass(frozen=True)
class ScoredPairs(Stored):
    pairs: Pairs
    probability: Floats

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, chosen: Ints | Flags | slice) -> ScoredPairs:
        return ScoredPairs(self.pairs[chosen], self.probability[chosen])

    @classmethod
    def joined(cls, parts: Sequence[ScoredPairs]) -> Self:
        return cls(
            Pairs.joined([part.pairs for part in parts]),
            np.concatenate([np.empty(0), *(part.probability for part in parts)]),
        )


@dataclass(frozen=True)
class Feature(Stored):
    """A column of features: which field it is about, if any, and what it measures.

    A "similarity" runs from 0 to 1. A "rarity" qualifies its field's similarity: it is minus the
    logarithm of the chance that a stranger has the value. Other measures are free.
    `role` overrides that of the field's type.
    """

    name: str
    field: str | None = None
    measure: str = "similarity"
    role: Role | None = None


@dataclass(frozen=True)
class Features(Stored):
    """`values` is float32, a row per pair or record and a column per feature. NaN is unknown."""

    columns: tuple[Feature, ...]
    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def joined(cls, parts: Sequence[Features]) -> Self:
        return cls(parts[0].columns, np.concatenate([part.values for part in parts]))

    def keep(self, columns: Ints) -> Features:
        return Features(tuple(self.columns[i] for i in columns), self.values[:, columns])


@dataclass(frozen=True)
class Training:
    """What a selector or matcher learns from.

    `pairs` are candidates: all of them, or a sample in which each stands for `weight` of them.
    `labels`, when there are any, is 1 for a match, 0 for a non-match and -1 where unknown.
    `featurize` gives the same columns for any other pairs. `copies`, if known, counts the identical
    rows that each record stands for, and `drawn` is the sample as it would be without labels.
    `asked` are the only pairs that the user wants judged, if there are such.
    """

    records: Records
    pairs: Pairs
    features: Features
    featurize: Callable[[Pairs], Features]
    labels: Ints | None = None
    weight: float = 1.0
    cardinality: Cardinality = "auto"
    copies: Ints | None = None
    drawn: Pairs | None = None
    asked: Pairs | None = None


@dataclass(frozen=True)
class Evidence:
    """What a clusterer decides from. It holds whatever the earlier stages give.

    `judge(pairs, offsets)` asks the matcher about groups of records: each run of `pairs` between
    two offsets joins one group to another, and gets one probability. `sources` has a bit mask for
    each record: a clusterer that gives "separate sources" never joins two that share a bit.
    """

    records: Records
    scored: ScoredPairs
    judge: Callable[[Pairs, Ints], Floats] | None = None
    record_features: Features | None = None
    cardinality: Cardinality = "auto"
    sources: Ints | None = None


@dataclass(frozen=True)
class Clusters(Stored):
    """Per record: a label below the number of records, and the chance that it is placed right."""

    labels: Ints
    confidence: Floats
