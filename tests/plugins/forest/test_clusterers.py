from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from onefold.plugin.data import Evidence, Pairs, Records, ScoredPairs
from onefold_forest.baselines import DensityPeaks, TransitiveClosure
from onefold_forest.core_edge import CoreEdge


def evidence(edges, size, split=None, **more):
    left, right, similarity = np.array(edges, float).reshape(-1, 3).T
    return Evidence(
        Records(size, split=split), ScoredPairs(Pairs.of(left, right), similarity), **more
    )


def clusters(clusterer, edges, size):
    labels = clusterer.cluster(evidence(edges, size)).labels
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))


def clique(members, similarity=1.0):
    return [(a, b, similarity) for a, b in combinations(members, 2)]


@pytest.mark.parametrize("seed", range(5))
def test_closure_and_cores_are_networkx_components(seed):
    graph = nx.gnm_random_graph(40, 30, seed)
    edges = [(a, b, 1.0) for a, b in graph.edges]
    expected = sorted(map(sorted, nx.connected_components(graph)))
    assert clusters(TransitiveClosure(), edges, 40) == expected
    assert clusters(CoreEdge(), edges, 40) == expected


def test_a_record_joins_a_core_only_with_half_of_its_members():
    edges = [*clique(range(4)), (0, 4, 0.8), (1, 4, 0.7), (0, 5, 0.9), (1, 5, 0.4), (6, 7, 0.6)]
    assert clusters(CoreEdge(), edges, 9) == [[0, 1, 2, 3, 4], [5], [6, 7], [8]]


def test_clusters_merge_only_with_half_of_the_possible_links():
    cores = [*clique([0, 1]), *clique([2, 3]), (0, 2, 0.7)]
    assert clusters(CoreEdge(), cores, 4) == [[0, 1], [2, 3]]
    assert clusters(CoreEdge(), [*cores, (1, 3, 0.6)], 4) == [[0, 1, 2, 3]]


def test_density_peaks_part_two_crowds_that_closure_chains():
    edges = [*clique(range(4), 0.9), *clique(range(5, 9), 0.9), (3, 4, 0.7), (4, 5, 0.6)]
    assert clusters(DensityPeaks(), edges, 9) == [[0, 1, 2, 3, 4], [5, 6, 7, 8]]
    assert len(clusters(TransitiveClosure(), edges, 9)) == 1


@pytest.mark.parametrize(("cardinality", "partners"), [("auto", [1, 2, 3, 4]), ("one-to-one", [1])])
def test_links_ask_nothing_of_records_on_the_same_side(cardinality, partners):
    edges = [(0, right, 1 - right / 10) for right in range(1, 5)]
    links = CoreEdge().link(evidence(edges, 5, split=1, cardinality=cardinality))
    assert links.pairs.right.tolist() == partners


@pytest.mark.parametrize("clusterer", [CoreEdge, DensityPeaks, TransitiveClosure])
def test_confidence(clusterer):
    found = clusterer().cluster(evidence([(0, 1, 0.8), (1, 2, 0.3)], 4))
    assert found.confidence == pytest.approx([0.8, 0.8, 0.7, 1])
    assert clusters(clusterer(), [], 2) == [[0], [1]]
