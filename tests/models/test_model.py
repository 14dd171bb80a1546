import numpy as np
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from bigcomm import models
from bigcomm.errors import ParameterError, ResourceError
from bigcomm.models import model as model_module
from bigcomm.models import sampler

P = np.array([[0.5, 0.1], [0.1, 0.4]])


def test_expected_is_the_papers_formula():
    rng = np.random.default_rng(0)
    shares, theta = rng.dirichlet([1, 1], 30), rng.random(30)
    model = models.dcmm(shares, P, theta)
    assert np.allclose(model.expected(), np.outer(theta, theta) * (shares @ P @ shares.T))
    assert np.allclose(model.memberships, shares)
    assert np.array_equal(model.labels, shares.argmax(axis=1))


def test_a_co_block_model_has_two_sides():
    model = models.coblock([0, 0, 1], [2, 1, 0], [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]], 0.5, [1, 2, 1])
    assert np.allclose(model.expected()[2], [0.3, 0.5, 0.2])
    assert (model.labels.tolist(), model.receiver_labels.tolist()) == ([0, 0, 1], [2, 1, 0])


def test_a_model_keeps_its_own_parameters():
    matrix = P.copy()
    model = models.sbm([2, 2], matrix)
    matrix[:] = model.P[:] = model.theta[:] = 0
    assert model.expected()[0].tolist() == [0.5, 0.5, 0.1, 0.1]


@pytest.mark.parametrize("directed", [False, True])
def test_a_sample_has_all_the_nodes_and_the_same_edges(directed):
    model = models.sbm([200, 100], P / 50, directed=directed)
    graph, edges = model.sample(seed=5), model.edges(seed=5)
    assert np.array_equal(graph.nodes, np.arange(300))
    assert (graph.directed, graph.n_edges) == (directed, edges.num_rows)
    assert graph.to_scipy()[edges["source"].to_numpy(), edges["target"].to_numpy()].all()


def test_a_sample_may_have_no_edge():
    graph = models.erdos_renyi(5, 0).sample()
    assert (graph.n_nodes, graph.n_edges) == (5, 0)


@pytest.mark.parametrize("distribution", [*model_module.DISTRIBUTIONS, np.random.Generator.gamma])
def test_weights_have_the_expected_means(distribution):
    labels, theta = np.arange(600) % 2, np.linspace(0.5, 2, 600)
    for model in (
        models.general(labels, P, theta, distribution),
        models.dcsbm(labels, P, theta / 2).weighted([[1, 3], [3, 2]], distribution),
    ):
        Z, mean = np.eye(4)[labels + 2 * (theta > 1.25)], model.expected()
        np.fill_diagonal(mean, 0)
        A = model.sample().to_scipy()
        assert np.allclose(Z.T @ (A @ Z), Z.T @ mean @ Z, rtol=0.15)
        assert A.sum() == pytest.approx(mean.sum(), rel=0.03)


def test_the_general_model_has_the_mean_of_the_degree_corrected_one():
    labels, theta = [0, 1, 1], [0.2, 0.5, 1]
    expected = models.dcsbm(labels, P, theta).expected()
    assert np.allclose(models.general(labels, P, theta).expected(), expected)


def test_files_hold_the_same_edges_in_even_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(sampler, "TASK_SIZE", 1000)
    monkeypatch.setattr(model_module, "ROW_GROUP", 3000)
    model = models.planted(2000, 20_000, 3).weighted()
    for threads, name in ((1, "one.parquet"), (3, "three.parquet"), (2, "edges.csv")):
        model.write(tmp_path / name, seed=7, threads=threads)
    assert (tmp_path / "one.parquet").read_bytes() == (tmp_path / "three.parquet").read_bytes()
    assert pq.read_table(tmp_path / "one.parquet").equals(model.edges(seed=7))
    assert pyarrow.csv.read_csv(tmp_path / "edges.csv").equals(model.edges(seed=7))
    metadata = pq.read_metadata(tmp_path / "one.parquet")
    assert [metadata.row_group(group).num_rows for group in range(6)] == [3000] * 6


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("earlier")
    with pytest.raises(ParameterError, match="finite weight"):
        models.erdos_renyi(9, 1).weighted(1, lambda rng, means: -means).write(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_only_pairs_of_distinct_nodes_need_be_probabilities():
    assert models.dcsbm([0, 0, 0], [[1]], [10, 0.1, 0.1]).edges().num_rows >= 2
    assert models.mmsb([[0.5, 0.5]] * 3, 2 * np.eye(2)).edges().num_rows == 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: models.erdos_renyi(5, 1.1), "probability 1.1"),
        (lambda: models.erdos_renyi(5, -0.1), "not negative"),
        (lambda: models.erdos_renyi(5, np.nan), "finite"),
        (lambda: models.erdos_renyi(0, 0.5), "at least 1"),
        (lambda: models.erdos_renyi(2.5, 0.5), "whole number"),
        (lambda: models.sbm([3], P), "one number for each"),
        (lambda: models.sbm([3, 3], [0.1, 0.2]), "K x K"),
        (lambda: models.sbm([3, 3], [[0.1, 0.2], [0.3]]), "numbers only"),
        (lambda: models.sbm([3, 3], [[0.1, 0.2], [0.3, 0.1]]), "symmetric"),
        (lambda: models.dcsbm([0, 2], P, 1), "from 0 to 1"),
        (lambda: models.dcsbm([], P, 1), "empty"),
        (lambda: models.dcsbm([0, 1], P, [1, 1, 1]), "theta"),
        (lambda: models.dcsbm([0, 1, 0], P, [2, 1, 2]), "nodes 0 and 2 .* probability 2"),
        (lambda: models.dcmm([[0.5, 0.5]] * 2, P, 2), "probability 1.1"),
        (lambda: models.mmsb([[1, 0], [0.5, 0.6]], P), "row 1 sums to 1.1"),
        (lambda: models.mmsb([[1.5, -0.5]], P), "not negative"),
        (lambda: models.mmsb(np.eye(3), P), "n x 2"),
        (lambda: models.coblock([0, 1], [0], P), "same nodes"),
        (lambda: models.sbm([3, 3], P).weighted([1, 2]), "means"),
        (lambda: models.sbm([3, 3], P).weighted(1, "normal"), "one of constant"),
        (lambda: models.sbm([3, 3], P).edges(seed=-1), "seed"),
    ],
)
def test_bad_parameters_are_refused(make, message):
    with pytest.raises(ParameterError, match=message):
        make()


def test_impossible_sizes_are_refused():
    with pytest.raises(ResourceError, match="limit"):
        models.erdos_renyi(10**12, 1e-12)
    with pytest.raises(ResourceError, match=r"write\(\)"):
        models.erdos_renyi(10**6, 0.5).sample()
    with pytest.raises(ResourceError, match="1,000,000 communities"):
        models.planted(10**6, 10**7, K=10**6)
    with pytest.raises(ResourceError, match="n x n"):
        models.erdos_renyi(100_000, 1e-5).expected()
