"""Labels for the nodes that an embedding does not reach."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency


def propagate_labels(graph: Adjacency, labels: Ints, run: Run) -> Ints:
    """Each unlabelled node joins the community with which it shares most weight, either way."""
    labels, K = labels.copy(), int(labels.max()) + 1
    parts = [part for side in (graph, graph.transpose) for part in side.map(run, _edges, labels)]
    nodes, neighbours, weights = map(np.concatenate, zip(*parts, strict=True))
    while len(votes := np.flatnonzero(labels[neighbours] >= 0)):
        ballots, which = np.unique(
            nodes[votes] * K + labels[neighbours[votes]], return_inverse=True
        )
        ballots = ballots[np.lexsort((-np.bincount(which, weights[votes]), ballots // K))]
        voters, best = np.unique(ballots // K, return_index=True)
        labels[voters] = ballots[best] % K
        left = np.flatnonzero(labels[nodes] < 0)
        nodes, neighbours, weights = nodes[left], neighbours[left], weights[left]
    return labels


def _edges(block: Block, labels: Ints) -> tuple[Ints, Ints, Floats]:
    """The row, column and weight of each entry of the unlabelled rows."""
    rows = np.flatnonzero(labels[block.start : block.start + len(block.indptr) - 1] < 0)
    counts = block.indptr[rows + 1] - block.indptr[rows]
    entries = np.repeat(block.indptr[rows + 1] - counts.cumsum(), counts) + np.arange(counts.sum())
    weights = block.weights[entries] if len(block.weights) else np.ones(len(entries))
    return np.repeat(block.start + rows, counts), block.indices[entries], weights
