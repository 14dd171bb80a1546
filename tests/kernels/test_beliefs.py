"""The belief kernels against slow, obvious twins."""

import numpy as np
import pytest
from scipy.special import logsumexp

from bigcomm.kernels.beliefs import LEVELS, sweep, tally
from tests.graphs import block_graph

K, STEP, CEILING = 5, 0.3, 28


def slow_code(row, weights, codes, messages, coupling, priors, dispersion):
    label, level = divmod(int(codes[row]), LEVELS)
    if level >= CEILING:
        return label, level
    evidence = np.zeros(K)
    for neighbour in np.flatnonzero(weights[row]):
        theirs = codes[neighbour] // LEVELS
        message = messages[level if theirs == label else 0, codes[neighbour]]
        evidence[theirs] += weights[row, neighbour] * message
    scores = (evidence @ coupling - weights[row].sum() * priors[2]) / dispersion + priors[0]
    best = scores.argmax()
    strength = max((scores[best] - logsumexp(np.delete(scores, best)) - priors[1, best]) / STEP, 0)
    if level:
        strength = (strength + (level if best == label else 0)) / 2
    return best, min(strength, LEVELS - 1)


@pytest.mark.parametrize("kind", [np.uint16, np.uint32])
@pytest.mark.parametrize(("weighted", "full"), [(False, False), (True, False), (True, True)])
def test_sweep(kind, weighted, full):
    rng = np.random.default_rng(0)
    matrix, _ = block_graph([40] * K, 0.1, 0.02)
    if weighted:
        matrix.data = rng.uniform(1, 3, matrix.nnz)
    codes = rng.integers(K * LEVELS, size=200).astype(kind)
    messages = rng.random((LEVELS, K * LEVELS), np.float32)
    coupling = rng.normal(size=(K, K) if full else (0, 0)).astype(np.float32)
    priors = rng.uniform(-1, 0, (3, K)).astype(np.float32) * np.float32([[1], [1], [0.1]])
    block, updated, mean = matrix[50:], np.empty(150, kind), 2.0 if weighted else 1.0
    edges = block.indptr.astype(np.int64), block.indices.astype(np.int32)
    tables = messages.ravel(), coupling, priors
    weights = block.data if weighted else np.empty(0)
    changed = sweep(50, *edges, weights, codes, *tables, STEP, mean, 0.8, CEILING, updated)

    arguments = matrix.toarray() / mean, codes, messages, coupling if full else np.eye(K), priors
    labels, levels = np.array([slow_code(row, *arguments, 0.8) for row in range(50, 200)]).T
    assert (updated // LEVELS == labels).all()
    assert np.abs(updated % LEVELS - levels).max() < 1.5  # rounding, and a cheap exponential
    assert np.abs(updated % LEVELS - levels).mean() < 0.3
    assert changed == (labels != codes[50:] // LEVELS).sum()


def test_tally():
    rng = np.random.default_rng(0)
    codes = rng.integers(K * LEVELS, size=300).astype(np.uint16)
    (sources, targets), weights = (
        rng.integers(300, size=(2, 2000), dtype=np.int32),
        rng.random(2000),
    )
    volumes, pairs = np.zeros(K * LEVELS), np.zeros((K, K))
    inside = tally(sources, targets, weights, codes, volumes, pairs)
    counted = weights * (codes[sources] % LEVELS > 0) * (codes[targets] % LEVELS > 0)
    assert volumes == pytest.approx(np.bincount(codes[sources], counted, K * LEVELS))
    cells = codes[sources] // LEVELS * K + codes[targets] // LEVELS
    assert pairs.ravel() == pytest.approx(np.bincount(cells, counted, K * K))
    assert inside == pytest.approx(np.trace(pairs))
