"""What one call shares among its steps: seed, threads, memory, timings and warnings."""

import logging
import operator
import os
import sys
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from bigcomm.engine.buffers import release_unused
from bigcomm.engine.machine import (
    describe_size,
    free_memory,
    parse_size,
    resident_memory,
    usable_cpus,
)
from bigcomm.engine.spill import ALLOCATOR_SLACK, Spill
from bigcomm.engine.threads import Threads, limit_libraries
from bigcomm.errors import BigcommWarning, ParameterError, ResourceError

logger = logging.getLogger("bigcomm")

SOLVERS = ("auto", "arpack", "lobpcg", "chebyshev")
THREAD_MEMORY = 200_000_000  # bytes that reading long ids can take, with room to spare
UNCOUNTED = 16_000_000  # for small arrays, and what the allocators hold back
MORE_MEMORY = "that is with the edges on disk, so raise memory_limit or use a larger machine"


@dataclass
class Run:
    seed: int
    solver: str
    threads: Threads
    spill: Spill
    resident: int  # bytes that the process held when the call began
    room: int  # bytes that it may add
    client: Any = None  # a Dask client, where the edges are to live on its workers
    progress: bool = False
    hub_subgraphs: WeakKeyDictionary[Any, tuple[Any, Any]] = field(
        default_factory=WeakKeyDictionary
    )
    actors: dict[Any, Any] = field(default_factory=dict)  # on the cluster of each client
    exits: ExitStack = field(default_factory=ExitStack)  # closed when the call ends
    reserved: int = 0  # the most bytes that were ever claimed apart from the edges
    products: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream that depends on the seed and the purpose, and on no earlier draw."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage. Stages inside it are counted under their own names only."""
        began, counted = time.perf_counter(), sum(self.seconds.values())
        yield
        elapsed = time.perf_counter() - began
        inner = sum(self.seconds.values()) - counted
        self.seconds[name] = self.seconds.get(name, 0.0) + elapsed - inner
        logger.info("%s took %.3f s", name, elapsed)

    @contextmanager
    def bar(self, name: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
        """A progress bar that shows once the work has lasted a while; yields its `advance`."""
        if not self.progress:
            yield lambda _: None
            return
        from tqdm import tqdm

        with tqdm(
            desc=name, total=total, unit=f" {unit}", unit_scale=True, delay=0.5, leave=False
        ) as bar:
            yield bar.update

    @property
    def taken(self) -> int:
        """The bytes that the call has added to the process so far, apart from its edges."""
        return max(resident_memory() - self.resident - self.spill.held, 0)

    def reserve(self, size: int, purpose: str, remedy: str = MORE_MEMORY) -> None:
        """Make room for `size` more bytes, or refuse. Edges go to disk as far as that takes."""
        size += UNCOUNTED + self.threads.count * self.spill.largest  # each thread maps a group
        if self.taken + size + self.spill.held * ALLOCATOR_SLACK > self.room:
            release_unused()
        if (needed := self.taken + size) > self.room:
            raise ResourceError(
                f"{purpose} needs about {describe_size(self.resident + needed)} of memory, but the "
                f"limit is {describe_size(self.resident + self.room)}; {remedy}"
            )
        # An earlier and larger claim may be for arrays that are still to come.
        self.reserved = max(self.reserved, needed)
        self.spill.set_budget(self.room - self.reserved)


def whole_number(name: str, value: Any, least: int) -> int:
    """`value` as an int, or an error that names the argument."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise ParameterError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return operator.index(value)


@contextmanager
def start_run(
    *,
    seed: int = 0,
    threads: int | None = None,
    solver: str = "auto",
    memory_limit: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Iterator[Run]:
    """Check the options that every call takes, and hold its threads and limits."""
    if str(solver).lower() not in SOLVERS:
        raise ParameterError(f"unknown solver {solver!r}; choose from {', '.join(SOLVERS)}")
    if client is not None and solver.lower() in ("arpack", "lobpcg"):
        raise ParameterError(
            f"{solver} needs whole vectors in one process, and would cross the network for each of "
            "them; on a cluster use the solver auto or chebyshev"
        )
    if scratch is not None and not os.path.isdir(scratch):
        raise ParameterError(f"the scratch folder {scratch} does not exist")
    if client is not None and not hasattr(client, "scheduler_info"):
        raise ParameterError(f"client must be a dask.distributed.Client, not {client!r}")
    if client is not None and client.asynchronous:
        raise ParameterError("client must be a blocking client, without asynchronous=True")
    count = usable_cpus() if threads is None else whole_number("threads", threads, 1)
    resident = resident_memory()
    room = free_memory() if memory_limit is None else parse_size(memory_limit) - resident
    count = max(min(count, room // THREAD_MEMORY), 1)
    spill = Spill(room // 2, None if scratch is None else Path(scratch))
    if progress is None:
        progress = sys.stderr is not None and sys.stderr.isatty()
    seed = whole_number("seed", seed, 0)
    with closing(Threads(count)) as pool, limit_libraries(count):
        run = Run(seed, solver.lower(), pool, spill, resident, room, client, progress)
        with run.exits:
            yield run
    for text in run.warnings:
        warnings.warn(text, BigcommWarning, stacklevel=4)
