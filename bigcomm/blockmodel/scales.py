"""A graph's two natural scales, and the test that chooses between them."""

from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.likelihood import Blocks, x_log
from bigcomm.blockmodel.merging import merge
from bigcomm.blockmodel.splitting import split
from bigcomm.engine.run import Run
from bigcomm.partition.levels import Level
from bigcomm.partition.louvain import coarsen, uncoarsen
from bigcomm.partition.moves import move_nodes

STRANGERS = 0.1  # the kinship that a rate of 1.5 times chance gives
CLOSE = 0.3  # and one that stray nodes cannot explain
UNCHANGED = 1e-3  # of the nodes: so few moves are left to belief propagation


class Scales(NamedTuple):
    fine: Level  # the likelihood's
    coarse: Level  # modularity's, reached from single nodes
    joined: Level  # modularity's, reached from the fine one
    kinship: float  # of the fine groups that it joins

    @classmethod
    def of(cls, fine: Level, coarse: Level, rng: np.random.Generator, run: Run) -> "Scales":
        joined = coarsen(fine, 1.0, rng, run)
        return cls(fine, coarse, joined, kinship(fine, joined.labels(fine), run))


def first_resolution(base: Level) -> float:
    """A higher one keeps a community from flooding the next, but sparse ones then fail to form."""
    return min(max(base.graph.entries / base.n / 8, 2), 8)


def first_labels(base: Level, finer: float, rng: np.random.Generator, run: Run) -> Ints:
    """The groups that single nodes form, at so many times the first resolution."""
    labels = np.arange(base.n, dtype=np.int32)
    move_nodes(base, labels, finer * first_resolution(base), rng, run)
    return labels


def find_scales(
    base: Level, labels: Ints, K: int | None, rng: np.random.Generator, run: Run
) -> Scales:
    """Coarsen from these first groups, and merge.

    Where the fine groups may be the answer, their nodes move again and they are split, unless the
    mergers have ended at the K that was asked for.
    """
    coarse = coarsen(base.aggregate(labels, run), 1.0, rng, run)
    # Mergers are the more careful, but need groups that already tell something.
    telling = [level for level in coarse.chain()[:-1] if Blocks.of(level).saving > 0]
    merged = [merge(level, run) for level in dict.fromkeys([*telling[-1:], coarse])]
    fine = max(merged, key=lambda level: Blocks.of(level).saving)
    scales = Scales.of(fine, coarse, rng, run)
    if np.count_nonzero(fine.graph.counts) == K or (telling and scales.kinship > CLOSE):
        return scales
    start = fine if telling else coarse  # moves may yet make its groups tell
    labels = split(base, uncoarsen(start, Blocks.of(start).resolution, rng, run), rng, run)
    if labels.max() < fine.n and np.mean(labels != fine.labels()) < UNCHANGED:
        return scales
    return Scales.of(merge(base.aggregate(labels, run), run), coarse, rng, run)


def fine_groups(base: Level, rng: np.random.Generator, run: Run) -> Level:
    """The groups at the likelihood's scale, from one search."""
    return find_scales(base, first_labels(base, 1, rng, run), None, rng, run).fine


def kinship(fine: Level, labels: Ints, run: Run) -> float:
    """The saving, for each link that they take in, of these communities of groups.

    Up to `STRANGERS`, the links are those of chance. Modularity joins strangers where they are
    small (Fortunato and Barthélemy, "Resolution limit in community detection").
    """
    graph = fine.graph
    if not graph.entries:
        return 0.0
    between = Level(graph, graph.degrees, (graph.counts > 0).astype(float), fine.unit)
    blocks = Blocks.under(between, labels, run)
    joined = blocks.inside.sum() / blocks.total
    # Chance goes by the groups' links or, where a few groups hold most of those, by their sizes.
    chance = min(
        ((np.bincount(labels, shares) ** 2).sum() - shares @ shares) / (1 - shares @ shares)
        for shares in (graph.degrees / graph.volume, fine.sizes / fine.sizes.sum())
    )
    chance = max(chance, 1e-12)
    if min(joined, 1) <= chance + 1e-9:
        return 0.0
    found, expected = np.array([[joined, max(1 - joined, 0)], [chance, 1 - chance]])
    excess = x_log(found, found / expected).sum() - 2 * blocks.entropy.sum() / blocks.total
    return float(excess / joined)
