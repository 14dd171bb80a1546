"""Ways to split communities: in two along an eigenvector, or round seeds."""

import numpy as np

from bigcomm.arrays import Array, Floats, Ints, Mask
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.kernels.walks import TAG, walk_step
from bigcomm.partition.levels import Level
from bigcomm.partition.moves import move_nodes

MOST_STEPS = 16


def bisect(
    level: Level,
    labels: Ints,
    inside: Floats,
    chosen: Mask,
    across: bool,
    rng: np.random.Generator,
    run: Run,
) -> Mask:
    """Halve all `chosen` communities at once, by the signs of their leading eigenvectors.

    The halves have few edges between them or, with `across`, few within. `inside` is each node's
    weight towards its own community. Noise fades fastest under a walk that does not turn back
    (Krzakala et al., "Spectral redemption in clustering sparse networks"), so a few steps do. The
    walk keeps a community's mean at 0, where it starts.
    """
    with run.stage("splitting"):
        graph, members = level.graph, labels.astype(np.intp)
        edge = graph.mean_weight
        returns = np.minimum(inside / 2, edge)
        masses = inside - returns
        sizes, totals = np.bincount(members) + 1, np.bincount(members, masses) + 1e-300
        start = rng.random(graph.n, np.float32)
        start -= (np.bincount(members, masses * start) / totals).astype(np.float32).take(members)
        # The signal starts at 1 / size of the noise, and gains about half the degree in a step.
        needed = np.log(sizes) / np.log(np.maximum(totals / edge / sizes / 2, 1.1)) + 4
        steps = (np.minimum(needed, MOST_STEPS) * chosen).astype(np.uint8)
        factors = np.zeros((graph.n, 2))
        np.divide(1, masses, out=factors[:, 0], where=masses > 0)
        np.multiply(factors[:, 0], returns, out=factors[:, 1])
        earlier, due = labels & TAG, steps.take(members)
        values = start.view(np.int32) & ~TAG | earlier
        for step in range(steps.max()):
            graph.map(run, _walk, values, step, rows=(due, factors, earlier))
            values, earlier = earlier, values
        # An eigenvector with a negative eigenvalue changes its sign at each step.
        last, before = values.view(np.float32), earlier.view(np.float32)
        if across:
            return (last > before) & (due > 0)
        # Halfway between the two values of a vector with mean 0, however unequal the halves are.
        values = (last + before).astype(float)
        squares = values * values * np.maximum(masses - edge, 0)
        middles = np.bincount(members, squares * values) / (
            2 * np.bincount(members, squares) + 1e-300
        )
        return (values > middles.take(members)) & (due > 0)


def _walk(block: Block, values: Ints, step: int, *rows: Array) -> None:
    walk_step(*block, values, step, *rows)


def grow_seeds(level: Level, labels: Ints, K: int, rng: np.random.Generator, run: Run) -> Ints:
    """Make K communities of fewer: random nodes found new ones, and draw members from their own."""
    count, labels = int(labels.max()) + 1, labels.copy()
    if count >= K:
        return labels
    keys = rng.exponential(size=level.n) / (level.volumes + 1e-300)
    latest = np.zeros(count)
    np.maximum.at(latest, labels, keys)
    keys[keys == latest[labels]] = np.inf  # one node of each community stays
    seeds = np.argpartition(keys, K - count - 1)[: K - count]
    parents = np.concatenate([np.arange(count, dtype=np.int32), labels[seeds]])
    active = np.isin(labels, labels[seeds])
    labels[seeds] = np.arange(count, K)
    move_nodes(
        level, labels, 2 * K, rng, run, active=active, parents=parents, keep_count=True, settled=0
    )
    return labels
