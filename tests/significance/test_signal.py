import json

import numpy as np
import pytest
import scipy.sparse as sp

import bigcomm
from bigcomm import models
from bigcomm.graph.mixing import mixing_counts
from bigcomm.significance.signal import assess_signal, combine_signals, trust_sentence
from tests.graphs import adjacency_of, block_graph

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")


def assess(matrix, labels, run, directed=False):
    graph, labels = adjacency_of(matrix, run, directed=directed), labels.astype(np.int32)
    counts = mixing_counts(graph, labels, labels.max() + 1, run)
    return assess_signal(graph, labels, counts, run)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("exponent", [None, 2.5])
@pytest.mark.parametrize(("mix", "expected"), [(1, False), (0.3, True)])
def test_detectable_tells_noise_from_planted_graphs(mix, expected, exponent, weighted):
    for seed, method in enumerate(["auto", "rsc", "score+", "spacl", "auto", "rsc"]):
        K = 2 + seed % 3
        model = models.planted(800, 4000 * (1 + seed), K, mix, exponent=exponent, seed=seed)
        if weighted:
            model = model.weighted(1e-7, lambda rng, means: means * rng.lognormal(0, 1, len(means)))
        signal = bigcomm.detect(model.sample(seed), K, method=method).report["signal"]
        assert signal["detectable"] is expected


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


def test_detectable_is_about_the_graph_and_not_the_labels(run):
    matrix, _ = block_graph([200, 200, 200], 0.2, 0.02)
    assert assess(matrix, np.arange(600) % 3, run)["detectable"]
    assert not assess(matrix, np.arange(600) // 150, run)["detectable"]


def test_empty_communities_and_unlabelled_nodes(run):
    matrix, truth = block_graph([200, 200, 200], 0.2, 0.02)
    signal = assess(matrix, np.where(truth == 1, -1, truth), run)
    assert signal["detectable"] and signal["p_in"] == pytest.approx(0.2, rel=0.05)


def test_the_scale_of_the_weights_changes_nothing(run):
    matrix, truth = block_graph([100, 100], 0.3, 0.05)
    for scale in (1e-200, 1e200):
        assert assess(matrix * scale, truth, run) == pytest.approx(assess(matrix, truth, run))


def test_a_mirror_is_no_evidence_for_groups_that_span_both_sides(run):
    half = sp.csr_array(np.random.default_rng(0).random((300, 300)) < 0.05)
    matrix = sp.block_array([[None, half], [half.T, None]])
    assert not assess(matrix, np.arange(600) % 2, run)["detectable"]
    assert assess(matrix, np.arange(600) // 300, run)["detectable"]


def test_several_components(run):
    clear = assess(*block_graph([100, 100], 0.5, 0.02), run)
    noisy = assess(*block_graph([100, 100], 0.2, 0.2), run)
    whole = assess(*block_graph([50], 1, 0), run)
    assert not combine_signals([whole])["detectable"]
    assert combine_signals([whole, clear]) == clear
    assert combine_signals([clear, noisy, whole]) == noisy
    apart = combine_signals([whole] * 3)
    assert (apart["detectable"], apart["K"], apart["p_in"], apart["p_out"]) == (True, 3, 1, 0)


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


def test_a_faint_heavy_tailed_graph_needs_no_solver_either(run):
    model = models.planted(20_000, 100_000, 3, mix=0.45)
    assert assess(model.sample().to_scipy(), model.labels, run)["detectable"]
    assert run.products == 1  # for the variances


@pytest.mark.parametrize("disassortative", [False, True])
@pytest.mark.parametrize("method", ["auto", "rsc", "score"])
def test_hubs_split_off_along_an_echo_are_no_further_community(method, disassortative):
    graph = models.planted(2000, 200_000, 4, 0.2, disassortative=disassortative).sample()
    found = (bigcomm.detect(graph, K, method=method).report["signal"] for K in (4, 5))
    assert [signal["detectable"] for signal in found] == [True, False]


@pytest.mark.parametrize("method", ["rsc", "di-sim"])
@pytest.mark.parametrize("n", [150, 300, 1000])
def test_a_complete_graph_has_no_communities(n, method):
    complete = sp.csr_array(1 - np.eye(n))
    assert not bigcomm.detect(complete, 2, method=method).report["signal"]["detectable"]
