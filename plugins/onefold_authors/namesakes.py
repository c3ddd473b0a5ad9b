"""Finds the pairs worth comparing within each name."""

from typing import cast

import numpy as np
from pydantic import Field as Option

from onefold.plugin.authorships import TEAM_WINDOW, Authorships
from onefold.plugin.data import Pairs, Records
from onefold.plugin.stages import Blocker, StageOptions
from onefold.toolkit.vectors import Vectors

_TERM_WINDOW = 2


class Namesakes(Blocker):
    """Pairs a record with the next few of its name, and with the next few that share a term.

    Records are in hash order, so a small name gets all its pairs, and a large one a sample in
    which rare terms are complete. Either way a record has a bounded number.
    """

    class Options(StageOptions):
        window: int = Option(32, ge=1, le=1000, description="Namesakes that each record meets.")

    needs = frozenset({"authorships"})

    def fit(self, records: Records) -> None:
        self.shards = cast(Authorships, records).shards()

    def passes(self) -> int:
        return len(self.shards) - 1

    def candidates(self, records: Records, index: int) -> Pairs:
        start, stop = map(int, self.shards[index : index + 2])
        shard = cast(Authorships, records).part(start, stop)
        blocks, rows = shard.blocks, np.arange(len(shard))
        spelled = Vectors.of(rows, shard.constraints.variants, len(shard))
        named = Vectors.of(rows, np.zeros_like(rows), len(shard))
        texts = (
            shard.texts("organisation"),
            shard.texts("venue"),
            shard.texts("title", "keywords"),
        )
        found = Pairs.joined(
            [
                spelled.sharing(blocks, self.options.window),
                Vectors.of(rows, shard.namesakes, len(shard)).sharing(
                    blocks, self.options.window // 4
                ),
                shard.references.sharing(blocks, _TERM_WINDOW),
                named.sharing(blocks, self.options.window // 4),
                shard.coauthors.sharing(blocks, TEAM_WINDOW),
                *(Vectors.stems(text, 6).sharing(blocks, _TERM_WINDOW) for text in texts),
            ]
        )
        return Pairs(found.left + start, found.right + start)
