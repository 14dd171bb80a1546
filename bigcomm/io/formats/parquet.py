"""Parquet files, of which only the footer and the needed columns are fetched."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from bigcomm.io.doubts import SAMPLE_ROWS
from bigcomm.io.edges import BATCH_BYTES, BATCH_ROWS, Batch, EdgeSource
from bigcomm.io.files import Reopener, reading
from bigcomm.io.formats.typed import (
    batch_rows,
    checked_batches,
    column_names,
    describe,
    no_rows,
    row_bytes,
)
from bigcomm.io.limits import check_room
from bigcomm.io.locations import File
from bigcomm.io.options import ReadOptions

_MAX_PARTS = 256
_FETCHED_AT_ONCE = 1 << 27  # bytes that a reader may hold, to spare a store's delay
_SMALL_FILE = 1 << 18  # bytes that take less time than a second request
_FIRST_ROWS = 64
_PAGE_VALUES = 1024  # writers look at a page's size only after so many


def open_parquet(file: File, options: ReadOptions, room: int, among: int) -> EdgeSource:
    """A Parquet file, split by row groups. It shares `room` with the files that it is `among`."""
    reopen = Reopener(file, min(_SMALL_FILE, room // 8 // among))
    with reading(file, "Parquet"), reopen() as opened:
        parquet = parquet_file(opened)
        schema, metadata = parquet.schema_arrow, parquet.metadata
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))

        def head(positions: list[int]) -> pa.RecordBatch:
            names = column_names(file, schema, positions)
            batches = parquet.iter_batches(SAMPLE_ROWS, columns=names, use_threads=False)
            return next(batches, no_rows(schema)).select(names)

        def least(position: int) -> float:
            leaf = [column.path for column in metadata.schema].index(schema.names[position])
            known = filter(None, (group.column(leaf).statistics for group in groups))
            return min((float(each.min) for each in known if each.has_min_max), default=0)

        source, positions = describe(file, schema, options, head, least)
    names = column_names(file, schema, positions)
    sizes = [group.num_rows for group in groups]
    source.rows = sum(sizes)
    if _text_columns(metadata) and _text_columns(metadata) <= set(names):
        _check_pages(file, groups, room)
    enough = max(BATCH_ROWS, sum(sizes) // _MAX_PARTS)
    start = first_row = rows = 0
    for stop, size in enumerate(sizes, 1):
        rows += size
        if rows >= enough or (rows and stop == len(sizes)):
            source.parts.append(
                partial(_read, reopen, metadata, names, range(start, stop), first_row)
            )
            start, first_row, rows = stop, first_row + rows, 0
    return source


def parquet_file(opened: pa.NativeFile, metadata: Any = None, *, at_once: bool = False) -> Any:
    """A Parquet file whose columns are fetched `at_once` and in parallel, or page by page."""
    import pyarrow.parquet as pq

    return pq.ParquetFile(
        opened,
        metadata=metadata,
        buffer_size=1 << 21,
        pre_buffer=at_once,
        page_checksum_verification=True,
        arrow_extensions_enabled=True,
    )


def _text_columns(metadata: Any) -> set[str]:
    return {column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"}


def _check_pages(file: File, groups: list[Any], room: int) -> None:
    """A page is read whole, and a column holds its dictionary, a copy of that, and a page."""
    for group in groups:
        page = group.total_byte_size * _PAGE_VALUES // max(group.num_rows, _PAGE_VALUES)
        if page > BATCH_BYTES:
            check_room(
                f"{file} has ids so long that a page is large", 3 * page, room, "shorten them"
            )


def _read(
    reopen: Reopener, metadata: Any, names: list[str], groups: range, first_row: int
) -> Iterator[Batch]:
    file = reopen.file
    with reading(file, "Parquet"), reopen() as opened:
        # A column's own sizes are not asked for: pyarrow aborts on those of a damaged footer.
        has_text = not _text_columns(metadata).isdisjoint(names)
        size = sum(
            group.total_byte_size if has_text else 8 * len(names) * group.num_rows
            for group in map(metadata.row_group, groups)
        )
        parquet = parquet_file(
            opened, metadata, at_once=size <= _FETCHED_AT_ONCE and not file.is_local
        )

        def batches() -> Iterator[pa.RecordBatch]:
            """Each is sized by the one before, since a dictionary hides how long texts are."""
            first = _FIRST_ROWS if has_text else BATCH_ROWS
            for rows in parquet.iter_batches(first, list(groups), names, use_threads=False):
                parquet.reader.set_batch_size(batch_rows(row_bytes(rows)))
                yield rows.select(names)

        yield from checked_batches(batches(), file.name, first_row)
