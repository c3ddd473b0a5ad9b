"""Finds the rows that share the rarest terms with a query, at a bounded cost for each query."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from onefold.index.snapshot import Snapshot
from onefold.plugin.frozen import Postings
from onefold.toolkit.arrays import Flags, Floats, Ints, offsets_of, run_starts
from onefold.toolkit.idf import smooth_idf
from onefold.toolkit.kernel import kernel

# Of a list that is too long, so many rows are read. They lead to a large entity, all of whose
# terms are common.
_HEAD = 8
_LARGEST_BUDGET = 50_000


@dataclass(frozen=True)
class Effort:
    """A query reads its shortest lists, up to a `budget` of postings or `stretch` times its
    shortest one, and keeps the best `count` rows."""

    count: int
    budget: int
    stretch: int = 0


def nearest(
    snapshot: Snapshot, postings: Iterable[Postings], own_rows: Ints, effort: Effort
) -> tuple[Ints, Ints]:
    """Queries and their rows, best first. The snapshot holds the queries too, as `own_rows`."""
    parts = list(postings)
    query = np.concatenate([part.record for part in parts])
    lists = snapshot.lists(np.concatenate([part.term for part in parts]))
    size = np.sum([some.size for some in lists], axis=0)
    order = np.argsort(query << 32 | size)
    order = order[size[order] > 1]
    query, size = query[order], size[order]
    whole = _within_budget(query, size, effort)
    sizes = np.array([np.where(whole, s.size[order], s.size[order].clip(max=_HEAD)) for s in lists])
    rows = np.concatenate([some[order].rows(own) for some, own in zip(lists, sizes, strict=True)])
    found = np.full((len(own_rows), effort.count), -1, np.int32)
    _best(
        rows,
        offsets_of(sizes.ravel()),
        offsets_of(np.bincount(query, minlength=len(own_rows))),
        smooth_idf(size, snapshot.end),
        ~snapshot.dead[rows],
        own_rows.astype(np.int64),
        found,
    )
    query, rank = np.nonzero(found >= 0)
    return query, found[query, rank]


def _within_budget(query: Ints, size: Ints, effort: Effort) -> Flags:
    starts = run_starts(query)
    first, spent = np.flatnonzero(starts)[np.cumsum(starts) - 1], offsets_of(size)
    budget = (effort.stretch * size[first]).clip(effort.budget, _LARGEST_BUDGET)
    within: Flags = spent[1:] - spent[first] <= budget
    return within


@kernel
def _best(
    rows: Ints, offsets: Ints, terms: Ints, weights: Floats, alive: Flags, own: Ints, found: Ints
) -> None:
    """Adds up each query's weights by row in a small hash table, and keeps the highest sums.

    Query `q` has the terms from `terms[q]`, and `offsets` place each segment's list of each term.
    """
    count = len(weights)
    for query in range(len(found)):
        total = 0
        for base in range(0, len(offsets) - 1, max(count, 1)):
            total += offsets[base + terms[query + 1]] - offsets[base + terms[query]]
        slots = 2 * total + 1
        held, sums = np.full(slots, -1, np.int32), np.zeros(slots)
        for base in range(0, len(offsets) - 1, max(count, 1)):
            for term in range(terms[query], terms[query + 1]):
                for place in range(offsets[base + term], offsets[base + term + 1]):
                    row = rows[place]
                    slot = (row * 0x9E3779B1 & 0xFFFFFFFF) * slots >> 32
                    while held[slot] >= 0 and held[slot] != row:
                        slot = slot + 1 if slot + 1 < slots else 0
                    held[slot] = row
                    sums[slot] += weights[term] * (alive[place] and row != own[query])
        _keep_highest(held, sums, found[query])


@kernel
def _keep_highest(rows: Ints, sums: Floats, best: Ints) -> None:
    """An insertion sort of the few positive sums that make the list."""
    scores = np.zeros(len(best))
    for slot in range(len(rows)):
        if sums[slot] > scores[-1]:
            place = len(best) - 1
            while place > 0 and sums[slot] > scores[place - 1]:
                best[place], scores[place] = best[place - 1], scores[place - 1]
                place -= 1
            best[place], scores[place] = rows[slot], sums[slot]
