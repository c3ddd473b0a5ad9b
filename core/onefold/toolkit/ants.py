"""A graph-based, multi-objective ant system that searches for the best subsets of some items.

An ant takes one item at each step, and edge (j, i) is "take item i at step j". Each objective
has its own pheromone on the edges. All objectives are maximised and should run from 0 to 1.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onefold.toolkit.arrays import Floats, Ints

Evaluate = Callable[[Ints], Sequence[float]]


class Solution(NamedTuple):
    """`path` is the items in the order in which an ant took them."""

    path: tuple[int, ...]
    objectives: tuple[float, ...]

    @property
    def items(self) -> Ints:
        return np.sort(self.path)


@dataclass(frozen=True)
class Colony:
    """An edge is taken with probability proportional to pheromone^alpha * heuristic^beta.

    Each round, a share `rho` of the pheromone evaporates, and the archive lays up to `tau0`.
    With `equivalent_paths` it is laid on every ordering of a subset, and a round then costs
    O(ants * items) beside the evaluations; without, O(ants * items * size).
    `polish` is how many further subsets a local search around the front may evaluate.
    """

    ants: int = 30
    rounds: int = 20
    alpha: float = 2.0
    beta: float = 1.0
    rho: float = 0.2
    tau0: float = 100.0
    equivalent_paths: bool = True
    polish: int = 0

    def search(
        self, evaluate: Evaluate, heuristic: Floats, sizes: Iterable[int], seed: int
    ) -> list[Solution]:
        """The Pareto front over the objectives and smallness, smallest subsets first.

        `evaluate` gets a subset's sorted items, once for each subset. An item whose heuristic is
        0 is never taken, and a size above the number of the others is lowered to it.
        """
        usable = np.flatnonzero(heuristic > 0)
        allowed = sorted({min(size, len(usable)) for size in sizes} - {0})
        tried, random = _Tried(evaluate), np.random.default_rng(seed)
        appeal = np.full(len(heuristic), -np.inf)
        appeal[usable] = self.beta * np.log(heuristic[usable])
        for size in allowed:
            self._forage(tried, appeal, size, random)
        _polish(tried, usable.tolist(), allowed, len(tried.seen) + self.polish)
        return pareto_front([Solution(*seen) for seen in tried.seen.items()])

    def _forage(
        self, tried: _Tried, appeal: Floats, size: int, random: np.random.Generator
    ) -> None:
        steps = 1 if self.equivalent_paths else size
        trails = np.full((1, steps, len(appeal)), self.tau0)
        archive: list[Solution] = []
        for _ in range(self.rounds):
            # Each ant weighs the objectives its own way, which spreads the ants along the front.
            blends = random.dirichlet(np.ones(len(trails)), self.ants)
            walks = (
                _walk(self.alpha * np.log(np.tensordot(blend, trails, 1)) + appeal, size, random)
                for blend in blends
            )
            archive = pareto_front([*archive, *map(tried.solution, walks)])
            trails = (1 - self.rho) * trails + self._deposit(archive, steps, len(appeal))
            trails = np.maximum(trails, 1e-3 * self.tau0)

    def _deposit(self, archive: Sequence[Solution], steps: int, items: int) -> Floats:
        laid = np.zeros((len(archive[0].objectives), steps, items))
        for path, objectives in archive:
            laid[:, np.arange(len(path)) % steps, path] += np.maximum(objectives, 0)[:, None]
        return laid * self.tau0 / len(archive)


def pareto_front(solutions: Sequence[Solution]) -> list[Solution]:
    """Those that no other equals or beats in every objective and in size; of ties, the first."""
    points = np.array([(-len(path), *objectives) for path, objectives in solutions])
    left = np.lexsort(-points.T[::-1]) if solutions else np.empty(0, int)
    front = []
    while len(left):
        front.append(solutions[left[0]])
        left = left[(points[left] > points[left[0]]).any(axis=1)]
    return front


class _Tried:
    def __init__(self, evaluate: Evaluate) -> None:
        self.evaluate = evaluate
        self.seen: dict[tuple[int, ...], tuple[float, ...]] = {}

    def solution(self, path: tuple[int, ...]) -> Solution:
        if (subset := tuple(sorted(path))) not in self.seen:
            self.seen[subset] = tuple(map(float, self.evaluate(np.array(subset))))
        return Solution(path, self.seen[subset])


def _walk(log_weights: Floats, size: int, random: np.random.Generator) -> tuple[int, ...]:
    """Draw without replacement: the largest log weight plus Gumbel noise is a weighted draw."""
    keys = log_weights + random.gumbel(size=log_weights.shape)
    if len(keys) == 1:
        return tuple(np.argsort(-keys[0])[:size].tolist())
    path: list[int] = []
    for step in keys:
        step[path] = -np.inf
        path.append(int(step.argmax()))
    return tuple(path)


def _polish(tried: _Tried, items: list[int], sizes: list[int], budget: int) -> None:
    """Pareto local search: try the neighbours of the best subsets whose neighbours are untried."""
    visited: set[tuple[int, ...]] = set()
    while len(tried.seen) < budget:
        layer = pareto_front(
            [Solution(*seen) for seen in tried.seen.items() if seen[0] not in visited]
        )
        if not layer:
            return
        visited.update(solution.path for solution in layer)
        for path in (path for solution in layer for path in _neighbours(solution.path, items)):
            if len(path) in sizes and len(tried.seen) < budget:
                tried.solution(path)


def _neighbours(path: tuple[int, ...], items: list[int]) -> Iterator[tuple[int, ...]]:
    """The subsets with one item dropped, added or swapped."""
    spare = sorted(set(items) - set(path))
    fewer = [path[:place] + path[place + 1 :] for place in range(len(path))]
    yield from fewer
    yield from ((*base, item) for base in (path, *fewer) for item in spare)
