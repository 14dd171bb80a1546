"""A first look at a graph: its two natural scales, and how clearly it has them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bigcomm.arrays import Mask
from bigcomm.blockmodel.likelihood import Blocks
from bigcomm.blockmodel.scales import STRANGERS, Scales, find_scales, first_labels
from bigcomm.engine.run import Run
from bigcomm.graph.components import find_components
from bigcomm.methods.hub_start import hub_start
from bigcomm.partition.levels import Level
from bigcomm.significance.partition_test import is_proven

EFFORT = 1 << 20  # entries: the search is repeated as often as the graph's fit into these
RESOLUTIONS = (4, 8, 2, 1, 4, 8, 2)  # of each repeat's first moves, relative to the first search's
CLOSED, BLURRED = 0.05, 0.7  # rates between communities, over that of a random graph


@dataclass(frozen=True)
class Survey:
    scales: list[Scales]  # of each search
    fine: Level  # the best at the likelihood's scale
    coarse: Level  # and at modularity's
    in_giant: Mask  # the fine groups of the component with most edges, if one has most; else all
    proven: bool  # those plainly stand out from the noise
    blocklike: bool  # and modularity would only join them to strangers

    @classmethod
    def of(cls, base: Level, K: int | None, rng: np.random.Generator, run: Run) -> "Survey":
        repeats = RESOLUTIONS[: max(EFFORT // base.graph.entries - 1, 0)]
        first = hub_start(base, K, rng, run)
        starts = [first_labels(base, 1, rng, run) if first is None else first]
        starts += [first_labels(base, finer, rng, run) for finer in repeats]
        scales = [find_scales(base, start, K, rng, run) for start in starts]
        fine, _, joined, kinship = max(scales, key=lambda each: Blocks.of(each.fine).saving)
        tops = [joined, *(each.coarse for each in scales)]
        coarse = max(tops, key=lambda level: Blocks.of(level).modularity)
        component = find_components(fine.graph, run).numbers
        volumes = np.bincount(component, fine.volumes)
        giant = (component == volumes.argmax()) | (volumes.max() <= volumes.sum() / 2)
        proven = is_proven(Blocks.of(fine).only(giant))
        return cls(scales, fine, coarse, giant, proven, proven and kinship <= STRANGERS)

    @cached_property
    def giant(self) -> Mask:
        """The nodes of `in_giant`."""
        return self.in_giant[self.fine.labels()]

    @property
    def blurred(self) -> bool:
        return Blocks.of(self.fine).mixing > BLURRED

    @property
    def closed(self) -> bool:
        """Whether so few edges leave the fine groups that modularity gains little by mergers."""
        fine = Blocks.of(self.fine)
        return fine.mixing < CLOSED and fine.modularity > 0.99 * Blocks.of(self.coarse).modularity

    @property
    def faint(self) -> bool:
        """Whether moves may have missed communities.

        They found none, or blocks that barely differ, or fewer blocks than modularity, which is
        then fitting noise.
        """
        fewer = Blocks.of(self.fine).chance > 1.05 * Blocks.of(self.coarse).chance
        return not self.proven or (self.blocklike and (self.blurred or fewer))

    @property
    def spare(self) -> int:
        """How many further passes the effort allows."""
        return len(self.scales) // 2
