"""Clusters without chaining, and links under competition."""

import numpy as np
from pydantic import Field as Option

from onefold.plugin.data import Clusters, Evidence, Pairs, ScoredPairs, single_partners
from onefold.plugin.stages import Clusterer, StageOptions
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.matching import greedy_matching
from onefold_auto.competition import compete
from onefold_auto.merging import merge


class ClusterAware(Clusterer):
    """Merges the likeliest groups first, and asks the matcher again about each merged group.

    So two groups join on all their members' evidence, and never on one pair's.
    """

    gives = Clusterer.gives | {"separate sources"}
    by_component = True

    class Options(StageOptions):
        threshold: float = Option(0.5, gt=0, lt=1, description="The probability a match needs.")

    def cluster(self, evidence: Evidence) -> Clusters:
        scored, size, judge = evidence.scored, len(evidence.records), evidence.judge
        # Only records in some pair take part, so a shard costs as much as it holds.
        active = scored.pairs.records(size)
        place = np.empty(size, np.int32)
        place[active] = np.arange(len(active))
        pairs = Pairs(place[scored.pairs.left], place[scored.pairs.right])

        def judge_active(between: Pairs, offsets: Ints) -> Floats:
            assert judge is not None
            return judge(Pairs(active[between.left], active[between.right]), offsets)

        found = merge(
            ScoredPairs(pairs, scored.probability),
            np.zeros(len(active), int) if evidence.sources is None else evidence.sources[active],
            judge_active if judge else None,
            self.options.threshold,
        )
        clusters = Clusters(np.arange(size, dtype=np.int32), np.ones(size))
        clusters.labels[active], clusters.confidence[active] = (
            active[found.labels],
            found.confidence,
        )
        return clusters

    def link(self, evidence: Evidence) -> ScoredPairs:
        scored, threshold = evidence.scored, self.options.threshold
        contested = ScoredPairs(scored.pairs, compete(scored, evidence.cardinality))
        one_left, one_right = single_partners(evidence.cardinality)
        if not (one_left or one_right):
            return contested[contested.probability >= threshold]
        # Rivals may split a sure link between them, and still one of them has to get it.
        likely = contested[scored.probability >= threshold]
        size = len(evidence.records)
        unshared = size + np.arange(len(likely))
        ends = Pairs.of(
            likely.pairs.left if one_right else unshared,
            likely.pairs.right if one_left else unshared,
        )
        return likely[greedy_matching(ends, likely.probability, size + len(likely))]
