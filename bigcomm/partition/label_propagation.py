"""Labels for nodes that have none, from their neighbours; and so, connected communities."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.components import connected_pieces


def connect(graph: Adjacency, labels: Ints, run: Run) -> Ints:
    """Each community keeps its heaviest piece. The others, and nodes labelled -1, join neighbours.

    Pieces that reach no community become further ones.
    """
    with run.stage("connecting"):
        pieces = connected_pieces(graph, labels + 1, run)
        volumes = np.bincount(pieces, graph.degrees)
        roots = np.flatnonzero(pieces == np.arange(graph.n, dtype=np.int32))
        roots = roots[np.argsort(volumes[roots], kind="stable")]
        heaviest = np.full(labels.max() + 2, -1, np.int32)
        heaviest[labels[roots]] = roots
        kept = np.where(heaviest.take(labels) == pieces, labels, np.int32(-1))
        joined = propagate_labels(graph, kept, run, pieces)
        if (alone := joined < 0).any():
            joined[alone] = len(heaviest) - 1 + np.unique(pieces[alone], return_inverse=True)[1]
        return joined


def propagate_labels(graph: Adjacency, labels: Ints, run: Run, groups: Ints | None = None) -> Ints:
    """Each unlabelled node joins the community with which it shares most weight, either way.

    With `groups`, which are named after one of their nodes, each joins as a whole.
    """
    if labels.min() >= 0:
        return labels
    labels, K = labels.copy(), int(labels.max()) + 1
    sides = (graph, graph.reverse) if graph.reverse else (graph,)
    parts = [part for side in sides for part in side.map(run, _edges, labels)]
    nodes, neighbours, weights = map(np.concatenate, zip(*parts, strict=True))
    if groups is not None:
        nodes = groups[nodes].astype(np.int64)
        neighbours = np.where(labels[neighbours] < 0, groups[neighbours], neighbours)
    while len(votes := np.flatnonzero(labels[neighbours] >= 0)):
        ballots, which = np.unique(
            nodes[votes] * K + labels[neighbours[votes]], return_inverse=True
        )
        ballots = ballots[np.lexsort((-np.bincount(which, weights[votes]), ballots // K))]
        voters, best = np.unique(ballots // K, return_index=True)
        labels[voters] = ballots[best] % K
        left = np.flatnonzero(labels[nodes] < 0)
        nodes, neighbours, weights = nodes[left], neighbours[left], weights[left]
    return labels if groups is None else np.where(labels < 0, labels.take(groups), labels)


def _edges(block: Block, labels: Ints) -> tuple[Ints, Ints, Floats]:
    """The row, column and weight of each entry of the unlabelled rows."""
    rows = np.flatnonzero(labels[block.start : block.start + len(block.indptr) - 1] < 0)
    counts = block.indptr[rows + 1] - block.indptr[rows]
    entries = np.repeat(block.indptr[rows + 1] - counts.cumsum(), counts) + np.arange(counts.sum())
    weights = block.weights[entries] if len(block.weights) else np.ones(len(entries))
    return np.repeat(block.start + rows, counts), block.indices[entries], weights
