"""The lengths of rows, and transforms that take the degrees out of an embedding."""

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.errors import ParameterError
from bigcomm.kernels.rows import clipped_ratios, normalize_rows, sum_squares

UNCLIPPED = 1e15  # sums of its square are still float32 numbers


def unit_rows(vectors: Floats, run: Run, slack: float = 0.0) -> Floats:
    """Each row over its length plus `slack`."""
    out = np.empty(vectors.shape, np.float32)
    run.threads.rows(lambda rows: normalize_rows(vectors[rows], slack, out[rows]), len(out))
    return out


def ratios(
    vectors: Floats, run: Run, threshold: float | None = None, values: Floats | None = None
) -> Floats:
    """SCORE's ratios of each later vector to the first, clipped at `threshold` (default: log n).

    With `values`, each vector is first multiplied by its own.
    """
    n, K = vectors.shape
    if threshold is not None and not threshold > 0:
        raise ParameterError(f"threshold must be above 0, not {threshold!r}")
    limit = float(min(np.log(n) if threshold is None else threshold, UNCLIPPED))
    factors = np.ones(K - 1) if values is None else values[1:] / values[0]
    out = np.empty((n, K - 1), np.float32)
    run.threads.rows(lambda rows: clipped_ratios(vectors[rows], factors, limit, out[rows]), n)
    return out


def squared_lengths(points: Floats, run: Run) -> Floats:
    out = np.empty(len(points))
    run.threads.rows(lambda rows: sum_squares(points[rows], out[rows]), len(out))
    return out
