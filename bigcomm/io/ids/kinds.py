"""The kinds of id, and the exact conversion of any column to one of them."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.columns import as_arrow, as_numpy, one_chunk, text_array

_TEXT = (pa.string(), pa.large_string(), pa.string_view())
_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())
_EXACT = (pa.int64(), pa.uint64(), pa.large_string(), pa.large_binary())


def id_kind(kind: pa.DataType) -> str | None:
    """What ids a column of this type holds: integer, text, binary, UUID, or None if no ids."""
    if pa.types.is_dictionary(kind):
        return id_kind(kind.value_type)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "integer"
    if kind in _TEXT:
        return "text"
    if kind in _BINARY or pa.types.is_fixed_size_binary(kind):
        return "binary"
    return "UUID" if kind == pa.uuid() else None


def exact_ids(column: pa.Array, place: Callable[[int], str]) -> pa.Array:
    """The same ids as int64, uint64, `large_string`, `large_binary` or UUID."""
    if column.type in _EXACT:
        return column
    if pa.types.is_null(column.type):
        return pa.nulls(len(column), pa.int64())
    if pa.types.is_dictionary(column.type):
        values = column.dictionary
        if id_kind(values.type) != "integer":
            values = exact_ids(values, place)
        return exact_ids(values.take(column.indices), place)
    if pa.types.is_floating(column.type):
        return _whole_floats(column, place)
    if pa.types.is_decimal(column.type):
        return _whole_decimals(column, place)
    match id_kind(column.type):
        case "integer":
            return column.cast(pa.int64())
        case "text":
            return column.cast(pa.large_string())
        case "binary":
            return column.cast(pa.large_binary())
        case "UUID":
            return column
    raise InputError(f"{place(0)}: ids must be integers or text, not {column.type}")


def _whole_floats(column: pa.Array, place: Callable[[int], str]) -> pa.Array:
    values = as_numpy(column)
    present = ~np.isnan(values)
    # From 2^53 (2^24 for float32) up, neighbouring ids have already been rounded to one value.
    digits = np.finfo(values.dtype).nmant + 1
    inexact = present & ((values != np.floor(values)) | (np.abs(values) >= 2.0**digits))
    if inexact.any():
        row = int(inexact.argmax())
        raise InputError(
            f"{place(row)}: the id {float(values[row])!r} is a float that is not a whole number "
            f"below 2^{digits}, so it may have been rounded; store ids as integers or text"
        )
    whole = np.where(present, values, 0).astype(np.int64)
    buffers = [as_arrow(present).buffers()[1], pa.py_buffer(whole)]
    return pa.Array.from_buffers(pa.int64(), len(whole), buffers)


def _whole_decimals(column: pa.Array, place: Callable[[int], str]) -> pa.Array:
    for kind in (pa.int64(), pa.uint64()):
        try:
            return column.cast(kind)
        except pa.ArrowInvalid:
            continue
    raise InputError(
        f"{place(0)} or a later one: decimal ids must be whole numbers of at most 64 bits; "
        "store others as text"
    )


def ids_from_values(values: Any, name: str) -> pa.Array:
    """Ids given as an Arrow or NumPy array, a series, or any collection of Python values."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a collection of ids, not {values!r:.60}")
    if isinstance(values, pa.Array | pa.ChunkedArray):
        column = one_chunk(values)
    elif isinstance(values, np.ndarray) and hasattr(values, "mask"):
        column = pa.array(values.tolist() if values.dtype.kind in "OU" else values)
    elif isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iuf":
        column = as_arrow(values)
    else:
        column = _from_objects(list(values), name)
    return exact_ids(column, lambda row: f"{name}, item {row + 1}")


def _from_objects(items: list[Any], name: str) -> pa.Array:
    kinds = set(map(type, items))
    if all(issubclass(kind, Integral) for kind in kinds):
        for dtype in (np.int64, np.uint64):
            try:
                return as_arrow(np.array(list(map(int, items)), dtype))
            except OverflowError:
                continue
    elif kinds == {UUID}:
        return pa.array([item.bytes for item in items], pa.uuid())
    elif not any(issubclass(kind, str | tuple) for kind in kinds) or type(None) in kinds:
        try:
            return pa.array(items)
        except (pa.ArrowException, OverflowError):
            pass
    texts = list(map(str, items))
    if kinds != {str} and len(set(texts)) < len(set(map(repr, items))):
        raise InputError(f"{name} holds different ids with one spelling, such as 1 and '1'")
    return text_array(texts)


def as_bytes(ids: pa.Array) -> pa.Array:
    """Ids of any exact type as `large_binary`; an integer becomes its plain spelling."""
    if pa.types.is_integer(ids.type):
        ids = ids.cast(pa.large_string())
    elif ids.type == pa.uuid():
        return ids.storage.cast(pa.large_binary())
    return ids.view(pa.large_binary())


def as_text(ids: pa.Array) -> pa.Array:
    """Ids as a text file spells them; bytes that are not UTF-8 are written in hexadecimal."""
    if ids.type != pa.uuid():
        try:
            return ids.cast(pa.large_string())
        except pa.ArrowInvalid:
            return text_array([value.hex() for value in ids.to_pylist()])
    return text_array([str(value) for value in ids.to_pylist()])
