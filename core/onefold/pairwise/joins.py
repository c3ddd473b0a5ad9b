"""A link as a join: with the rows that found no partner, or with each row's best candidates."""

import polars as pl

from onefold.pairwise.work import Fitted, Work
from onefold.plugin.data import ScoredPairs


def with_unlinked(rows: pl.DataFrame, keep: str, sizes: tuple[int, int]) -> pl.DataFrame:
    """`rows` has `left` and `right` row numbers. The kept side's order is the result's."""
    lone = [
        pl.select(pl.int_range(size).cast(rows[side].dtype).alias(side)).join(rows, side, "anti")
        for side, size in zip(("left", "right"), sizes, strict=True)
        if keep in (side, "all")
    ]
    order = ["right"] if keep == "right" else ["left", pl.col("right") * pl.col("left").is_null()]
    return pl.concat([rows, *lone], how="diagonal").sort(
        order, nulls_last=True, maintain_order=True
    )


def ranked(
    work: Work, best: ScoredPairs, linked: pl.DataFrame, top: int, side: str
) -> pl.DataFrame:
    """For each row of one side, its links and then its likeliest other candidates."""
    other = "right" if side == "left" else "left"
    ends = {"left": best.pairs.left, "right": best.pairs.right}
    pairs = pl.DataFrame(
        {"own": ends[side], "theirs": ends[other], "probability": best.probability}
    )
    own, theirs = (_rows(work, name) for name in (side, other))
    # Identical rows multiply, and no more than `top` of them can be shown.
    theirs = theirs.filter(pl.int_range(pl.len()).over("record") < top)
    pairs = pairs.join(own.select(side, own="record"), "own")
    pairs = pairs.join(theirs.select(other, theirs="record"), "theirs")
    columns = ["left", "right", "probability", "match"]
    rows = pl.concat(
        [
            linked.with_columns(match=pl.lit(1, pl.Int8)).select(columns),
            pairs.with_columns(match=pl.lit(0, pl.Int8)).select(columns),
        ],
        how="vertical_relaxed",
    ).unique(["left", "right"], keep="first")
    rows = rows.join(_rows(work, other).select(other, "place"), other)
    rows = rows.sort(side, "match", "probability", "place", descending=[False, True, True, False])
    rank = pl.int_range(1, pl.len() + 1).over(side)
    return rows.with_columns(rank=rank).filter(pl.col("rank") <= top).drop("place")


def best_of(fitted: Fitted, scored: ScoredPairs, top: int, side: str) -> ScoredPairs:
    """The likeliest pairs of each record on one side, of those that the user has not ruled out."""
    if (answers := fitted.assembled.answers(scored.pairs)) is not None:
        scored = scored[answers != 0]
    frame = pl.DataFrame({"end": getattr(scored.pairs, side), "probability": scored.probability})
    rank = pl.col("probability").rank("ordinal", descending=True).over("end")
    return scored[frame.select(rank <= top).to_series().to_numpy()]


def _rows(work: Work, side: str) -> pl.DataFrame:
    """One side's rows in the order of their ids, each with its record."""
    left, right = work.inputs.tables
    table, start = (left, 0) if side == "left" else (right, len(left.frame))
    record = work.assembled.record_of_row[start : start + len(table.frame)]
    rows = pl.DataFrame({"record": record, "id": table.ids}).with_row_index(side)
    return rows.sort("id").with_row_index("place")
