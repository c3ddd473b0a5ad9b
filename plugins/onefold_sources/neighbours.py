"""Proposes groups: the communities of a nearest-neighbour graph."""

import networkx as nx
import numpy as np
from scipy.sparse import csr_array

from onefold.toolkit.arrays import Ints


def communities(rows: csr_array, seed: int) -> Ints:
    """Louvain's communities of unit rows, by cosine. Quadratic, so meant for a sample."""
    cosines = (rows @ rows.T).toarray()
    np.fill_diagonal(cosines, 0)
    count = min(max(3, int(0.4 * len(cosines) ** 0.5)), len(cosines))
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
    links = np.zeros_like(cosines)
    np.put_along_axis(links, nearest, np.take_along_axis(cosines, nearest, 1).clip(0), 1)
    labels = np.arange(len(cosines))
    if links.any():
        graph = nx.from_numpy_array(links + links.T)
        for members in nx.community.louvain_communities(graph, seed=seed):
            labels[list(members)] = min(members)
    return np.unique(labels, return_inverse=True)[1]
