"""Corners of rows that lie in a simplex."""

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.embedding.rows import squared_lengths
from bigcomm.embedding.subsample import sample_rows
from bigcomm.engine.run import Run
from bigcomm.engine.threads import row_blocks
from bigcomm.kernels import vertex_hunting as kernels

NEIGHBOURS = 10
PAIRS = 2**24  # distances that pruning takes before it turns to a sample


def successive_projection(points: Floats, K: int, run: Run, barred: Mask | None = None) -> Ints:
    """K times, take the longest row that is not barred, and remove its direction from all rows.

    Gillis and Vavasis, "Fast and robust recursive algorithms for separable nonnegative matrix
    factorization". Only the rows' lengths are updated, so the points are never copied.
    """
    residuals = squared_lengths(points, run)
    if barred is not None:
        residuals[barred] = -np.inf
    corners, basis = [int(residuals.argmax())], np.zeros((K - 1, points.shape[1]))
    taken = np.zeros(len(points), np.int16)

    def longest(rows: slice) -> int:
        known = basis[: len(corners)]
        return rows.start + kernels.longest_remainder(
            points[rows], known, residuals[rows], taken[rows]
        )

    blocks = row_blocks(len(points), 1 << 17)  # long ones, so that most rows are behind
    for direction in basis:
        left = points[corners[-1]] - (basis @ points[corners[-1]]) @ basis
        direction[:] = left / max(np.linalg.norm(left), 1e-300)
        corners.append(max(run.threads.map(longest, blocks), key=residuals.__getitem__))
    return np.array(corners)


def outliers(points: Floats, run: Run) -> Mask:
    """Of the longest quarter of the rows, the twentieth that lies farthest from its neighbours.

    Mao, Sarkar and Chakrabarti, "Estimating mixed memberships with sharp eigenvector deviations".
    On a large graph the neighbours come from a sample, which keeps the cost linear.
    """
    n, K = points.shape
    lengths = squared_lengths(points, run)
    long = np.flatnonzero(lengths >= np.quantile(lengths, 0.75))
    sample = sample_rows(n, K, run, PAIRS // len(long))
    others, distances = np.ascontiguousarray(points[sample].T), np.empty(len(long))

    def measure(rows: slice) -> None:
        # One more, as a row is its own nearest.
        nearest = np.empty(min(NEIGHBOURS + 1, n), np.float32)
        squares = np.empty(len(sample), np.float32)
        kernels.neighbour_distances(points[long[rows]], others, squares, nearest, distances[rows])

    run.threads.rows(measure, len(long))
    barred = np.zeros(n, bool)
    barred[long[distances > np.quantile(distances, 0.95)]] = True
    return barred


def nearest_rows(points: Floats, targets: Floats) -> Ints:
    """The row nearest to each target. For a sample, not for a tall array."""
    points = points.astype(float)
    return ((points**2).sum(axis=1) - 2 * targets @ points.T).argmin(axis=1)
