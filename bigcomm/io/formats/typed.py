"""What all typed tables share: choosing columns from a schema, and batches of a steady size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.choice import Columns, choose_columns
from bigcomm.io.columns import as_numpy, one_chunk
from bigcomm.io.doubts import SAMPLE_ROWS
from bigcomm.io.edges import BATCH_BYTES, BATCH_ROWS, Batch, EdgeSource, Part, make_batch, row_place
from bigcomm.io.files import reading
from bigcomm.io.ids.kinds import id_kind
from bigcomm.io.locations import File
from bigcomm.io.options import ReadOptions

Rows = Any  # a `pyarrow.Table` or a `pyarrow.RecordBatch`


def describe(
    table: File | str,
    schema: pa.Schema,
    options: ReadOptions,
    head: Callable[[list[int]], Rows],
    least: Callable[[int], float] = lambda _: 0,
    levels: tuple[int, ...] | None = None,
) -> tuple[EdgeSource, tuple[int, ...]]:
    """A source without its parts, and the positions of the columns to read.

    `head` gives the first rows of some columns, and `least` a numeric column's least known value.
    """

    @cache
    def first_cells() -> list[list[str]]:
        wanted = [at for at, kind in enumerate(schema.types) if _is_shown(kind)]
        rows = head(wanted).slice(0, SAMPLE_ROWS)
        cells = dict(zip(wanted, map(_cells, rows.columns), strict=True))
        return [cells.get(at, [f"<{kind}>"] * len(rows)) for at, kind in enumerate(schema.types)]

    columns = Columns(
        str(table),
        schema.names,
        len(schema),
        first_cells,
        lambda at: least(at) if _is_numeric(schema.field(at).type) else None,
        _index_levels(schema) if levels is None else levels,
        table.partitions if isinstance(table, File) else (),
    )
    positions, warnings = choose_columns(columns, options)
    fields = [schema.field(position) for position in positions]
    kinds = {id_kind(field.type): field for field in fields[:2] if field.type != pa.null()}
    if None in kinds:
        raise InputError(
            f"{table}: the column {kinds[None].name!r} holds {kinds[None].type}, but ids must be "
            "integers or text; name the source and the target with columns="
        )
    source = EdgeSource(str(table), [], len(positions) > 2, None, warnings=warnings)
    source.column_names = tuple(field.name for field in fields)
    source.id_kind = " and ".join(sorted(map(str, kinds))) or None
    return source, positions


def _is_numeric(kind: pa.DataType) -> bool:
    return id_kind(kind) == "integer" and not pa.types.is_dictionary(kind)


def _is_shown(kind: pa.DataType) -> bool:
    return id_kind(kind) is not None or pa.types.is_boolean(kind)


def _cells(column: pa.Array | pa.ChunkedArray) -> list[str]:
    values = (int(each) if isinstance(each, bool) else each for each in column.to_pylist())
    return ["" if value is None else str(value) for value in values]


def _index_levels(schema: pa.Schema) -> tuple[int, ...]:
    """pandas saves a frame's index as the last columns, and notes their names."""
    saved = (schema.pandas_metadata or {}).get("index_columns", ())
    named = [name for name in saved if name in schema.names and not name.startswith("__index")]
    return tuple(map(schema.names.index, named))


def least_of(column: pa.Array | pa.ChunkedArray) -> float:
    """The least of a numeric column's values and zero."""
    chunks = (chunk.cast(pa.float64(), safe=False) for chunk in getattr(column, "chunks", [column]))
    return min((float(np.fmin.reduce(as_numpy(chunk), initial=0)) for chunk in chunks), default=0)


def describe_rows(
    table: File | str, rows: Rows, options: ReadOptions
) -> tuple[EdgeSource, tuple[int, ...]]:
    """`describe` for a table in memory, or for the first batch of a longer one."""
    return describe(table, rows.schema, options, rows.select, lambda at: least_of(rows.column(at)))


def column_names(table: File | str, schema: pa.Schema, positions: Sequence[int]) -> list[str]:
    """The names by which a library is asked for the columns at `positions`."""
    every = schema.names
    names = [every[position] for position in positions]
    if any(every.count(name) > 1 for name in names):
        raise InputError(f"{table} has several columns of one name among {names}; rename them")
    return names


def no_rows(schema: pa.Schema) -> pa.RecordBatch:
    """An empty batch; `schema.empty_table` would import pandas."""
    return pa.RecordBatch.from_arrays([pa.nulls(0, kind) for kind in schema.types], schema=schema)


def table_parts(table: pa.Table, name: str) -> list[Part]:
    """The parts of a table whose columns are the source, the target and perhaps the weight."""
    starts = range(0, len(table), BATCH_ROWS)
    return [Batches(table.slice(start, BATCH_ROWS).to_batches(), name, start) for start in starts]


@dataclass
class Batches:
    """A part made of record batches. If they come from an iterator, it can be read only once."""

    batches: Iterable[pa.RecordBatch]
    name: str
    first_row: int = 0

    def __call__(self) -> Iterator[Batch]:
        with reading(self.name, "Arrow"):
            yield from checked_batches(self.batches, self.name, self.first_row)

    def portable(self) -> list["Batches"]:
        """Parts that own their rows, since a pickled slice carries its whole table along."""
        parts, first_row = [], self.first_row
        with reading(self.name, "Arrow"):
            for rows in _resized(self.batches):
                copies = [pa.concat_batches([batch]) for batch in rows.to_batches()]
                parts.append(Batches(copies, self.name, first_row))
                first_row += len(rows)
        return parts


def checked_batches(
    stream: Iterable[pa.RecordBatch], name: str, first_row: int = 0
) -> Iterator[Batch]:
    """Record batches of the source, the target and perhaps the weight, as batches of edges."""
    for rows in _resized(stream):
        yield make_batch(list(map(one_chunk, rows.columns)), row_place(name, first_row))
        first_row += len(rows)


def _resized(stream: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Cut large record batches and join small ones."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in filter(len, stream):
        width = row_bytes(batch)
        step = batch_rows(width)
        for start in range(0, len(batch), step):
            held.append(batch.slice(start, step))
            rows, size = rows + len(held[-1]), size + int(width * len(held[-1]))
            if rows >= BATCH_ROWS // 8 or size >= BATCH_BYTES // 2:
                yield pa.Table.from_batches(held)
                held, rows, size = [], 0, 0
    if held:
        yield pa.Table.from_batches(held)


def row_bytes(rows: pa.RecordBatch) -> float:
    """The mean size of a row."""
    return sum(map(_own_bytes, rows.columns)) / max(len(rows), 1)


def _own_bytes(column: pa.Array) -> int:
    if not len(column) or column.type not in (pa.string_view(), pa.binary_view()):
        return column.nbytes
    # Arrow cannot measure a slice of views. Each is four words, of which the first is its length.
    views = np.frombuffer(column.buffers()[1], np.int32, 4 * len(column), 16 * column.offset)
    return views.nbytes + int(views[::4].sum(dtype=np.int64))


def batch_rows(width: float) -> int:
    """How many rows of `width` bytes make a batch."""
    return max(min(int(BATCH_BYTES / max(width, 1)), BATCH_ROWS), 1)
