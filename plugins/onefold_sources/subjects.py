"""The default clusterer for sources: propose small groups, then merge those of one subject."""

from typing import Any

import numpy as np
import polars as pl
from pydantic import Field
from scipy.sparse import csr_array, diags_array, vstack

from onefold.plugin.data import Clusters, Features
from onefold.plugin.stages import StageOptions
from onefold.toolkit.arrays import Flags, Ints, expand
from onefold.toolkit.checks import require, require_array
from onefold.toolkit.documents import SparseRows, aligned, require_names, tf_idf
from onefold.toolkit.placing import Adopter
from onefold_sources.centres import Overlaps, nearest, unit
from onefold_sources.neighbours import communities

# Groups are proposed from this many records at a time: first any, then those that fit worst.
SAMPLE = 1500
ROUNDS = 6
SETTLING = 3
# So many records with so high a cosine count once when the first groups are proposed.
MANY_COPIES, NEAR_COPY = 8, 0.9
# A record fits badly under this share of the usual cosine to its centre.
MISFIT = 0.2
# How many members of each cluster a model keeps.
EXEMPLARS = 200
# The gap in cosine at which one cluster is e times as likely as another.
SOFTNESS = 0.04
# A small group beside a large one is more often its fringe than a subject of its own.
# Sizes are counted as if there were this many records at most.
FRINGE, FRINGE_SCALE = 2, 400
# Under TF-IDF, two groups of one subject are about this much less alike.
WEIGHTED_LIKENESS = 0.45
# A group under this share of the usual cohesion is leftovers of several subjects, and is split.
LOOSE = 0.6
# A term that only one record has can match nothing, and counts for this much.
UNSHARED = 0.5


