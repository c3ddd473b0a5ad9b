"""Candidates are each object's nearest neighbours on the other side, in the shared space."""

import numpy as np
from pydantic import Field

from onefold.plugin.data import Pairs, Records
from onefold.plugin.stages import Blocker, StageOptions
from onefold.toolkit.arrays import Floats
from onefold.toolkit.neighbours import InvertedFile
from onefold.toolkit.spaces import as_spaces, shared_space

_QUERIES, _BOTH_WAYS = 4096, 1_000_000_000
# Small jobs can afford long lists, which weakly aligned spaces need.
_PAIRS, _FEWEST, _MOST = 1_000_000, 10, 100


class NearestVectors(Blocker):
    """Each object's nearest neighbours on the other side."""

    class Options(StageOptions):
        neighbours: int | None = Field(
            None, ge=1, le=1000, description="For each object. Default: 10 to 100, by size."
        )
        reach: int = Field(
            131_072, ge=1024, description="Objects that a search looks at; it is exact up to this."
        )

    needs = frozenset({"vectors"})

    def fit(self, records: Records) -> None:
        sides, asking = _sides(records), _asking(records)
        count = min(max(_PAIRS // max(len(records), 1), _FEWEST), _MOST)
        self.count = self.options.neighbours or count * (3 - len(asking))
        self.cells = [
            InvertedFile.of(sides[1 - side], self.options.reach, self.seed)
            if side in asking
            else None
            for side in (0, 1)
        ]
        self.blocks = [
            (side, start) for side in asking for start in range(0, len(sides[side]), _QUERIES)
        ]

    def passes(self) -> int:
        return len(self.blocks)

    def candidates(self, records: Records, index: int) -> Pairs:
        (side, start), sides = self.blocks[index], _sides(records)
        count, cells = max(self.count, as_spaces(records).wanted or 0), self.cells[side]
        assert cells is not None
        near = cells.nearest(sides[side][start : start + _QUERIES], sides[1 - side], count)
        firsts = (0, len(sides[0]))
        askers = firsts[side] + start + np.nonzero(near >= 0)[0]
        return Pairs.of(askers, firsts[1 - side] + near[near >= 0])


def _asking(records: Records) -> list[int]:
    """The sides that look for neighbours. In a large job one does, and takes twice as many."""
    if records.possible_pairs <= _BOTH_WAYS:
        return [0, 1] if records.possible_pairs else []
    left, right = _sides(records)
    return [0 if as_spaces(records).wanted or len(left) <= len(right) else 1]


def _sides(records: Records) -> list[Floats]:
    places = shared_space(records).values
    return [places[: records.split], places[records.split :]]
