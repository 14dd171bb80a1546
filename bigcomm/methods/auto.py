"""The default method. docs/auto.md explains its steps."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.following import follow
from bigcomm.blockmodel.hierarchy import levels_around
from bigcomm.blockmodel.likelihood import Blocks, base_level
from bigcomm.blockmodel.scales import fine_groups
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.pattern import pattern
from bigcomm.graph.weights import capped, typical_weight, weights_differ
from bigcomm.methods.fit import NO_GOAL, Fit, Goal
from bigcomm.methods.fixing import place_around
from bigcomm.methods.found import Found
from bigcomm.methods.leiden import leiden
from bigcomm.methods.searches import search_free, search_k
from bigcomm.partition.levels import Level
from bigcomm.partition.sizes import limit_sizes
from bigcomm.significance.partition_test import is_proven

UNEVEN = 1.5  # the weights' mean square over their squared mean, from which they may be noise
AGREEING = 0.9  # of what the edges alone show, which communities by weight must keep


def auto(graph: Adjacency, K: int | None, run: Run, goal: Goal = NO_GOAL) -> Fit:
    """Find the partition that describes the graph best, at K communities or at a natural scale.

    >>> import bigcomm
    >>> graph = bigcomm.models.sbm([60, 40], [[0.4, 0.02], [0.02, 0.4]]).sample()
    >>> bigcomm.detect(graph).report["sizes"]
    [60, 40]
    """
    uneven = goal.resolution is None and typical_weight(graph, run) > UNEVEN * graph.mean_weight
    found = (_search_both_ways if uneven else _search)(capped(graph, run), K, goal, run)
    if goal.max_size and found.blocks.sizes.max() > goal.max_size:
        labels = limit_sizes(found.base.graph, found.labels, goal.max_size, goal.start, run)
        found = Found.given(found.base, labels, None, run)
    labels, confidence = found.kept()
    fit = Fit(
        labels,
        confidence=confidence,
        detectable=found.stands_out,
        disassortative=found.disassortative,
        fine=found.fine or goal.fine,
    )
    if goal.hierarchy:
        fit.levels = levels_around(found.base, labels, goal.start, goal.start_levels, run)
    return fit


def _search(graph: Adjacency, K: int | None, goal: Goal, run: Run) -> Found:
    base, rng = base_level(graph, run), run.rng("auto")
    if goal.fixed is not None:
        labels = place_around(base, goal.fixed, K, rng, run)
        found = Found.given(base, labels, None, run, goal.fixed >= 0)
        found.dropped[K or len(found.dropped) :] = True
        return found
    if goal.resolution is not None:
        labels = leiden(graph, None, run, Goal(goal.resolution, start=goal.start)).labels
        return Found.given(base, labels, None, run)
    if goal.start is not None and _is_modular(base, goal.start, run):
        found = Found.given(base, follow(base, goal.start, K, None, run, goal.fine), K, run)
        if found.test(run):
            return found
    return search_k(base, K, rng, run) if K else search_free(base, rng, run)


def _is_modular(base: Level, labels: Ints, run: Run) -> bool:
    """Whether these are densely linked communities, and not one, or groups of another kind."""
    blocks = Blocks.under(base, labels + 1, run)
    blocks = blocks.only(np.arange(len(blocks.sizes)) > 0)
    return bool(
        np.count_nonzero(blocks.sizes) > 1 and blocks.modularity > 0 and not blocks.disassortative
    )


def _search_both_ways(graph: Adjacency, K: int | None, goal: Goal, run: Run) -> Found:
    """With the weights, unless they lose what the edges alone show and show nothing else."""
    bare = _search(pattern(graph), K, goal, run)
    if not bare.test(run):
        return _search(graph, K, goal, run)
    related = weights_differ(graph, bare.labels, run)
    if related or is_proven(
        Blocks.of(fine_groups(base_level(graph, run), run.rng("weights"), run))
    ):
        found = _search(graph, K, goal, run)
        kept = Blocks.under(bare.base, found.labels, run).saving
        if K and not bare.disassortative:  # where the weights hardly care, the edges decide
            other = Found.given(found.base, bare.labels, K, run)
            if max(20 * (found.blocks.saving - other.blocks.saving), 0) < bare.blocks.saving - kept:
                return other
        if max(kept / AGREEING, found.blocks.saving) >= bare.blocks.saving or (
            related and found.test(run)
        ):
            return found
    run.warn("the weights hide communities that the edges alone show, so they are left out")
    return bare
