"""A sweep of belief propagation against a slow, obvious twin."""

import numpy as np
import pytest
from scipy.special import logsumexp

from bigcomm.kernels.beliefs import LEVELS, sweep
from tests.graphs import block_graph

K, STEP, UNIT = 5, 0.3, 0.8


def slow_code(weights, code, codes, kinds, messages, terms, coupling):
    label, level = divmod(int(code), LEVELS)
    heard = np.zeros(K)
    for neighbour in np.flatnonzero(weights):
        other, theirs = divmod(int(codes[neighbour]), LEVELS)
        heard[other] += weights[neighbour] * messages[kinds[other], level * (other == label), theirs]
    shares, priors, own, anyone, cost = terms.T
    scores = priors + heard * own + heard.sum() * anyone - weights.sum() * cost
    if len(coupling):
        scores += coupling @ heard
    seen = (heard > 0) | (np.arange(K) == label) | bool(len(coupling))
    scores = np.where(seen, scores, priors)
    best = np.where(seen, scores, -np.inf).argmax()
    odds = scores[best] - logsumexp(np.delete(scores, best))
    strength = max((odds - np.log(shares[best] / (1 - shares[best]))) / STEP, 0)
    if level:
        strength = (strength + level * (best == label)) / 2
    return best, min(strength, LEVELS - 1)


@pytest.mark.parametrize(("weighted", "full"), [(False, False), (True, False), (True, True)])
def test_sweep(weighted, full):
    rng = np.random.default_rng(0)
    matrix, _ = block_graph([40] * K, 0.1, 0.02)
    if weighted:
        matrix.data = rng.uniform(0.5, 2, matrix.nnz)
    codes, shares = rng.integers(K * LEVELS, size=200, dtype=np.uint32), rng.dirichlet([9] * K)
    tables = (
        rng.integers(2, size=K, dtype=np.uint8),
        rng.random((2, LEVELS, LEVELS), np.float32),
        np.c_[shares, np.log(shares), rng.uniform(1, 2, K), rng.normal(0, 0.1, (K, 2))],
        rng.normal(size=(K, K) if full else (0, 0)),
    )
    block, active, updated = matrix[50:], rng.random(150) < 0.8, codes[50:].copy()
    edges = block.indptr.astype(np.int64), block.indices.astype(np.int32)
    weights = block.data if weighted else np.empty(0)
    changed = sweep(50, *edges, weights, codes, *tables, STEP, UNIT, active, updated)

    A, rows = matrix.toarray() / UNIT, 50 + np.flatnonzero(active)
    labels, levels = np.array([slow_code(A[row], codes[row], codes, *tables) for row in rows]).T
    assert (updated[active] // LEVELS == labels).all()
    assert np.abs(updated[active] % LEVELS - levels).max() < 0.52
    assert (updated[~active] == codes[50:][~active]).all()
    assert changed == (labels != codes[rows] // LEVELS).sum()
