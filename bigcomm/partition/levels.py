"""A level of a multilevel method: a graph whose nodes stand for groups of the original nodes."""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Floats, Ints, sum_by
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.mixing import contract


@dataclass(frozen=True, eq=False)
class Level:
    graph: Adjacency  # the weight between the groups, without loops
    volumes: Floats  # each group's degrees, its inner edges included
    sizes: Floats  # each group's original nodes
    unit: float = 1.0  # the weight that is worth one independent edge
    density: float = 1.0  # the share of the original pairs that are joined; 1 if weights count
    finer: "tuple[Level, Ints] | None" = None  # the level below, and the group of each of its nodes

    @classmethod
    def of(cls, graph: Adjacency) -> "Level":
        return cls(graph, graph.degrees, np.broadcast_to(1.0, graph.n))

    @property
    def n(self) -> int:
        return self.graph.n

    def aggregate(self, labels: Ints, run: Run) -> "Level":
        """The level whose nodes are these communities."""
        labels, count = renumber(labels)
        if count == self.n:
            return self
        with run.stage("aggregation"):
            sums = sum_by(labels, self.volumes), sum_by(labels, self.sizes)
            return Level(
                contract(self.graph, labels, run), *sums, self.unit, self.density, (self, labels)
            )

    @property
    def base(self) -> "Level":
        return self.chain()[-1]

    def chain(self) -> "list[Level]":
        """This level and all below it, down to the graph itself."""
        return [self, *self.finer[0].chain()] if self.finer else [self]

    def labels(self, base: "Level | None" = None) -> Ints:
        """The group of each node of a lower level; by default, of each original node."""
        level, labels = self, np.arange(self.n, dtype=np.int32)
        while level.finer and level is not base:
            level, groups = level.finer
            labels = labels.take(groups)
        return labels


def renumber(labels: Ints) -> tuple[Ints, int]:
    """The labels without gaps, in the same order, and their number."""
    used = np.zeros(labels.max() + 1, bool)
    used[labels] = True
    numbers = np.cumsum(used, dtype=np.int32)
    return (numbers - 1).take(labels), int(numbers[-1])


def compact(labels: Ints) -> Ints:
    """The labels without gaps, where -1 stays -1."""
    return renumber(np.append(labels + 1, 0))[0][:-1] - 1
