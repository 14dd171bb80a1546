"""From the communities that a graph has to exactly as many as were asked for."""

import numpy as np

from bigcomm.arrays import Ints, Mask
from bigcomm.blockmodel.likelihood import Blocks
from bigcomm.blockmodel.merging import merge
from bigcomm.blockmodel.propagation import propagate
from bigcomm.blockmodel.splitting import Halving
from bigcomm.engine.run import Run
from bigcomm.partition.label_propagation import connect
from bigcomm.partition.levels import Level
from bigcomm.partition.louvain import coarsen, uncoarsen
from bigcomm.partition.splitting import grow_seeds


def at_least(level: Level, K: int, rng: np.random.Generator, run: Run) -> Level:
    """Modularity's communities at a resolution that gives K or more, if a level below has them."""
    finer = next((each for each in level.chain()[:-1] if each.n >= 2 * K), level.chain()[-2:][0])
    resolution = 1.0
    while level.n < K <= finer.n:
        resolution *= max(min(K / level.n, 4), 1.25)
        level = coarsen(finer, resolution, rng, run)
    return level


def exactly(
    level: Level, K: int, rng: np.random.Generator, run: Run, resolution: float | None = None
) -> Ints:
    """K communities, and beside them any components that explain too little to be among them.

    After the mergers, nodes move at this `resolution`, or at the likelihood's.
    """
    if level.n >= K:
        merged = merge(level, run, K)
        return uncoarsen(merged, resolution or Blocks.of(merged).resolution, rng, run)
    base, labels = level.base, level.labels()
    if 2 * level.n >= K:  # the splits that lose least
        halving = Halving.of(base, labels, rng, run)
        gains = np.where(halving.dense, halving.gains, -np.inf)
        labels = halving.applied((np.argsort(-gains).argsort() < K - level.n) & (gains > -np.inf))
    return grow_seeds(base, labels, K, rng, run)


def connected(base: Level, labels: Ints, K: int | None, run: Run) -> Ints:
    """Each community in one piece; any beyond K are then whole components."""
    labels = connect(base.graph, labels, run)
    if K and labels.max() >= K:
        blocks = Blocks.under(base, labels, run)
        if blocks.outside[surplus(blocks, K)].max() > 1e-9 * blocks.total:
            return merge(base.aggregate(labels, run), run, K).labels()
    return labels


def regroup(base: Level, labels: Ints, K: int | None, rng: np.random.Generator, run: Run) -> Ints:
    """Halve every community and merge anew, which can leave an optimum that single moves cannot."""
    halving = Halving.of(base, labels, rng, run)
    halves = propagate(base, halving.applied(halving.gains > -np.inf), run, "each").labels
    return merge(base.aggregate(halves, run), run, K).labels()


def split_across(level: Level, K: int, rng: np.random.Generator, run: Run) -> Ints | None:
    """Where too few communities are pairs of groups that link to each other, those groups.

    Hubs and their spokes, or users and their items, are no such pair.
    """
    if not K / 2 <= np.count_nonzero(level.graph.counts) < K:
        return None
    halving = Halving.of(level.base, level.labels(), rng, run, across=True)
    whole, halves = halving.whole, halving.halves
    degrees = (halves.volumes / np.maximum(halves.sizes, 1)).reshape(-1, 2)
    pairs = (2 * halving.links > 0.75 * whole.inside) & (degrees.max(1) < 5 * degrees.min(1))
    pairs &= (level.graph.counts > 0) & (whole.inside > 2 * halving.links + 1e-9 * whole.inside)
    enough = whole.volumes[pairs].sum() > whole.total / 2
    fitting = np.count_nonzero(level.graph.counts) + pairs.sum() <= K
    return halving.applied(pairs) if enough and fitting else None


def surplus(blocks: Blocks, K: int | None) -> Mask:
    """The components, each one community, that must go for K communities to be left."""
    whole = blocks.outside <= 1e-9 * blocks.volumes
    dropped = np.zeros(len(whole), bool)
    dropped[np.lexsort((blocks.evidence, ~whole))[: len(whole) - (K or len(whole))]] = True
    return dropped
