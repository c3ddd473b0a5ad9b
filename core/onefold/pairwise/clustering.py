"""What the user has said that clusters and links must obey."""

from collections.abc import Sequence

import numpy as np

from onefold.pairwise.work import Assembled
from onefold.plugin.data import Cardinality, Clusters, ScoredPairs, single_partners
from onefold.toolkit.arrays import Ints


def sources_by_record(bits: Ints | None, assembled: Assembled) -> Ints | None:
    """From each row's bit for an input that is free of duplicates."""
    if bits is None:
        return None
    sources = np.zeros(len(assembled.records), np.int64)
    np.bitwise_or.at(sources, assembled.record_of_row, bits)
    return sources


def clean_rivals(bits: Ints | None) -> list[tuple[Ints, str]]:
    """The rows of each input that is free of duplicates, with that as a reason."""
    return [
        (np.flatnonzero(bits == bit), f"input {bit.bit_length()} is said to be free of duplicates")
        for bit in ([] if bits is None else np.unique(bits).tolist())
        if bit
    ]


def link_rivals(sizes: Sequence[int], cardinality: Cardinality) -> list[tuple[Ints, str]]:
    """The rows of each side of a link that no partner may have two of, with that as a reason."""
    sides = zip(
        np.split(np.arange(sum(sizes)), sizes[:1]), single_partners(cardinality), strict=True
    )
    return [(rows, f"the links are {cardinality}") for rows, one in sides if one]


def obedient(
    clusters: Clusters, assembled: Assembled, scored: ScoredPairs, sources: Ints | None
) -> Clusters:
    if not assembled.decisions:
        return clusters
    from onefold.pairwise.enforce import enforced  # scipy is slow to import

    identities = assembled.ruled.identities if assembled.ruled else None
    return enforced(clusters, assembled.decisions, scored, sources, identities)
