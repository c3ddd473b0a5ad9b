"""The pairs that a matcher learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from onefold.pairwise import shards
from onefold.plugin.data import Pairs
from onefold.plugin.state import Stored

# Pairs as the passes find them, repeats included.
TRAINING_PAIRS = 500_000
_COMPARED_AT_ONCE = 16_000


@dataclass(frozen=True)
class Sample(Stored):
    """The first records' candidates, which their hash order makes a fair sample, and the labelled
    pairs. Each candidate stands for `weight` of them, and a `whole` sample holds them all."""

    pairs: Pairs
    weight: float
    whole: bool

    @classmethod
    def of(cls, passes: Sequence[Pairs], labelled: bool) -> Self:
        """If there are `labelled` pairs, they are the last pass."""
        cuts = shards.boundaries(passes, TRAINING_PAIRS)
        pairs = shards.shard(passes, cuts, 0)
        sampled = sum(int((found.left < cuts[1]).sum()) for found in passes)
        if labelled:
            step = len(passes[-1]) // TRAINING_PAIRS + 1
            pairs = Pairs.joined([pairs, passes[-1][::step]]).distinct()
        return cls(pairs, sum(map(len, passes)) / sampled if sampled else 1.0, len(cuts) == 2)

    @property
    def parts(self) -> int:
        return len(self.pairs) // _COMPARED_AT_ONCE + 1

    def part(self, index: int) -> Pairs:
        size = len(self.pairs)
        return self.pairs[size * index // self.parts : size * (index + 1) // self.parts]
