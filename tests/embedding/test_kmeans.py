import numpy as np
import pytest

from bigcomm import metrics
from bigcomm.embedding.kmeans import _Sample, _settle, _swapped, _tiles, kmeans, nearest_centres
from bigcomm.embedding.rows import ratios, unit_rows
from bigcomm.engine.run import start_run
from bigcomm.kernels import kmeans as kernels


def blobs(n, K, dimension, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(K, size=n)
    centres = rng.standard_normal((K, dimension)) * 30
    return (centres[truth] + 0.1 * rng.standard_normal((n, dimension))).astype(np.float32), truth


@pytest.mark.parametrize(
    ("n", "K", "dimension"), [(1, 1, 1), (63, 3, 1), (65, 7, 5), (9000, 40, 33)]
)
def test_nearest_centres_match_numpy(n, K, dimension, run):
    rng = np.random.default_rng(n)
    points, centres = (rng.random((rows, dimension), np.float32) for rows in (n, K))
    distances = ((points[:, None] - centres) ** 2).sum(axis=2)
    chosen = distances[np.arange(n), nearest_centres(points, centres, run)]
    np.testing.assert_allclose(chosen, distances.min(axis=1), rtol=1e-5)


@pytest.mark.parametrize(("n", "K", "dimension"), [(40, 2, 1), (3000, 30, 8), (60_000, 12, 12)])
def test_blobs_are_found_whatever_the_threads(n, K, dimension):
    points, truth = blobs(n, K, dimension)
    found = []
    for threads in (1, 3):
        with start_run(threads=threads) as run:
            found.append(kmeans(points, K, run))
    assert metrics.misclassified(truth, found[0].labels) == 0
    np.testing.assert_array_equal(found[0].centres, found[1].centres)


def test_an_empty_cluster_takes_the_worst_point():
    points = np.array([[0], [1], [2], [50]], np.float32)
    centres = np.array([[1], [-1000]], np.float32)
    work = np.empty(64, np.int32), np.empty(64, np.float32), np.empty((2, 64), np.float32)
    cost = kernels.lloyd(
        points, np.ones(4, np.float32), _tiles(points), centres, 20, 0.0, *work, np.empty((2, 2))
    )
    assert (cost, centres.ravel().tolist()) == (2, [1, 50])


def test_fewer_distinct_points_than_clusters(run):
    clusters = kmeans(np.repeat(np.eye(2, dtype=np.float32), 5, axis=0), 4, run)
    assert np.isfinite(clusters.centres).all()
    assert len(set(clusters.labels)) == 2


def test_row_transforms_match_numpy(run):
    x = np.random.default_rng(0).uniform(0.01, 1, (9000, 4)).astype(np.float32)
    np.testing.assert_allclose(unit_rows(x, run), x / np.linalg.norm(x, axis=1)[:, None], rtol=1e-6)
    np.testing.assert_allclose(ratios(x, run, 3), np.clip(x[:, 1:] / x[:, :1], -3, 3), rtol=1e-6)


def test_row_transforms_are_finite_at_zero(run):
    x = np.array([[0, 0, 0], [0, 1, -1], [1e-44, 1e-3, 0], [-1e-12, 1e-6, -1e-6]], np.float32)
    assert ratios(x, run, 5).tolist() == [[0, 0], [5, -5], [5, 0], [5, -5]]
    assert np.isfinite(ratios(x, run, np.inf) ** 2).all()
    np.testing.assert_allclose(np.linalg.norm(unit_rows(x, run), axis=1), [0, 1, 1, 1], rtol=1e-6)


def test_a_few_far_rows_are_not_lost_in_the_sample(run):
    points = np.random.default_rng(0).standard_normal((400_000, 2), np.float32)
    points[[5, 70_000], 0] += 3000
    points[399_999, 1] -= 3000
    labels = kmeans(points, 3, run).labels
    assert sorted(np.bincount(labels)) == [1, 2, 399_997]


def test_a_swap_parts_two_clusters_that_share_a_centre(run):
    points = np.repeat(np.float32([[0, 0], [10, 0], [100, 0]]), 200, axis=0)
    points += np.random.default_rng(0).standard_normal(points.shape, np.float32)
    sample = _Sample(points, np.ones(600, np.float32), _tiles(points))
    stuck = _settle(sample, np.float32([[5, 0], [100, -1], [100, 1]]))
    swapped = _swapped(sample, stuck, 2, np.random.default_rng(0), run)
    truth = np.arange(600) // 200
    assert metrics.misclassified(truth, stuck.labels) > 200
    assert metrics.misclassified(truth, swapped.labels) == 0
