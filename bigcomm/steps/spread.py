"""Labels for the nodes that an embedding does not reach."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency


def spread_labels(graph: Adjacency, labels: Ints, run: Run) -> Ints:
    """Each unlabelled node joins the community with which it shares most weight, either way."""
    labels, K = labels.copy(), int(labels.max()) + 1
    while (labels < 0).any():
        votes = [
            vote for side in (graph, graph.transpose) for vote in side.map(run, _votes, labels)
        ]
        nodes, choices, weights = map(np.concatenate, zip(*votes, strict=True))
        if not len(nodes):
            break
        ballots, which = np.unique(nodes * K + choices, return_inverse=True)
        ballots = ballots[np.lexsort((-np.bincount(which, weights), ballots // K))]
        voters, best = np.unique(ballots // K, return_index=True)
        labels[voters] = ballots[best] % K
    return labels


def _votes(block: Block, labels: Ints) -> tuple[Ints, Ints, Floats]:
    rows = np.flatnonzero(labels[block.start : block.start + len(block.indptr) - 1] < 0)
    counts = block.indptr[rows + 1] - block.indptr[rows]
    entries = np.repeat(block.indptr[rows + 1] - counts.cumsum(), counts) + np.arange(counts.sum())
    nodes = np.repeat(block.start + rows, counts)
    choices = labels[block.indices[entries]]
    weights = block.weights[entries] if len(block.weights) else np.ones(len(entries))
    return nodes[choices >= 0], choices[choices >= 0], weights[choices >= 0]
