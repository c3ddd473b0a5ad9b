"""Cuts the candidates into shards by their left record, so that no pair is in two shards."""

from collections.abc import Sequence

import numpy as np

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Ints

_STRIDE = 61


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
