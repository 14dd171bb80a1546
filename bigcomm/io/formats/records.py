"""The other typed files that pyarrow streams: Arrow IPC, ORC and JSON lines."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.edges import Batch, EdgeSource
from bigcomm.io.files import open_bytes, open_seekable, reading
from bigcomm.io.formats.typed import checked_batches, column_names, describe_rows, no_rows
from bigcomm.io.ids.kinds import id_kind
from bigcomm.io.limits import MAX_LINE_BYTES
from bigcomm.io.locations import File
from bigcomm.io.options import ReadOptions

# The batches of the given columns, or of all; the first may be empty, but it is always there.
Reader = Callable[[File, pa.Schema | None], Iterator[pa.RecordBatch]]
_NOT_LINES = (
    "bigcomm reads JSON with one object a line; write the edges so, or pass the graph that "
    "networkx.node_link_graph makes of it, or the frame of pandas.read_json"
)


def open_records(file: File, options: ReadOptions, form: str) -> EdgeSource:
    """A file that is read from start to end by one thread."""
    title, reader = _READERS[form]
    with reading(file, title):
        first = next(reader(file, None))
    if form == "json" and sum(id_kind(kind) is not None for kind in first.schema.types) < 2:
        raise InputError(f"{file} is a JSON document, not a table; {_NOT_LINES}")
    source, positions = describe_rows(file, first, options)
    wanted = first.select(column_names(file, first.schema, positions)).schema
    source.parts.append(partial(_read, file, form, wanted))
    return source


def _read(file: File, form: str, wanted: pa.Schema) -> Iterator[Batch]:
    title, reader = _READERS[form]
    with reading(file, title):
        batches = (rows.select(wanted.names) for rows in reader(file, wanted))
        yield from checked_batches(batches, file.name)


def _ipc_batches(file: File, wanted: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    def reader(fields: list[int]) -> Any:
        opened.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        return (pa.ipc.open_file if indexed else pa.ipc.open_stream)(opened, options=options)

    with open_seekable(file) as opened:
        indexed = opened.read(6) == b"ARROW1"
        stream = reader([])
        if wanted is not None:
            stream = reader(sorted(map(stream.schema.names.index, wanted.names)))
        for rows in map(stream.get_batch, range(stream.num_record_batches)) if indexed else stream:
            # The format has no checks of its own, and the kernels trust offsets.
            rows.validate(full=True)
            yield rows
        yield no_rows(stream.schema)


def _orc_batches(file: File, wanted: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    from pyarrow import orc

    with open_seekable(file) as opened:
        stripes = orc.ORCFile(opened)
        for stripe in range(stripes.nstripes):
            yield stripes.read_stripe(stripe, wanted and wanted.names)
        yield no_rows(stripes.schema)


def _json_batches(file: File, wanted: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    from pyarrow import json

    # Types are told from the first block, where all weights may happen to be whole.
    if wanted is not None and len(wanted) > 2 and pa.types.is_integer(wanted.types[2]):
        wanted = wanted.set(2, wanted.field(2).with_type(pa.float64()))
    blocks = json.ReadOptions(use_threads=False, block_size=MAX_LINE_BYTES)
    fields = json.ParseOptions(wanted, unexpected_field_behavior="ignore" if wanted else "infer")
    try:
        with closing(open_bytes(file)) as stream, json.open_json(stream, blocks, fields) as reader:
            yield from reader
            yield no_rows(reader.schema)
    except pa.ArrowInvalid as error:
        raise InputError(f"{file} cannot be read as JSON lines: {error}; {_NOT_LINES}") from error


_READERS: dict[str, tuple[str, Reader]] = {
    "ipc": ("Arrow IPC", _ipc_batches),
    "orc": ("ORC", _orc_batches),
    "json": ("JSON lines", _json_batches),
}
