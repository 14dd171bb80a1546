"""Nested levels round a partition: coarser ones by mergers, finer ones inside its communities."""

from collections.abc import Sequence

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.following import hold
from bigcomm.blockmodel.likelihood import base_level
from bigcomm.blockmodel.merging import merge
from bigcomm.blockmodel.scales import fine_groups
from bigcomm.engine.run import Run
from bigcomm.graph.mixing import inner_graph
from bigcomm.partition.label_propagation import connect
from bigcomm.partition.levels import Level, compact
from bigcomm.partition.matching import overlaps

STEP = 2  # about so many communities make one of the next coarser level


def levels_around(
    base: Level, labels: Ints, start: Ints | None, start_levels: Sequence[Ints], run: Run
) -> list[Ints]:
    """Coarsest first, with `labels` itself among them. With a `start`, its levels are followed."""
    with run.stage("hierarchy"):
        level, rng = base.aggregate(labels + 1, run), run.rng("hierarchy")
        same = [depth for depth, each in enumerate(start_levels) if np.array_equal(each, start)]
        if same:
            coarser = _follow_upwards(level, start_levels[: same[0]], rng, run)
            finer = _follow_downwards(level, start_levels[same[0] + 1 :], rng, run)
        else:
            coarser, finer = _mergers(level, run), _parts(level, rng, run)

        def numbered(found: Ints) -> Ints:
            return compact(np.where(labels < 0, -1, found))

        return [*map(numbered, coarser), labels, *map(numbered, finer)]


def _mergers(level: Level, run: Run, least: int = 0) -> list[Ints]:
    """Ever coarser levels, coarsest first, short of whole components and of `least` groups."""
    levels: list[Ints] = []
    while (linked := int(np.count_nonzero(level.graph.counts))) > 2:
        level = merge(level, run, level.n - linked + max(linked // STEP, 2), drop=False)
        if not level.graph.entries or level.n < least:
            break
        levels.insert(0, level.labels())
    return levels


def _parts(level: Level, rng: np.random.Generator, run: Run) -> list[Ints]:
    """The groups that stand out inside the communities, and their mergers."""
    inner = inner_graph(level.base.graph, level.labels(), run)
    if not inner.entries:
        return []
    base = base_level(inner, run)
    labels = connect(inner, fine_groups(base, rng, run).labels(), run)
    fine = base.aggregate(labels, run)
    return [*_mergers(fine, run, int(1.25 * level.n)), labels] if fine.n > level.n else []


def _follow_upwards(
    level: Level, earlier: Sequence[Ints], rng: np.random.Generator, run: Run
) -> list[Ints]:
    levels: list[Ints] = []
    for before in reversed(earlier):
        # A community starts in the one that held most of its nodes.
        own, parents, shared = overlaps(level.labels(), before + 1)
        order, start = (
            np.argsort(shared * (parents > 0), kind="stable"),
            np.empty(level.n, np.int32),
        )
        start[own[order]] = parents[order] - 1
        level = level.aggregate(hold(level, start, None, True, rng, run)[0], run)
        levels.insert(0, level.labels())
    return levels


def _follow_downwards(
    level: Level, earlier: Sequence[Ints], rng: np.random.Generator, run: Run
) -> list[Ints]:
    levels, inner = [level.labels()], level.base.graph
    for before in earlier:
        inner = inner_graph(inner, levels[-1], run)
        base = base_level(inner, run) if inner.entries else None
        levels.append(hold(base, before, None, True, rng, run)[0] if base else levels[-1])
    return levels[1:]
