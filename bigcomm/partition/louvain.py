"""A partition into exactly K groups by moves of nodes and of whole groups, in memory.

The groups are those of Blondel, Guillaume, Lambiotte and Lefebvre, "Fast unfolding of communities
in large networks". Surplus groups are then joined, the most closely tied first.
"""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.store import Block
from bigcomm.kernels.louvain import contract, move_nodes

GATHERED = 1 << 24  # the most entries that are copied into this process for it
SIZE_POWER = 2 / 3
VISITS = 8  # for each node and level; later moves gain next to nothing


def louvain(block: Block, degrees: Floats, K: int, rng: np.random.Generator) -> Ints:
    """Raise the resolution until there are K groups or more, then join the closest."""
    resolution, total = 1.0, float(degrees.sum())
    while True:
        labels, small, volumes = _levels(block, degrees, resolution / total, rng)
        if len(volumes) >= K:
            break
        resolution *= max(K / len(volumes), 1.3)
    joined: Ints = np.arange(len(volumes), dtype=np.int32)
    while len(volumes) > K:
        groups = _join_closest(small, volumes, resolution / total, (len(volumes) - K + 3) // 4)
        groups, small, volumes = _contracted(small, volumes, groups)
        joined = groups[joined]
    return joined[labels]


def _levels(
    block: Block, volumes: Floats, resolution: float, rng: np.random.Generator
) -> tuple[Ints, Block, Floats]:
    """Each node's group, with the graph between the groups and their volumes."""
    labels: Ints = np.arange(len(volumes), dtype=np.int32)
    while True:
        n = len(volumes)
        groups: Ints = np.arange(n, dtype=np.int32)
        queue = _visiting_order(n, rng)
        move_nodes(*block[1:], volumes, resolution, queue, groups, VISITS * n)
        groups, block, volumes = _contracted(block, volumes, groups)
        labels = groups[labels]
        if len(volumes) == n:
            return labels, block, volumes


def _visiting_order(n: int, rng: np.random.Generator) -> Ints:
    """Random, but in runs of consecutive nodes where the graph outgrows the cache."""
    length = n // 10_000 + 1
    order = (rng.permutation(-(-n // length))[:, None] * length + np.arange(length)).ravel()
    return order[order < n].astype(np.int32)


def _contracted(block: Block, volumes: Floats, groups: Ints) -> tuple[Ints, Block, Floats]:
    numbers = np.cumsum(np.bincount(groups) > 0, dtype=np.int32) - 1
    groups, count = numbers[groups], int(numbers[-1]) + 1
    most = min(len(block.indices), count**2)
    indptr = np.zeros(count + 1, np.int64)
    indices, weights = np.empty(most, np.int32), np.empty(most)
    contract(*block[1:], groups, indptr, indices, weights)
    small = Block(0, indptr, indices[: indptr[-1]], weights[: indptr[-1]])
    return groups, small, np.bincount(groups, volumes).astype(float)


def _join_closest(block: Block, volumes: Floats, resolution: float, joins: int) -> Ints:
    """Join up to `joins` pairs, those whose weight is farthest above chance for their size.

    A `SIZE_POWER` of 0 would be the gain in modularity, which evens out the sizes by joining
    strangers; 1 would be average linkage, which leaves one giant and a few specks.
    """
    n = len(volumes)
    # Among the groups to which one has no edge, the smallest is closest.
    first = np.concatenate([np.repeat(np.arange(n), np.diff(block.indptr)), np.arange(n)])
    second = np.concatenate([block.indices, np.full(n, volumes.argmin())])
    chance = resolution * volumes[first] * volumes[second] + 1e-300
    gains = (np.concatenate([block.weights, np.zeros(n)]) - chance) / chance**SIZE_POWER
    gains[first == second] = -np.inf
    best = np.argpartition(-gains, 2 * joins - 1)[: 2 * joins]
    best = best[np.argsort(-gains[best], kind="stable")]
    parents = list(range(n))

    def root(group: int) -> int:
        while parents[group] != group:
            parents[group] = group = parents[parents[group]]
        return group

    for one, other in zip(first[best].tolist(), second[best].tolist(), strict=True):
        if joins and root(one) != root(other):
            parents[root(one)] = root(other)
            joins -= 1
    return np.array([root(group) for group in range(n)], np.int32)
