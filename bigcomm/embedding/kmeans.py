"""k-means on tall arrays: restarts on a sample, then passes over all rows by block."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.embedding.subsample import sample_size, weighted_sample
from bigcomm.engine.run import Run
from bigcomm.engine.threads import ROW_BLOCK
from bigcomm.kernels import kmeans as kernels
from bigcomm.kernels.kmeans import TILE

LEAST_STARTS, MAX_STARTS = 10, 100
AGREEING = 4
GAIN = 1e-3  # of the cost: two fits that differ by less are the same
EFFORT = 5e7  # rows x centres x dimensions over all starts: some hundredths of a second


class Clusters(NamedTuple):
    labels: Ints
    centres: Floats


class _Sample(NamedTuple):
    points: Floats
    weights: Floats
    tiles: Floats


class _Fit(NamedTuple):
    cost: float
    centres: Floats
    labels: Ints
    nearest: Floats  # squared distances


def kmeans_memory(n: int, dimension: int, K: int, threads: int) -> int:
    """Bytes beside the points: the sample and its tiles, each thread's, and the starts' centres."""
    rows = 2 * min(n, sample_size(K)) + min(n, threads * ROW_BLOCK)
    return 4 * dimension * (rows + (LEAST_STARTS + 4 * threads) * K) + 24 * K * K + 16 * n


def kmeans(points: Floats, K: int, run: Run, *, starts: int | None = None) -> Clusters:
    """The best of `starts` k-means++ starts; by default of 10 to 100, as their cost allows.

    Starts end early once several agree on the best cost and no other comes near it. Where few
    agree, swaps of the best one's centres look further.
    """
    run.reserve(
        kmeans_memory(len(points), points.shape[1], K, run.threads.count),
        f"k-means with {K} centres",
    )
    with run.stage("k-means"):
        rows, weights = weighted_sample(points, K, run)
        some = np.ascontiguousarray(points.take(rows, axis=0), np.float32)
        sample, rng = _Sample(some, weights, _tiles(some)), run.rng("k-means")
        afforded = int(np.clip(EFFORT / max(some.size * K, 1), LEAST_STARTS, MAX_STARTS))
        best, agreeing = _best_start(sample, K, starts or afforded, rng, run)
        if starts is None and agreeing < AGREEING and K > 2:
            best = _swapped(sample, best, K, rng, run)
        return Clusters(nearest_centres(points, best.centres, run), best.centres)


def _best_start(
    sample: _Sample, K: int, starts: int, rng: np.random.Generator, run: Run
) -> tuple[_Fit, int]:
    """The best fit, and the number of starts that reached its cost."""
    fits: list[_Fit] = []
    while len(fits) < starts:
        draws = rng.random((min(max(len(fits), 8), starts - len(fits)), K, 2 + int(np.log(K))))
        fits += run.threads.map(partial(_fit, sample), draws)
        costs = np.array([fit.cost for fit in fits])
        best, near = (
            (costs <= costs.min() * (1 + slack)).sum() for slack in (1e-9 * len(sample.points), 0.1)
        )
        if best == near >= AGREEING:
            break
    return fits[int(costs.argmin())], int((costs <= costs.min() * (1 + GAIN)).sum())


def _swapped(sample: _Sample, fit: _Fit, rounds: int, rng: np.random.Generator, run: Run) -> _Fit:
    """Move the centre that is least needed into one of the widest clusters, while that helps.

    Lloyd's iteration cannot part two clusters that share a centre.
    """
    K = len(fit.centres)
    for _ in range(rounds):
        sizes = np.bincount(fit.labels, sample.weights, K)
        spreads = np.bincount(fit.labels, sample.weights * fit.nearest, K)
        centres = fit.centres.astype(float)
        squares = (centres**2).sum(axis=1)
        gaps = squares[:, None] + squares - 2 * centres @ centres.T + np.diag(np.full(K, np.inf))
        spare = int((sizes * gaps.min(axis=1)).argmin())
        spreads[spare] = 0
        trials = np.array([fit.centres] * 2)
        for trial, wide in zip(trials, np.argsort(-spreads), strict=False):
            if len(members := np.flatnonzero(fit.labels == wide)):
                trial[spare] = (trial[wide] + sample.points[rng.choice(members)]) / 2
        best = min(run.threads.map(partial(_settle, sample), trials), key=lambda each: each.cost)
        if best.cost > fit.cost * (1 - GAIN):
            break
        fit = best
    return fit


def _fit(sample: _Sample, draws: Floats) -> _Fit:
    n, dimension = sample.points.shape
    centres = np.empty((len(draws), dimension), np.float32)
    work = np.empty((draws.shape[1] + 2, len(sample.tiles) * TILE), np.float32)
    kernels.seed_centres(*sample, draws, centres, work, np.empty(n), np.empty(draws.shape[1], int))
    return _settle(sample, centres)


def _settle(sample: _Sample, centres: Floats) -> _Fit:
    (n, dimension), span = sample.points.shape, len(sample.tiles) * TILE
    labels, nearest = np.empty(span, np.int32), np.empty(span, np.float32)
    work, sums = np.empty((2, TILE), np.float32), np.empty((len(centres), dimension + 1))
    tolerance = 1e-9 * n  # on a large sample, the last moves are below its own error
    cost = kernels.lloyd(*sample, centres, 100, tolerance, labels, nearest, work, sums)
    return _Fit(cost, centres, labels[:n], nearest[:n])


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
        kernels.assign(tiles, centres, found, nearest, np.empty((2, TILE), np.float32))
        labels[rows] = found[: rows.stop - rows.start]

    run.threads.rows(assign, len(points))
    return labels
