"""How uneven a graph's weights are, and the graph with its wildest ones cut down."""

import math

import numpy as np

from bigcomm.arrays import Array, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency

CHANCE, SLIGHT = 3.5, 0.2  # a difference in standard errors, and in standard deviations


def typical_weight(graph: Adjacency, run: Run) -> float:
    """sum(w^2) / sum(w): counted in this unit, weight varies as plain edges do."""
    mean = graph.mean_weight
    return mean * sum(graph.map(run, _sum_squares, mean)) / graph.entries if graph.weighted else 1.0


def _sum_squares(block: Block, mean: float) -> float:
    return float(np.square(block.weights / mean).sum())


def weights_differ(graph: Adjacency, labels: Ints, run: Run) -> bool:
    """Whether the edges inside communities are plainly heavier than the others, or lighter.

    It takes logarithms, so that a few wild weights do not decide.
    """
    counts, sums, squares = np.sum(graph.map(run, _log_moments, labels, graph.mean_weight), axis=0)
    if not counts.all():
        return False
    variance = abs((squares - sums**2 / counts).sum()) / counts.sum()
    least = max(CHANCE**2 * (2 / counts).sum(), SLIGHT**2)
    return bool(np.diff(sums / counts)[0] ** 2 > least * variance)


def _log_moments(block: Block, labels: Ints, mean: float) -> list[Array]:
    own = labels[block.start : block.start + len(block.indptr) - 1].repeat(np.diff(block.indptr))
    inside, logs = labels.take(block.indices) == own, np.log(block.weights) - math.log(mean)
    return [np.bincount(inside, logs**power, 2) for power in range(3)]


def capped(graph: Adjacency, run: Run) -> Adjacency:
    """No edge may outweigh the root of the number of edges, or it alone would set the scale."""
    while typical_weight(graph, run) > 8 * (mean := graph.mean_weight):
        cap, before = 2 * mean * math.sqrt(graph.entries), graph.volume
        store = graph.store.derive(run, _cap, (cap,), graph.store.bounds)
        graph = Adjacency.measure(store, True, run)
        if graph.volume > 0.9 * before:
            break
    return graph


def _cap(block: Block, cap: float) -> Block:
    return block._replace(weights=np.minimum(block.weights, cap))
