"""The weight within and between communities, against dense products."""

import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm.graph import mixing
from tests.graphs import adjacency_of, dense_modularity, inside_of, weighted_graph


def dense(graph, run):
    _, indptr, indices, weights = graph.gather(run)
    weights = weights if graph.weighted else np.ones(len(indices))
    return sp.csr_array((weights, indices, indptr), (graph.n, graph.n)).toarray()


@pytest.mark.parametrize("block_rows", [1, 13, 1000])
@pytest.mark.parametrize("K", [1, 12, 400])
@pytest.mark.parametrize("seed", [0, 1])
def test_against_the_indicator_matrix(seed, K, block_rows, run):
    matrix = weighted_graph(seed)[0]
    graph = adjacency_of(matrix, run, block_rows)
    labels = np.random.default_rng(seed).integers(K, size=150, dtype=np.int32)
    Z, inner = np.eye(labels.max() + 1)[labels], inside_of(matrix, labels)
    between = Z.T @ (matrix - inner) @ Z
    np.testing.assert_allclose(dense(mixing.contract(graph, labels, run), run), between)
    np.testing.assert_allclose(dense(mixing.inner_graph(graph, labels, run), run), inner.toarray())
    inside = mixing.weight_inside(graph, labels, run)
    assert inside == pytest.approx(inner.sum(axis=1))
    assert mixing.modularity(graph, labels, inside) == pytest.approx(
        dense_modularity(matrix, labels)
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_contraction_in_many_bands_and_blocks(seed, run, monkeypatch):
    monkeypatch.setattr(mixing, "BAND_ENTRIES", 300)
    monkeypatch.setattr(mixing, "BLOCK_ENTRIES", 40)
    matrix = weighted_graph(seed)[0]
    labels = np.random.default_rng(seed).geometric(0.1, 150).astype(np.int32)
    Z = np.eye(labels.max() + 1)[labels]
    found = dense(mixing.contract(adjacency_of(matrix, run), labels, run), run)
    np.testing.assert_allclose(found, Z.T @ (matrix - inside_of(matrix, labels)) @ Z)


def test_mixing_counts_leave_out_unlabelled_nodes(run):
    matrix, truth = weighted_graph(1)
    Z = (truth[:, None] - 1 == np.arange(6)).astype(float)
    counts = mixing.mixing_counts(adjacency_of(matrix, run), truth - 1, 6, run)
    np.testing.assert_allclose(counts, Z.T @ matrix @ Z)
