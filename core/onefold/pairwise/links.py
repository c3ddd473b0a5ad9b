"""From links between records to links between rows, as frames of left, right and probability."""

import numpy as np
import polars as pl

from onefold.errors import InputError
from onefold.files.table import Table
from onefold.pairwise.decisions import Decisions
from onefold.pairwise.work import Work
from onefold.plugin.data import Cardinality, Pairs, ScoredPairs, single_partners
from onefold.spec import JobSpec
from onefold.toolkit.arrays import Ints

# Identical rows on both sides multiply, so the links could outgrow any machine.
_LINKS_PER_ROW = 20
_LINKS_ALWAYS_ALLOWED = 5_000_000


def linked_rows(work: Work, links: ScoredPairs, cardinality: Cardinality) -> pl.DataFrame:
    """From links between records to links between the rows that they stand for."""
    left, right = work.inputs.tables
    record = work.assembled.record_of_row
    copies = np.bincount(record)
    lefts, rights = copies[links.pairs.left], copies[links.pairs.right]
    one_left, one_right = single_partners(cardinality)
    if not (one_left or one_right):
        _check_size(int((lefts * rights).sum()), len(record))
    rows = pl.DataFrame(
        {"l": links.pairs.left, "r": links.pairs.right, "probability": links.probability}
    )
    left_rows = _copies(left, record[: len(left.frame)], "l", "left")
    right_rows = _copies(right, record[len(left.frame) :], "r", "right")
    if one_left != one_right:
        left_rows = left_rows.filter(copy=0) if one_left else left_rows
        right_rows = right_rows.filter(copy=0) if one_right else right_rows
    on = ["r", "copy"] if one_left and one_right else ["r"]
    return rows.join(left_rows, "l").join(right_rows, on).sort("left", "right")


def obeying(rows: pl.DataFrame, decisions: Decisions, split: int, spec: JobSpec) -> pl.DataFrame:
    """Every decided link, and none that was refused or that a decided one crowds out."""
    named = pl.DataFrame({"group": decisions.group}).with_row_index("row")
    named = named.filter(pl.col("group") >= 0)
    lefts = named.filter(pl.col("row") < split).select("group", left="row")
    rights = named.filter(pl.col("row") >= split).select("group", right=pl.col("row") - split)
    ends = [rows[side].to_numpy() for side in ("left", "right")]
    answers = decisions.of(Pairs.of(ends[0], ends[1] + split))
    free, partners = answers < 0, ((rights, lefts, 1), (lefts, rights, 0))
    for single, (own, other, end) in zip(single_partners(spec.cardinality), partners, strict=True):
        if single:
            free &= ~np.isin(ends[end], own.join(other, "group", "semi").to_series(1))
    if spec.pairs:
        return rows.with_columns(
            match=rows["match"].zip_with(pl.Series(free), pl.Series(answers == 1).cast(pl.Int8))
        )
    sizes = (np.bincount(s["group"], minlength=decisions.group.max() + 1) for s in (lefts, rights))
    _check_size(int(np.dot(*sizes)), len(decisions.group))
    decided = lefts.join(rights, "group").select("left", "right", probability=1.0)
    return pl.concat([rows.filter(free).select(decided.columns), decided]).sort("left", "right")


def _copies(table: Table, record: Ints, key: str, side: str) -> pl.DataFrame:
    """Each row's record, and its place by id among the rows identical to it."""
    frame = pl.DataFrame({key: record, "id": table.ids}).with_row_index(side)
    return frame.sort("id").select(key, side, copy=pl.int_range(pl.len()).over(key))


def _check_size(links: int, rows: int) -> None:
    if links > max(_LINKS_PER_ROW * rows, _LINKS_ALWAYS_ALLOWED):
        raise InputError(
            f"rows repeated on both sides would make {links:,} links;"
            " dedupe one side first, or set the cardinality"
        )
