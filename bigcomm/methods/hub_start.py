"""A start from the communities among the hubs, which cost a ninth of a whole search."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.likelihood import Blocks, base_level
from bigcomm.blockmodel.scales import STRANGERS, find_scales, first_labels, first_resolution
from bigcomm.engine.run import Run
from bigcomm.graph.hubs import find_hub_subgraph
from bigcomm.partition.levels import Level
from bigcomm.partition.moves import move_nodes
from bigcomm.significance.partition_test import is_proven

FAIR = 1 / 8  # how far the hubs' share of the edges may be from a ninth
FEW, STRAY = 10, 0.01  # communities with so few hubs may hold at most this share of the edges


def hub_start(base: Level, K: int | None, rng: np.random.Generator, run: Run) -> Ints | None:
    """Labels for all nodes, if the hubs show plain blocks and are a fair sample of the graph.

    Where some communities are denser than others, their hubs share more than a ninth of the edges.
    """
    hubs, graph = find_hub_subgraph(base.graph, run)
    if abs(9 * graph.entries / base.graph.entries - 1) > FAIR or graph.entries < 2 * graph.n:
        return None
    level = base_level(graph, run)
    fine, _, _, kinship = find_scales(level, first_labels(level, 1, rng, run), K, rng, run)
    if kinship > STRANGERS or not is_proven(blocks := Blocks.of(fine)):
        return None
    if blocks.volumes[blocks.sizes < FEW].sum() > STRAY * blocks.total:
        return None
    # The others start in one group. Communities that have no hub stay in it, and form afresh.
    labels = np.full(base.n, fine.n, np.int32)
    labels[hubs] = fine.labels()
    move_nodes(base, labels, 1.0, rng, run, active=~hubs, keep_count=True)
    rest = labels == fine.n
    labels[rest] = fine.n + np.arange(np.count_nonzero(rest))
    resolution = min(blocks.resolution, first_resolution(base))
    move_nodes(base, labels, resolution, rng, run, active=rest)
    # Where many communities lack a hub, others like them have been swallowed.
    return labels if base.volumes[labels >= fine.n].sum() <= STRAY * base.volumes.sum() else None
