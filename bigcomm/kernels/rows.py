"""Row transforms. Their fastmath is limited, as they must see zeros and infinities."""

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.kernels.jit import kernel


@kernel
def normalize_rows(x: Floats, slack: float, out: Floats) -> None:
    """Divide each row by its length plus `slack`. A zero row stays zero."""
    for row in range(x.shape[0]):
        squares = 0.0
        for column in range(x.shape[1]):
            squares += np.float64(x[row, column]) * x[row, column]
        factor = 1 / (np.sqrt(squares) + slack) if squares > 0 else 0.0
        for column in range(x.shape[1]):
            out[row, column] = x[row, column] * factor


@kernel
def clipped_ratios(x: Floats, factors: Floats, threshold: float, out: Floats) -> None:
    """Each later column over the first, times its factor, clipped to ±threshold. 0/0 is 0.

    The first vector is positive in exact arithmetic, so a negative entry there is rounding error.
    """
    for row in range(x.shape[0]):
        inverse = 1 / max(abs(np.float64(x[row, 0])), 1e-300)
        for column in range(out.shape[1]):
            ratio = x[row, column + 1] * inverse * factors[column]
            out[row, column] = min(max(ratio, -threshold), threshold)


@kernel(fastmath={"reassoc", "contract"})
def sum_squares(points: Floats, out: Floats) -> None:
    for row in range(points.shape[0]):
        total = 0.0
        for axis in range(points.shape[1]):
            total += np.float64(points[row, axis]) * points[row, axis]
        out[row] = total
