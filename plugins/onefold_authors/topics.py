"""Latent topics, which tell that two papers are in one area though they share no word.

They are learned from teams, not from papers, since one team's words and venues belong together.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from onefold.plugin.data import Pairs
from onefold.toolkit.arrays import Floats, Ints
from onefold.toolkit.blas import serial_blas
from onefold.toolkit.points import unit_rows
from onefold.toolkit.vectors import Vectors

# Terms of some kind, and how much that kind counts.
Views = Sequence[tuple[Vectors, float]]

_MOST_TEAMS = 50_000
_WORDS, _CONTEXTS = 3000, 1000
# A word in fewer papers than this has a less certain meaning, and counts for less.
_FAMILIAR = 10
_POWER_ROUNDS = 4
_BATCH = 50_000
# The mean of a few papers is mostly one person's subject, so it counts as that of this many more.
_PRIOR_PAPERS = 200


@serial_blas()
def topics_of(views: Views, teams: Ints, count: int, seed: int) -> Floats:
    """A vector for each record, by latent semantic analysis. The broadest topics come first."""
    text = _side_by_side(views)
    _, team, sizes = np.unique(teams, return_inverse=True, return_counts=True)
    documents = Vectors.from_matrix(text).pooled(team, len(sizes)).matrix()
    documents = sparse.diags_array(sizes.astype(np.float32) ** 0.25) @ documents
    axes = _axes(documents[:: len(sizes) // _MOST_TEAMS + 1], count, seed)
    return centred(text[:, : len(axes)] @ axes)


@serial_blas()
def meanings_of(views: Views, teams: Ints, count: int, seed: int) -> Floats:
    """A vector for each record: the sum of its words' vectors, which factor the positive
    pointwise mutual information between common words in one team's papers."""
    text = _side_by_side(views)
    holders = np.bincount(text.indices, minlength=text.shape[1])
    common = np.argsort(-holders, kind="stable")[:_WORDS]
    text = text[:, common]
    used = (membership(teams) @ (text > 0)).sqrt()
    # Without this, one prolific team's papers would make all of its words seem related.
    used = sparse.diags_array(used.sum(axis=1).clip(1) ** -0.35) @ used
    together = (used.T @ used[:, :_CONTEXTS]).toarray()
    contexts = together.sum(axis=0) ** 0.75
    chance = np.outer(together.sum(axis=1), contexts / max(contexts.sum(), 1e-9))
    information = np.log(np.maximum(together / chance.clip(1e-9), 1), dtype=np.float32)
    words = information @ _axes(information, count, seed)
    words = unit_rows(words / np.sqrt(np.linalg.norm(words, axis=0)))
    return centred(text @ (words * np.sqrt((holders[common, None] / _FAMILIAR).clip(max=1))))


def membership(groups: Ints, count: int | None = None) -> sparse.csr_array:
    """A matrix whose row `g` sums the members of group `g`: square, unless `count` is given."""
    size = len(groups)
    shape = (count or size, size)
    return sparse.csr_array((np.ones(size, np.float32), (groups, np.arange(size))), shape)


def cosines(rows: Floats, pairs: Pairs) -> Floats:
    """Between unit rows."""
    batches = (pairs[start : start + _BATCH] for start in range(0, len(pairs) or 1, _BATCH))
    return np.concatenate([np.einsum("ij,ij->i", rows[p.left], rows[p.right]) for p in batches])


def centred(rows: Floats) -> Floats:
    """Unit vectors about their mean, so that strangers have a cosine near 0. Zeros stay zeros."""
    rows = unit_rows(rows.astype(np.float32))
    filled = rows.any(axis=1, keepdims=True)
    mean = rows.sum(axis=0) / np.float32(filled.sum() + _PRIOR_PAPERS)
    moved: Floats = unit_rows(rows - filled * mean)
    return moved


def _side_by_side(views: Views) -> sparse.csr_array:
    return sparse.hstack([view.unit().matrix() * weight for view, weight in views], format="csr")


def _axes(documents: sparse.csr_array | Floats, count: int, seed: int) -> Floats:
    """The leading right singular vectors, by randomised subspace iteration."""
    basis = np.random.default_rng(seed).standard_normal((documents.shape[0], count + 10), "f4")
    for _ in range(_POWER_ROUNDS):
        basis = np.linalg.qr(documents @ (documents.T @ basis))[0]
    spanned = documents.T @ basis
    squares, turn = np.linalg.eigh((spanned.T @ spanned).astype(np.float64))
    kept = np.flatnonzero(squares > 1e-4)[::-1][:count]
    axes: Floats = spanned @ (turn[:, kept] / np.sqrt(squares[kept])).astype(np.float32)
    return axes
