"""The default method finds what is there, on every kind of graph, and says how sure it is."""

from functools import cache

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import bigcomm
from benchmarks import accuracy, networks
from bigcomm import models
from bigcomm.methods.auto import auto
from bigcomm.methods.single import rsc
from bigcomm.metrics import ari, misclassified
from tests.graphs import adjacency_of, block_graph, clique, sampled

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


def planted(*arguments, **options):
    model = models.planted(*arguments, **options)
    return accuracy.largest_component(model.sample().to_scipy(), model.labels)


def fit(matrix, K, run):
    return auto(adjacency_of(matrix, run, block_rows=2048), K, run)


def biclique(left, right):
    side = np.arange(left + right) < left
    return sp.coo_array(side[:, None] & ~side)


def tail(length):
    return sp.eye_array(length, k=1)


def attached(matrix, pieces, links=1):
    """The pieces hung on random nodes by `links` edges each, which start at their first nodes."""
    rng, n = np.random.default_rng(0), matrix.shape[0]
    whole = sp.block_diag([matrix, *map(sp.coo_array, pieces)])
    sizes = np.array([piece.shape[0] for piece in pieces])
    rows = (n + np.cumsum(sizes) - sizes)[:, None] + np.arange(links) % sizes[:, None]
    columns = np.concatenate([rng.choice(n, links, replace=False) for _ in pieces])
    whole = whole + sp.coo_array((np.ones(rows.size), (rows.ravel(), columns)), whole.shape)
    return sp.csr_array((whole + whole.T) > 0)


@cache
def body(mix, exponent):
    matrix, truth = planted(4000, 24_000, 4, mix, exponent=exponent)
    return matrix, truth, ari(truth, bigcomm.detect(matrix, 4).labels)


APPENDAGES = {
    "3 cliques": ([clique(30)] * 3, 1),
    "K heavy cliques": ([clique(100)] * 4, 1),
    "200 cliques": ([clique(30)] * 200, 1),
    "cliques linked by every member": ([clique(20)] * 50, 20),
    "cliques of all sizes": ([clique(size) for size in range(5, 80, 2)], 1),
    "bicliques": ([biclique(20, 20)] * 20 + [biclique(5, 200)] * 3, 1),
    "tails": ([tail(200)] * 10 + [tail(2000)], 1),
    "star": ([biclique(1, 2000)], 1),
    "hub": ([clique(1)], 3900),
}


@pytest.mark.parametrize("kind", APPENDAGES)
@pytest.mark.parametrize(("mix", "exponent"), [(0.4, 2.5), (0.5, None)])
def test_appendages_cost_little(kind, mix, exponent, run):
    matrix, truth, plain = body(mix, exponent)
    labels = fit(attached(matrix, *APPENDAGES[kind]), 4, run).labels
    assert plain > 0.7 and ari(truth, labels[: len(truth)]) > plain - 0.02


@pytest.mark.parametrize(
    ("n", "edges", "K", "mix"),
    [(4000, 24_000, 4, 0.5), (10_000, 50_000, 6, 0.5), (10_000, 30_000, 2, 0.4)],
)
def test_faint_communities_are_found_as_well_without_K(n, edges, K, mix, run):
    matrix, truth = planted(n, edges, K, mix, exponent=None)
    given, free = (ari(truth, fit(matrix, each, run).labels) for each in (K, None))
    assert given > 0.6 and free > given - 0.03


def test_tiny_components_cost_nothing():
    matrix, truth = planted(4000, 24_000, 4)
    labels = bigcomm.detect(sp.block_diag([matrix, *[sp.coo_array(clique(3))] * 2000]), 4).labels
    assert ari(truth, labels[: len(truth)]) > ari(truth, bigcomm.detect(matrix, 4).labels) - 0.002


@pytest.mark.parametrize(
    ("pieces", "links"),
    [
        ([], 0),
        ([clique(200)] * 3, 1),
        ([clique(80)] * 200, 1),
        ([biclique(100, 100)] * 5 + [tail(20_000)], 1),
        ([clique(1)], 40_000),
    ],
)
def test_appendages_do_not_harm_large_graphs(pieces, links, run):
    matrix, truth = planted(50_000, 550_000, 8)
    graph = adjacency_of(attached(matrix, pieces, links) if pieces else matrix, run, 4096)
    assert ari(truth, auto(graph, 8, run).labels[: len(truth)]) > 0.975


@pytest.mark.parametrize("options", [{"exponent": None}, {"disassortative": True}])
def test_other_large_graphs(options, run):
    matrix, truth = planted(30_000, 600_000, 3, 0.2, **options)
    assert ari(truth, fit(matrix, 3, run).labels) > 0.97


@pytest.mark.parametrize(("mix", "exponent"), [(0.45, 2.5), (0.5, None)])
def test_confidence_is_calibrated_and_refinement_pays(mix, exponent, run):
    matrix, truth = planted(20_000, 100_000, 6, mix, exponent=exponent)
    found = fit(matrix, 6, run)
    names = np.bincount(truth * 6 + found.labels).reshape(6, 6).argmax(axis=0)
    right = names[found.labels] == truth
    for level, slack in [(0.7, 0.07), (0.9, 0.04), (0.99, 0.02)]:
        near = abs(found.confidence - level) < 0.04
        assert right[near].mean() == pytest.approx(found.confidence[near].mean(), abs=slack)
    assert (
        ari(truth, found.labels) > ari(truth, rsc(adjacency_of(matrix, run), 6, run).labels) + 0.03
    )


