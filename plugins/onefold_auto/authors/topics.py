"""Latent topics, which tell that two papers are in one area though they share no word."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.blas import serial_blas
from onefold.toolkit.points import unit_rows
from onefold.toolkit.vectors import Vectors

_MOST_TEAMS = 50_000
_POWER_ROUNDS = 4
# The mean of a few papers is mostly one person's subject, so it counts as that of this many more.
_PRIOR_PAPERS = 200


@serial_blas()
def topics_of(views: Sequence[tuple[Vectors, float]], teams: Ints, count: int, seed: int) -> Floats:
    """A unit vector for each record, or zeros if it has no text: latent semantic analysis.

    Its documents are teams, not papers, since one team's words and venues belong together.
    The broadest topics come first.
    """
    text = sparse.hstack([view.unit().matrix() * weight for view, weight in views], format="csr")
    _, team, sizes = np.unique(teams, return_inverse=True, return_counts=True)
    documents = Vectors.from_matrix(text).pooled(team, len(sizes)).matrix()
    documents = sparse.diags_array(sizes.astype(np.float32) ** 0.25) @ documents
    axes = _axes(documents[:: len(sizes) // _MOST_TEAMS + 1], count, seed)
    topics = unit_rows(text[:, : len(axes)] @ axes)
    filled = topics.any(axis=1, keepdims=True)
    return unit_rows(
        topics - filled * topics.sum(axis=0) / np.float32(filled.sum() + _PRIOR_PAPERS)
    )


def _axes(documents: sparse.csr_array, count: int, seed: int) -> Floats:
    """The leading right singular vectors, by randomised subspace iteration."""
    basis = np.random.default_rng(seed).standard_normal((documents.shape[0], count + 10), "f4")
    for _ in range(_POWER_ROUNDS):
        basis = np.linalg.qr(documents @ (documents.T @ basis))[0]
    spanned = documents.T @ basis
    squares, turn = np.linalg.eigh((spanned.T @ spanned).astype(np.float64))
    kept = np.flatnonzero(squares > 1e-4)[::-1][:count]
    axes: Floats = spanned @ (turn[:, kept] / np.sqrt(squares[kept])).astype(np.float32)
    return axes
