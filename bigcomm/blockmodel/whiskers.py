"""Hung cliques, stars and tails, and hubs that are linked to nearly everyone.

Whiskers are nearly closed, so the likelihood would rather keep them apart than the communities of
the graph's body (Leskovec, Lang, Dasgupta and Mahoney, "Community structure in large networks").
"""

import numpy as np

from bigcomm.arrays import Mask
from bigcomm.blockmodel.likelihood import Blocks
from bigcomm.engine.run import Run
from bigcomm.graph.components import find_components
from bigcomm.graph.mixing import weight_inside
from bigcomm.partition.levels import Level

CLOSED = 0.2  # the conductance of a whisker, at most
LEAST_BODY = 1 / 16  # of the nodes: with less beside them, the whiskers are the graph


def find_whiskers(level: Level, K: int, run: Run) -> Mask:
    """The groups that are whiskers, if the rest of the graph has K large ones or is unresolved."""
    blocks, sizes, linked = Blocks.of(level), level.sizes, level.graph.counts > 0
    edges = blocks.inside / blocks.total * level.base.graph.entries / 2
    slight = (sizes < sizes.sum() / (4 * K)) | (edges < 1.1 * sizes)
    whiskers = slight & (blocks.outside < CLOSED * blocks.volumes) & linked
    body = blocks.only(~whiskers & linked)
    if not whiskers.any() or body.sizes.sum() < LEAST_BODY * sizes.sum():
        return whiskers & False
    shares = np.sort(body.sizes)[::-1] / body.sizes.sum()
    large = np.count_nonzero(shares > 0.1 / K)
    unresolved = (
        large < K and shares[0] > 1 / 4 and (large == 1 or body.saving < body.entropy.sum())
    )
    if shares[:K].sum() <= 0.9 or not (large >= K or unresolved):
        return whiskers & False
    # In a road map, what is left would lie in pieces.
    pieces = find_components(level.graph.subgraph(~whiskers & linked, run), run).numbers
    return whiskers & (np.bincount(pieces, body.sizes).max() > 0.9 * body.sizes.sum())


def body_nodes(level: Level, whiskers: Mask, run: Run) -> Mask:
    """The nodes beside the whiskers and the giant hubs, with those that a whisker holds loosely."""
    graph, labels = level.base.graph, level.labels()
    body = ~whiskers[labels]
    if whiskers.any():
        body |= 2 * weight_inside(graph, body, run) <= graph.degrees
    giants = graph.counts > max(graph.n / 2, 20 * graph.entries / graph.n)
    return body & ~(giants & (graph.counts[giants].sum() < graph.entries / 4))
