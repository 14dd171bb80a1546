"""Groups of arrays, kept in memory while a budget lasts and in a scratch file after that."""

import mmap
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from bigcomm.arrays import Array
from bigcomm.engine.buffers import release_unused
from bigcomm.engine.machine import describe_size
from bigcomm.errors import ResourceError

Kept = Callable[[], Sequence[Array]]  # gives the arrays back; dropping it frees them

ALLOCATOR_SLACK = 1.25
MOST_HOARDED = 1 << 29  # bytes; what is kept replaces about as much, which the pool holds on to


class Held:
    """Arrays in memory, until the spill needs their room."""

    def __init__(self, arrays: Sequence[Array], size: int, spill: "Spill") -> None:
        self._kept: Kept = lambda: arrays
        self.size, self._spill = size, spill
        spill.held += size

    def __call__(self) -> Sequence[Array]:
        return self._kept()

    def move(self, write: Callable[[Sequence[Array]], Kept]) -> None:
        self._kept = write(self())
        self._spill.held -= self.size
        self.size = 0

    def __del__(self) -> None:
        self._spill.held -= self.size


def in_memory(kept: Kept) -> bool:
    return isinstance(kept, Held) and kept.size > 0


class _ScratchFile:
    """It has no name, so the system removes it however the process ends."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder, prefix="bigcomm-", buffering=0)  # noqa: SIM115
        self._size = 0
        weakref.finalize(self, self._file.close)

    def append(self, arrays: Sequence[Array]) -> Kept:
        start = self._size
        offsets = [0, *accumulate(-(-array.nbytes // 64) * 64 for array in arrays)]
        layout = [(array.dtype, len(array), at) for array, at in zip(arrays, offsets, strict=False)]
        self._size += (offsets[-1] // mmap.ALLOCATIONGRANULARITY + 1) * mmap.ALLOCATIONGRANULARITY
        self._file.truncate(self._size)
        for array, offset in zip(arrays, offsets, strict=False):
            self._file.seek(start + offset)
            left = array.data.cast("B")
            while left:
                left = left[self._file.write(left) :]

        def mapped() -> list[Array]:
            # Mapped pages count as resident, so the mapping lasts only as long as its arrays.
            # It is copy-on-write because a read-only array would compile each kernel again.
            pages = mmap.mmap(
                self._file.fileno(), offsets[-1] + 1, access=mmap.ACCESS_COPY, offset=start
            )
            return [np.frombuffer(pages, *place) for place in layout]

        return mapped


class Spill:
    def __init__(self, budget: int, scratch: Path | None) -> None:
        self.budget = budget
        self.held = 0
        self.largest = 0  # the bytes of one group
        self._in_memory: weakref.WeakValueDictionary[int, Held] = weakref.WeakValueDictionary()
        self._since_release = 0
        self._scratch = scratch
        self._file: _ScratchFile | None = None
        self._lock = threading.Lock()

    @property
    def folder(self) -> Path:
        return self._scratch or Path(tempfile.gettempdir())

    def keep(self, arrays: Sequence[Array]) -> Kept:
        """Keep one-dimensional, contiguous arrays."""
        size = sum(array.nbytes for array in arrays)
        with self._lock:
            self.largest = max(self.largest, size)
            self._since_release += size
            self._tidy()
            if (self.held + size) * ALLOCATOR_SLACK > self.budget:
                return self._write(arrays)
            held = Held(arrays, size, self)
            self._in_memory[id(held)] = held
            return held

    def set_budget(self, budget: int) -> None:
        """Move to disk what no longer fits, the latest first."""
        with self._lock:
            self.budget = budget
            while self._in_memory and self.held * ALLOCATOR_SLACK > budget:
                self._in_memory.popitem()[1].move(self._write)
                self._since_release = MOST_HOARDED + 1
            self._tidy()

    def _write(self, arrays: Sequence[Array]) -> Kept:
        try:
            self._file = self._file or _ScratchFile(self.folder)
            return self._file.append(arrays)
        except OSError as error:
            raise ResourceError(
                f"cannot write scratch data in {self.folder}: {error.strerror}; "
                "name another folder with scratch=, or raise memory_limit"
            ) from error

    def _tidy(self) -> None:
        """Give back what the pool holds unused, if it matters: taking it again costs time."""
        if self._since_release > min(MOST_HOARDED, max(self.budget // 8, 1 << 25)):
            self._since_release = 0
            release_unused()

    def end_file(self) -> None:
        """Start a new scratch file, so that the current one is freed with its last reader."""
        self._file = None

    def require_disk(self, size: int) -> None:
        """Refuse now if what `size` bytes leave over the budget cannot fit on the disk."""
        needed = size - max(self.budget, 0)
        if needed > 0 and needed > (free := shutil.disk_usage(self.folder).free):
            raise ResourceError(
                f"the edges need about {describe_size(needed)} of scratch space, but "
                f"{self.folder} has {describe_size(free)} free; name another folder with scratch="
            )
