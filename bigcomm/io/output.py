"""Writing files so that a failed run leaves the earlier one whole."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from bigcomm.engine.threads import Threads, row_blocks
from bigcomm.errors import InputError, ParameterError, ResourceError
from bigcomm.io.columns import one_chunk
from bigcomm.io.files import PARQUET_ENDINGS, STANDARD_STREAM
from bigcomm.io.ids.kinds import as_text, id_kind

Location = str | os.PathLike[str]
Rows = Any  # A `pyarrow.Table` or a `pyarrow.RecordBatchReader`.
DELIMITERS = {".csv": ",", ".tsv": "\t"}


def check_destination(
    path: Location, inputs: Iterable[Location] = (), *, table: bool = True
) -> None:
    """Refuse, before any work, a path that cannot be written or that is one of `inputs`."""
    path = Path(path).expanduser()
    if path == STANDARD_STREAM:
        return
    if path.is_dir():
        raise InputError(f"the output {path} is a folder; name a file")
    if not path.parent.is_dir():
        raise InputError(f"the output folder {path.parent} does not exist; create it first")
    if path.exists() and any(os.path.exists(each) and path.samefile(each) for each in inputs):
        raise InputError(f"the output {path} is also an input; choose another path")
    if table and path.suffix.lower() not in (*PARQUET_ENDINGS, *DELIMITERS):
        raise ParameterError(f"the output {path} must end in .parquet, .csv or .tsv")
    if not _is_device(path) and not os.access(path.resolve().parent, os.W_OK | os.X_OK):
        raise InputError(f"the output folder {path.parent} is not writable; choose another")


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def atomic_path(path: Location) -> Iterator[Path]:
    """A temporary path, with the same ending, that replaces `path` if the block succeeds."""
    check_destination(path, table=False)
    path = Path(path).expanduser()
    if _is_device(path):
        # Renaming would replace the pipe or /dev/null itself.
        yield path
        return
    final = path.resolve()
    temporary = final.with_name(f".bigcomm-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(final, temporary)
        temporary.replace(final)
    except OSError as error:
        raise _write_error(str(path), error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _write_error(name: str, error: OSError) -> Exception:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        cause = os.strerror(error.errno)
        return ResourceError(f"{name} cannot be written: {cause}; free some disk space")
    return InputError(f"{name} cannot be written: {error}")


def write_table(
    table: Rows, path: Location, metadata: dict[str, str] | None = None, threads: int = 1
) -> None:
    """Write Parquet (with `metadata`), CSV or TSV by the ending; "-" is CSV on standard output.

    A stream of record batches is written as it comes, a row group for each batch. Only text can
    use several `threads`.
    """
    check_destination(path)
    ending = Path(path).suffix.lower()
    if Path(path) == STANDARD_STREAM:
        _print_table(table, threads)
        return
    with atomic_path(path) as temporary, pa.OSFile(str(temporary), "wb") as file:
        if ending in DELIMITERS:
            for chunk in _text_chunks(table, DELIMITERS[ending], threads):
                file.write(chunk)
        else:
            _write_parquet(table, file, metadata or {})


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


def _print_table(table: Rows, threads: int) -> None:
    try:
        sys.stdout.flush()
        for chunk in _text_chunks(table, ",", threads):
            if hasattr(sys.stdout, "buffer"):
                sys.stdout.buffer.write(chunk)
            else:
                sys.stdout.write(bytes(chunk).decode())
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _write_error("standard output", error) from error


def _text_chunks(table: Rows, delimiter: str, threads: int) -> Iterator[Any]:
    """The table as delimited text, in which text is quoted only if some of it needs that."""
    yield (delimiter.join(table.schema.names) + "\n").encode()
    with closing(Threads(threads)) as pool:
        for batch in [table] if isinstance(table, pa.Table) else table:
            columns = [
                as_text(one_chunk(column)) if id_kind(column.type) in ("binary", "UUID") else column
                for column in batch.columns
            ]
            style = "needed" if any(map(_needs_quotes, columns)) else "none"
            pieces = pa.Table.from_arrays(columns, names=table.schema.names).to_batches(1 << 15)
            for held in row_blocks(len(pieces), 4 * threads):
                yield from pool.map(partial(_formatted, delimiter, style), pieces[held])


def _formatted(delimiter: str, style: str, rows: pa.RecordBatch) -> pa.Buffer:
    from pyarrow import csv

    options = csv.WriteOptions(
        include_header=False, batch_size=8192, delimiter=delimiter, quoting_style=style
    )
    sink = pa.BufferOutputStream()
    csv.write_csv(rows, sink, options)
    return sink.getvalue()


def _needs_quotes(column: pa.Array | pa.ChunkedArray) -> bool:
    """Whether a text holds a character that some reader takes for syntax, or trims."""
    if id_kind(column.type) != "text":
        return False
    for chunk in getattr(column, "chunks", [column]):
        data = getattr(chunk, "dictionary", chunk).buffers()[-1]
        text = data.to_pybytes() if data else b""
        if any(character in text for character in b",\t\"\r\n #%;|'"):
            return True
    return False
