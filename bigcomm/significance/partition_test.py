"""The one test against noise: do these communities beat those of a random graph with these degrees?

A random graph has a partition that shortens its description by s nats with a chance of at most
exp(-s), so a saving settles it at no cost. That bound is loose in very sparse graphs. There the
modularity is compared with what the same search finds in graphs that are drawn at random; in a
close call, the eigenvalues decide.
"""

import math
from dataclasses import replace

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask, sum_by
from bigcomm.blockmodel.exact_k import exactly
from bigcomm.blockmodel.likelihood import Blocks, x_log
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block, LocalStore
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.mixing import contract, weight_inside
from bigcomm.partition.levels import Level
from bigcomm.partition.louvain import coarsen, uncoarsen
from bigcomm.significance.estimate_k import choose_k

SURE = 3.0  # nats
DRAWS, DRAWN_ENTRIES = 10, 1 << 16
DEVIATIONS = 3
SLACK = 0.03  # of modularity or of its lack: how much better one search may be than another
MERGING_SLACK = 0.2  # and more where the search of the random graph had to merge down to K
CLOSE = 0.15  # below the random graphs, down to which the eigenvalues decide
MOST_COUNTED = 100


def is_proven(blocks: Blocks) -> bool:
    """Whether the weight inside the communities alone pays for naming their members."""
    return bool(blocks.plain_evidence - blocks.entropy.sum() > SURE)


def stands_out(base: Level, labels: Ints, blocks: Blocks, run: Run) -> bool:
    """`blocks` are those of the `labels`, of which none is -1."""
    if np.count_nonzero(blocks.sizes) < 2:
        return False
    if blocks.disassortative:
        return bool(pair_evidence(base, labels, run) - blocks.entropy.sum() > SURE)
    return is_proven(blocks) or (blocks.modularity > 0 and _beats_random(base.graph, blocks, run))


def roles_stand_out(base: Level, senders: Ints, receivers: Ints, run: Run) -> bool:
    """The same for a directed graph, whose nodes have a label at each end of an arc, or -1."""
    roles = np.unique(
        (senders + 1) * (receivers.max() + np.int64(2)) + receivers, return_inverse=True
    )[1]
    entropy = Blocks.under(base, roles, run).entropy.sum()
    return bool(pair_evidence(base, roles.astype(np.int32), run) - entropy > SURE)


def pair_evidence(base: Level, labels: Ints, run: Run) -> float:
    """The log-likelihood with a rate for each pair of communities, less the price of the rates."""
    graph = base.graph
    between, inside = contract(graph, labels, run), weight_inside(graph, labels, run)
    cells = np.concatenate([between.gather(run).weights, sum_by(labels, inside)])
    margins = np.concatenate([sum_by(labels, side.degrees) for side in (graph, graph.transpose)])
    cells, margins = cells / graph.volume, margins / graph.volume
    information = x_log(cells, cells).sum() - x_log(margins, margins).sum()
    edges = graph.volume / base.unit / (1 if graph.reverse else 2)
    return float(information * edges - len(cells) / 4 * math.log(edges + 1))


def _beats_random(graph: Adjacency, blocks: Blocks, run: Run) -> bool:
    rng = run.rng("random graphs")
    mean = graph.entries / graph.n
    drawn = rng.random(graph.n) * graph.n < max(DRAWN_ENTRIES / mean, 10 * mean)
    sides = (graph, graph.reverse) if graph.reverse else (graph,)
    stubs = [part for side in sides for part in side.map(run, _stubs, drawn)]
    owners, weights = map(np.concatenate, zip(*stubs, strict=True))
    K = max(int(np.count_nonzero(blocks.outside > 0)), 2)
    found: list[tuple[float, float]] = []
    while len(found) < 2 or (len(found) < DRAWS and len(found) * len(owners) < DRAWN_ENTRIES):
        found.append(_fit_to_noise(_rewired(owners, weights, rng, run), K, rng, run))
    scores, mergers = np.transpose(found)
    usual = scores.mean()
    scale = min(usual, max(1 - blocks.chance - usual, 0))
    margin = DEVIATIONS * scores.std(ddof=1) + (SLACK + MERGING_SLACK * mergers.mean()) * scale
    # A small sample of a very sparse graph has more of its edges on the borders.
    margin += 2 * (drawn.sum() ** -0.5 - graph.n**-0.5) * usual
    if blocks.modularity > usual + margin or blocks.modularity < usual - CLOSE * scale:
        return bool(blocks.modularity > usual)
    # Faint communities are about as modular as noise, but each has an eigenvalue of its own.
    count, assortative = count_groups(graph, min(K, MOST_COUNTED), run)
    return assortative and 2 * count > K


def _fit_to_noise(
    graph: Adjacency, K: int, rng: np.random.Generator, run: Run
) -> tuple[float, float]:
    """The modularity of at most K communities, and the share of its own that had to be merged."""
    base = Level.of(graph)
    level = coarsen(base, 1.0, rng, run)
    surplus = max(int(np.count_nonzero(level.graph.counts)) - K, 0)
    labels = (
        exactly(level, level.n - surplus, rng, run) if surplus else uncoarsen(level, 1.0, rng, run)
    )
    return Blocks.under(base, labels, run).modularity, surplus / (surplus + K)


def count_groups(graph: Adjacency, most: int, run: Run) -> tuple[int, bool]:
    """The eigenvalues past the noise, and whether any of them speaks of dense communities."""
    estimate = choose_k(graph, replace(run, warnings=[]), max_k=most)
    return estimate.K, bool((estimate.eigenvalues > 0).sum() > 1)


def _stubs(block: Block, drawn: Mask) -> tuple[Ints, Floats]:
    rows = np.arange(block.start, block.start + len(block.indptr) - 1).repeat(np.diff(block.indptr))
    kept = drawn[rows]
    return rows[kept], block.weights[kept] if len(block.weights) else np.ones(kept.sum())


def _rewired(owners: Ints, weights: Floats, rng: np.random.Generator, run: Run) -> Adjacency:
    """The configuration model. Ends of about equal weight are paired, which keeps the degrees."""
    order = np.argsort(weights * rng.uniform(1, 1.5, len(weights)))[: len(weights) // 2 * 2]
    ends = np.unique(owners[order], return_inverse=True)[1].astype(np.int32)
    # Each end is a node with one edge; contracting them by owner gives the graph.
    pairs = np.arange(len(order), dtype=np.int32) ^ 1
    values = weights[order[::2]].repeat(2)
    store = LocalStore(
        [slice(0, len(order))], [run.spill.keep([np.arange(len(order) + 1), pairs, values])]
    )
    return contract(Adjacency.measure(store, True, run), ends, run)
