"""Row blocks of edges, and the two things that an engine must do with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from bigcomm.arrays import Array, Floats, Ints, Mask
from bigcomm.engine.run import Run
from bigcomm.engine.spill import Kept, in_memory


class Block(NamedTuple):
    """Consecutive rows in CSR form, each sorted. Offsets count from the block's own start."""

    start: int
    indptr: Ints  # int64
    indices: Ints  # int32
    weights: Floats  # float64; empty where the graph has none


@dataclass(frozen=True)
class Pass:
    """A call of `task(block, *shared, *rows cut to the block, marks if any)` on some blocks."""

    task: Callable[..., Any]
    shared: Sequence[Any]
    rows: Sequence[Array]
    blocks: Sequence[int]
    marks: Mask | None = None


class Store(Protocol):
    @property
    def bounds(self) -> list[slice]:
        """The rows of each block."""

    @property
    def engine(self) -> str:
        """Where the blocks are: memory, disk or dask."""

    def map(self, run: Run, job: Pass) -> list[Any]:
        """The task's results, in the order of the blocks."""

    def derive(
        self, run: Run, task: Callable[..., Block], shared: Sequence[Any], bounds: list[slice]
    ) -> "Store":
        """A new store of `task(block, *shared)` for each block."""


@dataclass(frozen=True)
class LocalStore:
    """Blocks on this machine, each in memory or on disk as the spill decided."""

    bounds: list[slice]
    kept: list[Kept]

    @property
    def engine(self) -> str:
        return "memory" if all(map(in_memory, self.kept)) else "disk"

    def _block(self, index: int) -> Block:
        return Block(self.bounds[index].start, *self.kept[index]())

    def map(self, run: Run, job: Pass) -> list[Any]:
        marks = () if job.marks is None else (job.marks,)

        def call(index: int) -> Any:
            rows = [tall[self.bounds[index]] for tall in job.rows]
            return job.task(self._block(index), *job.shared, *rows, *marks)

        return run.threads.map(call, job.blocks)

    def derive(
        self, run: Run, task: Callable[..., Block], shared: Sequence[Any], bounds: list[slice]
    ) -> "LocalStore":
        def call(index: int) -> Kept:
            return run.spill.keep(task(self._block(index), *shared)[1:])

        return LocalStore(bounds, run.threads.map(call, range(len(self.kept))))
