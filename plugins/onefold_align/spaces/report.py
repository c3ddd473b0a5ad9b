"""The table and the summary that an align job returns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from onefold.plugin.data import ScoredPairs
from onefold.toolkit.arrays import expand, run_starts
from onefold_align.spaces.aligner import HeldOutScore
from onefold_align.spaces.anchors import Rows
from onefold_align.spaces.collection import Collection

# Only an anchor is certain.
_SUREST = 0.9999
_FEW_ANCHORS = 50


def ranked(scored: ScoredPairs, top: int) -> ScoredPairs:
    """Each left object's likeliest candidates, best first."""
    scored = scored[np.lexsort((-scored.probability, scored.pairs.left))]
    return scored[expand(np.bincount(scored.pairs.left))[1] < top]


def table(
    sides: Sequence[Collection], rows: Sequence[Rows], found: ScoredPairs, with_rank: bool
) -> pl.DataFrame:
    """The anchors and the pairs found, in the order of the left input."""
    left, right = rows
    lefts = np.concatenate([left.anchored, left.free[found.pairs.left]])
    rights = np.concatenate([right.anchored, right.free[found.pairs.right - len(left.free)]])
    chances = np.append(np.ones(len(left.anchored)), np.minimum(found.probability, _SUREST))
    order = np.argsort(lefts, kind="stable")
    columns = {
        "left_id": sides[0].table.ids[lefts[order]],
        "right_id": sides[1].table.ids[rights[order]],
        "probability": pl.Series(chances[order].round(4)),
    }
    if with_rank:
        columns["rank"] = pl.Series(expand(np.bincount(lefts))[1] + 1)
    return pl.DataFrame(columns)


def summary(
    sides: Sequence[Collection],
    rows: Sequence[Rows],
    found: ScoredPairs,
    partners: float,
    trial: HeldOutScore,
) -> dict[str, Any]:
    firsts = found.probability[run_starts(found.pairs.left)]
    accuracy = float(firsts.mean()) if len(firsts) else 0.0
    counts = {
        "left objects": len(sides[0]),
        "right objects": len(sides[1]),
        "anchors": len(rows[0].anchored),
        "objects paired": len(firsts),
        "expected accuracy": round(accuracy, 3),
        "expected recall": round(min(float(found.probability.sum()) / max(partners, 1), 1.0), 3),
        "held-out accuracy": round(trial.first / trial.anchors, 3),
    }
    notes = [
        f"{trial.first:,} of {trial.anchors:,} held-out anchors ranked their partner first"
        f" among {trial.crowd:,} objects.",
        *_warnings(trial, accuracy if len(firsts) else 1.0),
        *(note for side in sides for note in side.table.notes),
        *(_unused(side) for side in sides if side.unused),
    ]
    columns = dict(zip(("left side", "right side"), map(_described, sides), strict=True))
    return {"columns": columns, "counts": counts, "notes": notes}


def _warnings(trial: HeldOutScore, accuracy: float) -> list[str]:
    by_chance = trial.anchors / trial.crowd
    if trial.first <= by_chance + 3 * by_chance**0.5 + 1:
        return ["That could be chance: these anchors do not align the two spaces."]
    if accuracy < 0.5:
        return [
            f"The spaces align only weakly: expect {1 - accuracy:.0%} of the pairs to be wrong, and"
            " more if many objects have no partner. Add anchors, or use --top for short lists."
        ]
    return ["With so few anchors, the expected figures are rough."] * (trial.anchors < _FEW_ANCHORS)


def _described(side: Collection) -> str:
    if side.reading.rarity is None:
        return f"{side.reading.width:,} numbers{', sparse' * side.points.is_sparse}"
    return f"text ({_some(side.reading.columns)})"


def _unused(side: Collection) -> str:
    kind = "numbers" if side.reading.rarity is None else "text"
    return f"{side.table.name} was read as {kind}, which left out: {_some(side.unused)}."


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + f" and {len(names) - 5:,} more" * (len(names) > 5)
