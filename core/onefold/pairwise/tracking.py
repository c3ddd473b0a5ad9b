"""Finds the rows of an earlier table in today's, though they have moved or been edited."""

from collections.abc import Sequence
from functools import cached_property, reduce
from string import ascii_letters

import numpy as np
import polars as pl

from onefold.toolkit.arrays import Flags, Floats, Ints, mix
from onefold.toolkit.hashing import text_hashes
from onefold.toolkit.text import fold

# How alike two rows must be to be one row, edited. Less would pass a housemate's row for it.
ALIKE = 2 / 3
# The same, where an id or a place says so too. A name and birth date reach it, and a town does not.
ALIKE_IF_EXPECTED = 0.4
# An address is shared by housemates and changes with a move, so it counts for this much of a name.
_MINOR_WEIGHT = 0.25
_WEIGHED_ROWS = 10_000
# A word proposes candidates if at most this many unpaired rows of each table have it.
_RARE = 5

# Columns as text: today's, and the earlier table's.
Columns = list[tuple[pl.Series, pl.Series]]
# Rows of today's table, and a row of the earlier one for each.
RowPairs = tuple[Ints, Ints]


class Tracker:
    """Pairs rows one to one. `row` has an earlier row for each of today's, or -1.

    `minor` are the places in `content` of the columns that say little of whose row it is.
    """

    def __init__(
        self, content: Columns, ids: pl.Series, earlier_rows: int, minor: Sequence[int] = ()
    ) -> None:
        self._minor = list(minor)
        self.row = np.full(len(ids), -1, np.int32)
        self._content, self._ids, self._earlier_rows = content, ids, earlier_rows

    def pair(self, pairs: RowPairs) -> Ints:
        self.row[pairs[0]] = pairs[1]
        return pairs[0]

    def pair_alike(self, candidates: RowPairs, least: float) -> None:
        """Pairs the free candidates that have the `least` resemblance, the most alike first."""
        now, then = candidates
        free = (self.row[now] < 0) & np.isin(then, self._free()[1])
        now, then = now[free], then[free]
        scores = pl.DataFrame({"now": now, "then": then, "score": self.resemblance((now, then))})
        left = scores.filter(pl.col("score") >= least).sort(-pl.col("score"), "then", "now")
        while len(left):
            best = left.filter(
                pl.col("now").is_first_distinct(), pl.col("then").is_first_distinct()
            )
            self.pair((best["now"].to_numpy(), best["then"].to_numpy()))
            for side in ("now", "then"):
                left = left.join(best, side, "anti", maintain_order="left")

    def equal(self, columns: Columns) -> RowPairs:
        """Free rows that agree in the columns. Repeats pair off in turn."""
        now, then = self._free()
        if not (columns and len(now) and len(then)):
            return now[:0], then[:0]
        sides = []
        for side, rows in enumerate((now[self._ids[now].arg_sort().to_numpy()], then)):
            texts = (comparable(both[side][rows]) for both in columns)
            hashes = reduce(mix, map(text_hashes, texts), np.zeros(len(rows), np.uint64))
            frame = pl.DataFrame({"hash": hashes, f"row {side}": rows})
            repeats = frame["hash"].n_unique() < len(frame)
            turn = pl.int_range(pl.len()).over("hash") if repeats else pl.lit(0, pl.Int64)
            sides.append(frame.with_columns(turn=turn))
        found = sides[0].join(sides[1], ["hash", "turn"], maintain_order="left")
        return found["row 0"].to_numpy(), found["row 1"].to_numpy()

    def in_line(self) -> RowPairs:
        """Each free row with where it was, if it has moved as far as the paired row above it."""
        places = np.arange(len(self.row))
        above = np.maximum.accumulate(np.where(self.row >= 0, places, -1))
        now = places[self.row < 0]
        return now, np.append(self.row, -1)[above[now]] + now - above[now]

    def lookalikes(self) -> RowPairs:
        """Free rows that share a rare word."""
        free = self._free()
        if not all(map(len, free)):
            return free[0][:0], free[1][:0]
        now, then = (
            self._words(side, rows).filter(pl.len().over("word") <= _RARE)
            for side, rows in enumerate(free)
        )
        found = now.join(then, "word").select("place", "place_right").unique()
        return free[0][found["place"].to_numpy()], free[1][found["place_right"].to_numpy()]

    def resemblance(self, pairs: RowPairs) -> Floats:
        """Dice's coefficient over words, weighted by inverse document frequency.

        No cell weighs more than one rare word, so that a long text does not outvote the rest.
        """
        size = len(pairs[0])
        if not (size and self._content):
            return np.zeros(size)
        rarest, weight = np.log(min(len(self.row), _WEIGHED_ROWS) + 1), pl.col("weight")
        minor = pl.col("column").is_in(self._minor)
        now, then = (
            self._words(side, rows)
            .join(self._counts, "word", "left", maintain_order="left")
            .with_columns(weight=rarest - pl.col("len").fill_null(1).log())
            .with_columns(weight / (weight.sum().over("place", "column") / rarest).clip(1))
            .with_columns(weight * pl.when(minor).then(_MINOR_WEIGHT).otherwise(1))
            for side, rows in enumerate(pairs)
        )
        shared = now.join(then, ["place", "word"], maintain_order="left").with_columns(
            weight=pl.min_horizontal(weight, "weight_right")
        )
        one, other, both = (
            np.bincount(words["place"].to_numpy(), words["weight"].to_numpy(), size)
            for words in (now, then, shared)
        )
        return np.asarray(2 * both / np.maximum(one + other, 1e-9))

    def equal_but_for_changed_columns(self, pairs: RowPairs) -> Flags:
        """Which pairs agree in every column that most pairs do. A date of export changes in all."""
        agreed = (
            now[pairs[0]].eq_missing(then[pairs[1]]).to_numpy() for now, then in self._content
        )
        steady = (same for same in agreed if same.mean() > 0.5)
        return reduce(np.logical_and, steady, np.ones(len(pairs[0]), bool))

    def _free(self) -> RowPairs:
        free = np.ones(self._earlier_rows, bool)
        free[self.row[self.row >= 0]] = False
        return np.flatnonzero(self.row < 0), np.flatnonzero(free)

    @cached_property
    def _counts(self) -> pl.DataFrame:
        rows = np.linspace(0, len(self.row) - 1, min(len(self.row), _WEIGHED_ROWS), dtype=int)
        return self._words(0, rows).group_by("word").len()

    def _words(self, side: int, rows: Ints) -> pl.DataFrame:
        """Each word of the rows, as a hash that covers its column, with its place among them."""
        frames = []
        for column, both in enumerate(self._content):
            words = fold(both[side][rows]).str.extract_all(r"\w+").list.unique(maintain_order=True)
            frame = words.to_frame("word").with_row_index("place").explode("word").drop_nulls()
            hashes = text_hashes(frame["word"]) + np.uint64(column)
            frames.append(frame.with_columns(word=hashes, column=pl.lit(column, pl.Int16)))
        return pl.concat(frames)


def comparable(cells: pl.Series) -> pl.Series:
    """A cell copied out of a CSV result may have an apostrophe before it."""
    return cells.str.strip_chars("' ").fill_null("")


def counts_rows(ids: pl.Series) -> bool:
    """Whether ids could be row numbers, such as r1, r2, r3: their numbers are a run with no gap."""
    digits = ids.cast(pl.String).str.strip_chars_start(f"{ascii_letters}-_#: ")
    numbers = digits.cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        return False
    span = np.ptp(numbers.to_numpy()) + 1
    # Several inputs may each count from 1.
    return bool(span == len(numbers) or (span < len(numbers) and span == numbers.n_unique()))
