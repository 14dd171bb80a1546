from functools import cache

import igraph
import numpy as np
import pytest
import scipy.sparse as sp

import bigcomm
from bigcomm import models
from bigcomm.embedding.kmeans import Clusters
from bigcomm.engine.run import SOLVERS, start_run
from bigcomm.methods import mixed as recipes
from bigcomm.methods.table import METHODS
from bigcomm.metrics import misclassified, mixed_error
from tests.graphs import adjacency_of, block_graph, sampled

pytestmark = pytest.mark.filterwarnings(
    "ignore::bigcomm.BigcommWarning", "error::RuntimeWarning:bigcomm"
)

NAMED = ["spacl", "svm-cone", "mixed-score", "occam"]
MIXED = [*NAMED, "mixed"]
RATES = {
    "assortative": np.array([[1, 0.1, 0.2], [0.1, 1, 0.15], [0.2, 0.15, 1]]),
    "disassortative": np.array([[1, 6, 5], [6, 1, 7], [5, 7, 1.0]]),
}
CASES = [(m, rates) for m in MIXED for rates in RATES if (m, rates) != ("occam", "disassortative")]


def memberships_of(pure, mixed, seed=0):
    blends = np.random.default_rng(seed).dirichlet(np.ones(len(pure)), mixed)
    return np.vstack([np.repeat(np.eye(len(pure)), pure, axis=0), blends])


def error_of(truth, source, method, **options):
    found = bigcomm.detect(source, truth.shape[1], method=method, **options)
    assigned = np.flatnonzero(found.labels[: len(truth)] >= 0)
    assert len(assigned) > 0.98 * len(truth)
    return mixed_error(truth[assigned], found.memberships[assigned])


def assert_exact(method, truth, P, solver="auto", **options):
    n, K = truth.shape
    theta = np.full(n, 0.3) if method == "spacl" else np.random.default_rng(1).uniform(0.1, 0.37, n)
    expected = truth @ P @ truth.T * np.outer(theta, theta)
    with start_run(solver=solver) as run:
        fit = METHODS[method].recipe(adjacency_of(expected, run), K, run, **options)
    order = truth[fit.corners].argmax(axis=1)
    np.testing.assert_allclose(truth[fit.corners][:, order], np.eye(K))
    np.testing.assert_allclose(fit.memberships, truth[:, order], atol=1e-3)
    if method == "spacl":
        assert fit.theta is None
        P = P * 0.3**2
    else:
        np.testing.assert_allclose(fit.theta, theta, rtol=1e-3)
    np.testing.assert_allclose(fit.P, P[order][:, order], rtol=2e-3)


@pytest.mark.parametrize("solver", SOLVERS[1:])
@pytest.mark.parametrize(("method", "rates"), CASES)
def test_exact_recovery_from_the_population(method, rates, solver):
    assert_exact(method, memberships_of([90, 80, 70], 60), RATES[rates], solver)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", ["spacl", "svm-cone", "mixed-score", "mixed"])
def test_one_pure_node_a_community_is_enough_in_the_population(method, seed):
    K = 2 + seed
    assert_exact(method, memberships_of([1] * K, 200, seed), 0.2 + 0.8 * np.eye(K))


def test_pruning_spares_the_corners_of_the_population():
    assert_exact("spacl", memberships_of([30, 30, 30], 200), RATES["assortative"], prune=True)


@pytest.mark.parametrize("solver", SOLVERS[1:])
@pytest.mark.parametrize(("method", "rates"), CASES)
def test_sampled_blocks_are_recovered(method, rates, solver):
    truth = memberships_of([150, 130, 120], 0)
    matrix = sampled(truth @ RATES[rates] @ truth.T * 0.8 / RATES[rates].max())
    result = bigcomm.detect(matrix, 3, method=method, solver=solver)
    assert misclassified(truth.argmax(axis=1), result.labels) == 0
    assert mixed_error(truth, result.memberships) < 0.12
    np.testing.assert_array_equal(result.labels, result.memberships.argmax(axis=1))
    np.testing.assert_allclose(result.memberships.sum(axis=1), 1, atol=1e-6)
    assert result.labels[result.corner_rows].tolist() == [0, 1, 2]
    assert (result.P.diagonal().mean() > result.P.mean()) == (rates == "assortative")


