"""The edge sample, the rates fitted to it, and refinement."""

import numpy as np
import pytest

from bigcomm.blockmodel.beliefs import Beliefs
from bigcomm.blockmodel.edge_sample import SAMPLE_ENTRIES, sample_edges
from bigcomm.blockmodel.propagation import refine
from bigcomm.blockmodel.rates import FULL_GAIN, dispersion, fit_rates, likelihoods
from bigcomm.metrics import ari
from tests.graphs import adjacency_of, block_graph, sampled


def test_a_small_graph_is_its_own_sample(run):
    matrix = block_graph([100, 150], 0.1, 0.02)[0] * 3
    sample = sample_edges(adjacency_of(matrix, run), run)
    assert np.array_equal(sample.ends, matrix.nonzero()) and sample.mean_weight == 3


def test_a_sample_of_a_regular_graph_is_even(run):
    # A stride that divides the degree would see the same neighbours of every node.
    sample = sample_edges(adjacency_of(np.ones((1024, 1024)), run), run)
    assert len(sample.weights) == pytest.approx(SAMPLE_ENTRIES, rel=0.01)
    assert np.bincount(sample.targets % 8) == pytest.approx(SAMPLE_ENTRIES / 8, rel=0.03)


def test_rates_and_likelihoods_follow_the_block_counts(run):
    P, truth = np.array([[2, 30, 5], [30, 2, 5], [5, 5, 40]]) / 100, np.arange(300) % 3
    matrix = sampled(P[truth][:, truth])
    beliefs, sample = Beliefs.of(truth, 3), sample_edges(adjacency_of(matrix, run), run)
    shares = np.eye(3)[truth].T @ matrix @ np.eye(3)[truth] / matrix.sum()
    chance = np.outer(shares.sum(axis=1), shares.sum(axis=1))
    assert fit_rates(beliefs, sample, full=True).pairs == pytest.approx(shares / chance, rel=0.01)
    mixing = (1 - np.trace(shares)) / (1 - np.trace(chance))
    assert fit_rates(beliefs, sample).mixing == pytest.approx(mixing, rel=0.01)
    fits = likelihoods(beliefs, sample)
    information = (shares * np.log(shares / chance)).sum()
    assert fits.favours_full and fits.full * FULL_GAIN == pytest.approx(information, rel=0.01)


@pytest.mark.parametrize("density", [0.02, 0.5, 0.9])
def test_the_dispersion_of_coin_flips(density, run):
    matrix, truth = block_graph([200, 200], density, density)
    graph = adjacency_of(matrix, run)
    found = dispersion(graph, Beliefs.of(truth, 2), sample_edges(graph, run))
    assert found == pytest.approx(1 - density, abs=0.01)


@pytest.mark.parametrize("active_set", [False, True])
@pytest.mark.parametrize(("inside", "outside"), [(0.05, 0.005), (0.002, 0.05)])
def test_a_noisy_or_partial_start_is_mended(inside, outside, active_set, run):
    matrix, truth = block_graph([300] * 3, inside, outside)
    graph, rng = adjacency_of(matrix, run), np.random.default_rng(0)
    noisy = np.where(rng.random(900) < 0.4, rng.integers(3, size=900), truth)
    some = rng.random(900) < 0.2
    for start in (Beliefs.of(noisy, 3), Beliefs.of(truth[some], 3).extended(some)):
        refined = refine(graph, start, sample_edges(graph, run), run, active_set=active_set)
        assert ari(truth, refined.labels) > 0.97


def test_no_community_is_lost(run):
    matrix, truth = block_graph([200, 200], 0.1, 0.005)
    graph, start = adjacency_of(matrix, run), np.where(np.arange(400) % 100, truth, 2)
    refined = refine(graph, Beliefs.of(start, 3), sample_edges(graph, run), run)
    assert (refined.labels == start).all()
