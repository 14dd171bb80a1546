"""Parquet files, of which only the footer and the needed columns are fetched."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from bigcomm.io.doubts import SAMPLE_ROWS
from bigcomm.io.edges import BATCH_BYTES, BATCH_ROWS, Batch, EdgeSource
from bigcomm.io.files import Reopener, reading
from bigcomm.io.formats.typed import batch_rows, checked_batches, column_names, describe, no_rows
from bigcomm.io.locations import File
from bigcomm.io.options import ReadOptions

_MAX_PARTS = 256
_LONG_TEXT = 4096  # writers keep no statistics of longer values


def open_parquet(file: File, options: ReadOptions) -> EdgeSource:
    """A Parquet file, split by row groups."""
    reopen = Reopener(file)
    with reading(file, "Parquet"), reopen() as opened:
        parquet = parquet_file(opened)
        schema, metadata = parquet.schema_arrow, parquet.metadata

        def head(positions: list[int]) -> pa.RecordBatch:
            names = column_names(file, schema, positions)
            batches = parquet.iter_batches(SAMPLE_ROWS, columns=names, use_threads=False)
            return next(batches, no_rows(schema)).select(names)

        def least(position: int) -> float:
            chunks = _chunks(metadata, [schema.names[position]], range(metadata.num_row_groups))
            known = (chunk.statistics for chunk in chunks if chunk.is_stats_set)
            return min((float(each.min) for each in known if each.has_min_max), default=0)

        source, positions = describe(file, schema, options, head, least)
    names = column_names(file, schema, positions)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    source.rows = sum(sizes)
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
        buffer_size=1 << 22,
        pre_buffer=at_once,
        page_checksum_verification=True,
        arrow_extensions_enabled=True,
    )


def _chunks(metadata: Any, names: list[str], groups: range) -> list[Any]:
    leaves = [at for at in range(metadata.num_columns) if metadata.schema.column(at).path in names]
    return [metadata.row_group(group).column(leaf) for group in groups for leaf in leaves]


def _width(chunk: Any) -> float:
    """The bytes of a value once read; a dictionary hides the length of repeated texts."""
    if chunk.physical_type != "BYTE_ARRAY":
        return 8
    known = chunk.is_stats_set and chunk.statistics.has_min_max
    extremes = (chunk.statistics.min_raw, chunk.statistics.max_raw) if known else ()
    stored = chunk.total_uncompressed_size / max(chunk.num_values, 1)
    return max(stored, max(map(len, extremes), default=_LONG_TEXT))


def _read(
    reopen: Reopener, metadata: Any, names: list[str], groups: range, first_row: int
) -> Iterator[Batch]:
    file = reopen.file
    with reading(file, "Parquet"), reopen() as opened:
        chunks = _chunks(metadata, names, groups)
        small = sum(chunk.total_compressed_size for chunk in chunks) <= 2 * BATCH_BYTES
        rows = batch_rows(2 * max(map(_width, chunks), default=8))
        parquet = parquet_file(opened, metadata, at_once=small)
        batches = parquet.iter_batches(rows, list(groups), names, use_threads=False)
        yield from checked_batches((batch.select(names) for batch in batches), file.name, first_row)
