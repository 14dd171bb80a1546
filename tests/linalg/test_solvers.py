import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm import ConvergenceError
from bigcomm.engine.run import start_run
from bigcomm.linalg import chebyshev, convergence, leading
from bigcomm.linalg import scipy_solvers as whole
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import adjacency, regularized_laplacian
from bigcomm.linalg.pairs import FLOOR, Request
from bigcomm.linalg.singular import leading_singular_pairs
from tests.graphs import adjacency_of, block_graph, sampled

SOLVERS = ["auto", "arpack", "lobpcg", "chebyshev"]


def symmetric(upper):
    return sp.csr_array(upper + upper.T)


def heavy_tailed(n=500):
    theta = np.random.default_rng(1).pareto(1.5, n) + 1
    return sampled(np.outer(theta, theta) / theta.sum() * 4)


def weighted(scale):
    upper = sp.triu(block_graph([150, 150, 100], 0.2, 0.03)[0]).tocsr()
    upper.data = np.random.default_rng(2).lognormal(0, 1, upper.nnz) * scale
    return symmetric(upper)


def star(n=300):
    return symmetric(
        sp.coo_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    )


GRAPHS = {
    "assortative": (lambda: block_graph([150, 150, 100], 0.2, 0.03)[0], 3),
    "disassortative": (lambda: block_graph([150, 150, 100], 0.02, 0.2)[0], 3),
    "bipartite": (lambda: block_graph([200, 100], 0.0, 0.1)[0], 4),
    "noise": (lambda: block_graph([500], 0.03, 0)[0], 5),
    "heavy-tailed": (heavy_tailed, 6),
    "six equal components": (lambda: sp.block_diag([block_graph([60], 0.3, 0)[0]] * 6), 6),
    "tiny weights": (lambda: weighted(1e-60), 3),
    "huge weights": (lambda: weighted(1e60), 3),
    "complete": (lambda: np.ones((200, 200)) - np.eye(200), 3),
    "complete, wide": (lambda: np.ones((400, 400)) - np.eye(400), 31),
    "star": (star, 4),
    "even cycle": (lambda: symmetric(sp.eye_array(200, k=1) + sp.eye_array(200, k=-199)), 4),
    "long path": (lambda: symmetric(sp.eye_array(1500, k=1)), 2),
    "many bipartite components": (lambda: sp.block_diag([star(3 + i % 4) for i in range(60)]), 5),
    "wide": (lambda: block_graph([30] * 20, 0.6, 0.02)[0], 20),
    "a few nodes": (lambda: block_graph([4, 4], 1.0, 0.2)[0], 8),
}


def dense_laplacian(matrix, tau=None, complete=False):
    dense = sp.csr_array(matrix).toarray()
    degrees = dense.sum(axis=1)
    tau = degrees.mean() if tau is None else tau
    return (dense + complete * tau / len(dense)) / np.sqrt(np.outer(degrees + tau, degrees + tau))


def assert_leading(pairs, dense, K, positive=False):
    exact = np.linalg.eigvalsh(dense)
    size = (lambda values: values) if positive else np.abs
    top = exact.max()
    assert pairs.values[0] == pytest.approx(top, rel=2e-3)
    np.testing.assert_allclose(size(pairs.values), np.sort(size(exact))[::-1][:K], atol=2e-3 * top)
    vectors = pairs.vectors.astype(float)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(K), atol=2e-3)
    residuals = np.linalg.norm((dense @ vectors - vectors * pairs.values) / top, axis=0)
    assert (residuals <= 1.05e-3 * np.abs(pairs.values) / top + 1.05 * FLOOR).all()
    assert vectors[:, 0].sum() > 0


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("solver", SOLVERS[1:])
@pytest.mark.parametrize("name", GRAPHS)
def test_pairs_are_those_of_dense_eigh(name, solver, positive):
    make, K = GRAPHS[name]
    matrix = make()
    with start_run(solver=solver) as run:
        graph = adjacency_of(matrix, run)
        for operator, dense in (
            (adjacency(graph), sp.csr_array(matrix).toarray()),
            (regularized_laplacian(graph), dense_laplacian(matrix)),
        ):
            assert_leading(
                leading_eigenpairs(operator, K, run, positive=positive), dense, K, positive
            )


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_and_counts(seed):
    rng = np.random.default_rng(seed)
    n, groups, K = rng.integers(110, 400), rng.integers(1, 8), rng.integers(1, 14)
    labels, theta = rng.integers(groups, size=n), rng.pareto(rng.uniform(1.2, 5), n) + 1
    expected = rng.random((groups, groups)) ** 3
    expected = (expected + expected.T)[labels][:, labels] * np.outer(theta, theta)
    matrix = sampled(expected * rng.uniform(3, 40) / n / expected.mean(), seed)
    with start_run(seed=seed) as run:
        operator = regularized_laplacian(adjacency_of(matrix, run), 2.0, complete=seed % 2 == 0)
        pairs = leading_eigenpairs(operator, K, run, positive=seed % 3 == 0)
    assert_leading(pairs, dense_laplacian(matrix, 2.0, seed % 2 == 0), K, seed % 3 == 0)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("solver", SOLVERS[1:])
