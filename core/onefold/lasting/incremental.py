"""Which records an incremental run must compare, and which clusters it may leave as they were."""

from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from onefold.lasting.previous import History, Previous
from onefold.plugin.data import Clusters, Pairs, Records
from onefold.plugin.stages import Blocker
from onefold.plugin.state import Stored
from onefold.toolkit.arrays import Flags, Floats, Ints, expand, run_starts

# In a reopened cluster, each record meets this many of the next.
_PARTNERS = 30


@runtime_checkable
class Focusing(Protocol):
    """A blocker that saves work when only the pairs of some records are wanted."""

    def candidates_of(self, records: Records, index: int, wanted: Flags) -> Pairs: ...


@dataclass(frozen=True)
class Standing(Stored):
    """By record: its previous `cluster`, counted densely from 0, or -1; its `confidence` there;
    and whether it is `fresh`, and so has to be compared. `shaken` are the clusters that lost a
    row, or had one change."""

    cluster: Ints
    confidence: Floats
    fresh: Flags
    shaken: Flags

    @classmethod
    def of(cls, history: History, previous: Previous, record_of_row: Ints, decided: Flags) -> Self:
        """The `decided` rows count as changed, since their answers may be new."""
        size, dense = record_of_row.max() + 1, _dense(previous.cluster)
        confidence = history.carried(previous.confidence, np.nan)
        settled = history.unchanged & ~decided & (confidence >= 0) & (confidence <= 1)
        record, own = record_of_row[settled], dense[history.row[settled]]
        cluster, lowest = np.full(size, -1, np.int32), np.ones(size)
        np.maximum.at(cluster, record, own)
        np.minimum.at(lowest, record, confidence[settled])
        fresh = np.zeros(size, bool)
        fresh[record_of_row[~settled]] = fresh[record[cluster[record] != own]] = True
        sizes = np.bincount(dense)
        shaken = np.bincount(own[~fresh[record]], minlength=len(sizes)) < sizes
        return cls(cluster, lowest, fresh, shaken)

    def candidates(self, blocker: Blocker, records: Records, index: int) -> Pairs:
        if isinstance(blocker, Focusing):
            found = blocker.candidates_of(records, index, self.fresh)
        else:
            found = blocker.candidates(records, index)
        return found[self.fresh[found.left] | self.fresh[found.right]]

    def reopened(self, likely: Pairs) -> Flags:
        """The fresh records, and all those of a cluster that is shaken or that one may join."""
        touched = np.append(self.shaken, False)
        touched[self.cluster[likely.left]] = touched[self.cluster[likely.right]] = True
        reopened: Flags = self.fresh | touched[self.cluster]
        return reopened

    def inside(self, reopened: Flags) -> Pairs:
        """The pairs within the reopened clusters."""
        records = np.flatnonzero(reopened & (self.cluster >= 0))
        records = records[np.argsort(self.cluster[records], kind="stable")]
        starts = run_starts(self.cluster[records])
        ends = np.append(np.flatnonzero(starts)[1:], len(records))[np.cumsum(starts) - 1]
        one, step = expand(np.minimum(ends - np.arange(len(records)) - 1, _PARTNERS))
        return Pairs.of(records[one], records[one + step + 1]).distinct()

    def completed(self, clusters: Clusters, reopened: Flags) -> Clusters:
        """Today's clusters for the reopened records, and the previous ones for the rest."""
        return Clusters(
            np.where(reopened, clusters.labels, self.cluster + len(reopened)),
            np.where(reopened, clusters.confidence, self.confidence),
        )


def _dense(ids: Ints) -> Ints:
    """Small numbers that tell the ids apart, as the ids themselves usually are."""
    small = ids.max(initial=0) <= 4 * len(ids)
    return (ids if small else np.unique(ids, return_inverse=True)[1]).astype(np.int32)
