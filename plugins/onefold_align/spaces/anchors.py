"""Reads the known pairs, and tells each side's anchors from its other objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onefold.errors import InputError
from onefold.files.content import name_of
from onefold.files.labels import read_labels, read_pairs
from onefold.files.read import read_table
from onefold.files.table import Table, find_column
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Ints
from onefold.toolkit.points import column_moments
from onefold_align.spaces.collection import Collection

FEWEST = 10
_SAMPLE = 1000


@dataclass(frozen=True)
class Rows(Stored):
    """One side's rows: its anchors, in the same order as the other side's, and all the rest."""

    anchored: Ints
    free: Ints


def read_anchors(source: Any, name: str, sides: Sequence[Collection], seed: int) -> list[Rows]:
    """The anchors are shuffled, so that any run of them is a sample."""
    name = name_of(name)
    left, right = _rows(_as_table(source, name), name, [side.table for side in sides])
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


def check_enough(name: str, sides: Sequence[Collection], rows: Sequence[Rows]) -> None:
    """Whether there is anything to learn from."""
    if (count := len(rows[0].anchored)) < FEWEST:
        raise InputError(
            f"too few anchors: {name_of(name)} has {count}, and align needs at least {FEWEST}"
            " (a few hundred work much better)"
        )
    for side, own in zip(sides, rows, strict=True):
        if not column_moments(side.points[own.anchored[:_SAMPLE]].matrix)[1].any():
            raise InputError(f"the anchors of {side.table.name} are all alike")


def split_rows(side: Collection, anchored: Ints) -> Rows:
    return Rows(np.ascontiguousarray(anchored), side.order[~np.isin(side.order, anchored)])


def _rows(source: Any, name: str, tables: list[Table]) -> tuple[Ints, Ints]:
    """A file of labels serves too: its matches are the anchors."""
    frame = read_table(source, name)
    verdicts = find_column("match", frame.columns)
    try:
        if verdicts is None or frame[verdicts].n_unique() == 1:
            return read_pairs(frame, name, tables)
        labels = read_labels(frame, name, tables)
        matches = labels.pairs[labels.match == 1]
        return matches.left, matches.right
    except InputError as error:
        if any(not t.id_column and f"{t.name} has no id" in str(error) for t in tables):
            raise InputError(f"{error}; without an id column, rows are numbered from 1") from error
        raise


def _as_table(source: Any, name: str) -> Any:
    """From Python, the anchors may be a plain sequence of pairs."""
    if not isinstance(source, list | tuple | np.ndarray):
        return source
    pairs = np.array(source, dtype=object)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise InputError(f"{name} must be pairs of a left id and a right id")
    return {"left_id": [*map(str, pairs[:, 0])], "right_id": [*map(str, pairs[:, 1])]}
