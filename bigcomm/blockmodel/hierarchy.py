"""Nested levels round a partition: coarser ones by mergers, finer ones inside its communities."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from bigcomm.arrays import Floats, Ints, sum_by
from bigcomm.blockmodel.following import carry_over
from bigcomm.blockmodel.likelihood import Blocks, base_level, part_of, x_log
from bigcomm.blockmodel.merging import merge
from bigcomm.blockmodel.scales import fine_groups
from bigcomm.engine.run import Run
from bigcomm.graph.mixing import inner_graph
from bigcomm.partition.label_propagation import connect
from bigcomm.partition.leiden import parts_inside
from bigcomm.partition.levels import Level, renumber
from bigcomm.partition.matching import overlaps

STEP = 1.5  # the least ratio between the numbers of communities of two levels
NODE_BYTES = 200  # for the search inside the communities, and the levels


def levels_around(
    base: Level, labels: Ints, start: Ints | None, start_levels: Sequence[Ints], run: Run
) -> list[Ints]:
    """Coarsest first, with `labels` itself among them. With a `start`, its levels are followed."""
    with run.stage("hierarchy"):
        run.reserve(NODE_BYTES * base.n, "the hierarchy")
        kept, rng = labels >= 0, run.rng("hierarchy")
        part = part_of(base, kept, run)
        level, earlier = part.aggregate(labels[kept], run), [each[kept] for each in start_levels]
        same = [start is not None and np.array_equal(each, start) for each in start_levels]
        if any(same):
            coarser = _follow_upwards(level, earlier[: same.index(True)], rng, run)
            finer = _follow_downwards(level, earlier[same.index(True) + 1 :], rng, run)
        else:
            coarser, finer = _mergers(level, run), _parts(level, rng, run)

        def placed(found: Ints) -> Ints:
            whole = labels.copy()
            whole[kept] = renumber(found)[0]
            return whole

        return [*map(placed, coarser), labels, *map(placed, finer)]


def _mergers(level: Level, run: Run, least: int = 0) -> list[Ints]:
    """Coarser levels, coarsest first, short of whole components and of `least` groups.

    They are the stops at which going on would cost far more than the mergers before.
    """
    groups, steps, curve = level.labels(), [], [(level.n, Blocks.of(level).evidence.sum())]
    while (linked := int(np.count_nonzero(level.graph.counts))) > 1 and level.n >= least:
        level = merge(replace(level, finer=None), run, level.n - max(linked // 6, 1), drop=False)
        steps.append(level.labels())
        curve.append((level.n, Blocks.of(level).evidence.sum()))
    counts, evidence = np.transpose(curve)
    counts += max(linked, 1) - level.n
    losses = np.diff(evidence) / np.diff(counts)
    losses = np.maximum(losses, 1e-9)
    chosen = [0]
    for stop in 1 + np.argsort(losses[:-1] / losses[1:], kind="stable"):
        if abs(np.log(counts[stop] / counts[chosen])).min() > np.log(STEP) - 1e-9:
            chosen.append(stop)
    merged = list(accumulate(steps, lambda labels, step: step.take(labels)))
    return [merged[stop - 1].take(groups) for stop in sorted(chosen[1:], reverse=True)]


def _parts(level: Level, rng: np.random.Generator, run: Run) -> list[Ints]:
    """The groups that stand out inside the communities, and their mergers."""
    inner = inner_graph(level.base.graph, level.labels(), run)
    if not inner.entries:
        return []
    base = base_level(inner, run)
    labels = _divided(base, connect(inner, fine_groups(base, rng, run).labels(), run), rng, run)
    fine = base.aggregate(labels, run)
    return [*_mergers(fine, run, int(1.25 * level.n)), labels] if fine.n > level.n else []


def _divided(base: Level, labels: Ints, rng: np.random.Generator, run: Run) -> Ints:
    """With each group in its own communities, if those describe it better when it is seen alone."""
    inner = inner_graph(base.graph, labels, run)
    parts = parts_inside(inner, labels, rng, run)
    blocks = Blocks.under(replace(Level.of(inner), unit=base.unit), parts, run)
    parents = np.empty(len(blocks.sizes), np.intp)
    parents[parts] = labels

    def of_parent(values: Floats) -> Floats:
        return sum_by(parents, values)[parents]

    shares = blocks.volumes / (of_parent(blocks.volumes) + 1e-300) + 1e-300
    kept = blocks.inside / (blocks.volumes + 1e-300)
    evidence = x_log(blocks.inside, kept / shares) + x_log(
        blocks.outside, (1 - kept) / (1 - shares + 1e-9)
    )
    savings = of_parent(evidence / 2 + x_log(blocks.sizes, blocks.sizes / of_parent(blocks.sizes)))
    return np.where(savings[parts] > 0, labels.max() + 1 + parts, labels)


def _follow_upwards(
    level: Level, earlier: Sequence[Ints], rng: np.random.Generator, run: Run
) -> list[Ints]:
    levels: list[Ints] = []
    for before in reversed(earlier):
        # A community starts in the one that held most of its nodes.
        own, parents, shared = overlaps(level.labels(), before + 1)
        order = np.argsort(shared * (parents > 0), kind="stable")
        start = np.empty(level.n, np.int32)
        start[own[order]] = parents[order] - 1
        level = level.aggregate(carry_over(level, start, rng, run), run)
        levels.insert(0, level.labels())
    return levels


def _follow_downwards(
    level: Level, earlier: Sequence[Ints], rng: np.random.Generator, run: Run
) -> list[Ints]:
    levels, inner = [level.labels()], level.base.graph
    for before in earlier:
        inner = inner_graph(inner, levels[-1], run)
        base = base_level(inner, run) if inner.entries else None
        levels.append(carry_over(base, before, rng, run) if base else levels[-1])
    return levels[1:]
