"""Relative accuracy for the entries that SCORE divides by."""

import numpy as np

from bigcomm.engine.run import Run
from bigcomm.linalg.chebyshev import POLISH_NODES
from bigcomm.linalg.operators import Operator
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.linalg.tall import tall_block, unscaled

STEPS = 6
LOST = 0.25  # the share of the nodes from which their ratios spoil the result


def settle_periphery(operator: Operator, pairs: Eigenpairs, run: Run) -> Eigenpairs:
    """Recompute, in place, the rows whose first entry is small beside the solver's error.

    Far from the core a vector falls below any tolerance, and its ratios are noise. The eigenvalue
    equation gives such a row from its neighbours, which lie nearer the core, one hop a step.
    In a large graph such rows are left: they are too few to show, or too far out to reach.
    """
    pairs = _settled(operator, pairs, run)
    # The first vector is positive, and rounding error has either sign.
    if np.count_nonzero(pairs.vectors[:, 0] <= 0) > LOST / 2 * len(pairs.vectors):
        run.warn(
            "the first eigenvector sits on a few nodes and is rounding error on many others, so "
            "their ratios say little; method 'auto' or 'mixed' suits this graph better"
        )
    return pairs


def _settled(operator: Operator, pairs: Eigenpairs, run: Run) -> Eigenpairs:
    vectors, (n, K) = pairs.vectors, pairs.vectors.shape
    error = max(30 * pairs.residuals[0], 0.01) / np.sqrt(n)
    faint = np.flatnonzero(vectors[:, 0] < error)
    if n >= POLISH_NODES or not len(faint) or np.abs(pairs.values).min() < 0.01 * pairs.values[0]:
        return pairs
    with run.stage("eigenpairs"):
        x = unscaled(vectors, operator.mass, run)
        product = tall_block(*x.shape)
        root, inverses = np.sqrt(operator.mass), np.zeros(x.shape[1], np.float32)
        inverses[:K] = operator.scale / pairs.values
        rows = faint
        for _ in range(STEPS):
            operator.apply(x, product, run)
            x[rows] = product.take(rows, axis=0) * inverses
            error /= 4
            if not len(rows := rows[x[rows, 0] * root[rows] < error]):
                break
        vectors[faint] = x[faint, :K] * root[faint, None]
    return pairs
