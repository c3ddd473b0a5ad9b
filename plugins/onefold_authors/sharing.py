"""Estimates from the file how far its names are shared, which sets the odds before any evidence.

Two things tell. A small community has few namesakes, and its size shows in how often unrelated
records name one co-author. And where each name is one person, a name's teams are more alike than
strangers' teams are.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from onefold.plugin.authorships import Authorships
from onefold.plugin.data import Feature, Pairs
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Floats, Ints, expand
from onefold.toolkit.points import unit_rows
from onefold.toolkit.vectors import Vectors
from onefold_authors.topics import cosines, membership

OF_NAME = ("community", "unshared in file", "unshared name", "teams of name")
COLUMNS = tuple(Feature(measure, measure=measure) for measure in (*OF_NAME, "shared name"))

# The people in a community when the file says nothing, and the range in which it may say.
_PEOPLE, _FEWEST, _MOST = 50_000, 5_000, 200_000
# A co-author who is this surprising is one person, and not a common name.
_RARE_COAUTHOR = 10
# Each team is compared with this many others of its name, and as many strangers.
_TEAM_WINDOW = 6
# The estimate for the file leans on this many names that are as below, and that for a name on
# this many pairs of teams that are as in the file.
_PRIOR_NAMES, _PRIOR_PAIRS = 20, 10
# The share when the file says nothing: at the usual rarity, and its rise with each step of rarity.
_UNSHARED, _UNSHARED_SLOPE, _USUAL_RARITY = 0.55, 0.025, 13.5
# Names whose rarities differ by this much say little about each other.
_RARITY_WIDTH = 3.0
# The rarity that two compatible names share if they have no form in common.
_ALIAS_RARITY = 9.0


@dataclass(frozen=True)
class Sharing(Stored):
    """`community` is the logarithm of its size. The rest are by `Authorships.namesakes`: the
    share of pairs of teams that are one person's, among names as rare and for the name itself."""

    community: float
    in_file: Floats
    in_name: Floats
    teams: Floats

    @classmethod
    def of(cls, papers: Authorships, teams: Ints, subjects: list[Floats], seed: int) -> Self:
        leaders, count = np.unique(teams), int(papers.namesakes.max()) + 1
        leaders = leaders[np.argsort(papers.namesakes[leaders], kind="stable")]
        names, members = papers.namesakes[leaders], membership(teams)[leaders]
        pooled = [unit_rows(members @ rows) for rows in subjects]
        name, alike = _beating_strangers(names, pooled, seed)
        pairs, wins = (np.bincount(name, weights, count) for weights in (None, alike))
        rarity = np.zeros(count)
        rarity[papers.namesakes] = papers.rarity
        in_file = _among_names_as_rare(rarity, wins / pairs.clip(1), pairs / (pairs + 2))
        in_name = (wins + _PRIOR_PAIRS * in_file) / (pairs + _PRIOR_PAIRS)
        sizes = np.log1p(np.bincount(names, minlength=count))
        return cls(_community(papers), in_file, in_name, sizes)

    def between(self, papers: Authorships, ends: Pairs, groups: Ints, start: int) -> list[Floats]:
        """The `COLUMNS` for pairs of `groups`, which are of whole blocks from record `start` on."""
        names = [papers.namesakes[start + end] for end in (ends.left, ends.right)]
        by_name = (self.in_file, self.in_name, self.teams)
        return [
            np.full(len(ends), self.community),
            *((values[names[0]] + values[names[1]]) / 2 for values in by_name),
            _shared_rarity(papers.names.part(start, start + len(groups)), groups, ends),
        ]


def _community(papers: Authorships) -> float:
    """By capture and recapture: two mentions are of one co-author once in so many times."""
    row, coauthors = expand(papers.coauthors.sizes)[0], papers.coauthors
    mentions = pl.DataFrame(
        {"term": coauthors.terms, "block": papers.blocks[row], "paper": papers.papers[row]}
    ).filter(coauthors.weights**2 > _RARE_COAUTHOR)

    def pairs(*by: str) -> float:
        sizes = mentions.group_by(*by).len()["len"].to_numpy() if by else np.array([len(mentions)])
        return float((sizes * (sizes - 1.0)).sum() / 2)

    def unrelated(*by: str) -> float:
        related = pairs("block", *by) + pairs("paper", *by) - pairs("block", "paper", *by)
        return pairs(*by) - related

    people = (unrelated() + _PEOPLE * 10) / (unrelated("term") + 10)
    return float(np.log(np.clip(people, _FEWEST, _MOST)))


def _beating_strangers(names: Ints, subjects: list[Floats], seed: int) -> tuple[Ints, Floats]:
    """For pairs of teams of one name: the name, and a score whose mean is the share of such pairs
    that are one person's.

    Namesakes rank evenly among pairs of strangers, for a mean of 0. One person's teams rank near
    the top, for nearly 1.
    """
    rows = np.flatnonzero(subjects[0].any(axis=1))
    one = np.concatenate([rows[:-step] for step in range(1, _TEAM_WINDOW + 1)])
    other = np.concatenate([rows[step:] for step in range(1, _TEAM_WINDOW + 1)])
    one, other = one[names[one] == names[other]], other[names[one] == names[other]]
    decoy = np.random.default_rng(seed).permutation(other)
    strangers = names[one] != names[decoy]
    if strangers.sum() < _PRIOR_PAIRS:
        return one[:0], np.empty(0)

    def likeness(left: Ints, right: Ints) -> Floats:
        total: Floats = np.sum([cosines(rows, Pairs(left, right)) for rows in subjects], axis=0)
        return total

    chance = np.sort(likeness(one[strangers], decoy[strangers]))
    found = likeness(one, other)
    ranks = np.searchsorted(chance, found, "left") + np.searchsorted(chance, found, "right")
    return names[one], ranks / len(chance) - 1


def _among_names_as_rare(rarity: Floats, shares: Floats, weights: Floats) -> Floats:
    """The weighted mean of the shares, by a Gaussian kernel over whole steps of rarity."""
    step = rarity.round().astype(np.int64)
    steps = np.arange(step.max() + 1)
    near = np.exp(-(((steps[:, None] - steps) / _RARITY_WIDTH) ** 2) / 2)
    total, weight = (near @ np.bincount(step, values) for values in (shares * weights, weights))
    prior = (_UNSHARED + _UNSHARED_SLOPE * (steps - _USUAL_RARITY)).clip(0, 1)
    means: Floats = (total + _PRIOR_NAMES * prior) / (weight + _PRIOR_NAMES)
    return means[step]


def _shared_rarity(names: Vectors, groups: Ints, ends: Pairs) -> Floats:
    """The rarity of the rarest form of the name that both groups have signed with."""
    group, form = groups[expand(names.sizes)[0]], np.unique(names.terms, return_inverse=True)[1]
    once = np.unique(group.astype(np.int64) << 32 | form, return_index=True)[1]
    shape = (len(groups), int(form.max()) + 1)
    held = sparse.csr_array((names.weights[once], (group[once], form[once])), shape)
    shared = held[ends.left].minimum(held[ends.right]).max(axis=1).toarray()
    return np.where(shared > 0, shared, _ALIAS_RARITY)
