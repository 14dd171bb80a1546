"""Reading a result back: from its table, or from the file that it wrote."""

import json
import os
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Ints
from bigcomm.errors import InputError
from bigcomm.io.columns import as_numpy, one_chunk
from bigcomm.io.locations import shown
from bigcomm.io.tables import read_table

FORMAT_VERSION = 1
MAX_NUMBER = 1 << 25  # the report lists a size for each number


class Stored(NamedTuple):
    table: pa.Table
    labels: Ints
    levels: list[Ints]
    unused: dict[str, int]  # for `community` and each level's column: the lowest number never used
    origin: dict[str, Any]  # the `digest` of graph and options, the `structure`, and the scale

    @property
    def ids(self) -> pa.Array:
        return one_chunk(self.table["node"])


def read_stored(source: Any, role: str = "the result", filesystem: Any = None) -> Stored:
    """`source` is a `Result`, its table or its file, which messages call by its `role`."""
    if isinstance(source, str | os.PathLike):
        table, name = read_table(source, filesystem), shown(source)
    elif hasattr(source, "__arrow_c_stream__"):
        table, name = pa.table(source), f"the table given as {role}"
    else:
        raise InputError(f"{role} must be a Result, its table or its file, not {source!r}")
    metadata = table.schema.metadata or {}
    version = metadata.get(b"bigcomm.format", b"1").decode()
    if version != str(FORMAT_VERSION):
        raise InputError(f"{name} has result format {version}; upgrade bigcomm to read it")
    if not {"node", "community"} <= set(table.column_names):
        raise InputError(f"{name} needs the columns node and community, as a result has them")
    columns = {"community": _numbers(table, "community", name)}
    while (level := f"level_{len(columns) - 1}") in table.column_names:
        columns[level] = _numbers(table, level, name)
    unused, origin = (
        json.loads(metadata.get(f"bigcomm.{key}".encode(), "{}")) for key in ("unused", "origin")
    )
    for column, numbers in columns.items():
        unused[column] = max(unused.get(column, 0), int(numbers.max(initial=-1)) + 1)
    labels, *levels = columns.values()
    return Stored(table, labels, levels, unused, origin)


def _numbers(table: pa.Table, column: str, name: str) -> Ints:
    values = as_numpy(table[column])
    if values.dtype.kind == "f" and not (values % 1 > 0).any():
        values = np.nan_to_num(values, nan=-1).clip(-1, MAX_NUMBER).astype(np.int32)
    if values.dtype.kind not in "iu" or values.max(initial=0) >= MAX_NUMBER:
        raise InputError(
            f"the column {column} of {name} does not hold community numbers, which are whole "
            f"numbers below {MAX_NUMBER:,}"
        )
    return np.maximum(values.astype(np.int32), -1)
