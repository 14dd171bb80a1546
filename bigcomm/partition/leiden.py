"""Leiden's loop of moves, refinement and aggregation."""

from dataclasses import replace

import numpy as np

from bigcomm.arrays import Floats, Ints, sum_by
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.partition.levels import Level, renumber
from bigcomm.partition.moves import FREE, move_nodes, refine

SETTLED = 1e-4  # the gain in modularity below which moves end
WORTHWHILE = 2e-4  # what single nodes must gain for a second iteration to be made


def leiden_labels(base: Level, resolution: float, rng: np.random.Generator, run: Run) -> Ints:
    """Two iterations from single nodes, or one if it leaves the nodes where they belong."""
    labels: Ints = np.arange(base.n, dtype=np.int32)
    for _ in range(2):
        moved = labels.copy()
        if move_nodes(base, moved, resolution, rng, run, settled=SETTLED) <= WORTHWHILE * (_ > 0):
            break
        labels = ascend(base, moved, resolution, rng, run)
    return labels


def ascend(
    level: Level,
    labels: Ints,
    resolution: float,
    rng: np.random.Generator,
    run: Run,
    anchors: Floats = FREE,
) -> Ints:
    """Refine, aggregate and move, until every community is one node. Each is then connected."""
    nodes: Ints = np.arange(level.n, dtype=np.int32)
    while True:
        labels = renumber(labels)[0]
        coarser = level.aggregate(refine(level, labels, resolution, rng, run), run)
        if coarser is level or coarser.finer is None:
            return nodes
        groups, communities = coarser.finer[1], np.empty(coarser.n, np.int32)
        communities[groups] = labels
        # No way leads back down, so the level below is let go.
        level, labels, nodes = replace(coarser, finer=None), communities, groups.take(nodes)
        anchors = sum_by(groups, anchors) if len(anchors) else anchors
        del coarser
        move_nodes(level, labels, resolution, rng, run, anchors=anchors, settled=SETTLED)


def parts_inside(inner: Adjacency, parents: Ints, rng: np.random.Generator, run: Run) -> Ints:
    """Each community's own communities, given the graph without the edges between them."""
    if not inner.entries:
        return parents
    # With these volumes, one price gives each community the resolution 1 within itself.
    volumes = inner.degrees / np.sqrt(np.bincount(parents, inner.degrees) + 1e-300)[parents]
    return leiden_labels(replace(Level.of(inner), volumes=volumes), volumes.sum(), rng, run)
