"""Row blocks of edges, and the two things that an engine must do with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.spill import InMemory, Kept

Value = TypeVar("Value")


class Block(NamedTuple):
    """Consecutive rows in CSR form, each sorted. Offsets count from the block's own start."""

    start: int
    indptr: Ints  # int64
    indices: Ints  # int32
    weights: Floats  # float64; empty where the graph has none


class Store(Protocol):
    @property
    def bounds(self) -> list[slice]:
        """The rows of each block."""

    @property
    def engine(self) -> str:
        """Where the blocks are: memory, disk or dask."""

    def map(
        self, run: Run, task: Callable[..., Value], shared: Sequence[Any], rows: Sequence[Array]
    ) -> list[Value]:
        """`task(block, *shared, *rows cut to the block)` for each block, in block order."""

    def derive(
        self,
        run: Run,
        task: Callable[..., Block],
        shared: Sequence[Any],
        bounds: list[slice],
        consume: bool,
    ) -> "Store":
        """A new store of `task(block, *shared)` for each block; `consume` frees this one's."""


@dataclass(frozen=True)
class LocalStore:
    """Blocks on this machine, each in memory or on disk as the spill decided."""

    bounds: list[slice]
    kept: list[Kept]

    @property
    def engine(self) -> str:
        return "memory" if all(isinstance(kept, InMemory) for kept in self.kept) else "disk"

    def _block(self, index: int) -> Block:
        return Block(self.bounds[index].start, *self.kept[index]())

    def map(
        self, run: Run, task: Callable[..., Value], shared: Sequence[Any], rows: Sequence[Array]
    ) -> list[Value]:
        def call(index: int) -> Value:
            cut = self.bounds[index]
            return task(self._block(index), *shared, *[tall[cut] for tall in rows])

        return run.threads.map(call, range(len(self.kept)))

    def derive(
        self,
        run: Run,
        task: Callable[..., Block],
        shared: Sequence[Any],
        bounds: list[slice],
        consume: bool,
    ) -> "LocalStore":
        def call(index: int) -> Kept:
            derived = task(self._block(index), *shared)[1:]
            if consume:
                self.kept[index] = list
            return run.spill.keep(derived)

        return LocalStore(bounds, run.threads.map(call, range(len(self.kept))))
