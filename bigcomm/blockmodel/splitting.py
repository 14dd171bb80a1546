"""Splitting communities in two, where that shortens the description of the graph."""

from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.blockmodel.likelihood import Blocks, shared_evidence
from bigcomm.engine.run import Run
from bigcomm.graph.mixing import weight_inside
from bigcomm.partition.levels import Level
from bigcomm.partition.moves import move_nodes
from bigcomm.partition.splitting import bisect

ROUNDS = 10  # at most; each can double the communities
CLEAR = 0.8  # of the resolution: the rate between two halves below which they part
SLIGHT = 1e-3  # of the evidence: a round that gains less is the last


class Halving(NamedTuple):
    """A proposal for each community. Its halves are the rows 2k and 2k + 1 of `halves`."""

    labels: Ints
    sides: Mask
    whole: Blocks
    halves: Blocks

    @classmethod
    def of(
        cls,
        base: Level,
        labels: Ints,
        rng: np.random.Generator,
        run: Run,
        chosen: Mask | None = None,
        across: bool = False,
    ) -> "Halving":
        inside = weight_inside(base.graph, labels, run)
        whole = Blocks.summed(base, labels, inside)
        chosen = whole.sizes > 0 if chosen is None else chosen
        sides = bisect(base, labels, inside, chosen, across, rng, run)
        return cls(
            labels, sides, whole, Blocks.under(base, 2 * labels + sides, run, 2 * len(chosen))
        )

    @property
    def links(self) -> Floats:
        """The weight between each community's halves."""
        return np.maximum(self.whole.inside - _paired(self.halves.inside), 0) / 2

    @property
    def rates(self) -> Floats:
        """Those links over what a random graph has."""
        volumes = self.halves.volumes
        return self.links * self.whole.total / (volumes[::2] * volumes[1::2] + 1e-300)

    @property
    def gains(self) -> Floats:
        """What each split alone would save; minus infinity where a half is empty."""
        whole, halves = self.whole, self.halves
        leaving, squares = whole.outside.sum(), whole.outside @ whole.outside
        gains = _paired(halves.own_evidence - halves.entropy) - (whole.own_evidence - whole.entropy)
        split_squares = squares + _paired(halves.outside**2) - whole.outside**2
        gains += shared_evidence(whole.total, leaving + 2 * self.links, split_squares)
        gains -= shared_evidence(whole.total, leaving, squares)
        return np.where(np.minimum(halves.sizes[::2], halves.sizes[1::2]) > 0, gains, -np.inf)

    @property
    def dense(self) -> Mask:
        """Whether both halves are more densely linked inside than chance."""
        dense = self.halves.inside * self.whole.total > self.halves.volumes**2
        return dense[::2] & dense[1::2]

    def applied(self, chosen: Mask) -> Ints:
        """The labels, in which the second halves of the `chosen` come last."""
        new = np.where(chosen, len(chosen) - 1 + chosen.cumsum(), np.arange(len(chosen)))
        return np.where(self.sides, new.astype(np.int32).take(self.labels), self.labels)


def _paired(values: Floats) -> Floats:
    return values[::2] + values[1::2]


def split(
    base: Level,
    labels: Ints,
    rng: np.random.Generator,
    run: Run,
    resolution: float = np.inf,
    chosen: Mask | None = None,
) -> Ints:
    """Halve communities, and then their halves, for as long as that shortens the description and
    clearly raises modularity at the `resolution`. Only the `chosen` are tried."""
    for _ in range(ROUNDS):
        if chosen is not None and not chosen.any():
            break
        halving = Halving.of(base, labels, rng, run, chosen)
        gains, whole = halving.gains, halving.whole
        if not (chosen := (gains > 0) & halving.dense & (halving.rates < CLEAR * resolution)).any():
            break
        labels, active = halving.applied(chosen), chosen.take(labels)
        move_nodes(base, labels, whole.resolution, rng, run, active=active, keep_count=True)
        if gains[chosen].sum() < SLIGHT * whole.evidence.sum():
            break
        chosen = np.append(chosen, chosen[chosen])
    return labels
