"""The sizes of communities, the edge weight between them, and the modularity that follows."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.mixing import count_between

FLAT = np.zeros(0, np.float32)


def community_sizes(labels: Ints, K: int) -> Ints:
    """The number of nodes with each label from 0 to K - 1."""
    return np.bincount(labels + 1, minlength=K + 1)[1:]


def mixing_counts(
    graph: Adjacency, labels: Ints, K: int, run: Run, heights: Floats = FLAT
) -> Floats:
    """Z'AZ for the indicator matrix Z of `labels`, which is zero where the label is -1.

    So an undirected edge inside a community counts twice, and a row sums to a volume. With
    `heights`, Z holds those in place of ones.
    """
    symmetric = graph.reverse is None
    counts = np.zeros((K + 1) ** 2)
    narrow = labels.astype(np.int16)  # more of them stay in cache
    for cells, weights in graph.map(run, _count_between, narrow, heights, K, symmetric):
        counts[cells] += weights
    between = counts.reshape(K + 1, K + 1)[:K, :K]
    return between + between.T if symmetric else between


def _count_between(
    block: Block, labels: Ints, heights: Floats, K: int, symmetric: bool
) -> tuple[Ints, Floats]:
    counts = np.zeros((K + 1, K + 1))  # the last row and column take label -1
    count_between(*block, labels, heights, symmetric, counts)
    cells = np.flatnonzero(counts)
    return cells, counts.ravel()[cells]


def modularity(counts: Floats, total: float) -> float:
    """Newman's modularity, or Leicht and Newman's if directed; `total` is the sum of all of A."""
    shares = counts / total
    return float(np.trace(shares) - shares.sum(axis=1) @ shares.sum(axis=0))
