"""The steps of the mixed-membership methods against slow, obvious twins."""

import numpy as np
import pytest
from scipy.optimize import minimize, nnls
from scipy.spatial.distance import cdist
from scipy.special import gammaln, softmax

from bigcomm import InputError
from bigcomm.embedding.kmedians import kmedians
from bigcomm.membership.cone import _affine_weights, one_class_svm
from bigcomm.membership.empirical_bayes import Kinds
from bigcomm.membership.scatter import Scatter, row_variances
from bigcomm.membership.simplex import diagonal_roots, mixture
from bigcomm.membership.vertex_hunting import nearest_rows, pruned_rows, successive_projection
from tests.graphs import adjacency_of


def cloud(n, K, seed, shift=0.0):
    return (np.random.default_rng(seed).standard_normal((n, K)) + shift).astype(np.float32)


@pytest.mark.parametrize(("n", "K"), [(2, 2), (50, 3), (150_000, 7), (300, 40)])
def test_successive_projection_matches_its_twin(n, K, run):
    points = cloud(n, K, n)
    barred = np.arange(n) % 7 == 3
    left, expected = np.where(barred[:, None], 0.0, points.astype(float)), []
    for _ in range(K):
        expected.append((left**2).sum(axis=1).argmax())
        row = left[expected[-1]]
        left = left - np.outer(left @ row, row) / (row @ row)
    assert successive_projection(points, K, run, barred).tolist() == expected


def test_pruning_matches_its_twin(run):
    points = cloud(900, 3, 0)
    lengths = np.linalg.norm(points, axis=1)
    long = np.flatnonzero(lengths >= np.quantile(lengths, 0.75))
    distances = np.sort(cdist(points[long], points))[:, 1:11].mean(axis=1)
    expected = long[distances > np.quantile(distances, 0.95)]
    np.testing.assert_array_equal(np.flatnonzero(pruned_rows(points, run)), expected)


def test_nearest_rows_match_their_twin(run):
    points, targets = cloud(20_000, 3, 0), cloud(7, 3, 1)
    expected = cdist(targets, points).argmin(axis=1)
    np.testing.assert_array_equal(nearest_rows(points, targets, run), expected)


@pytest.mark.parametrize("shift", [0, 1, 4])  # at 0 the hull holds the origin
@pytest.mark.parametrize(("n", "K"), [(3, 2), (500, 2), (30_000, 5), (400, 30)])
def test_the_svm_finds_the_point_of_least_norm(n, K, shift, run):
    points = cloud(n, K, K, shift)
    points[1::5] = points[0]
    scales = (np.arange(n) % 9 != 2) / np.linalg.norm(points.astype(float), axis=1)
    point, support = one_class_svm(points, scales, run)
    hull = (points * scales[:, None])[scales > 0]
    weights = nnls(np.vstack([hull.T, np.ones(len(hull))]), np.eye(K + 1)[K])[0]
    np.testing.assert_allclose(point, weights @ hull / weights.sum(), atol=1e-6)
    np.testing.assert_allclose(points[support] @ point * scales[support], point @ point, atol=1e-9)


@pytest.mark.parametrize("K", [5, 60])
def test_rows_that_coincide_share_their_weight_in_the_svm(K):
    for seed in range(200):
        rows = np.linalg.qr(np.random.default_rng(seed).standard_normal((K, K)))[0]
        rows = np.vstack([rows, rows[:3] + 1e-12])
        np.testing.assert_allclose(_affine_weights(rows) @ rows, rows[:K].mean(axis=0), atol=1e-9)


def test_kmedians_finds_geometric_medians(run):
    rng = np.random.default_rng(0)
    groups = [(rng.exponential(size=(300, 2)) + shift).astype(np.float32) for shift in (0, 40)]
    centres = np.sort(kmedians(np.vstack(groups), 2, run), axis=0)
    for centre, group in zip(centres, groups, strict=True):
        best = minimize(lambda x, group=group: cdist([x], group).sum(), group.mean(axis=0).tolist())
        np.testing.assert_allclose(centre, best.x, atol=5e-3)


