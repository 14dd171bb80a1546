"""The passes over all rows that corner hunting needs. Sums are taken in float64."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.jit import kernel


@kernel(fastmath={"reassoc", "contract"})
def longest_remainder(points: Floats, basis: Floats, squares: Floats, taken: Ints) -> int:
    """The row that keeps most of its length once the orthonormal `basis` is taken out.

    `squares` holds each row's squared length without the first `taken[row]` directions. It can only
    fall, so a row that is behind already is passed over.
    """
    longest, most = 0, -np.inf
    for row in range(points.shape[0]):
        if squares[row] <= most:
            continue
        for step in range(taken[row], len(basis)):
            along = 0.0
            for axis in range(points.shape[1]):
                along += points[row, axis] * basis[np.uint64(step), axis]
            squares[row] -= along * along
        taken[row] = len(basis)
        if squares[row] > most:
            longest, most = row, squares[row]
    return longest


@kernel(fastmath={"reassoc", "contract"})
def lowest_margins(
    points: Floats, scales: Floats, normal: Floats, rows: Ints, margins: Floats
) -> None:
    """Deal the scaled rows into len(rows) piles, and find each pile's lowest along `normal`.

    A row whose scale is 0 takes no part. `margins` comes in filled with infinity.
    """
    pile = 0
    for row in range(points.shape[0]):
        along = 0.0
        for axis in range(points.shape[1]):
            along += points[row, axis] * normal[axis]
        along *= scales[row]
        if (scales[row] > 0) & (along < margins[pile]):
            rows[pile], margins[pile] = row, along
        pile = pile + 1 if pile + 1 < len(rows) else 0


@kernel(fastmath={"reassoc", "contract"})
def weiszfeld(
    points: Floats, weights: Floats, labels: Ints, steps: int, centres: Floats, sums: Floats
) -> float:
    """Move each centre towards its members' geometric median; return the last summed distance."""
    dimension, cost = points.shape[1], 0.0
    for _ in range(steps):
        for centre in range(len(centres)):
            for axis in range(dimension + 1):
                sums[centre, axis] = 0
        cost = 0.0
        for row in range(points.shape[0]):
            centre, squares = labels[row], 0.0
            for axis in range(dimension):
                squares += (points[row, axis] - centres[centre, axis]) ** 2
            distance = np.sqrt(squares)
            pull = weights[row] / (distance + 1e-12)  # the median may be one of the points
            cost += weights[row] * distance
            for axis in range(dimension):
                sums[centre, axis] += pull * points[row, axis]
            sums[centre, dimension] += pull
        for centre in range(len(centres)):
            if sums[centre, dimension] > 0:
                for axis in range(dimension):
                    centres[centre, axis] = sums[centre, axis] / sums[centre, dimension]
    return cost
