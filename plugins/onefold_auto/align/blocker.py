"""Candidates are each object's nearest neighbours on the other side, in the shared space."""

import numpy as np
from pydantic import Field

from onefold.plugin.data import Pairs, Records
from onefold.plugin.stages import Blocker, StageOptions
from onefold.toolkit.arrays import Floats
from onefold.toolkit.neighbours import Cells
from onefold.toolkit.spaces import as_spaces, shared_space

_QUERIES = 8192
# Small jobs can afford long lists, which weakly aligned spaces need.
_PAIRS, _FEWEST, _MOST = 1_000_000, 10, 100


class NearestVectors(Blocker):
    class Options(StageOptions):
        neighbours: int | None = Field(
            None, ge=1, le=1000, description="For each object. Default: 10 to 100, by size."
        )
        reach: int = Field(
            131_072, ge=1024, description="Objects that a search looks at; it is exact up to this."
        )

    needs = frozenset({"vectors"})

    def fit(self, records: Records) -> None:
        sides = _sides(records) if records.possible_pairs else []
        self.cells = [Cells.of(places, self.options.reach, self.seed) for places in sides]
        self.blocks = [
            (side, start)
            for side, places in enumerate(sides)
            for start in range(0, len(places), _QUERIES)
        ]

    def passes(self) -> int:
        return len(self.blocks)

    def candidates(self, records: Records, index: int) -> Pairs:
        (side, start), sides = self.blocks[index], _sides(records)
        count = self.options.neighbours or int(np.clip(_PAIRS // len(records), _FEWEST, _MOST))
        count = max(count, as_spaces(records).wanted) if side == 0 else count
        queries = sides[side][start : start + _QUERIES]
        near = self.cells[1 - side].nearest(queries, sides[1 - side], count)
        firsts = (0, len(sides[0]))
        askers = firsts[side] + start + np.nonzero(near >= 0)[0]
        return Pairs.of(askers, firsts[1 - side] + near[near >= 0])


def _sides(records: Records) -> list[Floats]:
    places = shared_space(records).values
    return [places[: records.split], places[records.split :]]
