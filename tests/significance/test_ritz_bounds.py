import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm.graph.mixing import mixing_counts
from bigcomm.significance.ritz_bounds import (
    _find_hubs,
    _weigh_inside,
    stars_stand_out,
    weakest_community,
)
from tests.graphs import adjacency_of, block_graph, noise_and_matrix


def random_groups(seed, directed=False):
    """Groups of many sizes and densities, with weights for an odd seed."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(3, 40, 15).tolist()
    matrix, truth = block_graph(sizes, rng.uniform(0.2, 1), rng.uniform(0, 0.03), directed=directed)
    if seed % 2:
        weights = rng.lognormal(0, 0.5, matrix.shape)
        matrix = sp.csr_array(matrix.multiply(weights + weights.T))
    return matrix, truth.astype(np.int32)


@pytest.mark.parametrize("seed", range(4))
def test_the_passes_agree_with_dense_twins(run, seed):
    matrix, truth = random_groups(seed)
    A, graph, n = matrix.toarray(), adjacency_of(matrix, run), len(truth)
    hubs, inside = np.empty(n, np.int32), np.empty(n)
    graph.map(run, _find_hubs, graph.counts, rows=(hubs,))
    ranks = (A > 0).sum(axis=1) * n + np.arange(n) + 1
    assert np.array_equal(hubs, ((A + np.eye(n) > 0) * ranks).argmax(axis=1))
    graph.map(run, _weigh_inside, truth, rows=(inside,))
    assert inside == pytest.approx((A * (truth[:, None] == truth)).sum(axis=1))
    heights = np.random.default_rng(seed).random(n, np.float32)
    Z = (truth[:, None] - 1 == np.arange(14)) * heights[:, None]
    assert mixing_counts(graph, truth - 1, 14, run, heights) == pytest.approx(Z.T @ A @ Z, rel=1e-5)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_communities_bound_the_last_eigenvalue_closely_from_below(run, seed, directed):
    matrix, truth = random_groups(seed, directed)
    noise, full = noise_and_matrix(matrix, run, directed)
    largest = np.argsort(-np.bincount(truth))[:5]
    labels = np.select([truth == group for group in largest], range(5), -1).astype(np.int32)
    exact = np.linalg.svd(full, compute_uv=False)[4] / noise.edge
    least = 0.9 * exact if exact > 1 else 0  # within the noise, communities are no eigenvectors
    assert least < weakest_community(noise, labels, 5, run) <= exact


@pytest.mark.parametrize("seed", range(12))
def test_stars_never_prove_more_than_there_are(run, seed):
    noise, full = noise_and_matrix(random_groups(seed)[0], run)
    count = np.count_nonzero(np.linalg.eigvalsh(full) > noise.edge)
    assert not stars_stand_out(noise, count + 1, run)


def test_stars_prove_many_cliques_without_a_solver(run):
    noise, _ = noise_and_matrix(block_graph([12] * 50, 1, 0.002)[0], run)
    before = run.products
    assert stars_stand_out(noise, 40, run) and run.products == before
