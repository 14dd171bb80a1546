"""The partition on which several partitions agree most."""

import numpy as np

from bigcomm.arrays import Ints

ROUNDS = 6


def consensus(partitions: list[Ints], start: Ints, K: int) -> Ints:
    """Lloyd's k-means on the partitions' indicator vectors, from `start`; no group is emptied.

    Nodes that every partition keeps together move as one.
    """
    cells, span = np.zeros(len(start), np.int64), 1
    for partition in partitions:
        if span * K >= 2**63:
            cells, span = np.unique(cells, return_inverse=True)[1], len(start)
        cells, span = cells * K + partition, span * K
    _, firsts, cells, sizes = np.unique(
        cells, return_index=True, return_inverse=True, return_counts=True
    )
    votes, labels = [partition[firsts] for partition in partitions], start[firsts]
    for _ in range(ROUNDS):
        closeness = np.zeros((len(labels), K), np.float32)
        for vote in votes:
            shared = np.bincount(vote * K + labels, sizes, K * K).reshape(K, K)
            centres = shared / np.maximum(shared.sum(axis=0), 1)
            closeness += (centres - (centres**2).sum(axis=0) / 2).astype(np.float32)[vote]
        nearest = closeness.argmax(axis=1)
        if (nearest == labels).all() or not np.bincount(nearest, minlength=K).all():
            break
        labels = nearest
    return labels[cells]
