"""Cuts pairs into shards, in ways that depend on the data alone and not on who runs them."""

from collections.abc import Sequence

import numpy as np

from onefold.plugin.data import Pairs, ScoredPairs
from onefold.toolkit.arrays import Ints
from onefold.toolkit.components import components
from onefold.toolkit.grouping import grouping

_STRIDE = 61
_CLUSTERED_AT_ONCE = 100_000
# Each costs a pass over all the records, so their number must not grow with the table.
_MOST_CLUSTERINGS = 32


def boundaries(passes: Sequence[Pairs], size: int) -> Ints:
    """The left records at which shards start and end, for about `size` found pairs in each."""
    lefts = np.sort(np.concatenate([[0], *(found.left[::_STRIDE] for found in passes)]))
    step = max(size // _STRIDE, 1)
    return np.unique([0, *lefts[step::step], np.iinfo(np.int32).max]).astype(np.int32)


def shard(passes: Sequence[Pairs], cuts: Ints, index: int) -> Pairs:
    """One shard's distinct pairs. Each pass must be sorted."""
    ends = cuts[index : index + 2]
    parts = [found[slice(*np.searchsorted(found.left, ends))] for found in passes]
    return Pairs.joined(parts).distinct()


def by_component(scored: ScoredPairs, size: int) -> list[ScoredPairs]:
    """Shards that share no record."""
    count = min(len(scored) // _CLUSTERED_AT_ONCE, _MOST_CLUSTERINGS)
    if count < 2:
        return [scored]
    shard_of_pair = (
        components(scored.pairs.left, scored.pairs.right, size)[scored.pairs.left] % count
    )
    order = grouping(shard_of_pair)
    return [scored[part] for part in np.split(order, np.cumsum(np.bincount(shard_of_pair))[:-1])]
