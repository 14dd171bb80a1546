"""A finished candidate of the default method."""

from dataclasses import dataclass, replace

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.blockmodel.exact_k import connected, surplus
from bigcomm.blockmodel.likelihood import Blocks
from bigcomm.blockmodel.propagation import Beliefs, Rates, propagate
from bigcomm.engine.run import Run
from bigcomm.partition.levels import Level, renumber
from bigcomm.significance.partition_test import stands_out

# Of the modularity, which belief propagation must keep: at modularity's scale, at the likelihood's,
# and at a given K.
KEPT = 0.98, 0.96, 0.85


@dataclass
class Found:
    base: Level
    labels: Ints  # of every node
    confidence: Floats
    blocks: Blocks
    dropped: Mask  # the communities beyond K, which are whole components
    stands_out: bool | None = None
    disassortative: bool = False  # in some component, the groups are of that kind
    fine: bool = False  # they are at the likelihood's scale

    @classmethod
    def of(
        cls,
        base: Level,
        labels: Ints,
        beliefs: Beliefs,
        K: int | None,
        run: Run,
        blocks: Blocks | None = None,
    ) -> "Found":
        # Where another label is likelier, this one has at most the rest of the chance.
        confidence, other = beliefs.confidence.copy(), np.flatnonzero(labels != beliefs.labels)
        confidence[other] = 1 - confidence[other]
        blocks = blocks or Blocks.under(base, labels, run)
        return cls(base, labels, confidence, blocks, surplus(blocks, K))

    @classmethod
    def refined(cls, base: Level, labels: Ints, K: int | None, rates: Rates, run: Run) -> "Found":
        """After belief propagation, with every community connected.

        Communities that the model does not believe in would melt away, and are kept as they were.
        """
        beliefs = propagate(base, labels, run, rates)
        found = cls.of(base, connected(base, beliefs.labels, K, run), beliefs, K, run)
        kept = KEPT[2 if K else rates != "modular"]
        if beliefs.start and found.blocks.modularity < kept * beliefs.start.modularity:
            return cls.of(base, connected(base, labels, K, run), beliefs, K, run)
        return found

    @classmethod
    def given(
        cls, base: Level, labels: Ints, K: int | None, run: Run, frozen: Mask | None = None
    ) -> "Found":
        """With these very labels."""
        beliefs = propagate(base, labels, run, "modular", frozen)
        return cls.of(base, labels, beliefs, K, run, beliefs.start)

    @classmethod
    def connected(cls, base: Level, labels: Ints, run: Run) -> "Found":
        """With these labels, once each community is in one piece."""
        return cls.given(base, connected(base, labels, None, run), None, run)

    @classmethod
    def around(cls, base: Level, nodes: Mask, part: "Found", K: int, run: Run) -> "Found":
        """With the other nodes hung on the communities of a part, at the odds of a guess."""
        labels, confidence = np.full(base.n, -1, np.int32), np.full(base.n, 1 / K, np.float32)
        labels[nodes], confidence[nodes] = part.kept()
        hung = connected(base, labels, K, run)
        found = cls.of(base, hung, Beliefs(hung, confidence), K, run)
        return replace(found, stands_out=part.stands_out, disassortative=part.disassortative)

    def with_part(self, nodes: Mask, part: "Found", K: int | None, run: Run) -> "Found":
        """With other communities in some components. If they stand out, so does the whole."""
        labels, confidence = self.labels + len(part.dropped), self.confidence.copy()
        labels[nodes], confidence[nodes] = part.labels, part.confidence
        labels = renumber(labels)[0]
        found = Found.of(self.base, labels, Beliefs(labels, confidence), None, run)
        if K:
            found.dropped[len(part.dropped) :] = True
        return replace(
            found, stands_out=part.stands_out or None, disassortative=part.disassortative
        )

    def passed(self) -> "Found":
        return replace(self, stands_out=True)

    def evidence(self) -> float:
        return float(self.blocks.evidence[~self.dropped].sum())

    def merit(self) -> float:
        """Where the evidence is close, modularity decides: real groups agree better with it."""
        # The score is too rough for blocks that barely differ, where the plain one is the better.
        plain = self.blocks.plain_evidence * (not self.dropped.any())
        return max(self.evidence(), plain) * max(self.blocks.modularity, 1e-9) ** 0.2

    def test(self, run: Run) -> bool:
        if self.stands_out is None:
            kept = self.blocks.only(~self.dropped)
            self.stands_out = stands_out(self.base, self.labels, kept, run)
        return self.stands_out

    def kept(self) -> tuple[Ints, Floats]:
        """The labels, which are -1 in the dropped communities, and the confidence."""
        if not self.dropped.any():
            return self.labels, self.confidence
        numbers = np.where(self.dropped, -1, np.cumsum(~self.dropped) - 1).astype(np.int32)
        labels = numbers.take(self.labels)
        return labels, self.confidence * (labels >= 0)
