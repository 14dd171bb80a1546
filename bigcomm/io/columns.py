"""Conversions between NumPy and Arrow.

`pa.array` and `to_numpy` import pandas where it is installed, which takes longer than reading a
million edges, so numbers cross as buffers and tensors.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Ints


def as_arrow(values: Array) -> pa.Array:
    """A one-dimensional array as an Arrow array; numbers share their memory."""
    if values.dtype.kind == "b":
        return as_arrow(values.view(np.uint8)).cast(pa.bool_())
    if values.dtype.kind in "iuf":
        values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
        kind = pa.from_numpy_dtype(values.dtype)
        return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])
    items = values.tolist()
    return text_array(items) if all(isinstance(item, str) for item in items) else pa.array(items)


def text_array(texts: Sequence[str]) -> pa.Array:
    """Python strings as a `large_string` array."""
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def as_numpy(column: pa.Array | pa.ChunkedArray) -> Array:
    """An Arrow column as a NumPy array.

    Numbers are a read-only view, or floats with NaN where some are null. Text and other types
    become an array of Python objects.
    """
    column = one_chunk(column)
    if pa.types.is_dictionary(column.type):
        if column.null_count:
            return as_numpy(column.dictionary_decode())
        return as_numpy(column.dictionary)[as_numpy(column.indices)]
    if pa.types.is_boolean(column.type) and not column.null_count:
        return as_numpy(column.cast(pa.uint8())).view(np.bool_)
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return np.fromiter(column.to_pylist(), object, len(column))
    if column.null_count:
        values = pa.Array.from_buffers(
            column.type, len(column), [None, column.buffers()[1]], 0, column.offset
        )
        return np.where(as_numpy(column.is_valid()), as_numpy(values), np.nan)
    return read_only(np.from_dlpack(column))


def one_chunk(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column as one contiguous array."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    if column.num_chunks == 1:
        return column.chunk(0)
    if pa.types.is_dictionary(column.type):  # the joined dictionary may outgrow narrow indices
        column = column.cast(pa.dictionary(pa.int32(), column.type.value_type))
    return column.combine_chunks()


def text_buffers(column: pa.Array) -> tuple[Ints, Ints]:
    """The offsets and the bytes (at least eight) of a `large_string` or `large_binary` array."""
    _, offsets, data = column.buffers()
    if data is None or data.size < 8:
        data = (data.to_pybytes() if data else b"").ljust(8)
    if not len(column):
        return np.frombuffer(bytes(8), np.int64), read_only(np.frombuffer(data, np.uint8))
    starts = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
    return read_only(starts), read_only(np.frombuffer(data, np.uint8))


def read_only(values: Array) -> Array:
    """A view that cannot be written: Numba compiles once more for each kind of access."""
    view = values.view()
    view.flags.writeable = False
    return view
