import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

import bigcomm
from bigcomm import BigcommWarning, estimate_k, models
from tests.graphs import block_graph

KINDS = {
    "sparse": {"degree": 6},
    "dense": {"degree": 60},
    "heavy-tailed": {"degree": 12, "heavy": True},
    "weighted": {"degree": 12, "weighted": True},
    "directed": {"degree": 12, "directed": True},
    "disassortative": {"degree": 70, "sign": -1},
}


def planted(K, size, ratio, degree, seed, *, sign=1, heavy=False, weighted=False, directed=False):
    """Equal blocks whose K-th eigenvalue, squared, is `ratio` times the mean degree."""
    n, contrast = max(K, 3) * size, sign * np.sqrt(ratio / degree)
    P = degree / n * (1 - contrast + K * contrast * np.eye(K))
    theta = np.ones(n)
    if heavy:
        theta = 1 + np.random.default_rng(seed).pareto(1.5, n)
        theta = np.minimum(theta / 3, 0.999 / np.sqrt(P.max()))
    model = models.dcsbm(np.arange(n) % K, P, theta, directed=directed)
    if weighted:
        scale = 10.0 ** (20 * (seed % 5 - 2))
        model = model.weighted(scale, lambda rng, means: means * rng.lognormal(0, 2, len(means)))
    return model.sample(seed)


@pytest.mark.parametrize("kind", KINDS)
def test_auto_finds_planted_communities(kind):
    for K in (1, 2, 3, 5) if kind == "disassortative" else (1, 2, 7, 20):
        assert estimate_k(planted(K, 250, 4, seed=K, **KINDS[kind])).K == K


@pytest.mark.slow
@pytest.mark.parametrize(("size", "ratio"), [(200, 4), (1000, 2)])
def test_auto_is_right_19_times_in_20(size, ratio):
    right = [
        estimate_k(planted(K, size, ratio, seed=seed, **options)).K == K
        for kind, options in KINDS.items()
        for seed in range(20)
        for K in [1 + seed % (5 if kind == "disassortative" else 20)]
    ]
    assert np.mean(right) >= 0.95, sum(right)


@pytest.mark.parametrize("kind", KINDS)
def test_auto_says_1_for_noise(kind):
    assert {estimate_k(planted(1, 150, 0, seed=seed, **KINDS[kind])).K for seed in range(5)} == {1}


@pytest.mark.parametrize("least", [1, 2])
def test_hubs_among_leaves_are_no_communities(least):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        ends = rng.permutation(
            np.repeat(range(3000), (least + least * rng.pareto(1.5, 3000)).astype(int))
        )
        half = len(ends) // 2
        assert estimate_k(pa.table({"a": ends[:half], "b": ends[-half:]})).K == 1


@pytest.mark.parametrize("disassortative", [False, True])
@pytest.mark.parametrize(("K", "degree"), [(1, 100), (5, 60), (4, 200)])
def test_overfull_hubs_are_no_communities(K, degree, disassortative):
    model = models.planted(2000, 1000 * degree, K, 0.2, disassortative=disassortative)
    assert [estimate_k(model.sample(seed)).K for seed in range(4)] == [K] * 4


def test_a_giant_hub_hides_nothing():
    matrix, _ = block_graph([400] * 4, 0.02, 0.001)
    hub = np.ones((1600, 1))
    assert estimate_k(sp.block_array([[matrix, hub], [hub.T, None]])).K == 4


@pytest.mark.parametrize(("lift", "spread", "K"), [(0, 0.2, 1), (0, 0.003, 1), (0.2, 0.2, 3)])
def test_communities_in_the_weights_of_a_complete_graph(lift, spread, K):
    truth, rng = np.arange(150) % 3, np.random.default_rng(0)
    weights = 1 + lift * (truth[:, None] == truth) + spread * rng.standard_normal((150, 150))
    assert estimate_k(sp.csr_array(np.triu(np.abs(weights), 1))).K == K


@pytest.mark.parametrize("kept", [1, 0.5])
@pytest.mark.parametrize(
    ("n", "K", "noise", "power"),
    [
        (120, 4, 1, 1),
        (120, 8, 0.5, 1),
        (600, 3, 2, 1),
        (400, 12, 1, 2),
        (300, 5, 1, 6),
        (200, 1, 1, 1),
    ],
)
def test_communities_in_a_correlation_matrix(n, K, noise, power, kept):
    """Weights far above their row's mean, which is no sign of an overfull hub."""
    rng = np.random.default_rng(n)
    series = rng.normal(size=(K, 400))[np.arange(n) % K] + noise * rng.normal(size=(n, 400))
    weights = np.abs(np.corrcoef(series)) ** power * (rng.random((n, n)) < kept)
    assert estimate_k(sp.csr_array(np.triu(weights, 1))).K == K


@pytest.mark.parametrize("K", [1, 4])
def test_overfull_hubs_are_no_communities_under_weights_either(K):
    matrix = sp.triu(models.planted(2000, 200_000, K, 0.2).sample().to_scipy(), format="csr")
    matrix.data = np.random.default_rng(0).uniform(1, 2, matrix.nnz)
    assert estimate_k(matrix).K == K


