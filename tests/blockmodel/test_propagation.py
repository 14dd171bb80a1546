"""Belief propagation mends labels, loses no community, and says how sure it is."""

import numpy as np
import pytest
from scipy.special import softmax

from bigcomm.blockmodel.likelihood import base_level
from bigcomm.blockmodel.propagation import propagate
from bigcomm.metrics import ari
from tests.graphs import adjacency_of, block_graph


def noisy(truth, share):
    rng = np.random.default_rng(0)
    guesses = rng.integers(truth.max() + 1, size=len(truth))
    return np.where(rng.random(len(truth)) < share, guesses, truth).astype(np.int32)


def beliefs_of(matrix, labels, run, rates, frozen=None, block_rows=97):
    base = base_level(adjacency_of(matrix, run, block_rows), run)
    return propagate(base, labels.astype(np.int32), run, rates, frozen)


@pytest.mark.parametrize(
    ("rates", "inside", "outside"),
    [
        *((rates, 0.05, 0.005) for rates in ("modular", "one", "each", "pairs")),
        ("pairs", 0.002, 0.05),
    ],
)
def test_a_noisy_start_is_mended_alike_in_any_blocks(rates, inside, outside, run):
    matrix, truth = block_graph([300] * 3, inside, outside)
    one, other = (beliefs_of(matrix, noisy(truth, 0.4), run, rates, None, n) for n in (31, 900))
    assert ari(truth, one.labels) > 0.97
    np.testing.assert_array_equal(one[:2], other[:2])


def test_no_community_is_lost(run):
    matrix, truth = block_graph([200, 200], 0.1, 0.005)
    start = np.where(np.arange(400) % 100, truth, 2)
    beliefs = beliefs_of(matrix, start, run, "one")
    assert beliefs.labels.tolist() == start.tolist()
    assert beliefs.confidence[start == 2].max() < 0.5


def test_frozen_nodes_keep_their_label_and_are_believed(run):
    matrix, truth = block_graph([200] * 3, 0.1, 0.005)
    start, frozen = noisy(truth, 0.3), np.arange(600) % 10 == 0
    beliefs = beliefs_of(matrix, start, run, "one", frozen)
    assert beliefs.labels.tolist() == np.where(frozen, start, truth).tolist()
    assert beliefs.confidence[frozen].min() > 0.99


def test_it_is_nearly_as_right_as_with_a_message_on_every_edge(run):
    matrix, truth = block_graph([1000] * 3, 0.005, 0.0007)
    start, (rows, columns) = noisy(truth, 0.4), matrix.nonzero()
    back, rates = np.lexsort((rows, columns)), 0.0007 + 0.0043 * np.eye(3)
    marginals = 0.6 * np.eye(3)[start] + 0.4 / 3
    messages = marginals[columns]
    for _ in range(30):
        heard = np.log(messages @ rates)
        scores = np.zeros((3000, 3)) - marginals.sum(axis=0) @ rates
        np.add.at(scores, rows, heard)
        messages = (messages + softmax(scores[rows] - heard, axis=1)[back]) / 2
        marginals = (marginals + softmax(scores, axis=1)) / 2
    beliefs = beliefs_of(matrix, start, run, "one")
    accuracy = np.mean(beliefs.labels == truth)
    assert accuracy > np.mean(marginals.argmax(axis=1) == truth) - 0.015 > 0.8
    assert beliefs.confidence.mean() == pytest.approx(accuracy, abs=0.03)
