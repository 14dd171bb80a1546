"""Local moves, and Leiden's refinement: nodes change community while modularity gains by it.

Blocks propose moves side by side, in rounds that the data alone fix. A round's moves are then
made in order, each checked against the communities' true volumes. So the result is the same on
any number of threads and on every engine.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask, sum_by
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.mixing import weight_inside
from bigcomm.kernels import moves as kernels
from bigcomm.partition.levels import Level

ROUNDS = 4  # in a sweep; a node sees the moves of all earlier ones
SWEEPS = 30
MERGING_SWEEPS = 3  # the later ones are for nodes whose merger fell through
SETTLED = 2e-3
ANYWHERE = np.zeros(0, np.int32)
FREE = np.zeros(0)
NOBODY = np.zeros(0, bool)


def move_nodes(
    level: Level,
    labels: Ints,
    resolution: float,
    rng: np.random.Generator,
    run: Run,
    *,
    active: Mask | None = None,
    parents: Ints = ANYWHERE,
    keep_count: bool = False,
    anchors: Floats = FREE,
    settled: float = SETTLED,
) -> float:
    """Improve `labels` in place, and return the gain in modularity.

    Only `active` nodes are visited, and those
    whose neighbours have moved, until a sweep gains less modularity than `settled`. A node
    leaves only for a gain above its `anchors`, and only for a label with its own label's `parents`.
    """
    with run.stage("local moves"):
        n, volumes, gained = level.n, level.volumes, 0.0
        totals, members = sum_by(labels, volumes, n), np.bincount(labels, minlength=n)
        members = members.astype(np.int32)
        active, woken = np.ones(n, bool) if active is None else active, np.zeros(n, bool)
        half = volumes.sum() / 2
        price = resolution / (2 * half)
        for _ in range(SWEEPS):
            before = gained
            shared = labels, totals, parents, price
            for movers, links in _sweep(level, shared, anchors, active, woken, rng, run):
                gain = kernels.commit_moves(
                    movers, links, volumes, price, keep_count, labels, totals, members, woken
                )
                gained += gain / half
            if gained - before <= settled:
                break
        return gained


def refine(
    level: Level,
    labels: Ints,
    resolution: float,
    rng: np.random.Generator,
    run: Run,
    among: Mask | bool = True,
) -> Ints:
    """Connected groups inside the communities: each node that is alone joins its best neighbour.

    As in Traag, Waltman and van Eck, both must be well connected to their community. Of their
    random choice we take the limit in which the best gain always wins.
    """
    with run.stage("refinement"):
        volumes = level.volumes
        price = resolution / volumes.sum()
        rest = np.bincount(labels, volumes).take(labels) - volumes
        slack = weight_inside(level.graph, labels, run) - price * volumes * rest
        active, founders = (slack >= 0) & among, np.zeros(level.n, bool)
        parents = np.where(active, labels, np.int32(-1))
        groups, totals = np.arange(level.n, dtype=np.int32), volumes.copy()
        for _ in range(MERGING_SWEEPS):
            shared = groups, totals, parents, price
            for movers, links in _sweep(level, shared, FREE, active, None, rng, run):
                kernels.commit_merges(
                    movers, links, price, groups, totals, slack, parents, founders, active
                )
        return groups


def _sweep(
    level: Level,
    shared: tuple[Any, ...],
    anchors: Floats,
    active: Mask,
    woken: Mask | None,
    rng: np.random.Generator,
    run: Run,
) -> Iterator[tuple[Ints, Floats]]:
    """The proposals of each round, which the caller must commit before it asks for the next."""
    bounds = level.graph.store.bounds
    order = _visiting_order(max(rows.stop - rows.start for rows in bounds), rng)
    for turn in rng.permutation(ROUNDS):
        blocks = [at for at in range(turn, len(bounds), ROUNDS) if active[bounds[at]].any()]
        if blocks:
            rows = level.volumes, anchors, active
            found = level.graph.map(
                run, _propose, *shared, order, rows=rows, blocks=blocks, marks=woken
            )
            movers, links = map(np.concatenate, zip(*found, strict=True))
            yield movers, links
            if woken is not None:
                active |= woken
                woken[:] = False


def _visiting_order(rows: int, rng: np.random.Generator) -> Ints:
    """Random, but in runs of consecutive rows, which lie together in memory."""
    length = rows // 256 + 1
    return (rng.permutation(-(-rows // length))[:, None] * length + np.arange(length)).ravel()


def _propose(
    block: Block,
    labels: Ints,
    totals: Floats,
    parents: Ints,
    price: float,
    order: Ints,
    volumes: Floats,
    anchors: Floats,
    active: Mask,
    woken: Mask = NOBODY,
) -> tuple[Ints, Floats]:
    movers, links = np.empty((len(active), 2), np.int32), np.empty((len(active), 2))
    count = kernels.propose_moves(
        *block,
        labels,
        totals,
        parents,
        price,
        order,
        volumes,
        anchors,
        active,
        woken,
        movers,
        links,
    )
    return movers[:count], links[:count]
