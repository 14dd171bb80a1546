"""Local moves, contraction and joining."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm.kernels.louvain import contract, move_nodes
from bigcomm.metrics import ari
from bigcomm.partition.consensus import consensus
from bigcomm.partition.louvain import louvain
from tests.graphs import adjacency_of, block_graph


@pytest.mark.parametrize("scale", [1, 0.3])
def test_contraction_is_the_product_with_the_indicators(scale, run):
    matrix = block_graph([50, 50], 0.1, 0.02)[0] * scale
    groups = np.random.default_rng(0).integers(12, size=100, dtype=np.int32)
    indptr, indices, weights = np.zeros(13, np.int64), np.zeros(144, np.int32), np.zeros(144)
    contract(*adjacency_of(matrix, run).gather(run)[1:], groups, indptr, indices, weights)
    expected = np.eye(12)[groups].T @ matrix @ np.eye(12)[groups] * (1 - np.eye(12))
    assert sp.csr_array((weights, indices, indptr), (12, 12)).toarray() == pytest.approx(expected)


def test_moves_end_where_no_single_move_gains(run):
    matrix = block_graph([30] * 4, 0.3, 0.03)[0]
    graph, groups = adjacency_of(matrix, run), np.arange(120, dtype=np.int32)
    for _ in range(5):  # a resting node does not see the groups' totals change
        queue = np.arange(120, dtype=np.int32)
        move_nodes(*graph.gather(run)[1:], graph.degrees, 1 / matrix.sum(), queue, groups, 10_000)
    surplus = matrix.toarray() - np.outer(graph.degrees, graph.degrees) / matrix.sum()
    gains = (surplus * (1 - np.eye(120))) @ np.eye(120)[np.unique(groups)][:, groups].T
    own = gains[np.arange(120), np.unique(groups, return_inverse=True)[1]]
    assert (own >= gains.max(axis=1) - 1e-6).all()


@pytest.mark.parametrize("K", [2, 5, 30, 31, 180])
def test_exactly_k_groups_that_split_no_clique_needlessly(K, run):
    graph = adjacency_of(nx.to_scipy_sparse_array(nx.ring_of_cliques(30, 6), range(180)), run)
    labels = louvain(graph.gather(run), graph.degrees, K, np.random.default_rng(0))
    assert set(labels.tolist()) == set(range(K))
    assert K > 30 or (labels.reshape(30, 6) == labels[::6, None]).all()


def test_disconnected_groups_are_joined_too(run):
    graph = adjacency_of(sp.block_diag([1 - np.eye(4)] * 9 + [np.zeros((3, 3))]), run)
    assert louvain(graph.gather(run), graph.degrees, 2, np.random.default_rng(0)).max() == 1


def test_consensus_outvotes_noise_whatever_the_names():
    rng, truth = np.random.default_rng(0), np.arange(600) % 4
    noisy = [np.where(rng.random(600) < 0.3, rng.integers(4, size=600), truth) for _ in range(9)]
    partitions = [rng.permutation(4)[labels] for labels in noisy]
    assert ari(truth, partitions[0]) < 0.6 < 0.97 < ari(truth, consensus(partitions, noisy[0], 4))


def test_consensus_keeps_nodes_apart_among_very_many_combinations():
    labels = np.arange(256)
    partitions = [labels, *[np.zeros(256, int)] * 9]  # 256 ** 9 would wrap round to 0
    assert consensus(partitions, labels, 256).tolist() == labels.tolist()
