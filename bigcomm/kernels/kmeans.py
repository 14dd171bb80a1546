"""k-means++ and Lloyd's iteration on weighted points.

Distances are taken from `tiles`, which hold TILE points each, transposed, so that
one vector instruction serves many points whatever their dimension.
"""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import add, load, multiply, splat, store
from bigcomm.kernels.jit import kernel

TILE = 64
LANES = (np.float32(0),) * TILE


@kernel
def transpose_tiles(points: Floats, tiles: Floats) -> None:
    """tiles[t, d, i] = points[t * TILE + i, d]."""
    for point in range(points.shape[0]):
        for axis in range(points.shape[1]):
            tiles[point >> 6, axis, point & 63] = points[point, axis]


@kernel(inline="always")
def _distances(
    tiles: Floats, tile: int, centres: Floats, centre: int, out: Floats, at: int
) -> None:
    total = splat(0.0, LANES)
    for axis in range(tiles.shape[1]):
        place = (tile * tiles.shape[1] + axis) * TILE
        gap = add(load(tiles, place, LANES), splat(-centres[centre, axis], LANES))
        total = add(total, multiply(gap, gap))
    store(out, at, total)


@kernel
def assign(tiles: Floats, centres: Floats, labels: Ints, nearest: Floats, work: Floats) -> None:
    """Each point's nearest centre and its squared distance. All arrays cover whole tiles."""
    for tile in range(tiles.shape[0]):
        first = np.uint64(tile * TILE)
        for centre in range(centres.shape[0]):
            _distances(tiles, tile, centres, centre, work, 0)
            for lane in range(len(work)):
                point = first + np.uint64(lane)
                closer = (centre == 0) | (work[lane] < nearest[point])
                labels[point] = centre if closer else labels[point]
                nearest[point] = work[lane] if closer else nearest[point]


@kernel(fastmath={"reassoc"})
def seed_centres(
    points: Floats,
    weights: Floats,
    tiles: Floats,
    draws: Floats,
    centres: Floats,
    work: Floats,
    totals: Floats,
) -> None:
    """Greedy k-means++: each centre is the best of several drawn by squared distance.

    `draws` has a row of uniform numbers for each centre; `work` has three rows of whole tiles.
    """
    n, span = points.shape[0], work.shape[1]
    nearest, trial, best = 0, 1, 2
    total = 0.0
    for point in range(n):
        work[nearest, point] = np.inf
        total += weights[point]
        totals[point] = total
    for centre in range(centres.shape[0]):
        least, chosen = np.inf, 0
        for draw in range(draws.shape[1] if centre else 1):
            goal, low, high = draws[centre, draw] * totals[n - 1], 0, n - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if totals[middle] <= goal else (low, middle)
            for tile in range(tiles.shape[0]):
                _distances(tiles, tile, points, low, work, trial * span + tile * TILE)
            cost, before, after = 0.0, work[nearest], work[trial]
            for point in range(n):
                after[point] = min(after[point], before[point])
                cost += after[point] * weights[point]
            if cost < least:
                least, chosen, trial, best = cost, low, best, trial
        nearest, best = best, nearest
        for axis in range(points.shape[1]):
            centres[centre, axis] = points[chosen, axis]
        total = 0.0
        for point in range(n):
            total += work[nearest, point] * weights[point]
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
