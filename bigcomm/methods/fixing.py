"""Placing nodes round those whose communities are given."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.blockmodel.likelihood import Blocks, base_level
from bigcomm.blockmodel.propagation import propagate
from bigcomm.blockmodel.scales import fine_groups
from bigcomm.engine.run import Run
from bigcomm.graph.mixing import weight_inside
from bigcomm.methods.searches import search_k
from bigcomm.partition.label_propagation import propagate_labels
from bigcomm.partition.levels import Level, renumber


def place_around(
    base: Level, fixed: Ints, K: int | None, rng: np.random.Generator, run: Run
) -> Ints:
    """The free nodes' own groups join the `fixed` communities, and then single nodes move.

    With a larger K, the clearest unclaimed groups are the further communities. So are, after
    those, the groups of components that have no fixed node.
    """
    free, count = fixed < 0, int(fixed.max()) + 1
    if not free.any():
        return fixed
    rest, labels = base.graph.subgraph(free, run), fixed.copy()
    labels[free] = np.arange(count, count + rest.n)
    if rest.entries and rest.n >= (needed := max(K or 0, count)):
        level = base_level(rest, run)
        fine = fine_groups(level, rng, run)
        telling = fine.n >= needed and Blocks.of(fine).saving > 0
        labels[free] = count + (
            fine.labels() if telling else search_k(level, needed, rng, run).labels
        )
    groups = base.aggregate(labels, run)
    # The groups to which the fixed nodes link most are their own communities' bodies.
    free_groups = np.arange(groups.n) >= count
    links = (groups.graph.degrees - weight_inside(groups.graph, free_groups, run))[count:]
    claimed = links * groups.volumes[count:].sum() > links.sum() * groups.volumes[count:]
    further = np.lexsort((-Blocks.of(groups).evidence[count:], claimed))[: (K or count) - count]
    placed: Ints = np.where(free_groups, -1, np.arange(groups.n)).astype(np.int32)
    placed = propagate_labels(groups.graph, placed, run)
    if len(further):
        placed[count:][~claimed] = -1
        placed[count + further] = count + np.arange(len(further))
        placed = propagate_labels(groups.graph, placed, run)
    placed = renumber(np.where(placed < 0, groups.n + np.arange(groups.n), placed))[0]
    return propagate(base, placed.take(labels), run, "one", ~free).labels
