"""One test against noise judges the partition of every method."""

import json

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import bigcomm
from bigcomm import models
from bigcomm.significance import signal as signals
from bigcomm.significance.signal import trust_sentence
from tests.graphs import adjacency_of, block_graph, clique

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


def assess(matrix, labels, run, directed=False):
    graph = adjacency_of(matrix, run, directed=directed)
    return signals.assess(graph, labels.astype(np.int32), False, run)["signal"]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("exponent", [None, 2.5])
@pytest.mark.parametrize(("mix", "expected"), [(1, False), (0.3, True)])
def test_detectable_tells_noise_from_planted_graphs(mix, expected, exponent, weighted):
    for seed, method in enumerate(["auto", "rsc", "score+", "spacl", "auto", "leiden"]):
        K = 2 + seed % 3
        model = models.planted(800, 4000 * (1 + seed), K, mix, exponent=exponent, seed=seed)
        if weighted:
            model = model.weighted(1e-7, lambda rng, means: means * rng.lognormal(0, 1, len(means)))
        result = bigcomm.detect(model.sample(seed), None if method == "leiden" else K, method=method)
        assert result.report["signal"]["detectable"] is expected, method


NOISE = {
    "sparse": lambda seed: block_graph([600], 0.006, 0, seed)[0],
    "dense": lambda seed: block_graph([200], 0.3, 0, seed)[0],
    "regular": lambda seed: nx.random_regular_graph(6, 500, seed),
    "two-sided": lambda seed: block_graph([300, 300], 0, 0.03, seed)[0],
}


@pytest.mark.parametrize("K", [None, 2, 5])
@pytest.mark.parametrize("kind", NOISE)
def test_no_densely_linked_communities_are_claimed_in_noise(kind, K):
    for seed in range(3):
        result = bigcomm.detect(NOISE[kind](seed), K, min_component_size=20)
        assert result.report["structure"] == "none" or kind == "two-sided"
        assert result.report["structure"] in ("none", "disassortative")
        assert K or (result.K > 1) == result.report["signal"]["detectable"]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("inside", "outside"), [(0.2, 0.02), (0.02, 0.2)])
def test_good_labels_give_the_rates_and_need_no_solver(run, inside, outside, directed):
    signal = assess(
        *block_graph([200, 200, 200], inside, outside, directed=directed), run, directed
    )
    assert signal["detectable"] and run.products == 0
    assert [signal["p_in"], signal["p_out"]] == pytest.approx([inside, outside], rel=0.05)
    assert signal["separation"] == pytest.approx(0.18 / 0.2**0.5, rel=0.05)
    assert json.loads(json.dumps(signal, allow_nan=False)) == signal


def test_detectable_is_about_the_labels(run):
    matrix, truth = block_graph([200, 200, 200], 0.2, 0.02)
    assert assess(matrix, truth, run)["detectable"]
    assert not assess(matrix, np.arange(600) % 3, run)["detectable"]


def test_empty_communities_and_unlabelled_nodes(run):
    matrix, truth = block_graph([200, 200, 200], 0.2, 0.02)
    signal = assess(matrix, np.where(truth == 1, -1, truth), run)
    assert signal["detectable"] and signal["p_in"] == pytest.approx(0.2, rel=0.05)
    assert (signal["K"], signal["nodes"]) == (2, 400)


def test_the_scale_of_the_weights_changes_nothing(run):
    matrix, truth = block_graph([100, 100], 0.3, 0.05)
    for scale in (1e-200, 1e200):
        assert assess(matrix * scale, truth, run) == pytest.approx(assess(matrix, truth, run))


def test_two_sides_are_no_evidence_for_groups_that_span_both(run):
    matrix, sides = block_graph([300, 300], 0, 0.05)
    assert not assess(matrix, np.arange(600) % 2, run)["detectable"]
    assert assess(matrix, sides, run)["detectable"]


def test_separate_cliques(run):
    signal = assess(sp.block_diag([clique(10)] * 3), np.arange(30) // 10, run)
    assert (signal["detectable"], signal["K"], signal["p_out"]) == (True, 3, 0)
    assert signal["p_in"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("sizes", "inside", "outside", "words"),
    [
        ([600], 0.1, 0, "one community"),
        ([300, 300], 0.05, 0.05, "Do not rely"),
        ([300, 300], 0.03, 0.008, "some wrong labels"),
        ([300, 300], 0.05, 0.008, "a few wrong labels"),
        ([300, 300], 0.2, 0.01, "well separated"),
    ],
)
def test_the_sentence_follows_the_signal(run, sizes, inside, outside, words):
    assert words in trust_sentence(assess(*block_graph(sizes, inside, outside), run))


def test_the_planted_labels_of_a_faint_heavy_tailed_graph_raise_no_alarm(run):
    model = models.planted(20_000, 100_000, 3, mix=0.45)
    assert assess(model.sample().to_scipy(), model.labels, run)["detectable"]


@pytest.mark.parametrize("method", ["auto", "rsc", "di-sim"])
@pytest.mark.parametrize("n", [10, 150])
def test_a_complete_graph_has_no_communities(n, method):
    assert not bigcomm.detect(clique(n), 2, method=method).report["signal"]["detectable"]
