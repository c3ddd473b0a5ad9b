from itertools import combinations

import numpy as np
import pytest

from onefold.toolkit.ants import Colony, Solution, pareto_front


def coverage(seed, items=12):
    """Two objectives that pull apart: the share of targets covered, and cheapness."""
    random = np.random.default_rng(seed)
    covers, costs = random.random((items, 60)) < 0.2, random.random(items)
    return lambda subset: (covers[subset].any(axis=0).mean(), 1 - costs[subset].mean())


def brute_front(points):
    points = np.unique(points, axis=0)
    return {tuple(point) for point in points if (points >= point).all(axis=1).sum() == 1}


def points_of(solutions):
    return [(-len(solution.path), *solution.objectives) for solution in solutions]


@pytest.mark.parametrize("seed", range(2))
def test_finds_nearly_the_whole_front_from_under_half_of_the_subsets(seed):
    evaluate, tried = coverage(seed), []
    subsets = [np.array(s) for size in range(1, 11) for s in combinations(range(12), size)]
    front = Colony(ants=10, rounds=8, polish=1300).search(
        lambda subset: tried.append(tuple(subset)) or evaluate(subset), np.ones(12), range(1, 11), 0
    )
    truth = brute_front([(-len(s), *evaluate(s)) for s in subsets])
    assert len(truth & set(points_of(front))) >= 0.95 * len(truth)
    assert len(set(tried)) == len(tried) < len(subsets) / 2


def test_a_budget_that_allows_it_finds_the_whole_front():
    evaluate = coverage(0, items=10)
    subsets = [np.array(s) for size in range(1, 11) for s in combinations(range(10), size)]
    front = Colony(ants=2, rounds=1, polish=1024).search(evaluate, np.ones(10), range(1, 11), 0)
    assert set(points_of(front)) == brute_front([(-len(s), *evaluate(s)) for s in subsets])


def test_the_front_is_what_nothing_beats():
    random = np.random.default_rng(0)
    solutions = [
        Solution(tuple(range(random.integers(1, 4))), tuple(random.integers(6, size=2) / 5))
        for _ in range(40)
    ]
    front = points_of(pareto_front(solutions))
    assert sorted(front) == sorted(brute_front(points_of(solutions)))


@pytest.mark.parametrize("equivalent_paths", [True, False])
def test_pheromone_beats_blind_search(equivalent_paths):
    worth = np.random.default_rng(0).random(200)

    def best(alpha):
        colony = Colony(alpha=alpha, equivalent_paths=equivalent_paths)
        (found,) = colony.search(lambda subset: [worth[subset].mean()], np.ones(200), [20], 1)
        assert len(set(found.path)) == 20
        return found.objectives[0]

    assert best(2) > best(0) + 0.03


def test_first_choices_follow_the_heuristic_and_skip_its_zeros():
    colony, heuristic = Colony(ants=1, rounds=1, beta=2), np.array([1.0, 0.0, 2.0])
    taken = [colony.search(lambda s: [1], heuristic, [1], seed)[0].path[0] for seed in range(500)]
    assert np.bincount(taken) / 500 == pytest.approx([0.2, 0, 0.8], abs=0.05)
    assert colony.search(lambda s: [1], heuristic, [5], 0)[0].items.tolist() == [0, 2]
    assert colony.search(lambda s: [1], np.zeros(3), [1], 0) == []
