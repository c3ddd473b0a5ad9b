import numpy as np
import polars as pl

from onefold.plugin.data import Pairs, ScoredPairs
from onefold_api.review.questions import for_clusters, for_links, unsettled


def scored(edges):
    left, right = zip(*edges, strict=True)
    return ScoredPairs(Pairs.of(left, right), np.array([*edges.values()]))


def questions(cluster, edges):
    def score(one, other):
        return np.array([edges.get((min(p), max(p)), 0) for p in zip(one, other, strict=True)])

    return for_clusters(np.array(cluster), scored(edges), score)


def answers(*rows):
    schema = {"one": pl.Int32, "other": pl.Int32, "match": pl.Boolean}
    return pl.DataFrame(rows, schema, orient="row")


def test_two_large_clusters_get_one_question_before_two_rows_do():
    between = {(0, 2): 0.3, (0, 3): 0.4, (1, 2): 0.3, (1, 3): 0.3}
    found = questions([0, 0, 1, 1, 2, 3], {(0, 1): 1, (2, 3): 1, (4, 5): 0.45, **between})
    assert found.select("one", "other", "stake").rows() == [(0, 3, 4), (4, 5, 1)]


def test_a_cluster_is_questioned_across_its_seam():
    halves = {(0, 1): 1, (0, 2): 1, (1, 2): 1, (3, 4): 1}
    seam = {(one, other): 0.6 for one in (0, 1, 2) for other in (3, 4)}
    assert questions([0] * 5, halves | seam).select("one", "other", "stake").rows() == [(0, 3, 6)]


def test_what_follows_from_the_answers_is_not_asked():
    cluster = np.arange(4)
    found = questions(cluster, {(a, b): 0.4 for b in range(4) for a in range(b)})
    left = unsettled(found, cluster, answers((0, 1, True), (1, 2, False), (2, 3, None)))
    assert left.select("one", "other").rows() == [(0, 3), (1, 3)]


def test_a_pair_whose_rows_have_sure_partners_is_not_worth_asking():
    links = {(0, 3): 0.99, (1, 4): 0.7}
    found = for_links(scored(links), scored(links | {(2, 3): 0.45, (2, 5): 0.4}))
    assert found.select("one", "other").rows() == [(2, 5), (1, 4), (0, 3), (2, 3)]
