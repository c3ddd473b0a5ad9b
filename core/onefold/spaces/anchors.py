"""Reads the known pairs, and tells each side's anchors from its other objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onefold.errors import InputError
from onefold.files.labels import read_pairs
from onefold.plugin.state import Stored
from onefold.spaces.collection import Collection
from onefold.toolkit.arrays import Ints


@dataclass(frozen=True)
class Rows(Stored):
    """One side's rows: its anchors, in the same order as the other side's, and all the rest."""

    anchored: Ints
    free: Ints


def read_anchors(source: Any, name: str, sides: Sequence[Collection], seed: int) -> list[Rows]:
    """The anchors are shuffled, so that any run of them is a sample."""
    left, right = read_pairs(_as_table(source, name), name, [side.table for side in sides])
    pairs = np.unique(np.column_stack([left, right - len(sides[0])]), axis=0)
    for side, rows in zip(sides, pairs.T, strict=True):
        if (partners := np.bincount(rows, minlength=1)).max() > 1:
            raise InputError(
                f"{name} gives {side.table.ids[int(partners.argmax())]!r} of {side.table.name}"
                f" {partners.max()} partners; an anchor has one"
            )
    pairs = pairs[np.argsort(np.argsort(sides[0].order)[pairs[:, 0]])]
    pairs = np.random.default_rng(seed).permutation(pairs)
    return [split_rows(side, rows) for side, rows in zip(sides, pairs.T, strict=True)]


def split_rows(side: Collection, anchored: Ints) -> Rows:
    return Rows(np.ascontiguousarray(anchored), side.order[~np.isin(side.order, anchored)])


def _as_table(source: Any, name: str) -> Any:
    """From Python, the anchors may be a plain sequence of pairs."""
    if not isinstance(source, list | tuple | np.ndarray):
        return source
    pairs = np.array(source, dtype=object)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise InputError(f"{name} must be pairs of a left id and a right id")
    return {"left_id": [*map(str, pairs[:, 0])], "right_id": [*map(str, pairs[:, 1])]}
