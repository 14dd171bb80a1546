"""The one score of a partition: its description length under a degree-corrected block model.

In the model (after Zhang and Peixoto, "Statistical inference of assortative community
structures") each community has its own weight inside, and the edges that leave it go anywhere, in
proportion to what leaves the others. It needs three numbers for each community, and none for pairs.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.mixing import weight_inside
from bigcomm.graph.weights import typical_weight
from bigcomm.partition.levels import Level


def x_log(x: Floats, y: Floats) -> Floats:
    """x log y, which is 0 where x is."""
    return x * np.log(np.where(x > 0, y, 1))


def shared_evidence(total: float, leaving: Floats, squares: Floats) -> Floats:
    """The term of the links between communities, from their sum and sum of squares over those."""
    pairs = np.maximum(1 - squares / (leaving**2 + 1e-300), 0.5)
    return -x_log(leaving, pairs * leaving / total) / 2


def base_level(graph: Adjacency, run: Run) -> Level:
    """The graph, with the weight that is as noisy as one independent edge.

    Uneven weights raise it. In a dense graph, whose edges are less of a surprise, it is lower.
    """
    mean, level = graph.mean_weight, Level.of(graph)
    squares, degrees = typical_weight(graph, run) / mean * graph.entries, graph.degrees / mean
    expected = (degrees @ np.minimum(degrees, math.sqrt(squares)) / graph.entries) ** 2
    if graph.reverse:  # direction is ignored
        level = replace(level, volumes=graph.degrees + graph.reverse.degrees)
    elif not graph.weighted:
        level = replace(level, density=graph.entries / max(graph.n * (graph.n - 1), 1))
    return replace(level, unit=mean * max(squares - expected, 0.02 * squares) / graph.entries)


def part_of(base: Level, nodes: Mask, run: Run) -> Level:
    return base if nodes.all() else base_level(base.graph.subgraph(nodes, run), run)


@dataclass(frozen=True)
class Blocks:
    """Weights are in units of one independent edge, and count each edge at both its ends."""

    inside: Floats
    volumes: Floats
    sizes: Floats
    unit: float = 1.0
    density: float = 1.0

    @classmethod
    def of(cls, level: Level) -> "Blocks":
        """With each node of the level as a community."""
        inside = np.maximum(level.volumes - level.graph.degrees, 0)
        return cls(
            inside / level.unit, level.volumes / level.unit, level.sizes, level.unit, level.density
        )

    @classmethod
    def under(cls, level: Level, labels: Ints, run: Run, K: int = 0) -> "Blocks":
        inside = weight_inside(level.graph, labels, run)
        if level.volumes is not level.graph.degrees:
            inside += level.volumes - level.graph.degrees
        return cls.summed(level, labels, inside, K)

    @classmethod
    def summed(cls, level: Level, labels: Ints, inside: Floats, K: int = 0) -> "Blocks":
        """From each node's weight towards its own community."""
        labels = labels.astype(np.intp)
        own, volumes = (
            np.bincount(labels, each, K) / level.unit for each in (inside, level.volumes)
        )
        sizes = np.bincount(labels, level.sizes if level.sizes.strides[0] else None, K).astype(
            float
        )
        return cls(own, volumes, sizes, level.unit, level.density)

    def only(self, chosen: Mask) -> "Blocks":
        return replace(
            self, inside=self.inside[chosen], volumes=self.volumes[chosen], sizes=self.sizes[chosen]
        )

    @cached_property
    def total(self) -> float:
        return float(self.volumes.sum())

    @cached_property
    def outside(self) -> Floats:
        return np.maximum(self.volumes - self.inside, 0)

    @cached_property
    def chance(self) -> float:
        """The share of the weight that lies inside communities by the degrees alone."""
        shares = self.volumes / self.total
        return float(shares @ shares)

    @property
    def modularity(self) -> float:
        return float(self.inside.sum() / self.total - self.chance)

    @property
    def disassortative(self) -> bool:
        """Whether most of the graph lies in groups that are clearly sparser inside than chance."""
        sparse = self.inside * self.total < 0.9 * self.volumes**2
        return bool(self.volumes[sparse].sum() > self.total / 2)

    @cached_property
    def mixing(self) -> float:
        """The rate between communities, over that of a random graph."""
        return float((self.outside.sum() + 1) / (self.total * (1 - self.chance) + 1))

    @property
    def resolution(self) -> float:
        """That at which modularity's optimum is the likelihood's (Newman, "Equivalence between
        modularity optimization and maximum likelihood methods for community detection")."""
        inside = self.inside.sum() / self.total / self.chance
        if inside <= 1.001 * self.mixing:
            return 1.0
        return float((inside - self.mixing) / math.log(inside / self.mixing))

    @cached_property
    def own_evidence(self) -> Floats:
        """The terms of the log-likelihood, over a random graph's, that hold one community alone."""
        volumes = self.volumes + 1e-300
        inside = x_log(self.inside, self.inside / volumes * (self.total / volumes)) / 2
        # A pair has at most one edge, so a near clique is likelier than its rate says.
        edges, pairs = self.inside * self.unit, self.sizes * (self.sizes - 1) + 1e-300
        filled = np.maximum(np.minimum(edges / pairs, 1) - self.density, 0) / (
            1 - self.density + 1e-9
        )
        return inside + x_log(self.outside, self.outside / volumes) + edges * filled**2 / 2

    @cached_property
    def evidence(self) -> Floats:
        """Each community's part of the log-likelihood."""
        leaving = self.outside.sum()
        shared = shared_evidence(self.total, leaving, self.outside @ self.outside)
        return self.own_evidence + shared * self.outside / (leaving + 1e-300)

    @property
    def plain_evidence(self) -> float:
        """The log-likelihood where edges leave all communities at one rate."""
        mixing, shares = min(self.mixing, 1), self.volumes / self.total + 1e-300
        inside = self.inside @ np.log(mixing + (1 - mixing) / shares)
        return float(inside + self.outside.sum() * math.log(mixing)) / 2

    @cached_property
    def entropy(self) -> Floats:
        """What it costs to name each community's members."""
        return -x_log(self.sizes, self.sizes / self.sizes.sum())

    @property
    def saving(self) -> float:
        """How much shorter, in nats, the graph's description is with the communities."""
        return float(self.evidence.sum() - self.entropy.sum())
