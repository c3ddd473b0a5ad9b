"""Chooses the pairs whose answers are expected to put the most pairs of rows right.

Rows are numbered through the tables in turn. A question's `worth` is the chance that the result
is wrong about it, times its `stake`: the pairs of rows that the answer decides.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from onefold.plugin.data import Pairs, ScoredPairs
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.components import components

Score = Callable[[Ints, Ints], Floats]

MOST_QUESTIONS = 20_000
# A self-taught matcher is surer than it should be, so its odds count by this power.
_TEMPER = 0.5
_COLUMNS = ("one", "other", "stake", "worth")


def for_clusters(cluster: Ints, scored: ScoredPairs, score: Score) -> pl.DataFrame:
    """One question for each two clusters that might be one, and each that might be two."""
    edges = _edges(scored)
    own, others = cluster[scored.pairs.left], cluster[scored.pairs.right]
    inside = scored[own == others]
    support = sum(
        np.bincount(end, inside.probability, len(cluster))
        for end in (inside.pairs.left, inside.pairs.right)
    )
    edges = edges.with_columns(a=np.minimum(own, others), b=np.maximum(own, others))
    joins = _joins(edges.filter(own != others), np.bincount(cluster))
    return _ranked(joins, _splits(cluster, np.asarray(support), score))


def for_links(links: ScoredPairs, scored: ScoredPairs) -> pl.DataFrame:
    """The doubtful links, and the likeliest of the pairs that were not linked."""
    made, chance = _edges(links), pl.col("p")
    best = [made.group_by(end).agg(chance.max().alias(f"{end} taken")) for end in _COLUMNS[:2]]
    passed = _edges(scored).join(made, ["one", "other"], "anti")
    passed = passed.join(best[0], "one", "left").join(best[1], "other", "left").fill_null(0)
    free = (1 - pl.col("one taken")) * (1 - pl.col("other taken"))
    # Many look-alikes share one chance between them.
    rivals = pl.max_horizontal(1, *(chance.sum().over(end) for end in _COLUMNS[:2]))
    return _ranked(
        made.with_columns(stake=1, worth=1 - chance),
        passed.with_columns(stake=1, worth=pl.min_horizontal(chance / rivals, 0.5) * free),
    )


def unsettled(questions: pl.DataFrame, group: Ints, answers: pl.DataFrame) -> pl.DataFrame:
    """Leave out what was asked before, and what follows from the answers about whole groups."""
    questions = questions.join(answers, ["one", "other"], "anti", maintain_order="left")
    same, apart = answers.filter(match=True), answers.filter(match=False)
    merged = components(*_ends(same, group), len(group))[group]
    (one, other), (left, right) = _ends(questions, merged), _ends(apart, merged)
    ruled_out = np.isin(_packed(one, other), _packed(left, right))
    within = np.equal(*_ends(questions, group))
    return questions.filter(within | ((one != other) & ~ruled_out))


def _joins(edges: pl.DataFrame, sizes: Ints) -> pl.DataFrame:
    """Two clusters are represented by their likeliest pair."""
    edges = edges.sort("p", "one", "other", descending=[True, False, False])
    between = edges.group_by("a", "b").agg(pl.first("one", "other"), mass=pl.sum("p"))
    stake = sizes[between["a"].to_numpy()] * sizes[between["b"].to_numpy()]
    worth = _tempered(between["mass"].to_numpy() / stake) * stake
    return between.with_columns(stake=stake, worth=worth)


def _splits(cluster: Ints, support: Floats, score: Score) -> pl.DataFrame:
    """A cluster's poles are its best supported row and the row least like that one.

    If it is two entities, its rows part by which pole they are more like.
    """
    sizes = np.bincount(cluster)
    rows = np.flatnonzero(sizes[cluster] > 1)
    own = cluster[rows]
    centre = _highest(rows, own, support[rows], len(sizes))
    to_centre = _likeness(rows, centre[own], score)
    far = _highest(rows, own, np.where(rows == centre[own], -2, -to_centre), len(sizes))
    leaving = (_likeness(rows, far[own], score) > to_centre) | (rows == far[own])
    asked = rows == far[own]
    parted = np.bincount(own, leaving, len(sizes)).astype(np.int64)
    stake = (parted * (sizes - parted))[own[asked]]
    ends = rows[asked], centre[own[asked]]
    worth = _tempered(1 - to_centre[asked]) * stake
    columns = np.minimum(*ends), np.maximum(*ends), stake, worth
    return pl.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))


def _highest(rows: Ints, own: Ints, values: Floats, clusters: int) -> Ints:
    """Each cluster's first row of the highest value."""
    highest, first = np.full(clusters, -np.inf), np.full(clusters, np.iinfo(np.int64).max)
    np.maximum.at(highest, own, values)
    np.minimum.at(first, own[values == highest[own]], rows[values == highest[own]])
    return first


def _likeness(rows: Ints, poles: Ints, score: Score) -> Floats:
    likeness, others = np.ones(len(rows)), rows != poles
    likeness[others] = score(rows[others], poles[others])
    return likeness


def _tempered(chance: Floats) -> Floats:
    likely = np.clip(chance, 0, 1) ** _TEMPER
    tempered: Floats = likely / (likely + np.clip(1 - chance, 0, 1) ** _TEMPER)
    return tempered


def _edges(scored: ScoredPairs) -> pl.DataFrame:
    columns = {"one": scored.pairs.left, "other": scored.pairs.right, "p": scored.probability}
    return pl.DataFrame(columns)


def _ranked(*kinds: pl.DataFrame) -> pl.DataFrame:
    found = pl.concat((kind.select(_COLUMNS) for kind in kinds), how="vertical_relaxed")
    ranked = found.filter(pl.col("worth") > 0).cast({"one": pl.Int32, "other": pl.Int32})
    return ranked.sort("worth", "one", "other", descending=[True, False, False])[:MOST_QUESTIONS]


def _ends(pairs: pl.DataFrame, label: Ints) -> tuple[Ints, Ints]:
    return label[pairs["one"].to_numpy()], label[pairs["other"].to_numpy()]


def _packed(one: Ints, other: Ints) -> Ints:
    return Pairs.of(one, other).packed()
