"""A thread pool that one call owns, and the limits on other libraries' threads meanwhile."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import pyarrow as pa
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Value = TypeVar("Value")

ROW_BLOCK = 8192


def row_blocks(n: int, size: int = ROW_BLOCK) -> list[slice]:
    """They do not depend on the threads, so sums are the same on any number of them."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


class Threads:
    """A pool inherited through a fork hangs, so no pool outlives its call."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.stopping = False
        self._pool: ThreadPoolExecutor | None = None

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        """The results in the order of `items`. The calling thread works too."""
        jobs = list(items)
        if len(jobs) < 2 or self.count == 1:
            return [function(job) for job in jobs]
        results: list[Any] = [None] * len(jobs)
        errors: list[BaseException] = []
        waiting = iter(range(len(jobs)))

        def work() -> None:
            try:
                for index in waiting:
                    if not self.stopping:
                        results[index] = function(jobs[index])
            except BaseException as error:
                errors.append(error)  # the first is the cause; others may only be stopping
                self.stopping = True

        self._pool = self._pool or ThreadPoolExecutor(self.count - 1, thread_name_prefix="bigcomm")
        others = [self._pool.submit(work) for _ in range(min(self.count, len(jobs)) - 1)]
        work()
        wait([other for other in others if not other.cancel()])
        if errors:
            self.stopping = False
            raise errors[0]
        return results

    def rows(self, function: Callable[[slice], Value], n: int) -> list[Value]:
        """Call `function` on each row block of a tall array."""
        return self.map(function, row_blocks(n))

    def close(self) -> None:
        self.stopping = True
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


@cache
def _blas(scipy_loaded: bool) -> Any:
    """Finding the libraries takes milliseconds, and SciPy brings its own when it loads."""
    return ThreadpoolController().select(user_api="blas")


def _let_go(blas: Any) -> None:
    """threadpoolctl lets only the thread that set a limit change it, until that thread leaves a
    `with`. The call that restores our limit may run on another thread than the one that set it."""
    with blas.select(user_api=[]).limit():
        pass


class _LibraryLimits:
    """Process-wide settings, restored when the last of several overlapping calls ends."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._restore = ExitStack()

    @contextmanager
    def __call__(self, threads: int) -> Iterator[None]:
        with self._lock:
            self._callers += 1
            # BLAS runs inside our threads, where its own would make sums depend on their number.
            blas = _blas("scipy.linalg" in sys.modules)
            if any(library.num_threads != 1 for library in blas.lib_controllers):
                self._restore.callback(_let_go, blas)
                self._restore.callback(blas.limit(limits=1).restore_original_limits)
                _let_go(blas)
            self._restore.callback(pa.set_cpu_count, pa.cpu_count())
            pa.set_cpu_count(threads)
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    self._restore.close()


limit_libraries = _LibraryLimits()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=limit_libraries.reset)
