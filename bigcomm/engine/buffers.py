"""Arrays of edges, taken from Arrow's memory pool.

They come and go by the hundred, a few megabytes each. Arrow's allocator serves that size from
huge pages and reuses them, where `malloc` would pay a page fault for every 4 kB.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from bigcomm.arrays import Array

POOLED = 1 << 14  # elements


def allocate(size: int, dtype: DTypeLike) -> Array:
    if size < POOLED:
        return np.empty(size, dtype)
    return np.frombuffer(pa.allocate_buffer(int(size) * np.dtype(dtype).itemsize), dtype)


def copied(array: Array) -> Array:
    copy = allocate(len(array), array.dtype)
    copy[:] = array
    return copy


def copied_together(arrays: Sequence[Array]) -> list[Array]:
    """Copies in one allocation. Small ones would share pages, which are freed only whole."""
    ends = np.cumsum([-(-array.nbytes // 8) * 8 for array in arrays])
    parts = np.split(allocate(ends[-1], np.uint8), ends[:-1])
    copies = [part.view(a.dtype)[: len(a)] for part, a in zip(parts, arrays, strict=True)]
    for copy, array in zip(copies, arrays, strict=True):
        copy[:] = array
    return copies


def trimmed(array: Array, size: int) -> Array:
    """The first `size` elements; a copy only if that frees enough to be worth it."""
    return array[:size] if size >= 0.99 * len(array) else copied(array[:size])


def release_unused() -> None:
    """Hand freed memory back to the system, so that the next stage does not come on top of it."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