class Subjects(Adopter):
    """Communities of similar forms, merged until no two share a subject."""

    class Options(StageOptions):
        likeness: float = Field(0.73, gt=0, description="Groups this alike are one subject.")
        least: float = Field(0.08, gt=0, le=1, description="Below this cosine a form stays alone.")

    def __init__(self, seed: int = 0, **options: Any) -> None:
        super().__init__(seed, **options)
        self.terms = pl.Series("term", [], pl.String)
        self.exemplars = SparseRows.of(csr_array((0, 0)))
        self.labels: Ints = np.empty(0, np.int64)

    def validate(self) -> None:
        require_names(self.terms)
        require_array(self.labels, np.int64, (None,), (0, len(self.labels) - 1))
        require(np.bincount(self.labels).all(), "a cluster is empty")
        self.exemplars.check(len(self.labels), len(self.terms))

    def place(self, features: Features) -> Clusters:
        rows, terms = aligned(features, self.terms)
        rows = vstack([self.exemplars.matrix(len(terms)), rows], "csr", np.float64)
        labels = np.append(self.labels, np.full(len(features), -1))
        new = labels < 0
        holders = np.bincount(rows.indices, minlength=rows.shape[1])
        plain = unit(rows @ diags_array(np.where(holders > 1, 1, UNSHARED)))
        weighted = tf_idf(plain)
        labels = self._search(plain, weighted, labels)
        labels = self._settled(plain, weighted, labels, new)
        labels = _renumbered(labels, int(self.labels.max(initial=-1)) + 1)
        _, cosine, weight = nearest(weighted, labels, SOFTNESS)
        alone = self.options.least / SOFTNESS
        chosen = np.where(labels < 0, alone, cosine / SOFTNESS)
        confidence = np.exp(chosen - np.logaddexp(weight, alone))
        self._remember(rows, terms, labels)
        return Clusters(labels[new], confidence[new])

    def adopt(self, features: Features, labels: Ints) -> None:
        self._remember(*aligned(features, self.terms.clear()), labels)

    def _search(self, plain: csr_array, weighted: csr_array, labels: Ints) -> Ints:
        """Label samples in turn, until all the rest fit some cluster."""
        random, waiting = np.random.default_rng(self.seed), labels < 0
        candidates = np.flatnonzero(waiting)
        for turn in range(ROUNDS):
            sample = np.sort(random.permutation(candidates)[:SAMPLE])
            copied = sample[:0]
            if turn == 0:
                # Copies of one site's page would be a community, and set the usual cohesion.
                copies = (plain[sample] @ plain[sample].T).toarray() > NEAR_COPY
                copies = np.triu(copies & (copies.sum(axis=0) >= MANY_COPIES), 1)
                sample, copied = sample[~copies.any(axis=0)], sample[copies.any(axis=1)]
            known, waiting[sample] = int(labels.max()) + 1, False
            labels[sample] = known + communities(weighted[sample], self.seed)
            active = np.flatnonzero(labels >= 0)
            views, moving = (plain[active], weighted[active]), np.isin(active, sample)
            groups = _renumbered(self._settled(*views, labels[active], moving), known)
            labels[active] = self._settled(*views, self._split(*views, groups, known), moving)
            labels = _renumbered(labels, known)
            waiting[copied] = labels[copied] < 0
            candidates = np.flatnonzero(waiting & _misfits(weighted, labels))
            if not len(candidates):
                break
        return labels

    def _split(self, plain: csr_array, weighted: csr_array, labels: Ints, known: int) -> Ints:
        """Propose groups again within each loose new one, by what is rare there."""
        overlaps, labels = Overlaps.of(weighted, labels), labels.copy()
        loose = overlaps.cohesion() < LOOSE * overlaps.usual_cohesion()
        for label in known + np.flatnonzero(loose[known:]):
            members = np.flatnonzero(labels == label)
            labels[members] = labels.max() + 1 + communities(tf_idf(plain[members]), self.seed)
        return labels

    def _settled(self, plain: csr_array, weighted: csr_array, labels: Ints, moving: Flags) -> Ints:
        known = int(labels[~moving].max(initial=-1)) + 1
        for _ in range(SETTLING):
            before = labels
            for _ in range(3):
                labels = self._moved(weighted, labels, moving)
            labels = self._merged(plain, weighted, _renumbered(labels, known), known)
            if (labels == before).all():
                break
        return labels

    def _moved(self, weighted: csr_array, labels: Ints, moving: Flags) -> Ints:
        best, cosine, _ = nearest(weighted, labels, SOFTNESS)
        return np.where(moving, np.where(cosine < self.options.least, -1, best), labels)

    def _merged(self, plain: csr_array, weighted: csr_array, labels: Ints, known: int) -> Ints:
        """Merge the likest two groups while they are alike. Known clusters stay apart.

        Likeness is the mean cosine between two groups over the usual one within a group. A group's
        own cohesion would keep the copies of a template from the rest of their subject.

        Both views must agree. TF-IDF hides what all the forms of a subject share when there are
        few subjects, and plain weights are swayed by words that every form has.
        """
        views, labels = (Overlaps.of(plain, labels), Overlaps.of(weighted, labels)), labels.copy()
        usual = views[0].usual_cohesion(), views[1].usual_cohesion() * WEIGHTED_LIKENESS
        for _ in range(known, len(views[0].sizes)):
            scale = 1 / np.maximum(views[0].sizes / max(1, len(labels) / FRINGE_SCALE), 2)
            likeness = np.minimum(views[0].means() / usual[0], views[1].means() / usual[1])
            likeness = np.triu(likeness * (1 + FRINGE * abs(scale[:, None] - scale)), 1)
            likeness[:, :known] = 0
            kept, gone = divmod(int(likeness.argmax()), len(scale))
            if likeness[kept, gone] < self.options.likeness:
                break
            for view in views:
                view.merge(kept, gone)
            labels[labels == gone] = kept
        return labels

    def _remember(self, rows: csr_array, terms: pl.Series, labels: Ints) -> None:
        order = np.argsort(labels, kind="stable")[(labels < 0).sum() :]
        kept = order[expand(np.bincount(labels[order]))[1] < EXEMPLARS]
        used = np.unique(rows[kept].indices)
        self.terms, self.labels = terms[used], labels[kept]
        self.exemplars = SparseRows.of(rows[kept][:, used])


def _misfits(weighted: csr_array, labels: Ints) -> Flags:
    """Rows far less near to their nearest centre than its members are."""
    if labels.max() < 0:
        return np.ones(len(labels), bool)
    best, cosine, _ = nearest(weighted, labels, SOFTNESS)
    return cosine < MISFIT * np.sqrt(Overlaps.of(weighted, labels).cohesion())[best]


def _renumbered(labels: Ints, known: int) -> Ints:
    """Close the gaps among the new labels, and drop those of one record."""
    lasting = np.bincount(labels + 1, minlength=known + 1) > 1
    lasting[: known + 1] = True
    return np.where(lasting, np.cumsum(lasting) - 2, -1)[labels + 1]
