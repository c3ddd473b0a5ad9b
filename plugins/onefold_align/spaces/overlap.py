"""Words that both sides have. Where partners share them, they say more than any learned space."""

import numpy as np
from scipy import sparse

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Floats, Ints, expand
from onefold.toolkit.points import Points, unit_rows
from onefold.toolkit.spaces import Spaces
from onefold.toolkit.vectors import Vectors

# The share of anchors that must have more in common with their partner than with a stranger.
_TELLING = 0.7
# A search reads this many postings for each object, those of its rarest terms.
_POSTINGS = 4000
_QUERIES = 512


def partners_overlap(spaces: Spaces) -> bool:
    """Whether the sides are sparse vectors over the same terms, as two texts are."""
    left, right = spaces.sides
    if not (left.is_sparse and right.is_sparse and left.width == right.width):
        return False
    words, anchors = joined_words(left, right), np.arange(spaces.anchors)
    partner, stranger = (
        np.nan_to_num(words.dots(anchors, len(left) + np.roll(anchors, shift))) for shift in (0, 1)
    )
    return bool(np.mean(partner > stranger) > _TELLING)


def joined_words(left: Points, right: Points) -> Vectors:
    """A unit row for each record: the left side's, then the right's."""
    rows = sparse.vstack([sparse.csr_array(side.matrix) for side in (left, right)], "csr")
    return Vectors.from_matrix(unit_rows(rows))


def overlap_signs(words: Vectors, pairs: Pairs) -> list[Floats]:
    cosines = np.nan_to_num(words.dots(pairs.left, pairs.right)).clip(0)
    return [cosines, np.sqrt(cosines)]


def most_overlapping(words: Vectors, asking: Ints, offered: Ints, count: int) -> tuple[Ints, Ints]:
    """Places in `asking` and in `offered`: for each of the first, the `count` that share most of
    its rare terms. The work for each is bounded."""
    matrix = words.matrix()
    postings = matrix[offered].T.tocsr()
    lengths, found = np.diff(postings.indptr), [np.empty((2, 0), np.int64)]
    for start in range(0, len(asking), _QUERIES):
        queries = matrix[asking[start : start + _QUERIES]]
        costs = lengths[queries.indices]
        queries.data[_running_totals(queries, costs, costs) > _POSTINGS] = 0
        queries.eliminate_zeros()
        scores = queries @ postings
        best = _running_totals(scores, -scores.data, np.ones(scores.nnz, np.int64)) <= count
        found.append(np.stack([start + expand(np.diff(scores.indptr))[0], scores.indices])[:, best])
    rows, columns = np.hstack(found)
    return rows, columns


def _running_totals(rows: sparse.csr_array, keys: Floats | Ints, amounts: Ints) -> Ints:
    """For each entry, the sum of the amounts in its row up to it, in the order of the keys."""
    row = expand(np.diff(rows.indptr))[0]
    order = np.lexsort((keys, row))
    sums, totals = np.append(0, np.cumsum(amounts[order])), np.empty(len(row), np.int64)
    totals[order] = sums[1:] - sums[rows.indptr[row]]
    return totals
