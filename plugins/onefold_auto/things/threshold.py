"""Where a table's points divide the matches from the near misses."""

import numpy as np

from onefold.plugin.data import Training
from onefold.toolkit.arrays import Flags, Floats
from onefold_auto.things.priors import LOG_ODDS_PER_POINT, USUAL_MATCH

# The points by which a gap may draw the threshold.
_REACH = 4


def threshold_for(training: Training, points: Floats, belief: Floats) -> float:
    """From how alike the believed matches are, how many records have one, and any gap nearby."""
    usual = float(((points * belief).sum() + 5 * (USUAL_MATCH + 2)) / (belief.sum() + 5))
    expected = (usual - USUAL_MATCH) / 2 - _prevalence(training, belief)
    return _gap_near(expected, usual, points[_contenders(training, points)])


def _prevalence(training: Training, belief: Floats) -> float:
    """The points that every pair gains, or loses, from how many records have a match.

    Within one table the gain is small, since a catalogue of variants looks full of matches too.
    Between two, competition stops that, and tables that match throughout can take weak links.
    """
    records = training.records
    best = training.pairs.highest(belief, len(records))
    # A sample holds all the pairs of the first records, and only some of the others'.
    whole = round(len(records) / training.weight / 2) if training.weight > 1 else len(records)
    if records.split is None:
        share = (best[:whole].sum() + 1) / (whole + 3)
        return float(np.clip(np.log(share / (1 - share)), -5, 0.5))
    sides = np.split(best, [records.split])
    shares = [float(side.sum() * training.weight + 1) / (len(side) + 3) for side in sides]
    fewer, more = sorted(min(share, 0.995) for share in shares)
    return float(max(np.log(more / (1 - more) / (1 - fewer)) / LOG_ODDS_PER_POINT, -1))


def _contenders(training: Training, points: Floats) -> Flags:
    """In a link, the pairs that are some record's best, since competition settles the others."""
    if training.records.split is None:
        return np.ones(len(points), bool)
    pairs = training.pairs
    best = pairs.highest(points, len(training.records), -np.inf)
    leading: Flags = points >= np.minimum(best[pairs.left], best[pairs.right])
    return leading


def _gap_near(expected: float, usual: float, points: Floats) -> float:
    """The threshold near the expected one that has fewest pairs on it, for those on both sides."""
    counts, edges = np.histogram(points, 400, (-50, 50))
    middles = (edges[1:] + edges[:-1]) / 2
    choices = np.arange(expected - 3, max(usual - 1.5, expected) + 0.01, 0.25)[:, None]
    density = (np.exp(-0.5 * (choices - middles) ** 2) * counts).sum(axis=1) / np.sqrt(2 * np.pi)
    above = ((middles > choices) * counts).sum(axis=1)
    balance = above * (1 - above / max(float(counts.sum()), 1))
    cost = (
        np.log((density + 0.5) / (balance + 2)) + 0.5 * ((choices[:, 0] - expected) / _REACH) ** 2
    )
    return float(choices[cost.argmin(), 0])
