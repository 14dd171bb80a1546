import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from bigcomm.graph.components import connected_pieces, find_components
from bigcomm.metrics import ari
from tests.graphs import adjacency_of, block_graph, inside_of


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("rates", [(0.002, 0.002), (0, 0.006), (0.0001, 0.02), (0, 0.3)])
@pytest.mark.parametrize("seed", range(3))
def test_components_and_two_sides(seed, rates, directed, run):
    matrix = block_graph([150, 150], *rates, seed, directed)[0]
    found = find_components(adjacency_of(matrix, run, 31, directed), run)
    assert ari(connected_components(matrix)[1], found.numbers) == 1
    assert np.bincount(found.numbers).tolist() == sorted(found.sizes, reverse=True)
    assert found.bipartite == nx.is_bipartite(nx.from_scipy_sparse_array(matrix))


@pytest.mark.parametrize("K", [1, 3, 40])
@pytest.mark.parametrize("density", [0.005, 0.03, 0.4])
def test_pieces_are_named_after_their_lowest_node(density, K, run):
    matrix = block_graph([300], density, 0)[0]
    labels = np.random.default_rng(0).integers(K, size=300, dtype=np.int32)
    pieces = connected_components(inside_of(matrix, labels))[1]
    lowest = np.unique(pieces, return_index=True)[1][pieces]
    assert connected_pieces(adjacency_of(matrix, run, 31), labels, run).tolist() == lowest.tolist()
