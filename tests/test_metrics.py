from itertools import permutations

import igraph
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from bigcomm import metrics, models
from bigcomm.errors import ParameterError


@pytest.mark.parametrize("seed", range(20))
def test_nmi_and_ari_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    n, K = rng.choice([1, 2, 30, 100_000]), rng.choice([1, 3, 5000])
    truth = rng.integers(-1, K, n)
    labels = np.where(rng.random(n) < 0.7, truth, rng.integers(-1, K, n))
    assert metrics.ari(truth, labels) == pytest.approx(adjusted_rand_score(truth, labels))
    assert metrics.nmi(truth, labels) == pytest.approx(normalized_mutual_info_score(truth, labels))


@pytest.mark.parametrize("seed", range(30))
def test_misclassified_is_the_least_over_all_matchings(seed):
    rng = np.random.default_rng(seed)
    truth, labels = rng.integers(rng.integers(1, 6), size=25), rng.integers(-1, 4, size=25)
    errors = (np.sum(np.array([*order, -1])[labels] != truth) for order in permutations(range(5)))
    assert metrics.misclassified(truth, labels) == min(errors)


def test_no_community_matches_only_itself():
    assert metrics.misclassified([0, 0, 1, 1], [0, 0, -1, -1]) == 2
    assert metrics.misclassified([0, 0, -1, -1], [0, 0, -1, -1]) == 0
    assert metrics.misclassified([1, 1, -1, -1], [0, 0, 1, 1]) == 0
    assert metrics.misclassified([7, 7, 9, 9], [1e9, 1e9, -1, -1]) == 2


@pytest.mark.parametrize(
    "names",
    [
        ["x", "y", "z"],
        np.array(["x", "y", "北京"], object),
        [b"x", b"y", b"z"],
        [0.5, 1.5, 2.5],
        [-7, 2**60, 2**60 + 1],
        np.array([2**64 - 1, 2**64 - 2, 0], np.uint64),
        np.array([127, 0, 1], np.int8),
    ],
)
def test_the_type_of_the_labels_does_not_matter(names):
    truth, labels = np.random.default_rng(0).integers(3, size=(2, 200))
    for score in (metrics.misclassified, metrics.nmi, metrics.ari):
        assert score(np.asarray(names)[truth], labels) == score(truth, labels)


@pytest.mark.parametrize("seed", range(10))
def test_mixed_error_is_the_least_over_all_orders(seed):
    truth, estimate = np.random.default_rng(seed).dirichlet([0.3] * 4, (2, 5 + 500 * seed))
    sums = np.array([abs(truth - estimate[:, order]).mean(0) for order in permutations(range(4))])
    assert metrics.mixed_error(truth, estimate) == pytest.approx(sums.max(1).min())
    assert metrics.mixed_error(truth, estimate, norm="entrywise") == pytest.approx(
        sums.sum(1).min()
    )


def test_mixed_error_takes_labels_and_unequal_widths():
    assert metrics.mixed_error(np.eye(2)[[0, 0, 1, 1]], [5, 5, 2, -1]) == 0.25
    assert metrics.mixed_error([0, 0, 1, 2], [0, 0, 1, 1], norm="entrywise") == 0.5


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("K", [1, 4, 1200])
def test_modularity_agrees_with_igraph(K, directed):
    model = models.planted(4000, 20_000, K, directed=directed).weighted()
    edges = model.edges()
    ends = np.column_stack([edges["source"], edges["target"]])
    other = igraph.Graph(model.n, ends, directed=directed)
    expected = other.modularity(model.labels, weights=edges["weight"].to_pylist())
    assert metrics.modularity(model.sample(), model.labels) == pytest.approx(expected, abs=1e-9)


def test_modularity_gives_nothing_for_no_community():
    edges = models.sbm([2, 2], np.eye(2)).edges()
    assert metrics.modularity(edges, [3, 3, -1, -1]) == 0.25
    with pytest.raises(ParameterError, match="3 labels for the graph's 4 nodes"):
        metrics.modularity(edges, [0, 0, 1])


def test_misclassified_with_many_small_groups():
    truth = np.arange(300_000) // 3
    labels = truth.copy()
    labels[::30] += 1
    assert metrics.misclassified(truth, labels) == 10_000


@pytest.mark.parametrize(
    ("score", "truth", "labels", "message"),
    [
        (metrics.ari, [0, 1], [0, 1, 1], "2 nodes"),
        (metrics.nmi, [], [], "one label a node"),
        (metrics.nmi, [[0, 1]], [[0, 1]], "one label a node"),
        (metrics.ari, [0, np.nan], [0, 1], "missing"),
        (metrics.misclassified, [0, 1], ["a", None], "missing"),
        (metrics.misclassified, [0, 1], [None, None], "missing"),
        (metrics.ari, np.array([0, "a"], object), [0, 1], "one plain type"),
        (metrics.mixed_error, [[1, 0]], [[np.nan, 1]], "NaN"),
        (metrics.mixed_error, [[1, 0]], [["a", "b"]], "numbers"),
    ],
)
def test_bad_labels_are_refused(score, truth, labels, message):
    with pytest.raises(ParameterError, match=message):
        score(truth, labels)


def test_a_million_communities():
    truth = np.arange(2_000_000) // 2
    labels = truth[::-1].copy()
    labels[:2000] = np.roll(labels[:2000], 1)
    assert metrics.misclassified(truth, labels) == 1000
    assert metrics.ari(truth, labels) == pytest.approx(0.999)
    assert metrics.nmi(truth, labels) == pytest.approx(1 - 0.001 * np.log(2) / np.log(1e6))
    pairs = np.arange(len(truth)).reshape(-1, 2)
    assert metrics.modularity(pairs, truth) == pytest.approx(1 - 1e-6)
