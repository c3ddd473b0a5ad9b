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
    pairs. Each `drawn` one stands for `weight` candidates, and a `whole` sample holds them all."""

    pairs: Pairs
    drawn: Pairs
    weight: float
    whole: bool

    @classmethod
    def of(cls, passes: Sequence[Pairs], labelled: bool) -> Self:
        """If there are `labelled` pairs, they are the last pass."""
        passes, known = (passes[:-1], passes[-1]) if labelled else (passes, Pairs.of([], []))
        cuts, step = shards.boundaries(passes, TRAINING_PAIRS), len(known) // TRAINING_PAIRS + 1
        candidates = shards.shard(passes, cuts, 0)
        pairs = Pairs.joined([candidates, known[::step]]).distinct() if labelled else candidates
        sampled = sum(int((found.left < cuts[1]).sum()) for found in passes)
        weight = sum(map(len, passes)) / sampled if sampled else 1.0
        return cls(pairs, candidates, weight, len(cuts) == 2 and step == 1)

    @property
    def parts(self) -> int:
        return len(self.pairs) // _COMPARED_AT_ONCE + 1

    def part(self, index: int) -> Pairs:
        size = len(self.pairs)
        return self.pairs[size * index // self.parts : size * (index + 1) // self.parts]
