"""Typed tables: Parquet, Arrow IPC, and anything with the Arrow stream interface."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.columns import one_chunk
from bigcomm.io.edges import BATCH_ROWS, Batch, EdgeSource, Part, make_batch, row_place
from bigcomm.io.files import reading
from bigcomm.io.ids.kinds import id_kind
from bigcomm.io.naming import choose_columns
from bigcomm.io.options import ReadOptions

# Each part parses the footer again, which grows with the file.
_MAX_PARTS = 256


def open_parquet(path: Path, options: ReadOptions) -> EdgeSource:
    """A Parquet file, split by row groups."""
    with reading(path, "Parquet"), parquet_file(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    source, positions = _describe(str(path), schema, sum(sizes), options)
    names = [schema.names[position] for position in positions]
    if any(schema.names.count(name) > 1 for name in names):
        raise InputError(f"{path} has several columns of one name among {names}; rename them")
    enough = max(BATCH_ROWS, sum(sizes) // _MAX_PARTS)
    start = first_row = rows = 0
    for stop, size in enumerate(sizes, 1):
        rows += size
        if rows >= enough or (rows and stop == len(sizes)):
            source.parts.append(partial(_read_parquet, path, names, range(start, stop), first_row))
            start, first_row, rows = stop, first_row + rows, 0
    return source


def parquet_file(path: Path) -> Any:
    """A Parquet file that is read page by page, however large its row groups."""
    import pyarrow.parquet as pq

    return pq.ParquetFile(
        pa.OSFile(str(path)),
        buffer_size=1 << 20,
        pre_buffer=False,
        page_checksum_verification=True,
        arrow_extensions_enabled=True,
    )


def _read_parquet(path: Path, names: list[str], groups: range, first_row: int) -> Iterator[Batch]:
    with reading(path, "Parquet"), parquet_file(path) as file:
        for rows in file.iter_batches(BATCH_ROWS, list(groups), names, use_threads=False):
            yield make_batch([rows[name] for name in names], row_place(str(path), first_row))
            first_row += len(rows)


def open_ipc(path: Path, options: ReadOptions) -> EdgeSource:
    """An Arrow IPC (Feather) file or stream."""
    with reading(path, "Arrow IPC"), pa.OSFile(str(path)) as file:
        schema = _ipc_reader(file, []).schema
    source, positions = _describe(str(path), schema, None, options)
    source.parts.append(partial(_read_ipc, path, positions))
    return source


def _ipc_reader(file: pa.NativeFile, fields: list[int]) -> Any:
    opener = pa.ipc.open_file if file.read_at(6, 0) == b"ARROW1" else pa.ipc.open_stream
    file.seek(0)
    return opener(file, options=pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False))


def _read_ipc(path: Path, positions: tuple[int, ...]) -> Iterator[Batch]:
    def checked(rows: pa.RecordBatch) -> pa.RecordBatch:
        # The format has no checks of its own, and the kernels trust offsets.
        rows.validate(full=True)
        return rows.select([fields.index(position) for position in positions])

    fields = sorted(positions)
    with reading(path, "Arrow IPC"), pa.OSFile(str(path)) as file:
        stream = _ipc_reader(file, fields)
        if hasattr(stream, "get_batch"):
            stream = map(stream.get_batch, range(stream.num_record_batches))
        yield from _batches(map(checked, stream), str(path))


def open_table(table: Any, options: ReadOptions) -> EdgeSource:
    """A table in memory, or a stream of record batches."""
    name = "the table"
    pandas, polars = map(sys.modules.get, ("pandas", "polars"))
    with reading(name, "Arrow", OverflowError):
        if pandas and isinstance(table, pandas.DataFrame):
            return _open_pandas(table, options)
        if polars and isinstance(table, polars.DataFrame):
            table = pa.RecordBatchReader.from_stream(table).read_all()
        elif not isinstance(table, pa.Table):
            table = pa.RecordBatchReader.from_stream(table)
    rows = len(table) if isinstance(table, pa.Table) else None
    source, positions = _describe(name, table.schema, rows, options)
    if rows is None:
        source.parts.append(_Stream((batch.select(positions) for batch in table), name))
    else:
        source.parts = table_parts(table.select(positions), name)
    return source


def _open_pandas(frame: Any, options: ReadOptions) -> EdgeSource:
    """Convert only the chosen columns: the others may hold what Arrow cannot."""
    names = list(map(str, frame.columns))
    positions, warnings = choose_columns("the table", names, len(names), options)
    columns = [_from_series(frame.iloc[:, position]) for position in positions]
    table = pa.Table.from_arrays(columns, names=[names[position] for position in positions])
    source = open_table(table, ReadOptions((0, 1), 2 if len(positions) > 2 else False))
    source.warnings = warnings
    return source


def _from_series(series: Any) -> pa.Array:
    """A column of mixed numbers and text, as `read_csv` makes, is one id space of text."""
    try:
        return pa.array(series)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        if not all(isinstance(value, str | Integral) for value in series.dropna()):
            raise
        return pa.array(series.astype("string"))


def table_parts(table: pa.Table, name: str) -> list[Part]:
    """The parts of a table whose columns are the source, the target and perhaps the weight."""
    starts = range(0, len(table), BATCH_ROWS)
    return [_Stream(table.slice(start, BATCH_ROWS).to_batches(), name, start) for start in starts]


@dataclass
class _Stream:
    """A part made of record batches."""

    batches: Iterable[pa.RecordBatch]
    name: str
    first_row: int = 0

    def __call__(self) -> Iterator[Batch]:
        with reading(self.name, "Arrow"):
            yield from _batches(self.batches, self.name, self.first_row)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled slice would carry its whole table along.
        self.batches = list(self.batches)
        copies = [pa.concat_batches([rows]) for rows in self.batches]
        return _Stream, (copies, self.name, self.first_row)


def _batches(stream: Iterable[pa.RecordBatch], name: str, first_row: int = 0) -> Iterator[Batch]:
    for rows in _resized(stream):
        yield make_batch(list(map(one_chunk, rows.columns)), row_place(name, first_row))
        first_row += len(rows)


def _resized(stream: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Cut large record batches and join small ones."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in stream:
        for start in range(0, len(batch), BATCH_ROWS):
            held.append(batch.slice(start, BATCH_ROWS))
            rows, size = rows + len(held[-1]), size + held[-1].get_total_buffer_size()
            if rows >= BATCH_ROWS // 8 or size >= 1 << 26:
                yield pa.Table.from_batches(held)
                held, rows, size = [], 0, 0
    if held:
        yield pa.Table.from_batches(held)


def _describe(
    name: str, schema: pa.Schema, rows: int | None, options: ReadOptions
) -> tuple[EdgeSource, tuple[int, ...]]:
    """A source without its parts, and the positions of the columns to read."""
    positions, warnings = choose_columns(name, schema.names, len(schema), options)
    fields = [schema.field(position) for position in positions]
    kinds = {id_kind(field.type): field for field in fields[:2] if field.type != pa.null()}
    if None in kinds:
        raise InputError(
            f"{name}: the column {kinds[None].name!r} holds {kinds[None].type}, but ids must be "
            "integers or text; name the source and the target with columns="
        )
    source = EdgeSource(name, [], len(positions) > 2, rows, warnings=warnings)
    source.column_names = tuple(field.name for field in fields)
    source.id_kind = " and ".join(sorted(map(str, kinds))) or None
    return source, positions
