"""A collapsed Gibbs sampler for a Dirichlet-process mixture of multinomials (Neal's third)."""

from math import exp, lgamma, log

import numpy as np
from scipy.sparse import csr_array

from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.documents import totals_by
from onefold.toolkit.kernel import kernel

# How many clusters one chain may hold beyond those that it was given.
ROOM = 128


class ClusterChain:
    """A row of `rows` is a record's counts. `counts` and `members` describe earlier records.

    Clusters live in slots, and a slot with no members is free.
    """

    def __init__(
        self, rows: csr_array, counts: Floats, members: Ints, concentration: float, prior: float
    ) -> None:
        self.rows, self.concentration, self.prior = rows, concentration, prior
        self.counts = np.pad(counts.astype(np.float64), ((0, ROOM), (0, 0)))
        self.members = np.pad(members.astype(np.int64), (0, ROOM))
        self.labels = np.full(rows.shape[0], -1, np.int64)
        self.chances = np.zeros(rows.shape[0])

    def scatter(self, labels: Ints) -> None:
        """Start from these slots. Spare clusters die far sooner than new ones grow."""
        self.labels[:] = labels
        self.counts += totals_by(labels, self.rows, len(self.members)).toarray()
        np.add.at(self.members, labels, 1)

    def sweep(self, draws: Floats) -> None:
        """Move each record given the others. A negative draw takes the likeliest cluster."""
        _sweep(
            self.rows.indptr.astype(np.int64),
            self.rows.indices.astype(np.int64),
            self.rows.data.astype(np.float64),
            self.labels,
            self.chances,
            self.counts,
            self.counts.sum(1),
            self.members,
            self.concentration,
            self.prior,
            draws,
        )

    def climb(self) -> None:
        self.sweep(np.full(len(self.labels), -1.0))


@kernel
def _sweep(
    offsets: Ints,
    columns: Ints,
    values: Floats,
    labels: Ints,
    chances: Floats,
    counts: Floats,
    totals: Floats,
    members: Ints,
    concentration: float,
    prior: float,
    draws: Floats,
) -> None:
    """Costs the rows' entries times the clusters. The first free slot stands for a new cluster."""
    mass, weights = prior * counts.shape[1], np.zeros(len(members))
    for row in range(len(labels)):
        start, end, old = offsets[row], offsets[row + 1], labels[row]
        length = 0.0
        for i in range(start, end):
            length += values[i]
            if old >= 0:
                counts[old, columns[i]] -= values[i]
        if old >= 0:
            members[old] -= 1
            totals[old] -= length
        offered, best = False, 0
        for k in range(len(members)):
            weights[k] = -np.inf
            if members[k] or not offered:
                offered = offered or members[k] == 0
                weight = log(members[k] if members[k] else concentration)
                weight += lgamma(totals[k] + mass) - lgamma(totals[k] + mass + length)
                for i in range(start, end):
                    seen = counts[k, columns[i]] + prior
                    weight += lgamma(seen + values[i]) - lgamma(seen)
                weights[k] = weight
                if weight > weights[best]:
                    best = k
        peak, total = weights[best], 0.0
        for k in range(len(members)):
            weights[k] = exp(weights[k] - peak) if weights[k] > -np.inf else 0.0
            total += weights[k]
        left = draws[row] * total
        for k in range(len(members)):
            if 0 <= left < weights[k]:
                best = k
            left -= weights[k]
        labels[row], chances[row] = best, weights[best] / total
        members[best] += 1
        totals[best] += length
        for i in range(start, end):
            counts[best, columns[i]] += values[i]
