"""Each record's nearest neighbours within its block."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from onefold.toolkit.arrays import Floats, Ints, mix, run_starts
from onefold.toolkit.blas import serial_blas
from onefold.toolkit.neighbours import InvertedFile
from onefold.toolkit.vectors import Vectors

# The search is exact in a block of up to this many records, and linear in time beyond.
_REACH = 4096
_BUCKETS = 512


@serial_blas()
def neighbours_of(
    vectors: Floats, exact: Sequence[Vectors], blocks: Ints, count: int, seed: int
) -> Ints:
    """Nearest first, and -1 where a block runs out. The `exact` terms count beside the vectors."""
    found = np.full((len(vectors), count), -1, np.int32)
    hashed = [_hashed(view, salt) for salt, view in enumerate(exact)]
    terms = sum(hashed, sparse.csr_array((len(vectors), _BUCKETS), dtype=np.float32))
    for start, stop in pairwise([*np.flatnonzero(run_starts(blocks)), len(blocks)]):
        if stop - start > 1:
            points = np.hstack([vectors[start:stop], terms[start:stop].toarray()], dtype=np.float32)
            near = _within(points, count, seed)
            found[start:stop, : near.shape[1]] = np.where(near < 0, -1, near + start)
    return found


def _hashed(view: Vectors, salt: int) -> sparse.csr_array:
    """Signed feature hashing, which keeps dot products on average."""
    hashes = mix(np.full(len(view.terms), salt << 32, np.uint64), view.terms)
    signs = np.where(hashes >> np.uint64(63), -1, 1).astype(np.float32)
    buckets = (hashes % np.uint64(_BUCKETS)).astype(np.int32)
    shape = (len(view.sizes), _BUCKETS)
    return sparse.csr_array((view.weights * signs, buckets, view.offsets.copy()), shape)


def _within(points: Floats, count: int, seed: int) -> Ints:
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    near = InvertedFile.of(points, _REACH, seed).nearest(points, points, count + 1)
    # A record need not be first in its own list: identical ones tie with it.
    others_first = np.argsort(near == np.arange(len(near))[:, None], axis=1, kind="stable")
    return np.take_along_axis(near, others_first[:, :-1], axis=1)
