"""Corners of rows that lie in a simplex."""

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.embedding.rows import squared_lengths
from bigcomm.engine.run import Run
from bigcomm.engine.threads import row_blocks
from bigcomm.kernels import vertex_hunting as kernels

NEIGHBOURS = 10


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


def pruned_rows(points: Floats, run: Run) -> Mask:
    """Of the longest quarter of the rows, the twentieth that lies farthest from its neighbours.

    Mao, Sarkar and Chakrabarti, "Estimating mixed memberships with sharp eigenvector deviations".
    """
    from scipy.spatial import KDTree

    lengths = squared_lengths(points, run)
    long = np.flatnonzero(lengths >= np.quantile(lengths, 0.75))
    tree, count = KDTree(points, balanced_tree=False), min(NEIGHBOURS + 1, len(points))

    def measure(rows: slice) -> Floats:
        return tree.query(points[long[rows]], count)[0].sum(axis=1)  # the row itself is one

    distances = np.concatenate(run.threads.rows(measure, len(long)))
    barred = np.zeros(len(points), bool)
    barred[long[distances > np.quantile(distances, 0.95)]] = True
    return barred


def nearest_rows(points: Floats, targets: Floats, run: Run) -> Ints:
    """The row nearest to each target."""

    def nearest(rows: slice) -> tuple[Ints, Floats]:
        some = points[rows].astype(float)
        distances = np.einsum("ij,ij->i", some, some) - 2 * targets @ some.T
        return rows.start + distances.argmin(axis=1), distances.min(axis=1)

    found, distances = zip(*run.threads.rows(nearest, len(points)), strict=True)
    return np.array(found)[np.argmin(distances, axis=0), np.arange(len(targets))]
