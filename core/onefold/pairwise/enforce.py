"""Makes any clusterer's answer obey decisions and rules, and changes no cluster that does."""

import numpy as np
from scipy.sparse import coo_array

from onefold.pairwise.decisions import Decisions
from onefold.plugin.data import Clusters, Pairs, ScoredPairs
from onefold.toolkit.arrays import Flags, Ints
from onefold.toolkit.components import components
from onefold.toolkit.constraints import Constraints
from onefold.toolkit.vectors import Vectors

# A record that a decision moved, but did not name, may belong on either side.
_MOVED = 0.5


def enforced(
    clusters: Clusters,
    decisions: Decisions,
    scored: ScoredPairs,
    sources: Ints | None,
    identities: Ints | None = None,
) -> Clusters:
    """Builds the clusters that decisions touch again: from the decided groups, along the
    clusterer's own joins, likeliest first, without any join that a decision or `sources` forbids.
    No cluster keeps two values, other than -1, of a column of `identities`.
    """
    labels, named = clusters.labels, decisions.group >= 0
    identities = np.empty((len(labels), 0), np.int32) if identities is None else identities
    records = np.flatnonzero(np.isin(labels, labels[named | (identities >= 0).any(axis=1)]))
    if not len(records):
        return clusters
    group, own = decisions.group[records], labels[records]
    bound = _stars(group)
    groups = _firsts(components(bound.left, bound.right, len(records)))
    joins = Pairs.joined([_likeliest_inside(scored, labels, records), _stars(own)])
    rivalries = _rivalries(group, decisions.apart, None if sources is None else sources[records])
    alike, none = np.zeros(len(records), np.int32), np.empty(0, np.int64)
    united = Constraints(alike, none, identities[records], rivalries, bound).unite(joins, groups)

    kept = np.unique(np.delete(labels, records))
    new_labels, confidence = labels.copy(), clusters.confidence.copy()
    new_labels[records] = np.setdiff1d(np.arange(len(labels)), kept)[united]
    torn = np.isin(own, own[united != united[_firsts(own)]]) & (group < 0)
    confidence[records[torn]] = np.minimum(confidence[records[torn]], _MOVED)
    confidence[records[np.concatenate([bound.left, bound.right])]] = 1
    return Clusters(new_labels, confidence)


def allowed_links(links: ScoredPairs, decisions: Decisions, identities: Ints) -> Flags:
    """Without the weaker links by which a row with no value would tie two values together."""
    size = len(identities)
    whole = Clusters(components(links.pairs.left, links.pairs.right, size), np.ones(size))
    labels = enforced(whole, decisions, links, None, identities).labels
    allowed: Flags = labels[links.pairs.left] == labels[links.pairs.right]
    return allowed


def _firsts(labels: Ints) -> Ints:
    """For each place, the first that has its label."""
    _, first, label = np.unique(labels, return_index=True, return_inverse=True)
    return first[label]


def _stars(labels: Ints) -> Pairs:
    """Pairs that connect the places with each label, other than -1."""
    pairs = Pairs.of(_firsts(labels), np.arange(len(labels)))
    return pairs[(labels >= 0) & (pairs.left != pairs.right)]


def _likeliest_inside(scored: ScoredPairs, labels: Ints, records: Ints) -> Pairs:
    """The pairs within the clusters of these records, by their places among them."""
    place = np.full(len(labels), -1)
    place[records] = np.arange(len(records))
    left, right = scored.pairs.left, scored.pairs.right
    inside = scored[(place[left] >= 0) & (labels[left] == labels[right])]
    pairs = inside.pairs[np.argsort(-inside.probability, kind="stable")]
    return Pairs.of(place[pairs.left], place[pairs.right])


def _rivalries(group: Ints, apart: Pairs, sources: Ints | None) -> Vectors:
    """A term for each "different", held by one record of either group, and for each source."""
    member = np.full(max(group.max(), apart.right.max(initial=0)) + 1, -1)
    member[group[group >= 0]] = np.flatnonzero(group >= 0)
    holders = [member[apart.left], member[apart.right]]
    terms = [np.arange(len(apart))] * 2
    for bit in range(0 if sources is None else int(sources.max()).bit_length()):
        holders.append(np.flatnonzero(np.bitwise_and(sources, 1 << bit)))  # type: ignore[arg-type]
        terms.append(np.full(len(holders[-1]), len(apart) + bit))
    holder, term = np.concatenate(holders), np.concatenate(terms)
    holder, term = holder[holder >= 0], term[holder >= 0]
    shape = (len(group), int(term.max(initial=0)) + 1)
    return Vectors.from_matrix(coo_array((np.ones(len(term)), (holder, term)), shape))