def test_mixture_matches_its_twin(run):
    rows, corners = cloud(20_000, 4, 0, 3), np.eye(4) + 0.1
    clipped = np.maximum(rows @ np.linalg.inv(corners), 0)
    found = mixture(rows, corners, run)
    np.testing.assert_allclose(found.totals, clipped.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(found.memberships, clipped / found.totals[:, None], atol=1e-5)
    np.testing.assert_array_equal(found.labels, found.memberships.argmax(axis=1))


def test_rows_outside_the_cone_and_rows_of_zeros(run):
    found = mixture(np.float32([[-2, -1], [0, 0], [1e-42, 0], [-1, 0]]), np.eye(2), run)
    assert found.memberships.tolist() == [[0, 1], [0, 0], [1, 0], [0, 1]]
    assert found.labels.tolist() == [1, -1, 0, 1]


@pytest.mark.parametrize("corners", [[[1, 2], [2, 4]], [[1, 0], [0, 0]]])
def test_singular_corners_are_refused(corners, run):
    with pytest.raises(InputError, match=r"corner matrix is singular.*smaller K"):
        mixture(cloud(5, 2, 0), np.array(corners, float), run)


def test_a_radicand_that_is_not_positive_keeps_its_community(run):
    roots = diagonal_roots(np.array([[4.0, 1, 0], [1, -0.1, 9], [0, 9, 0]]), run)
    assert roots.tolist() == [2, 3, 3]
    assert "2 of the 3 communities" in run.warnings[0]


@pytest.mark.parametrize(("K", "edges"), [(2, 0.5), (5, 8), (3, 1e4), (300, 50)])
def test_the_chances_of_the_kinds_match_their_twin(K, edges):
    rng = np.random.default_rng(K)
    corners = rng.dirichlet(np.ones(K), K)
    kinds = Kinds(corners, rng.uniform(0.1, 3, K), rng.dirichlet(np.ones(K + 1)))
    counts = rng.poisson(edges * rng.dirichlet(np.full(K, 0.5 / K), 200) @ corners) * 1.3
    mixed = (gammaln(counts + kinds.alpha) - gammaln(kinds.alpha)).sum(axis=1)
    mixed -= gammaln(counts.sum(axis=1) + kinds.alpha.sum()) - gammaln(kinds.alpha.sum())
    logs = np.column_stack([counts @ np.log(corners.T), mixed]) + np.log(kinds.priors)
    np.testing.assert_allclose(kinds.chances(counts), softmax(logs, axis=1), atol=0.01)


def test_the_misfit_is_1_at_the_centres_of_the_clouds():
    rng = np.random.default_rng(0)
    variances = rng.uniform(0.5, 2, 9000)
    noise = rng.standard_normal((9000, 3)) * 0.05 * np.sqrt(variances)[:, None]
    scatter = Scatter(np.tile(np.eye(3), (3000, 1)) + noise, variances, 0.05**2 * np.eye(3))
    inner, outer = np.eye(3) + 0.1, np.eye(3) - 0.05
    assert scatter.misfit(np.eye(3)) == pytest.approx(1, abs=0.03)
    assert scatter.first_fit([np.ones((3, 3)), inner, outer, outer - 0.1]) is outer
    assert scatter.first_fit([inner + 0.1, inner]) is inner


def test_row_variances_add_up_to_what_the_fit_leaves(run):
    half = np.random.default_rng(0).random((200, 200)) * 1e-6
    matrix = half + half.T
    values = np.linalg.eigvalsh(matrix)
    variances = row_variances(adjacency_of(matrix, run), values[-1:], run)
    assert variances.sum() * matrix.sum(axis=1).mean() ** 2 == pytest.approx(
        values[:-1] @ values[:-1]
    )
    assert not row_variances(adjacency_of(matrix, run), values, run).any()
