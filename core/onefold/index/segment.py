"""A segment is what one change added to an index. It is never edited, only merged with others."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pyarrow as pa

from onefold.index.arrow import Arrays, frame_of, table_of
from onefold.index.postings import renumbered, united
from onefold.plugin.data import ScoredPairs
from onefold.toolkit.arrays import Flags, Floats, Hashes, Ints

# The starts of the rows' column names: a cell as it was given, in either table; the number behind
# a workbook's cell; and a normalised value.
CELLS, NUMBERS, VALUES = ("cell/", "right cell/"), "number/", "value/"
# The column of a reference as its file wrote it.
ORIGINAL = "original"


def clusters_of(rows: Ints, cluster: Ints, confidence: Floats) -> Arrays:
    order = np.argsort(rows, kind="stable")
    return {
        "row": rows[order].astype(np.int32),
        "cluster": cluster[order].astype(np.int64),
        "confidence": confidence[order].astype(np.float64),
    }


def pairs_of(scored: ScoredPairs) -> Arrays:
    """Each pair once, sorted."""
    scored = scored[np.unique(scored.pairs.packed(), return_index=True)[1]]
    left, right = scored.pairs.left, scored.pairs.right
    return {"left": left, "right": right, "probability": scored.probability}


def prefixed(prefix: str, frame: pl.DataFrame) -> list[pl.Series]:
    return [column.alias(prefix + column.name) for column in frame]


@dataclass(frozen=True)
class Segment:
    """The index's `rows` from `start` on, with their `postings`. Besides cells and values, a row
    has an `id`, a `key` that outlives updates and merges, and numbers for what is known of it.

    `clusters`, `pairs` and `dead` may name earlier rows too, and overrule earlier segments.
    `name` is that of the segment's files, once it has some.
    """

    start: int
    rows: pa.Table
    postings: Hashes
    clusters: Arrays = field(default_factory=lambda: clusters_of(*np.empty((3, 0))))
    pairs: Arrays = field(default_factory=lambda: pairs_of(ScoredPairs.joined([])))
    dead: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    name: str | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.rows)

    @property
    def weight(self) -> int:
        """Roughly what it costs to write."""
        return len(self.rows) + len(self.clusters["row"]) + len(self.dead)


def merged(segments: Sequence[Segment], dead: Flags) -> Segment:
    """An index's last segments as one, without a trace of their own dead rows."""
    start, end = segments[0].start, segments[-1].end
    kept = ~dead[:end] | (np.arange(end) < start)
    new_row = np.where(dead[:end], -1, np.cumsum(kept) - 1).astype(np.int32)
    frames = [frame_of(s.rows).filter(kept[s.start : s.end]) for s in segments]
    rows = table_of(pl.concat(frames, how="diagonal_relaxed"))
    del frames
    clusters = _renumbered([segment.clusters for segment in segments], new_row, "row")
    pairs = _renumbered([segment.pairs for segment in segments], new_row, "left", "right")
    postings = united([renumbered(segment.postings, new_row) for segment in segments])
    died = np.concatenate([segment.dead for segment in segments])
    return Segment(start, rows, postings, clusters, pairs, died[died < start])


def _renumbered(parts: Sequence[Arrays], new_row: Ints, *keys: str) -> Arrays:
    """The latest entry for each key, sorted."""
    frame = pl.concat(pl.DataFrame(dict(part)) for part in parts)
    frame = frame.with_columns(pl.Series(key, new_row[frame[key].to_numpy()]) for key in keys)
    frame = frame.filter(pl.min_horizontal(keys) >= 0).unique(keys, keep="last").sort(keys)
    return {column.name: column.to_numpy() for column in frame}
