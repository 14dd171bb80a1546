import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm.errors import ResourceError
from bigcomm.significance.counting import count_past_edge
from bigcomm.significance.noise_edge import Weights, published_noise
from tests.graphs import adjacency_of, block_graph, noise_and_matrix, noise_of


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("K", "inside", "outside"), [(3, 0.2, 0.05), (3, 0.02, 0.2), (18, 0.7, 0.02)]
)
def test_the_search_agrees_with_a_dense_solver(run, K, inside, outside, directed):
    matrix, _ = block_graph([540 // K] * K, inside, outside, directed=directed)
    noise, full = noise_and_matrix(matrix, run, directed)
    sizes = np.linalg.svd(full, compute_uv=False)
    assert noise.count(sizes) == K
    found = count_past_edge(noise, 100, run)
    assert np.abs(found.pairs.values) == pytest.approx(sizes[:K], rel=0.03)
    assert [count_past_edge(noise, limit, run).number for limit in (2, K, K + 1)] == [2, K, K]


def test_the_published_edge_counts_the_negative_eigenvalues_of_the_bethe_hessian(run):
    matrix, _ = block_graph([100] * 4, 0.12, 0.01)
    A = matrix.toarray()
    d = A.sum(axis=1)
    r = np.sqrt(d @ d / d.sum() - 1)
    hessians = (np.diag(r * r - 1 + d) - sign * r * A for sign in (1, -1))
    negative = sum((np.linalg.eigvalsh(hessian) < 0).sum() for hessian in hessians)
    graph = adjacency_of(matrix, run)
    noise = published_noise(graph, Weights.measure(graph, run))
    assert noise.bulk == pytest.approx(1 / r)
    assert count_past_edge(noise, 20, run).number == negative == 4


def test_a_block_is_refused_where_memory_is_short(run):
    noise = noise_of(block_graph([30] * 18, 0.7, 0.02)[0], run)
    run.room = 10_000
    with pytest.raises(ResourceError, match="give K"):
        count_past_edge(noise, 100, run)


def test_a_guess_with_nothing_past_the_edge_counts_none(run):
    ring = sp.eye(600, k=1) + sp.eye(600, k=599)
    guess = np.repeat(np.eye(60, dtype=np.float32), 10, axis=0)
    assert count_past_edge(noise_of(ring + ring.T, run), 60, run, guess=guess).number == 0


@pytest.mark.parametrize("mirrors", [False, True])
def test_mirrored_pairs_that_outnumber_the_first_block_are_all_counted(run, mirrors):
    path = sp.eye(30, k=1) + sp.eye(30, k=-1)
    noise, full = noise_and_matrix(sp.kronsum(path, path), run)
    values = np.linalg.eigvalsh(full)
    assert noise.count(values) == 74
    found = count_past_edge(noise, 100, run, resolution=0.004, mirrors=mirrors)
    assert found.number == (74 if mirrors else 37)