def test_a_free_spare_pair_leaves_the_others_as_they_are(solver, positive):
    matrix = GRAPHS["noise"][0]()
    with start_run(solver=solver) as run:
        operator = regularized_laplacian(adjacency_of(matrix, run))
        pairs = leading_eigenpairs(
            operator, 4, run, positive=positive, spare=1, spare_tolerance=np.inf
        )
    assert_leading(pairs.leading(4), dense_laplacian(matrix), 4, positive)
    assert pairs.sizes[4] > 0.9 * pairs.sizes[3]


@pytest.mark.parametrize("width", [1, 3, 8, 16, 17, 70])
@pytest.mark.parametrize("make", [heavy_tailed, star, lambda: weighted(1.0)])
def test_product_matches_dense(make, width, run):
    matrix = make()
    x = np.random.default_rng(0).standard_normal((matrix.shape[0], width))
    operator = regularized_laplacian(adjacency_of(matrix, run), 3.0, complete=True)
    expected = dense_laplacian(matrix, 3.0, True) @ x
    np.testing.assert_allclose(operator.multiply(x, run), expected, atol=1e-5)


def test_a_hub_of_a_million_neighbours_is_summed_accurately(run):
    n = 1_000_000
    operator = adjacency(adjacency_of(star(n), run, block_rows=1 << 18))
    assert operator.multiply(np.full(n, 0.1), run)[0] == pytest.approx((n - 1) / 10, rel=5e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_singular_pairs_are_those_of_dense_svd(solver):
    matrix, _ = block_graph([150, 100, 100], 0.2, 0.03, directed=True)
    with start_run(solver=solver) as run:
        graph = adjacency_of(matrix, run, directed=True)
        left, right = leading_singular_pairs(adjacency(graph), adjacency(graph.transpose), 3, run)
    u, values, vt = np.linalg.svd(matrix.toarray())
    np.testing.assert_allclose(right.values, values[:3], rtol=1e-4)
    expected = u[:, :3] * values[:3] @ vt[:3]
    np.testing.assert_allclose(left * right.values @ right.vectors.T, expected, atol=2e-3)


@pytest.mark.parametrize("solver", SOLVERS)
def test_pairs_are_seeded_and_do_not_depend_on_threads(solver):
    found = []
    for threads in (1, 3):
        with start_run(solver=solver, threads=threads) as run:
            found.append(leading_eigenpairs(adjacency(adjacency_of(heavy_tailed(), run)), 4, run))
    np.testing.assert_array_equal(found[0].vectors, found[1].vectors)


@pytest.mark.parametrize("solver", SOLVERS)
def test_no_convergence_raises(solver, monkeypatch):
    monkeypatch.setattr(chebyshev, "MAX_PRODUCTS", 3)
    monkeypatch.setattr(whole, "MAX_ITERATIONS", 1)
    path = symmetric(sp.eye_array(3000, k=1))
    with start_run(solver=solver) as run, pytest.raises(ConvergenceError, match="did not converge"):
        leading_eigenpairs(adjacency(adjacency_of(path, run)), 4, run, tolerance=1e-5)


@pytest.mark.parametrize("clique", [0, 22, 30])
def test_a_start_from_the_hubs_finds_the_pairs_that_they_lack(run, monkeypatch, clique):
    """The clique has too few edges to be hubs, but one of the three leading vectors."""
    matrix = block_graph([700, 700, 700], 0.1, 0.03)[0]
    matrix = sp.block_diag([matrix, 3 * (1 - np.eye(clique))], "csr")
    operator = adjacency(adjacency_of(matrix, run))
    monkeypatch.setattr(leading, "LARGE", 1000)
    assert leading.hub_start(operator, 3, False, run).partial
    expected = np.linalg.eigvalsh(matrix.toarray())[::-1][:3]
    assert leading_eigenpairs(operator, 3, run).values == pytest.approx(expected, rel=1e-3)


def test_spare_columns_that_are_all_negative_do_not_slow_the_positive_pairs():
    request = Request(np.full(2, 1e-3), positive=True)
    values = np.array([9.0, 5.0, -2.8, -2.9, -3.0])
    low, high = convergence._unwanted((-1.4, 3.0), request, values, np.full(5, 0.1), -1.4, 1e-7)
    assert low <= -3.1 and high == 3
