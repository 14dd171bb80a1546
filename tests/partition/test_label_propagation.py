import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm.partition.label_propagation import connect, propagate_labels
from tests.graphs import adjacency_of, clique, inside_of, is_connected, weighted_graph


@pytest.mark.parametrize("seed", [1, 3])
def test_labels_spread_in_waves_to_the_heaviest_side(seed, run):
    matrix, truth = weighted_graph(seed)
    matrix = sp.block_diag([matrix, clique(3)], "csr")
    start = np.r_[np.where(np.arange(150) % 20, -1, truth), [-1] * 3].astype(np.int32)
    expected = start
    for _ in range(20):
        votes = matrix @ (expected[:, None] == np.arange(5))
        expected = np.where((expected < 0) & votes.any(axis=1), votes.argmax(axis=1), expected)
    assert propagate_labels(adjacency_of(matrix, run), start, run).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_each_community_keeps_its_heaviest_piece(seed, run):
    matrix, rng = weighted_graph(2 * seed + 1)[0], np.random.default_rng(seed)
    labels, degrees = rng.integers(-1, 8, size=150, dtype=np.int32), matrix.sum(axis=1)
    joined = connect(adjacency_of(matrix, run), labels, run)
    assert set(joined) == set(range(8)) and is_connected(matrix, joined)
    inside = nx.from_scipy_sparse_array(inside_of(matrix, labels))
    for label in range(8):
        pieces = nx.connected_components(inside.subgraph(np.flatnonzero(labels == label)))
        assert set(joined[max(map(list, pieces), key=lambda piece: degrees[piece].sum())]) == {
            label
        }


def test_pieces_that_reach_no_community_become_further_ones(run):
    graph = adjacency_of(sp.block_diag([clique(4), clique(3), clique(2)]), run)
    labels = np.array([0] * 7 + [-1] * 2, np.int32)
    assert connect(graph, labels, run).tolist() == [0] * 4 + [1] * 3 + [2] * 2
