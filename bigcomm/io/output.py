"""Writing tables as Parquet, CSV or TSV, to a file, a store or standard output."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from bigcomm.errors import BigcommWarning, ParameterError
from bigcomm.io.atomic import atomic_path, atomic_paths, check_place, print_chunks, try_writing
from bigcomm.io.columns import one_chunk
from bigcomm.io.files import PARQUET_ENDINGS
from bigcomm.io.ids.kinds import as_text, id_kind
from bigcomm.io.locations import STANDARD_STREAM, File, Location, locate
from bigcomm.io.spreadsheets import guarded, holds_any

__all__ = [
    "Location",
    "atomic_path",
    "check_destination",
    "same_place",
    "write_table",
    "write_with_report",
]

Rows = Any  # A `pyarrow.Table` or a `pyarrow.RecordBatchReader`.
DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SYNTAX = b",\t\"\r\n #%;|'\\"  # what some reader takes for syntax, or trims


def check_destination(
    path: Location, inputs: Iterable[Location | File] = (), *, table: bool = True
) -> None:
    """Refuse, before any work, a path that cannot be written or that is one of `inputs`."""
    place = locate(path)
    check_place(place, map(locate, inputs))
    if table:
        _ending(place)
    try_writing(place)


def same_place(first: Location, second: Location) -> bool:
    """Whether two outputs would overwrite each other."""
    return locate(first).identity == locate(second).identity


def _ending(place: File) -> str:
    ending = ".csv" if place == STANDARD_STREAM else PurePosixPath(place.path).suffix.lower()
    if ending not in (*PARQUET_ENDINGS, *DELIMITERS):
        raise ParameterError(f"the output {place} must end in .parquet, .csv or .tsv")
    return ending


def write_table(
    table: Rows,
    path: Location,
    metadata: dict[str, str] | None = None,
    *,
    filesystem: Any = None,
) -> None:
    """Write Parquet (with `metadata`), CSV or TSV by the ending; "-" is CSV on standard output.

    A stream of record batches is written as it comes, a row group for each batch.
    """
    place = locate(path, filesystem)
    ending = _ending(place)
    if place == STANDARD_STREAM:
        print_chunks(_text_chunks(table, ","))
        return
    with atomic_path(place) as draft, pa.OSFile(str(draft), "wb") as file:
        if ending in DELIMITERS:
            file.writelines(_text_chunks(table, DELIMITERS[ending]))
        else:
            _write_parquet(table, file, metadata or {})


def write_with_report(
    write: Callable[[Location], None], output: Location, report: str, path: Location | None
) -> None:
    """Call `write` for the table, and put the `report` at `path`: both are replaced, or neither."""
    if path is None:
        write(output)
    elif output == "-":
        with atomic_path(path) as draft:
            draft.write_text(report, encoding="utf-8")
            write(output)
    else:
        with atomic_paths([path, output]) as (draft, table):
            draft.write_text(report, encoding="utf-8")
            write(table)


def _write_parquet(table: Rows, file: Any, metadata: dict[str, str]) -> None:
    import pyarrow.parquet as pq

    schema = table.schema.with_metadata({**(table.schema.metadata or {}), **metadata})
    # Ids and scores hardly repeat, so a dictionary of them is wasted work.
    repeating = [
        field.name
        for field in schema
        if field.name not in ("node", "source", "target") and not pa.types.is_floating(field.type)
    ]
    with pq.ParquetWriter(file, schema, use_dictionary=repeating) as writer:
        for rows in [table] if isinstance(table, pa.Table) else table:
            writer.write(rows)


def _text_chunks(table: Rows, delimiter: str) -> Iterator[Any]:
    """The table as delimited text, in which text is quoted only if some of it needs that."""
    from pyarrow import csv

    yield (delimiter.join(table.schema.names) + "\n").encode()
    for batch in [table] if isinstance(table, pa.Table) else table:
        columns = list(map(_as_written, batch.columns))
        quoted = any(id_kind(each.type) == "text" and holds_any(each, _SYNTAX) for each in columns)
        style = "needed" if quoted else "none"
        options = csv.WriteOptions(
            include_header=False, batch_size=8192, delimiter=delimiter, quoting_style=style
        )
        for rows in pa.Table.from_arrays(columns, table.schema.names).to_batches(1 << 16):
            sink = pa.BufferOutputStream()
            csv.write_csv(rows, sink, options)
            yield sink.getvalue()


def _as_written(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as CSV holds it: bytes and UUIDs as text, and text that no spreadsheet runs."""
    column, kind = one_chunk(column), id_kind(column.type)
    if kind in (None, "integer"):
        return column
    texts = column if kind == "text" and column.type != pa.string_view() else as_text(column)
    if (safe := guarded(texts)) is not texts and not safe.equals(texts.cast(safe.type)):
        warnings.warn(
            "some ids would run as formulas in a spreadsheet, so they are written with an "
            "apostrophe in front, which bigcomm takes away when it reads the table; Parquet keeps "
            "them exact",
            BigcommWarning,
            stacklevel=2,
        )
    return safe
