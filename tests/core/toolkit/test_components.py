import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from onefold.toolkit.components import components


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_components_are_scipys(edges):
    left, right = np.array(edges, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(edges)), (left, right)), shape=(30, 30))
    assert components(left, right, 30).tolist() == connected_components(graph, False)[1].tolist()
