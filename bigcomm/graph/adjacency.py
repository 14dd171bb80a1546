"""The adjacency matrix as the methods see it: degrees here, edges wherever the engine has them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

from bigcomm.arrays import Array, Floats, Ints, Mask
from bigcomm.engine.buffers import allocate, trimmed
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block, Pass, Store
from bigcomm.kernels.csr import row_moments, take_subgraph

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Adjacency:
    store: Store
    weighted: bool
    counts: Ints  # each row's entries
    degrees: Floats  # each row's weight
    entries: int
    reverse: "Adjacency | None" = None  # the transpose of a directed graph
    sided: bool = False  # its nodes are declared to be of two kinds, which a community spans

    @classmethod
    def measure(
        cls, store: Store, weighted: bool, run: Run, reverse: "Adjacency | None" = None
    ) -> "Adjacency":
        n = store.bounds[-1].stop
        counts, degrees = np.empty(n, np.int32), np.empty(n)
        entries = sum(
            store.map(run, Pass(_measure_rows, (), (counts, degrees), range(len(store.bounds))))
        )
        return cls(store, weighted, counts, degrees, entries, reverse)

    @property
    def n(self) -> int:
        return len(self.counts)

    @property
    def mean_degree(self) -> float:
        return self.volume / self.n

    @property
    def mean_weight(self) -> float:
        return self.volume / max(self.entries, 1)

    @cached_property
    def volume(self) -> float:
        """The sum of all entries."""
        return float(self.degrees.sum() if self.weighted else self.entries)

    @property
    def transpose(self) -> "Adjacency":
        return self.reverse or self

    def map(
        self,
        run: Run,
        task: Callable[..., Value],
        *shared: Any,
        rows: Sequence[Array] = (),
        blocks: Sequence[int] | None = None,
        marks: Mask | None = None,
    ) -> list[Value]:
        """Call `task(block, *shared, *rows)` on every row block; return the results in order.

        `task` is a module-level function, as it may run in another process. It only reads
        `shared`. Arrays in `rows` are cut to the block's rows, and it may write to them.
        `blocks` restricts the pass to some, in rising order. `marks` is a last argument that all
        tasks share: they may set any entry to True, and must not depend on what it holds.
        """
        blocks = range(len(self.store.bounds)) if blocks is None else blocks
        return self.store.map(run, Pass(task, shared, rows, blocks, marks))

    def subgraph(self, mask: Mask, run: Run) -> "Adjacency":
        """The graph among the nodes of `mask`, numbered in their order."""
        if mask.all():
            return self
        ends = accumulate(int(np.count_nonzero(mask[rows])) for rows in self.store.bounds)
        bounds = [slice(*span) for span in pairwise([0, *ends])]
        position = np.cumsum(mask, dtype=np.int32) * mask - 1
        store = self.store.derive(run, _take_subgraph, (position,), bounds)
        reverse = self.reverse and self.reverse.subgraph(mask, run)
        return replace(Adjacency.measure(store, self.weighted, run, reverse), sided=self.sided)

    def gather(self, run: Run) -> Block:
        """A copy of the whole matrix as one block in this process."""
        indptr = np.zeros(self.n + 1, np.int64)
        np.cumsum(self.counts, out=indptr[1:])
        indices, weights = zip(*self.map(run, _entries), strict=True)
        return Block(0, indptr, np.concatenate(indices), np.concatenate(weights))


def _entries(block: Block) -> tuple[Ints, Floats]:
    return block.indices, block.weights


def _measure_rows(block: Block, counts: Ints, degrees: Floats) -> int:
    counts[:] = degrees[:] = np.diff(block.indptr)
    if len(block.weights):
        row_moments(block.indptr, block.weights, 1.0, False, degrees)
    return len(block.indices)


def _take_subgraph(block: Block, position: Ints) -> Block:
    rows = np.flatnonzero(position[block.start : block.start + len(block.indptr) - 1] >= 0)
    most = int((block.indptr[rows + 1] - block.indptr[rows]).sum())
    indptr, indices = np.zeros(len(rows) + 1, np.int64), allocate(most, np.int32)
    weights = allocate(most if len(block.weights) else 0, float)
    kept = take_subgraph(*block[1:], rows, position, indptr, indices, weights)
    return Block(0, indptr, trimmed(indices, kept), trimmed(weights, kept))