@pytest.mark.parametrize(
    ("sizes", "inside", "outside"),
    [
        ([300, 300], 0.005, 0.05),
        ([300, 300], 0, 0.03),  # bipartite, with nothing else to find
        ([200, 300, 400], 0.004, 0.06),
        ([300, 300], 0.56, 0.44),
        ([200, 200, 200], 0.9, 0.75),
        ([20] * 60, 0.7, 0.003),
    ],
)
def test_disassortative_dense_and_many_blocks(sizes, inside, outside, run):
    matrix, truth = block_graph(sizes, inside, outside)
    assert ari(truth, fit(matrix, len(sizes), run).labels) > 0.97


@pytest.mark.parametrize(
    "P",
    [
        [[0.06, 0.008, 0.008], [0.008, 0.004, 0.06], [0.008, 0.06, 0.004]],
        [[0.04, 0.008, 0.001], [0.008, 0.04, 0.001], [0.001, 0.001, 0.5]],
    ],
)
def test_mixed_signs_and_a_small_tight_community(P, run):
    truth = np.repeat([0, 1, 2], [500, 500, 500 if P[2][2] < 0.1 else 50])
    assert ari(truth, fit(sampled(np.array(P)[truth][:, truth]), 3, run).labels) > 0.97


@pytest.mark.parametrize("size", [50, 130])
@pytest.mark.parametrize("contrast", [2, 0.5, 1.2])
def test_the_population_matrix_is_recovered_exactly(contrast, size):
    truth = np.repeat([0, 1, 2], [2 * size, 3 * size, 4 * size])
    theta = np.random.default_rng(0).uniform(0.2, 1, len(truth))
    expected = np.where(truth[:, None] == truth, contrast, 1) * np.outer(theta, theta) / 4
    assert misclassified(truth, bigcomm.detect(sp.csr_array(expected), 3).labels) == 0


@pytest.mark.parametrize("K", [2, 3, 4])
def test_users_are_grouped_with_their_items(K, run):
    truth = np.r_[np.arange(1200) % K, np.arange(300) % K]
    user = np.arange(1500) < 1200
    rates = np.where(truth[:, None] == truth, 0.12, 0.012) * (user[:, None] != user)
    assert ari(truth, fit(sampled(rates), K, run).labels) > 0.95


def symmetric(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_weights_alone_can_carry_the_communities_at_any_scale(scale, run):
    rng, truth = np.random.default_rng(0), np.arange(450) % 3
    weights = (rng.random((450, 450)) < 0.15) * np.where(truth[:, None] == truth, 3.0, 1.0)
    labels = fit(symmetric(weights) * scale, 3, run).labels
    assert ari(truth, labels) > 0.97
    assert ari(labels, fit(symmetric(weights), 3, run).labels) == 1


def test_wild_weights_do_not_hide_what_the_edges_show(run):
    matrix, truth = block_graph([200] * 3, 0.07, 0.01)
    weights = matrix.toarray() * np.random.default_rng(0).lognormal(0, 2, matrix.shape)
    assert ari(truth, fit(symmetric(weights), 3, run).labels) > 0.97


SHAPES = {
    "edge": nx.path_graph(2),
    "star": nx.star_graph(80),
    "cycle": nx.cycle_graph(120),
    "path": nx.path_graph(1000),
    "grid": nx.grid_2d_graph(20, 20),
    "complete": nx.complete_graph(60),
    "biclique": nx.complete_bipartite_graph(20, 50),
    "tree": nx.balanced_tree(3, 5),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_gives_exactly_k_communities(shape, run):
    matrix = nx.to_scipy_sparse_array(SHAPES[shape])
    n = matrix.shape[0]
    for K in {min(K, n) for K in (2, 3, 17, min(n, 150))}:
        found = fit(matrix, K, run)
        assert set(found.labels.tolist()) == set(range(K))
        assert ((found.confidence > 0) & (found.confidence <= 1)).all()


@pytest.mark.parametrize("K", [300, 2100])
def test_very_many_communities(K, run):
    found = fit(nx.to_scipy_sparse_array(nx.ring_of_cliques(K, 4), range(4 * K)), K, run)
    assert ari(np.arange(4 * K) // 4, found.labels) == 1


@pytest.mark.parametrize("shape", ["cycle", "path", "grid", "tree"])
def test_thin_shapes_are_cut_in_few_places(shape):
    results = (bigcomm.detect(SHAPES[shape], 3, seed=seed) for seed in range(4))
    assert min(result.report["modularity"] for result in results) > 0.55


def test_the_classic_networks_have_fewer_errors_than_under_score_plus(shared_data):
    ours, published = (
        sum(accuracy.given(name, 3, [method])[0] for name in networks.CLASSIC)
        for method in ("auto", "score+")
    )
    assert ours < published


@pytest.mark.slow
def test_the_larger_networks_come_out_as_well_as_by_leiden(shared_data):
    _, ours, _, leiden = np.mean([accuracy.free(name, 5) for name in networks.LARGER], 0)
    assert ours >= leiden


def test_no_clique_is_split_where_there_are_more_than_K():
    cliques = sp.block_diag([np.ones((300, 300)), *[np.ones((24, 24))] * 199], "lil")
    cliques[np.arange(199), np.arange(300, 5076, 24)] = 1
    result = bigcomm.detect(sp.csr_array(cliques + cliques.T, dtype=bool), 100)
    by_clique = result.labels[300:].reshape(199, 24)
    assert (by_clique == by_clique[:, :1]).all() and len(set(result.labels)) == 100
