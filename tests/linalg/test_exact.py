"""Pairs that must be right in every row, and across narrow gaps."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from bigcomm import BigcommWarning, ConvergenceError
from bigcomm.engine.run import start_run
from bigcomm.kernels.tall import row_errors
from bigcomm.linalg.exact import exact_eigenpairs
from bigcomm.linalg.operators import adjacency, regularized_laplacian
from tests.graphs import adjacency_of, block_graph

SOLVERS = ["arpack", "lobpcg", "chebyshev"]


def chained(*pieces):
    """The graphs side by side, with an edge from the last node of each to the next one's first."""
    matrix = sp.block_diag([nx.to_scipy_sparse_array(nx.Graph(piece)) for piece in pieces], "lil")
    ends = np.cumsum([len(nx.Graph(piece)) for piece in pieces])[:-1]
    matrix[ends - 1, ends] = matrix[ends, ends - 1] = 1
    return sp.csr_array(matrix, dtype=float)


def dense_pairs(matrix, K):
    values, vectors = np.linalg.eigh(matrix.toarray())
    order = np.argsort(-np.abs(values) - 1e-12 * values)[:K]
    return values[order], vectors[:, order]


def solved(matrix, K, use, solver="auto", **options):
    with start_run(solver=solver) as run:
        return exact_eigenpairs(adjacency(adjacency_of(matrix, run)), K, run, use, **options)


@pytest.mark.parametrize("solver", SOLVERS)
def test_ratios_are_right_where_the_first_vector_is_a_billionth(solver):
    far, _ = block_graph([100, 100], 0.3, 0.02)
    matrix = chained(nx.complete_graph(50), nx.path_graph(2), far)
    expected = np.abs(dense_pairs(matrix, 3)[1])
    assert np.median(expected[:, 0]) < 1e-8
    found = np.abs(solved(matrix, 3, "ratios", solver).vectors)
    ratios = [vectors[:, 1:] / vectors[:, :1] for vectors in (found, expected)]
    np.testing.assert_allclose(*ratios, rtol=0.03, atol=0.03)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_span_is_right_across_a_gap_narrower_than_the_usual_tolerance(solver):
    matrix = chained(nx.path_graph(400))
    values, expected = dense_pairs(matrix, 4)
    found = solved(matrix, 4, "rows", solver)
    assert np.linalg.svd(found.vectors.T @ expected)[1].min() > 0.9999
    assert np.sort(found.values) == pytest.approx(np.sort(values), rel=1e-6)


def test_a_tie_wider_than_the_block_converges_with_its_faint_rows():
    graph = nx.lollipop_graph(30, 4)
    for _ in range(30):
        graph = nx.disjoint_union(graph, nx.lollipop_graph(20, 3))
        graph.add_edge(33, len(graph) - 1)
    matrix = chained(graph)
    values, expected = dense_pairs(matrix, 4)
    found = solved(matrix, 4, "clipped ratios")
    assert found.values == pytest.approx(values, rel=1e-6)
    np.testing.assert_allclose(found.vectors[:, 0], np.abs(expected[:, 0]), rtol=0.03, atol=1e-15)


@pytest.mark.parametrize("solver", ["arpack", "chebyshev"])
def test_rows_beyond_float64_warn_if_they_are_few_and_harmless_and_raise_if_not(solver):
    body = block_graph([2000, 2000], 0.02, 0.002)[0]
    few, many = (chained(body, nx.path_graph(length)) for length in (50, 500))
    with pytest.warns(BigcommWarning, match=r"on about \d\d nodes they are too small"):
        solved(few, 2, "directions", solver)
    for matrix, use in ((few, "ratios"), (many, "directions")):
        with pytest.raises(ConvergenceError, match="too small even for float64"):
            solved(matrix, 2, use, solver)
    assert solved(many, 2, "rows", solver).values[1] > 30


def test_the_eigenvalue_1_of_a_hundred_components_is_a_tie(run):
    pieces = [block_graph([8 + seed % 30], 0.7, 0, seed)[0] * (1 + seed / 7) for seed in range(100)]
    operator = regularized_laplacian(adjacency_of(sp.block_diag(pieces), run), 0.0)
    assert exact_eigenpairs(operator, 3, run, "rows").values == pytest.approx(1, abs=1e-6)


@pytest.mark.filterwarnings("error")
def test_a_component_without_a_vector_is_zero_and_not_faint():
    matrix = sp.block_diag([block_graph([100, 100], 0.3, 0.02)[0], *[1 - np.eye(3)] * 50])
    assert np.abs(solved(matrix, 2, "ratios").vectors[200:]).max() < 1e-3


@pytest.mark.parametrize(("inside", "count"), [(0.29, 3), (0.2, 2)])
def test_the_next_pair_comes_too_where_it_is_near(inside, count):
    blocks = [block_graph([300], rate, 0, seed)[0] for seed, rate in enumerate((0.4, 0.3, inside))]
    assert len(solved(chained(*blocks), 2, "rows", near=0.1).values) == count


@pytest.mark.parametrize("ratios", [False, True])
def test_row_errors_match_their_twin(ratios):
    rng, columns, out = np.random.default_rng(0), np.array([5, 0, 2]), np.empty(100)
    x, values, gaps = rng.standard_normal((100, 8)), rng.random(3), rng.uniform(1, 2, 3)
    z = rng.standard_normal((100, 8)) / 100
    errors, sizes = np.abs(z[:, columns]) / gaps, np.abs(x[:, columns])
    z[:, columns] += x[:, columns] * values
    row_errors(x, z, columns, values, gaps, ratios, out)
    divisors = np.maximum(sizes, sizes[:, :1]) if ratios else sizes.max(axis=1, keepdims=True)
    np.testing.assert_allclose(out, np.minimum((errors / divisors).max(axis=1), 1))
