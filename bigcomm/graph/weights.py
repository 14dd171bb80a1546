"""How uneven a graph's weights are, and the graph with its wildest ones cut down."""

import math

import numpy as np

from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency


def typical_weight(graph: Adjacency, run: Run) -> float:
    """sum(w^2) / sum(w): counted in this unit, weight varies as plain edges do."""
    mean = graph.mean_weight
    return mean * sum(graph.map(run, _sum_squares, mean)) / graph.entries if graph.weighted else 1.0


def _sum_squares(block: Block, mean: float) -> float:
    return float(np.square(block.weights / mean).sum())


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
