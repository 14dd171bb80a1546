"""Growing hash tables that number ids in order of first sight."""

import os
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Ints
from bigcomm.engine.buffers import allocate
from bigcomm.io.columns import as_arrow, as_numpy, text_buffers
from bigcomm.io.limits import check_node_count
from bigcomm.kernels import ids as kernels

_FIRST_SIZE = 1 << 12
# Hashes of this many texts stay in the cache until they are used.
_CHUNK = 1 << 15

Afford = Callable[[int], None]  # refuses if so many more bytes would pass the memory limit


def unlimited(size: int) -> None:
    """The `Afford` of a process that has no limit of ours, such as a Dask worker."""


class IntegerTable:
    """Codes for int64 ids."""

    def __init__(self, expected: int = 0) -> None:
        self.count = 0
        self._slots = np.zeros(2 * _size_for(expected), np.int64)

    def encode(self, ids: pa.Array) -> Ints:
        """The code of each id, adding those that are new."""
        values = as_numpy(ids)
        codes = allocate(len(values), np.int32)
        done = 0
        while True:
            capacity = _capacity(len(self._slots) // 2)
            reached, self.count = kernels.code_integers(
                values[done:], self._slots, self.count, capacity, codes[done:]
            )
            done += reached
            if done == len(values):
                return codes
            known = self.ids()
            self.count, self._slots = 0, np.zeros(2 * _next_size(len(known)), np.int64)
            self.encode(known)

    def ids(self) -> pa.Array:
        """The ids, in the order of their codes."""
        ids = np.empty(self.count + 1, np.int64)
        ids[self._slots[1::2]] = self._slots[::2]
        return as_arrow(ids[1:])


class TextTable:
    """Codes for `large_binary` ids; the empty text gets -1."""

    def __init__(self, expected: int = 0, afford: Afford = unlimited) -> None:
        self.count = 0
        self._afford = afford
        afford(8 * _size_for(expected))
        self._slots = np.zeros(_size_for(expected), np.int64)
        self._records = np.empty(2 * len(self._slots), np.int64)
        self._used = 1

    def encode(self, ids: pa.Array) -> Ints:
        """The code of each id, adding those that are new."""
        offsets, data = text_buffers(ids)
        codes = allocate(len(ids), np.int32)
        hashes = np.empty(min(_CHUNK, len(ids)), np.int64)
        done = 0
        while done < len(ids):
            chunk = hashes[: len(ids) - done]
            self._afford(2 * int(offsets[done + len(chunk)] - offsets[done]))
            kernels.hash_texts(offsets[done:], data, chunk)
            table = self._slots, self._records, self._used, self.count, _capacity(len(self._slots))
            reached, self._used, self.count = kernels.code_texts(
                offsets[done:], data, chunk, *table, codes[done:]
            )
            done += reached
            if reached < len(chunk):
                self._grow()
        return codes

    def ids(self) -> pa.Array:
        """The ids, in the order of their codes."""
        self._afford(8 * self._used)
        offsets = np.zeros(self.count + 1, np.int64)
        data = np.empty(8 * (self._used - 1 - self.count), np.uint8)
        kernels.unpack_texts(self._records, self._records.view(np.uint8), offsets, data)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data[: offsets[-1]])]
        return pa.Array.from_buffers(pa.large_binary(), self.count, buffers)

    def _grow(self) -> None:
        if self.count < _capacity(len(self._slots)):
            self._afford(8 * self._used)
            records = np.empty(2 * len(self._records), np.int64)
            records[: self._used] = self._records[: self._used]
            self._records = records
            return
        known = self.ids()
        size = _next_size(self.count)
        self._afford(8 * size)
        self._records = np.empty(self._used * (size // len(self._slots)), np.int64)
        self.count, self._used, self._slots = 0, 1, np.zeros(size, np.int64)
        self.encode(known)


def text_order(texts: pa.Array) -> Ints:
    """The order that sorts `large_binary` texts, which for UTF-8 is that of the code points.

    Sorting the eight bytes after the common prefix as integers settles most ids several times
    faster than comparing strings; Arrow sorts the ties.
    """
    import pyarrow.compute as pc

    if not len(texts):
        return np.empty(0, np.intp)
    prefix = os.path.commonprefix(list(pc.min_max(texts).as_py().values()))  # noqa: RUF071
    words = np.empty(len(texts), np.int64)
    kernels.words_after(*text_buffers(texts), len(prefix), words)
    keys = words.byteswap().view(np.uint64)
    order = np.argsort(keys)
    equal = np.diff(keys[order]) == 0
    tied = np.flatnonzero(np.append(equal, False) | np.append(False, equal))
    order[tied] = order[tied][as_numpy(pc.sort_indices(texts.take(as_arrow(order[tied]))))]
    return order


def parse_integers(texts: pa.Array) -> pa.Array | None:
    """Texts as int64, if every one is a plainly written integer; a null is not."""
    values = np.empty(len(texts), np.int64)
    return as_arrow(values) if kernels.plain_integers(*text_buffers(texts), values) else None


def _capacity(size: int) -> int:
    return min(size * 5 // 8, 2**31 - 1)


def _size_for(count: int) -> int:
    return max(_FIRST_SIZE, 1 << (count * 8 // 5).bit_length())


def _next_size(count: int) -> int:
    """The size after a table fills with `count` ids; small tables skip sizes, to move less."""
    check_node_count(count + 1, "the input")
    size = _size_for(count + 1)
    return size * 4 if size <= 1 << 19 else size