@pytest.mark.parametrize("method", MIXED)
def test_weights_carry_the_memberships_whatever_their_unit(method):
    truth = memberships_of([100, 100, 100], 60)
    matrix = sampled(np.full((360, 360), 0.7)).multiply(truth @ RATES["assortative"] @ truth.T)
    first, second = (bigcomm.detect(matrix * unit, 3, method=method) for unit in (1e-12, 1e12))
    assert mixed_error(truth, first.memberships) < 0.04
    assert mixed_error(first.memberships, second.memberships) < 1e-3


@pytest.mark.parametrize(
    ("K", "pure", "spacl", "bound"), [(2, 250, 0.042, 0.028), (3, 150, 0.071, 0.045)]
)
def test_qings_figure_2(K, pure, spacl, bound):
    truth = np.vstack([memberships_of([pure] * K, 0), np.full((600 - K * pure, K), 1 / K)])
    model = models.mmsb(truth, (1 + 59 * np.eye(K)) / 600)
    graphs = [model.sample(seed) for seed in range(20)]
    errors = {m: np.mean([error_of(truth, graph, m) for graph in graphs]) for m in MIXED}
    assert errors["spacl"] == pytest.approx(spacl, rel=0.15)
    assert errors["svm-cone"] < 0.7 * errors["spacl"]
    assert errors["mixed"] <= min(bound, *errors.values())


@cache
def heavy_tailed(pure, mixed, degree, outside):
    """A sparse DCMM graph with Pareto degrees, and its memberships."""
    truth, rng = memberships_of(pure, mixed), np.random.default_rng(2)
    P = outside + (1 - outside) * np.eye(len(pure))
    theta = np.minimum(1 + rng.pareto(1.5, len(truth)), 30)
    rows = truth * theta[:, None]
    scale = degree * len(truth) / (rows.sum(axis=0) @ P @ rows.sum(axis=0))
    return sampled(rows @ (scale * P) @ rows.T), truth


@pytest.mark.parametrize(
    "setting",
    [
        ((600, 600, 600), 1200, 10, 0.1),
        ((200, 200, 200), 2400, 25, 0.1),
        ((600, 600), 1800, 15, 0.2),
        ((600, 600, 600), 1200, 30, 5),
        ((1650, 750, 390, 210), 750, 20, 0.05),  # the likeliest partition has a mixed community
    ],
    ids=str,
)
def test_mixed_beats_the_named_methods_on_heavy_tails(setting):
    matrix, truth = heavy_tailed(*setting)
    graph = bigcomm.load(matrix)
    assert error_of(truth, graph, "mixed") < min(error_of(truth, graph, m) for m in NAMED)


@pytest.mark.parametrize(("count", "size"), [(3, 30), (20, 30), (3, 100)])
def test_cliques_do_not_capture_mixed(count, size):
    matrix, truth = heavy_tailed((600, 600, 600), 1200, 25, 0.1)
    hung = sp.block_diag([matrix, *[1 - np.eye(size)] * count], format="lil")
    hung[len(truth) + size * np.arange(count), 97 * np.arange(count)] = 1
    assert error_of(truth, hung, "mixed") < error_of(truth, matrix, "mixed") + 0.005


def test_pruning_helps_where_a_few_nodes_stick_out():
    matrix, labels = block_graph([200, 200], 0.15, 0.02)
    matrix = matrix.tolil()
    matrix[0, 1:200] = matrix[1:200, 0] = 1
    errors = [error_of(np.eye(2)[labels], matrix, "spacl", prune=prune) for prune in (False, True)]
    assert errors[1] < errors[0]


