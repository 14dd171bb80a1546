"""The Leiden algorithm on modularity."""

from bigcomm.blockmodel.following import follow
from bigcomm.blockmodel.hierarchy import levels_around
from bigcomm.blockmodel.likelihood import base_level
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.methods.fit import NO_GOAL, Fit, Goal
from bigcomm.methods.fixing import place_around
from bigcomm.partition.leiden import leiden_labels
from bigcomm.partition.sizes import limit_sizes


def leiden(graph: Adjacency, K: None, run: Run, goal: Goal = NO_GOAL) -> Fit:
    """Traag, Waltman and van Eck, "From Louvain to Leiden: guaranteeing well-connected
    communities".

    >>> import bigcomm
    >>> graph = bigcomm.models.sbm([60, 40], [[0.4, 0.02], [0.02, 0.4]]).sample()
    >>> bigcomm.detect(graph, method="leiden").report["sizes"]
    [60, 40]
    """
    base, rng = base_level(graph, run), run.rng("leiden")
    resolution = 1.0 if goal.resolution is None else goal.resolution
    if goal.fixed is not None:
        labels = place_around(base, goal.fixed, None, rng, run)
    elif goal.start is not None:
        labels = follow(base, goal.start, None, resolution, run)
    else:
        labels = leiden_labels(base, resolution, rng, run)
    fit = Fit(
        limit_sizes(graph, labels, goal.max_size, goal.start, run) if goal.max_size else labels
    )
    if goal.hierarchy:
        fit.levels = levels_around(base, fit.labels, goal.start, goal.start_levels, run)
    return fit
