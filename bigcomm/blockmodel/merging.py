"""Merging neighbouring communities, those first whose merger describes the graph best."""

import numpy as np

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.blockmodel.likelihood import Blocks
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.kernels import merging as kernels
from bigcomm.partition.levels import Level

STILL = 0.75  # of its gain, which a merger must keep once the partner has grown in this round


def merge(level: Level, run: Run, K: int | None = None, drop: bool = True) -> Level:
    """Merge while that shortens the description or, with K, down to K by the likelihood alone.

    With `drop`, more are left where dropping whole components would lose less than merging on.
    """
    with run.stage("merging"):
        while level.n > (K or 1) and level.graph.entries:
            merged = level.aggregate(_merge_round(level, K, drop, run), run)
            if merged is level:
                break
            level = merged
        return level


def _merge_round(level: Level, K: int | None, drop: bool, run: Run) -> Ints:
    blocks, n = Blocks.of(level), level.n
    groups = np.column_stack([blocks.inside, blocks.volumes, blocks.sizes, np.empty(n)])
    leaving = blocks.outside.sum(), blocks.outside @ blocks.outside
    sums = np.array([blocks.total, *leaving, 0, level.unit, level.density, K is None])
    kernels.value_groups(groups, sums)
    partners, links, gains = np.empty(n, np.int32), np.empty(n), np.empty(n)
    level.graph.map(run, _find_partners, groups, sums, rows=(partners, links, gains))
    if K is None:
        order, most, least = np.argsort(-gains, kind="stable"), n, np.maximum(STILL * gains, 0)
    else:  # mergers lose, so only the cheapest few are made at a time
        gains = np.where((partners < 0) & drop, -blocks.evidence, gains)
        order = np.argsort(-gains, kind="stable")
        wanted = int(np.count_nonzero(partners[order[: n - K]] >= 0))
        most = min(wanted, max(wanted // 4 + 1, K // 4))
        order = order[partners[order] >= 0][
            : 2 * most
        ]  # the two of a merger often choose each other
        least = np.full(n, gains[order].min(initial=0) * (1 + 1e-9) - 1e-9)
    labels = np.arange(n, dtype=np.int32)
    kernels.join_partners(order, partners, links, groups, sums, least, most, labels)
    return labels


def _find_partners(block: Block, groups: Floats, sums: Floats, *rows: Array) -> None:
    kernels.find_partners(*block, groups, sums, *rows)
