"""Coarsening by local moves, and the way back down with more of them.

Blondel, Guillaume, Lambiotte and Lefebvre, "Fast unfolding of communities in large networks";
Rotta and Noack, "Multilevel local search algorithms for modularity clustering".
"""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.engine.run import Run
from bigcomm.partition.levels import Level
from bigcomm.partition.moves import move_nodes


def coarsen(level: Level, resolution: float, rng: np.random.Generator, run: Run) -> Level:
    """Move and aggregate until no node moves."""
    while True:
        labels = np.arange(level.n, dtype=np.int32)
        move_nodes(level, labels, resolution, rng, run)
        level, finer = level.aggregate(labels, run), level
        if level is finer:
            return level


def uncoarsen(level: Level, resolution: float, rng: np.random.Generator, run: Run) -> Ints:
    """Each original node's community, after the groups of the lower levels have had their moves."""
    labels, visited = np.arange(level.n, dtype=np.int32), level.n
    while level.finer:
        level, groups = level.finer
        labels = labels.take(groups)
        # A level much like the last has little to add.
        if level.n > 2 * visited or not level.finer:
            move_nodes(level, labels, resolution, rng, run, keep_count=True)
            visited = level.n
    return labels