@pytest.mark.parametrize(("groups", "K"), [(1, 2), (3, 3)])
def test_a_bipartite_community_spans_both_sides(groups, K):
    together = np.arange(900)[:, None] % groups == np.arange(150) % groups
    users, items = np.nonzero(
        np.random.default_rng(0).random(together.shape) < 0.02 + 0.2 * together
    )
    assert estimate_k(pa.table({"user": users, "item": items + 900})).K == K


@pytest.mark.parametrize(
    ("network", "K"),
    [
        (nx.path_graph(2), 1),
        (nx.path_graph(500), 1),
        (nx.cycle_graph(500), 1),
        (nx.complete_graph(200), 1),
        (nx.complete_bipartite_graph(50, 200), 2),
        (nx.barbell_graph(5, 0), 2),
        (nx.ring_of_cliques(20, 8), 20),
    ],
)
@pytest.mark.parametrize("method", ["auto", "bethe-hessian"])
def test_plain_shapes(network, K, method):
    assert estimate_k(network, method=method).K == K


def test_large_components_add_up_and_detect_agrees():
    parts = [block_graph([100] * K, 0.3, 0.02, seed=K)[0] for K in (3, 2, 1)]
    graph = bigcomm.load(sp.block_diag([*parts, *[1 - np.eye(2)] * 50], format="csr"))
    estimate = estimate_k(graph)
    assert estimate.K == len(estimate.eigenvalues) == 6
    assert bigcomm.detect(graph, method="rsc").K == 6
    assert (estimate.eigenvalues > estimate.noise_edge).all() and not estimate.reached_max_k


@pytest.mark.parametrize(("inside", "outside"), [(0.5, 0.01), (0.5, 0)])
def test_reaching_max_k_is_reported(inside, outside):
    with pytest.warns(BigcommWarning, match="max_k = 4"):
        estimate = estimate_k(block_graph([50] * 8, inside, outside)[0], max_k=4)
    assert estimate.K == 4 and estimate.reached_max_k


def test_the_thread_count_changes_nothing():
    graph = planted(4, 3000, 4, 8, seed=0)
    one, two = (estimate_k(graph, threads=threads).eigenvalues for threads in (1, 2))
    assert np.array_equal(one, two)


@pytest.mark.parametrize("K", [2, 3])
def test_eigengap_in_the_first_experiment_of_liu(K):
    P = np.array([[1, 0.5, 0.04], [0.5, 1, 0.04], [0.04, 0.04, 1]])[:K, :K]
    theta = np.random.default_rng(K).uniform(0.15, 1, 500)
    graph = models.dcsbm(np.arange(500) % K, P, theta).sample()
    estimate = estimate_k(graph, method="EigenGap")
    sizes = np.sort(np.abs(np.linalg.eigvalsh(graph.to_scipy().toarray())))[::-1]
    assert estimate.K == estimate.sweep[0.03] == K
    assert np.abs(estimate.eigenvalues) == pytest.approx(sizes[:31], rel=0.01)
    assert sorted(estimate.sweep.values(), reverse=True) == list(estimate.sweep.values())


def test_eigengap_says_when_no_gap_passes():
    with pytest.warns(BigcommWarning, match="smaller delta"):
        estimate = estimate_k(planted(2, 500, 4, 6, seed=0), method="eigengap")
    assert (estimate.K, estimate.sweep[0.03]) == (1, 0)


def test_hamsterster_has_the_three_candidates_of_liu(shared_data):
    sweep = estimate_k(shared_data / "wild/out.petster-hamster", method="eigengap").sweep
    assert {K for delta, K in sweep.items() if delta >= 0.003} == {0, 1, 2, 8}


@pytest.mark.parametrize(("name", "count"), [("polblogs", 7), ("simmons", 27), ("caltech", 11)])
def test_bethe_hessian_on_real_networks(shared_data, name, count):
    estimate = estimate_k(shared_data / "networks" / name / "edges.tsv", method="bethe-hessian")
    assert (estimate.eigenvalues > 0).sum() == count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "elbow"}, "unknown method"),
        ({"max_k": 0}, "max_k"),
        ({"delta": -1}, "delta"),
        ({"delta": "wide"}, "delta"),
        ({"method": "eigengap", "directed": True}, "undirected"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(bigcomm.ParameterError, match=message):
        estimate_k(pa.table({"a": [1, 2], "b": [2, 3]}), **options)


def test_a_graph_without_edges():
    with pytest.raises(bigcomm.InputError, match="no edge"):
        estimate_k(pa.table({"a": [1], "b": [1]}))


@pytest.mark.parametrize("directed", [False, True])
def test_popular_items_among_light_users_keep_their_communities(directed):
    together = np.arange(4000)[:, None] % 3 == np.arange(60) % 3
    chances = 0.03 + 0.2 * together
    users, items = np.nonzero(np.random.default_rng(0).random(chances.shape) < chances)
    assert estimate_k(pa.table({"user": users, "item": items + 4000}), directed=directed).K == 3


@pytest.mark.parametrize(("directed", "K"), [(False, 2), (True, 1)])
@pytest.mark.parametrize("chance", [0.03, 0.1])
def test_noise_between_many_users_and_few_items(chance, directed, K):
    users, items = np.nonzero(np.random.default_rng(0).random((5000, 200)) < chance)
    assert estimate_k(pa.table({"user": users, "item": items + 5000}), directed=directed).K == K
