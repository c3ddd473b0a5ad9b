"""How a pair's similarity compares with the best that each of its records has with any other."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from onefold.plugin.data import Pairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints


@dataclass(frozen=True)
class Rivals(Stored):
    """For each record: its most similar `partner`, that similarity, and the next highest."""

    partner: Ints
    first: Floats
    second: Floats

    @classmethod
    def of(cls, pairs: Pairs, similarity: Floats, size: int) -> Self:
        ends, others = np.append(pairs.left, pairs.right), np.append(pairs.right, pairs.left)
        similarity = np.tile(np.nan_to_num(similarity), 2)
        partner, (first, second) = np.full(size, -1, np.int32), np.zeros((2, size), np.float32)
        np.maximum.at(first, ends, similarity)
        best = similarity == first[ends]
        np.maximum.at(partner, ends[best], others[best])
        np.maximum.at(second, ends, similarity * (others != partner[ends]))
        return cls(partner, first, second)

    def leads(self, pairs: Pairs, similarity: Floats) -> tuple[Floats, Floats]:
        """The pair's lead over the left record's best other partner, and over the right one's."""

        def lead(end: Ints, other: Ints) -> Floats:
            return similarity - np.where(
                self.partner[end] == other, self.second[end], self.first[end]
            )

        return lead(pairs.left, pairs.right), lead(pairs.right, pairs.left)
