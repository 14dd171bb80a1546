"""Yesterday's communities on today's graph, changed only where the graph clearly says so."""

import numpy as np

from bigcomm.arrays import Floats, Ints, sum_by
from bigcomm.blockmodel.exact_k import connected, exactly
from bigcomm.blockmodel.likelihood import Blocks
from bigcomm.blockmodel.merging import merge
from bigcomm.blockmodel.scales import STRANGERS, kinship
from bigcomm.blockmodel.splitting import split
from bigcomm.engine.run import Run
from bigcomm.graph.components import connected_pieces
from bigcomm.partition.label_propagation import connect
from bigcomm.partition.leiden import ascend
from bigcomm.partition.levels import Level, renumber
from bigcomm.partition.louvain import coarsen
from bigcomm.partition.matching import best_matching, overlaps
from bigcomm.partition.moves import move_nodes, refine

HOLD = 0.05  # mean edges, which a move must gain for each node that it moves
ECONOMY = 0.95  # of the best modularity, down to which a fine scale is kept
LOOSE = 0.02  # of the volume
REVIEWED_ENTRIES, LEAST_REVIEWED = 1 << 20, 1 / 8
WORTH_MOVING = 0.1  # of a mean node's evidence, and at least a nat, for each node that is regrouped


def follow(
    base: Level, start: Ints, K: int | None, resolution: float | None, run: Run, fine: bool = False
) -> Ints:
    """`start` is -1 for new nodes. Without a `resolution`, the communities keep their scale, which
    is known to be the likelihood's if they are `fine`."""
    rng = run.rng(f"follow {base.graph.entries}")  # other draws each night, under one seed
    given = resolution is not None
    labels, resolution = _hold(
        base, start, resolution, 0 if K else ECONOMY if fine else np.inf, rng, run
    )
    if 2 * base.graph.entries <= REVIEWED_ENTRIES:  # there is time for a second iteration
        labels = _hold(base, labels, resolution, np.inf, rng, run)[0]
    parted = split(base, labels, rng, run, resolution if given or fine or K else 1.0)
    if K is None:
        return labels if parted is labels else connect(base.graph, parted, run)
    parted = _exactly(base, parted, K, rng, run)
    # At a K that is not the graph's own, many partitions are as good, so the old one has priority.
    same = np.count_nonzero(np.bincount(start + 1)[1:]) == K
    held = _exactly(base, carry_over(base, start, rng, run) if same else labels, K, rng, run)
    before, after = (Blocks.under(base, each, run).evidence.sum() for each in (held, parted))
    *pairs, shared = overlaps(held, parted)
    moved = 1 - shared[best_matching(pairs[0], pairs[1], shared)].sum() / base.n
    return parted if after - before > max(WORTH_MOVING * before, base.n) * moved else held


def _exactly(base: Level, labels: Ints, K: int, rng: np.random.Generator, run: Run) -> Ints:
    if labels.max() + 1 != K:
        labels = exactly(base.aggregate(labels, run), K, rng, run)
    return connected(base, labels, K, run)


def _hold(
    level: Level,
    start: Ints,
    resolution: float | None,
    economy: float,
    rng: np.random.Generator,
    run: Run,
) -> tuple[Ints, float]:
    """A Leiden iteration in which each move has a price; and the resolution at which it ran.

    That is by default the likelihood's own, if the communities reach the share `economy` of the
    best modularity, or if modularity would only join them to strangers.
    """
    graph, old = level.graph, start >= 0
    labels = renumber(np.where(old, start, start.max() + np.cumsum(~old, dtype=np.int32)))[0]
    anchors = old * _anchors(level)
    count = np.count_nonzero(np.bincount(start + 1)[1:])
    if resolution is None and not economy:
        blocks = Blocks.under(level, labels, run)
        resolution = blocks.only(np.arange(len(blocks.sizes)) < count).resolution
    move_nodes(level, labels, 1.0 if resolution is None else resolution, rng, run, anchors=anchors)
    groups = connected_pieces(graph, labels, run)
    # Groups inside a community may move too. Looking for those is dear, so communities take turns.
    share = max(REVIEWED_ENTRIES / max(graph.entries, 1), LEAST_REVIEWED)
    reviewed = (rng.random(level.n) < share).take(labels)
    refined = refine(level, labels, resolution or 1.0, rng, run, reviewed)
    coarser = level.aggregate(np.where(reviewed, refined, groups), run)
    nodes = coarser.labels(level)
    communities: Ints = np.empty(coarser.n, np.int32)
    communities[nodes] = labels
    communities, anchors = renumber(communities)[0], sum_by(nodes, anchors)
    if resolution is None:
        resolution = _scale_of(coarser.aggregate(communities, run), economy, rng, run)
        if resolution > 1 and economy > 1:
            # Communities at modularity's scale would fall apart at the likelihood's.
            trial = communities.copy()
            move_nodes(coarser, trial, resolution, rng, run, anchors=anchors)
            if coarser.volumes[trial != communities].sum() > LOOSE * level.volumes[reviewed].sum():
                resolution = 1.0
    move_nodes(coarser, communities, resolution, rng, run, anchors=anchors)
    return ascend(coarser, communities, resolution, rng, run, anchors).take(nodes), resolution


def carry_over(level: Level, start: Ints, rng: np.random.Generator, run: Run) -> Ints:
    """The same communities, connected again, between which single nodes may move."""
    labels = renumber(connect(level.graph, start, run))[0]
    if level.graph.entries:
        resolution, anchors = Blocks.under(level, labels, run).resolution, _anchors(level)
        move_nodes(level, labels, resolution, rng, run, keep_count=True, anchors=anchors)
    return connect(level.graph, labels, run)


def _anchors(level: Level) -> Floats:
    return level.sizes * (HOLD * level.volumes.sum() / level.base.graph.entries)


def _scale_of(level: Level, economy: float, rng: np.random.Generator, run: Run) -> float:
    """Modularity's resolution, unless that joins many strangers that the likelihood keeps apart."""
    joined = coarsen(level, 1.0, rng, run)
    many = max(np.count_nonzero(level.graph.counts) / 10, 3)
    if level.n - joined.n < many or merge(level, run).n - joined.n < many:
        return 1.0
    blocks = Blocks.of(level)
    if blocks.modularity >= economy * Blocks.of(joined).modularity:
        return blocks.resolution
    return blocks.resolution if kinship(level, joined.labels(level), run) <= STRANGERS else 1.0
