from itertools import combinations

import numpy as np
import pytest

from onefold.plugin.data import Pairs
from onefold.toolkit.constraints import Constraints
from onefold.toolkit.vectors import Vectors


@pytest.mark.parametrize("seed", range(20))
def test_unite_is_the_plain_greedy_rule(seed):
    draw, size = np.random.default_rng(seed).integers, 30
    variants, papers = draw(4, size=size) * (draw(3, size=size) == 0), draw(60, size=size)
    orcids = np.where(draw(5, size=size) == 0, draw(3, size=size), -1)
    meeting = {(0, 1), (0, 2), (0, 3), (1, 3)}
    constraints = Constraints(
        variants,
        Pairs.of(*zip(*sorted(meeting), strict=True)).packed(),
        orcids[:, None],
        Vectors.of(np.arange(size), papers, size),
        Pairs.of([], []),
    )

    def allowed(a, b):
        named = variants[a] == variants[b] or tuple(sorted(variants[[a, b]])) in meeting
        return named and papers[a] != papers[b] and len({*orcids[[a, b]]} - {-1}) < 2

    links, expected = Pairs.of(draw(size, size=25), draw(size, size=25)), np.arange(size)
    for ends in zip(links.left, links.right, strict=True):
        members = np.flatnonzero(np.isin(expected, expected[list(ends)]))
        if all(allowed(a, b) for a, b in combinations(members, 2)):
            expected[members] = members[0]
    assert constraints.unite(links).tolist() == expected.tolist()
    assert constraints.unite(links[10:], constraints.unite(links[:10])).tolist() == [*expected]
    every = list(combinations(range(size), 2))
    found = constraints.allow(Pairs.of(*zip(*every, strict=True)))
    assert found.tolist() == [allowed(a, b) for a, b in every]
