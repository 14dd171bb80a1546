"""k-means++ and Lloyd's iteration on weighted points.

Distances are taken from `tiles`, which hold TILE points each, transposed, so that
one vector instruction serves many points whatever their dimension.
"""

from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import add, load, multiply, splat, store
from bigcomm.kernels.jit import kernel

TILE = 64
LANES = (np.float32(0),) * (TILE // 2)


@kernel
def transpose_tiles(points: Floats, tiles: Floats) -> None:
    """tiles[t, d, i] = points[t * TILE + i, d]."""
    for point in range(points.shape[0]):
        for axis in range(points.shape[1]):
            tiles[point >> 6, axis, point & 63] = points[point, axis]


@kernel(inline="always")
def _plus_square(total: Any, values: Any, centre: float) -> Any:
    gap = add(values, splat(-centre, LANES))
    return add(total, multiply(gap, gap))


@kernel(inline="always")
def _distances(
    tiles: Floats, tile: int, centres: Floats, one: int, other: int, out: Floats, at: int
) -> None:
    """To two centres at once, which halves the reading; they go to out[0] and out[1] from `at`."""
    for half in range(0, TILE, len(LANES)):
        first = second = splat(0.0, LANES)
        for axis in range(tiles.shape[1]):
            values = load(tiles, (tile * tiles.shape[1] + axis) * TILE + half, LANES)
            first = _plus_square(first, values, centres[np.uint64(one), axis])
            second = _plus_square(second, values, centres[np.uint64(other), axis])
        store(out, at + half, first)
        store(out, at + half + out.shape[1], second)


@kernel
def assign(tiles: Floats, centres: Floats, labels: Ints, nearest: Floats, work: Floats) -> None:
    """Each point's nearest centre and its squared distance.

    All arrays cover whole tiles, and `work` has two rows of one tile.
    """
    for tile in range(tiles.shape[0]):
        first = np.uint64(tile * TILE)
        for centre in range(0, len(centres), 2):
            _distances(tiles, tile, centres, centre, min(centre + 1, len(centres) - 1), work, 0)
            for lane in range(work.shape[1]):
                point, later = first + np.uint64(lane), work[1, lane] < work[0, lane]
                least = work[1, lane] if later else work[0, lane]
                closer = (centre == 0) | (least < nearest[point])
                labels[point] = centre + later if closer else labels[point]
                nearest[point] = least if closer else nearest[point]


@kernel(fastmath={"reassoc"})
def seed_centres(
    points: Floats,
    weights: Floats,
    tiles: Floats,
    draws: Floats,
    centres: Floats,
    work: Floats,
    totals: Floats,
    drawn: Ints,
) -> None:
    """Greedy k-means++: each centre is the best of several drawn by squared distance.

    `draws` has a row of uniform numbers for each centre, and `drawn` as many places as such a row.
    `work` has two rows more than that, of whole tiles.
    """
    n, span, nearest = points.shape[0], work.shape[1], work[-1]
    total = 0.0
    for point in range(n):
        nearest[point] = np.inf
        total += weights[point]
        totals[point] = total
    for centre in range(centres.shape[0]):
        count = draws.shape[1] if centre else 1
        for draw in range(count):
            goal, low, high = draws[centre, draw] * totals[n - 1], 0, n - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if totals[middle] <= goal else (low, middle)
            drawn[draw] = low
        for tile in range(tiles.shape[0]):
            for draw in range(0, count, 2):
                one, other = drawn[draw], drawn[min(draw + 1, count - 1)]
                _distances(tiles, tile, points, one, other, work, draw * span + tile * TILE)
        least, best = np.inf, 0
        for draw in range(count):
            cost, trial = 0.0, work[draw]
            for point in range(n):
                cost += min(trial[point], nearest[point]) * weights[point]
            if cost < least:
                least, best = cost, draw
        for axis in range(points.shape[1]):
            centres[centre, axis] = points[drawn[best], axis]
        total, trial = 0.0, work[best]
        for point in range(n):
            nearest[point] = min(nearest[point], trial[point])
            total += nearest[point] * weights[point]
            totals[point] = total


@kernel
def add_members(points: Floats, weights: Floats, labels: Ints, sums: Floats) -> None:
    """Add each point to its cluster's row of `sums`, whose last column takes the weights."""
    for point in range(points.shape[0]):
        label, weight = np.uint32(labels[point]), np.float64(weights[point])
        for axis in range(points.shape[1]):
            sums[label, axis] += points[point, axis] * weight
        sums[label, points.shape[1]] += weight


@kernel(fastmath={"reassoc"})
def lloyd(
    points: Floats,
    weights: Floats,
    tiles: Floats,
    centres: Floats,
    rounds: int,
    tolerance: float,
    labels: Ints,
    nearest: Floats,
    work: Floats,
    sums: Floats,
) -> float:
    """Move the centres until the cost falls by less than `tolerance` of itself; return the cost."""
    (n, dimension), before, cost = points.shape, np.inf, 0.0
    for _ in range(rounds):
        assign(tiles, centres, labels, nearest, work)
        cost = 0.0
        for point in range(n):
            cost += nearest[point] * weights[point]
        if before - cost <= tolerance * cost:
            break
        before = cost
        for centre in range(len(sums)):
            for axis in range(dimension + 1):
                sums[centre, axis] = 0
        add_members(points, weights, labels, sums)
        for centre in range(len(sums)):
            size, farthest = sums[centre, dimension], 0
            if size == 0:  # an empty cluster takes the point that fits worst
                for point in range(n):
                    farthest = point if nearest[point] > nearest[farthest] else farthest
                nearest[farthest] = 0
            for axis in range(dimension):
                centres[centre, axis] = (
                    sums[centre, axis] / size if size else points[farthest, axis]
                )
    return cost
