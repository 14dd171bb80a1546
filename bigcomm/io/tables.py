"""Reading tables that have a row for each node, and joining them by id."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Ints
from bigcomm.errors import InputError
from bigcomm.io.columns import as_numpy, one_chunk
from bigcomm.io.edges import row_place
from bigcomm.io.files import file_format, find_files, reading
from bigcomm.io.formats.arrow import parquet_file
from bigcomm.io.ids.hashing import IntegerTable, TextTable, parse_integers
from bigcomm.io.ids.kinds import as_bytes, as_text, exact_ids, ids_from_values
from bigcomm.io.options import ReadOptions
from bigcomm.io.text.delimited import TextFile


def read_table(path: str | os.PathLike[str]) -> pa.Table:
    """A table of results or labels from Parquet (with its metadata), CSV or TSV.

    The ids, in the column `node` or else the first, follow the rule for edge files. A text file
    without a header gets the names `node`, `label`, `column_2` and so on.
    """
    files = find_files(path)
    typed = [file_format(file) == "parquet" for file in files]
    tables = [
        (_read_parquet if is_typed else _read_text)(file)
        for file, is_typed in zip(files, typed, strict=True)
    ]
    with reading(str(path), "one table"):
        table = pa.concat_tables(tables, promote_options="permissive")
    at = table.column_names.index("node") if "node" in table.column_names else 0
    for position, name in enumerate(table.column_names):
        column = one_chunk(table.column(position))
        if position == at:
            column = exact_ids(column, row_place(str(path)))
        if not any(typed):
            column = _as_numbers(column, floats=position != at)
        table = table.set_column(position, name, column)
    return table


def _read_parquet(path: Path) -> pa.Table:
    with reading(path, "Parquet"), parquet_file(path) as file:
        return file.read(use_threads=False)


def _read_text(path: Path) -> pa.Table:
    file = TextFile(path, ReadOptions(), ("node", "Node", "id", "ID", "name", "label", "community"))
    if file.dialect is None:
        raise InputError(f"{file.name} holds no rows; give a table with a row for each node")
    width = file.dialect.width
    names = file.dialect.names or ["node", "label", *(f"column_{at}" for at in range(2, width))]
    blocks = [rows.columns for piece in file.pieces(tuple(range(width))) for rows in piece()]
    columns = [pa.chunked_array([b[at] for b in blocks], pa.large_string()) for at in range(width)]
    return pa.Table.from_arrays(columns, names=names)


def _as_numbers(texts: pa.Array, *, floats: bool) -> pa.Array:
    if parse_integers(texts.drop_null() if texts.null_count else texts) is not None:
        return texts.cast(pa.int64())
    try:
        numbers = texts.cast(pa.float64()) if floats else texts
    except pa.ArrowInvalid:
        return texts
    # Labels such as 1.1 and 1.10, or 007 and 7, are different.
    return numbers if len(numbers.unique()) == len(texts.unique()) else texts


def match_ids(
    ids: pa.Array | pa.ChunkedArray | Array, other_ids: pa.Array | pa.ChunkedArray | Array
) -> Ints:
    """The position of each of `ids` in `other_ids` (the first, if repeated), or -1.

    An id matches its plain spelling, so a table that went through CSV still joins.

    >>> match_ids(np.array([7, 8, 9]), np.array(["9", "007", "8"])).tolist()
    [-1, 2, 0]
    """
    wanted, known = ids_from_values(ids, "ids"), ids_from_values(other_ids, "ids")
    if wanted.type != known.type:
        wanted, known = as_text(wanted), as_text(known)
    integers = pa.types.is_integer(known.type)
    table = (IntegerTable if integers else TextTable)(len(known))

    def encode(column: pa.Array) -> Ints:
        codes = np.full(len(column), -1)
        present = as_numpy(column.is_valid()) if column.null_count else slice(None)
        column = column.drop_null() if column.null_count else column
        codes[present] = table.encode(column.view(pa.int64()) if integers else as_bytes(column))
        return codes

    known_codes, wanted_codes = encode(known), encode(wanted)
    positions = np.full(table.count + 1, -1)
    positions[known_codes[::-1]] = np.arange(len(known))[::-1]
    positions[-1] = -1
    return positions[wanted_codes]
