import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onefold.plugin.data import Evidence, Pairs, Records, ScoredPairs
from onefold_auto.clusterer import ClusterAware
from onefold_auto.competition import compete


def evidence(probability, candidates):
    """With a judge that averages a full matrix."""

    def judge(pairs, offsets):
        return np.add.reduceat(probability[pairs.left, pairs.right], offsets[:-1]) / np.diff(
            offsets
        )

    pairs = Pairs.of(*np.array(candidates, int).reshape(-1, 2).T)
    scored = ScoredPairs(pairs, probability[pairs.left, pairs.right])
    return Evidence(Records(len(probability)), scored, judge)


def groups(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.randoms(use_true_random=False))
def test_consistent_evidence_gives_the_connected_components(entities, random):
    same = np.equal.outer(entities, entities)
    found = [p for p in itertools.combinations(range(len(same)), 2) if random.random() < 0.3]
    graph = nx.empty_graph(len(same))
    graph.add_edges_from(pair for pair in found if same[pair])
    labels = ClusterAware().cluster(evidence(np.where(same, 0.95, 0.05), found)).labels
    assert groups(labels) == set(map(frozenset, nx.connected_components(graph)))


def test_a_chain_of_likely_pairs_is_not_one_cluster():
    gaps = np.abs(np.subtract.outer(range(30), range(30)))
    chain = evidence(np.where(gaps == 1, 0.9, 0.01), list(itertools.pairwise(range(30))))
    assert max(map(len, groups(ClusterAware().cluster(chain).labels))) == 2


def test_a_record_between_two_groups_has_half_the_confidence():
    probability = np.array([[1, 0.999, 0], [0, 1, 0.998], [0, 0, 1]])
    clusters = ClusterAware().cluster(evidence(probability, [(0, 1), (1, 2)]))
    assert groups(clusters.labels) == {frozenset({0, 1}), frozenset({2})}
    assert clusters.confidence[:2] == pytest.approx([1, 0.5], abs=0.01)


@given(st.lists(st.floats(0.05, 0.95), min_size=4, max_size=4))
def test_competition_gives_the_exact_marginals_on_a_tree(probability):
    edges, odds = (
        [(0, 3), (0, 4), (1, 4), (2, 4)],
        np.array(probability) / np.subtract(1, probability),
    )
    weights = {
        chosen: odds[list(chosen)].prod()
        for size in range(3)
        for chosen in itertools.combinations(range(4), size)
        if len({end for i in chosen for end in edges[i]}) == 2 * size
    }
    exact = [sum(w for c, w in weights.items() if i in c) / sum(weights.values()) for i in range(4)]
    scored = ScoredPairs(Pairs.of(*zip(*edges, strict=True)), np.array(probability))
    assert compete(scored, "one-to-one") == pytest.approx(exact, abs=1e-4)
