"""k-means on tall arrays: restarts on a sample, then passes over all rows by block."""

from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.kernels import kmeans as kernels
from bigcomm.kernels.kmeans import TILE
from bigcomm.steps.subsample import weighted_sample

SAMPLE = 20_000
MAX_STARTS = 100
EFFORT = 4e6  # rows x centres x dimensions over all starts, and more for a large graph


class Clusters(NamedTuple):
    labels: Ints
    centres: Floats


def kmeans(points: Floats, K: int, run: Run, *, starts: int | None = None) -> Clusters:
    """The best of several k-means++ starts, as many as the size of the problem allows.

    Starts end early once several agree on the best cost and no other comes near it.
    """
    with run.stage("k-means"):
        rows, weights = weighted_sample(points, K, run, SAMPLE)
        n, sample = len(points), np.ascontiguousarray(points.take(rows, axis=0), np.float32)
        if starts is None:
            starts = int(np.clip((EFFORT + 20 * n) / (sample.size * K), 2, MAX_STARTS))
        centres = _best_start(sample, weights, K, starts, run)
        return Clusters(nearest_centres(points, centres, run), centres)


def _best_start(points: Floats, weights: Floats, K: int, starts: int, run: Run) -> Floats:
    tiles, rng = _tiles(points), run.rng("k-means")
    fits: list[tuple[float, Floats]] = []
    while len(fits) < starts:
        draws = rng.random(
            (min(max(len(fits), 8, starts // 3), starts - len(fits)), K, 2 + int(np.log(K)))
        )
        if points.size * K < 20_000:  # less work than waking a thread
            fits += [_fit(points, weights, tiles, draw) for draw in draws]
        else:
            fits += run.threads.map(lambda draw: _fit(points, weights, tiles, draw), draws)
        costs = np.array([cost for cost, _ in fits])
        best, near = (
            (costs <= costs.min() * (1 + slack)).sum() for slack in (1e-9 * len(points), 0.1)
        )
        if best == near >= 4:
            break
    return fits[int(costs.argmin())][1]


def _fit(points: Floats, weights: Floats, tiles: Floats, draws: Floats) -> tuple[float, Floats]:
    (n, dimension), K = points.shape, len(draws)
    centres, sums = np.empty((K, dimension), np.float32), np.empty((K, dimension + 1))
    work = np.empty((3, len(tiles) * TILE), np.float32)
    kernels.seed_centres(points, weights, tiles, draws, centres, work, np.empty(n))
    labels = np.empty(len(tiles) * TILE, np.int32)
    tolerance = 1e-9 * n  # on a large sample, the last moves are below its own error
    cost = kernels.lloyd(
        points, weights, tiles, centres, 100, tolerance, labels, work[0], work[1, :TILE], sums
    )
    return cost, centres


def _tiles(points: Floats) -> Floats:
    tiles = np.zeros((-(-len(points) // TILE), points.shape[1], TILE), np.float32)
    kernels.transpose_tiles(points, tiles)
    return tiles


def nearest_centres(points: Floats, centres: Floats, run: Run) -> Ints:
    labels = np.empty(len(points), np.int32)
    centres = np.ascontiguousarray(centres, np.float32)

    def assign(rows: slice) -> None:
        tiles = _tiles(np.ascontiguousarray(points[rows], np.float32))
        found = np.empty(len(tiles) * TILE, np.int32)
        nearest = np.empty(len(found), np.float32)
        kernels.assign(tiles, centres, found, nearest, np.empty(TILE, np.float32))
        labels[rows] = found[: rows.stop - rows.start]

    run.threads.rows(assign, len(points))
    return labels
