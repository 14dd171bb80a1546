"""What is believed about each node's community: its best label, and the odds of that label."""

import math
from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.kernels.beliefs import LEVEL_BITS, LEVELS

TOP_ODDS = 8.0  # the log odds of a label at the highest level


@dataclass(frozen=True)
class Beliefs:
    """Each node's label and level, packed as `kernels.beliefs` describes."""

    codes: Ints
    K: int

    @classmethod
    def of(cls, labels: Ints, K: int) -> "Beliefs":
        """Labels that are believed, but not firmly."""
        kind = np.uint16 if K * LEVELS <= 1 << 16 else np.uint32
        return cls((labels * LEVELS + LEVELS // 3).astype(kind), K)

    @property
    def labels(self) -> Ints:
        return self.labels_of(slice(None))

    def labels_of(self, nodes: Ints | slice) -> Ints:
        return (self._codes_of(nodes) >> LEVEL_BITS).astype(np.int32)

    def _codes_of(self, nodes: Ints | slice) -> Ints:
        # Indexing would first copy narrow positions to 64 bits, at twice the cost.
        return self.codes[nodes] if isinstance(nodes, slice) else self.codes.take(nodes)

    @property
    def step(self) -> float:
        """The log-likelihood ratio from one level to the next."""
        return (TOP_ODDS + math.log(self.K)) / (LEVELS - 1)

    def known(self, nodes: Ints | slice) -> Mask:
        return self._codes_of(nodes) & (LEVELS - 1) > 0

    def sizes(self) -> Floats:
        """The prior: each community's share of the nodes of which anything is known."""
        some = self.codes[:: len(self.codes) // 50_000 + 1]
        counts = np.bincount(some, minlength=self.K * LEVELS).reshape(self.K, LEVELS)
        sizes = counts[:, 1:].sum(axis=1) + 1
        return sizes / sizes.sum()

    def extended(self, mask: Mask) -> "Beliefs":
        """These beliefs on the nodes of `mask`, and none on the others."""
        codes = np.zeros(len(mask), self.codes.dtype)
        codes[np.flatnonzero(mask)] = self.codes
        return Beliefs(codes, self.K)

    def purities(self, shares: Floats, power: float = 1.0) -> Floats:
        """[label, level]: the s for which the belief is s times the label plus 1 - s the prior."""
        surplus = np.outer(shares, np.expm1(np.arange(LEVELS) * self.step * power))
        return surplus / (1 + surplus)

    def confidence(self, ends: Ints) -> Floats:
        """The probability of each node's label.

        Doubtful neighbours echo a node's own belief in ways that one label and one level cannot
        undo. So the odds are tempered, by the chance that both `ends` of an edge are right.
        """
        sizes = self.sizes()[:, None]
        plain = (sizes + (1 - sizes) * self.purities(sizes)).ravel()
        table = sizes + (1 - sizes) * self.purities(sizes, plain[self.codes[ends]].mean() ** 2)
        return table.astype(np.float32).ravel()[self.codes]