@pytest.mark.parametrize("method", MIXED)
def test_the_thread_count_changes_nothing(method):
    graph = models.planted(30_000, 300_000, 4).sample()
    one, two = (bigcomm.detect(graph, 4, method=method, threads=count) for count in (1, 2))
    np.testing.assert_array_equal(one.memberships, two.memberships)


AWKWARD = {
    "edge": igraph.Graph.Full(2),
    "triangle": igraph.Graph.Full(3),
    "star": igraph.Graph.Star(300),
    "cycle": igraph.Graph.Ring(120),
    "path": igraph.Graph.Ring(300, circular=False),
    "grid": igraph.Graph.Lattice([14, 15], circular=False),
    "complete": igraph.Graph.Full(130),
    "biclique": igraph.Graph.Full_Bipartite(40, 110),
    "tree": igraph.Graph.Tree(400, 3),
    "lollipop": igraph.Graph.Full(30) | igraph.Graph.Ring(200, circular=False),
    "pieces": igraph.Graph.Full(20) + igraph.Graph.Star(9) + igraph.Graph(5),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("method", MIXED)
def test_awkward_graphs_give_finite_output_or_a_clear_error(method, name):
    graph = bigcomm.load(AWKWARD[name])
    for K in (2, 3, 6)[: graph.n_nodes - 1]:
        try:
            result = bigcomm.detect(graph, K, method=method, whole_graph=True)
        except bigcomm.InputError as error:
            assert "smaller K" in str(error)
            continue
        except bigcomm.ConvergenceError as error:
            assert (method, name) == ("mixed-score", "lollipop") and "float64" in str(error)
            continue
        assert (result.memberships >= 0).all()
        np.testing.assert_allclose(result.memberships.sum(axis=1), result.labels >= 0, atol=1e-6)
        assert np.isfinite(result.P).all()
        assert result.theta is None or np.isfinite(result.theta).all()
        assert name == "pieces" or (result.labels >= 0).all()


@pytest.mark.parametrize("method", MIXED)
def test_a_graph_of_too_low_a_rank_is_refused(method):
    with pytest.raises(bigcomm.InputError, match="corner matrix is singular"):
        bigcomm.detect(AWKWARD["biclique"], 3, method=method)


@pytest.mark.parametrize("method", ["svm-cone", "mixed-score", "occam"])
def test_dependent_corners_give_way_to_successive_projection(method, monkeypatch):
    monkeypatch.setattr(recipes, "cone_corners", lambda *_: np.zeros(3, int))
    monkeypatch.setattr(recipes, "kmedians", lambda *_: np.ones((3, 3)))
    monkeypatch.setattr(recipes, "kmeans", lambda *_: Clusters(None, np.ones((9, 3), "f")))
    matrix, truth = block_graph([100, 100, 100], 0.5, 0.05)
    result = bigcomm.detect(matrix, 3, method=method)
    assert misclassified(truth, result.labels) == 0
    assert "successive projection chose them" in result.report["warnings"][0]


@pytest.mark.parametrize("method", ["spacl", "svm-cone", "mixed-score", "mixed"])
def test_zero_inside_rates_wipe_out_no_community(method):
    matrix, truth = block_graph([150, 150, 150], 0, 0.3)
    assert misclassified(truth, bigcomm.detect(matrix, 3, method=method).labels) == 0


@pytest.mark.parametrize(
    ("method", "option"), [("spacl", {"prune": 2}), ("occam", {"tau": np.inf})]
)
def test_bad_parameters_are_named(method, option):
    with pytest.raises(bigcomm.ParameterError, match=next(iter(option))):
        bigcomm.detect(AWKWARD["complete"], 2, method=method, **option)


def test_mixed_keeps_the_labels_of_a_real_network_at_a_large_K(shared_data):
    graph = bigcomm.load(shared_data / "networks/email_eu_core/edges.tsv")
    pairs = (
        [bigcomm.detect(graph, 42, method=method, seed=seed).labels for method in ("auto", "mixed")]
        for seed in range(4)
    )
    # Single seeds give from 0.71 to 0.81.
    assert np.mean([bigcomm.metrics.nmi(*pair) for pair in pairs]) > 0.7
