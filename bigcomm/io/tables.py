"""Reading tables that have a row for each node, and joining them by id."""

from typing import Any

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Ints
from bigcomm.errors import InputError
from bigcomm.io.columns import as_arrow, as_numpy, one_chunk
from bigcomm.io.edges import row_place
from bigcomm.io.files import file_format, open_seekable, reading
from bigcomm.io.formats.parquet import parquet_file
from bigcomm.io.ids.hashing import IntegerTable, TextTable, parse_integers
from bigcomm.io.ids.kinds import as_bytes, as_text, exact_ids, ids_from_values
from bigcomm.io.listing import find_files
from bigcomm.io.locations import File, Location, shown
from bigcomm.io.options import ReadOptions
from bigcomm.io.spreadsheets import unguarded
from bigcomm.io.text.delimited import TextFile


def read_table(path: Location, filesystem: Any = None) -> pa.Table:
    """A table of results or labels from Parquet (with its metadata), CSV or TSV.

    The ids, in the column `node` or else the first, follow the rule for edge files. A text file
    without a header gets the names `node`, `label`, `column_2` and so on.
    """
    files = find_files([path], filesystem)
    typed = [file_format(file) == "parquet" for file in files]
    tables = [
        (_read_parquet if is_typed else _read_text)(file)
        for file, is_typed in zip(files, typed, strict=True)
    ]
    with reading(shown(path), "one table"):
        table = pa.concat_tables(tables, promote_options="permissive")
    at = table.column_names.index("node") if "node" in table.column_names else 0
    for position, name in enumerate(table.column_names):
        column = one_chunk(table.column(position))
        if not any(typed):
            column = unguarded(column)
        if position == at:
            column = exact_ids(column, row_place(shown(path)))
        if not any(typed) and name != "side":
            column = _as_numbers(column, floats=position != at)
        table = table.set_column(position, name, column)
    return table


def _read_parquet(file: File) -> pa.Table:
    with reading(file, "Parquet"), open_seekable(file) as opened:
        return parquet_file(opened, at_once=True).read(use_threads=False)


def _read_text(path: File) -> pa.Table:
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


def sides_of(table: pa.Table) -> pa.Array | None:
    """The column `side` of a bipartite graph's table."""
    return one_chunk(table["side"]) if "side" in table.column_names else None


def by_side(ids: pa.Array | pa.ChunkedArray, sides: pa.Array) -> dict[str, pa.Array]:
    """The ids of each side."""
    codes, names = _side_codes(sides)
    return {name: ids.filter(as_arrow(codes == code)) for code, name in enumerate(names)}


def match_nodes(
    ids: pa.Array, sides: pa.Array | None, other_ids: pa.Array, other_sides: pa.Array | None
) -> Ints:
    """The position of each node among other nodes, such as a table's rows, or -1.

    Nodes match by id and side. Where only one of the two has sides, its ids must tell its nodes
    apart.

    >>> ids, sides = pa.array([1, 2, 1]), pa.array(["user", "user", "item"])
    >>> match_nodes(ids, sides, pa.array([1, 1]), pa.array(["item", "user"])).tolist()
    [1, -1, 0]
    """
    ids, other_ids = ids_from_values(ids, "ids"), ids_from_values(other_ids, "ids")
    if sides is None or other_sides is None:
        if sides is not None or other_sides is not None:
            _check_distinct(other_ids if sides is None else ids)
        return np.arange(len(ids)) if ids.equals(other_ids) else match_ids(ids, other_ids)
    (codes, names), (other_codes, other_names) = map(_side_codes, (sides, other_sides))
    if names == other_names and ids.equals(other_ids) and np.array_equal(codes, other_codes):
        return np.arange(len(ids))
    if set(names).isdisjoint(other_names):
        raise InputError(
            f"the sides {names!r:.80} and {other_names!r:.80} have no name in common; give the "
            "column side the names of the graph's two columns"
        )
    positions = np.full(len(ids), -1)
    for name in set(names).intersection(other_names):
        own = np.flatnonzero(codes == names.index(name))
        theirs = np.flatnonzero(other_codes == other_names.index(name))
        found = match_ids(ids.take(as_arrow(own)), other_ids.take(as_arrow(theirs)))
        positions[own] = np.append(theirs, -1)[found]
    return positions


def _side_codes(sides: pa.Array) -> tuple[Array, list[str]]:
    sides = one_chunk(sides)
    coded = sides if pa.types.is_dictionary(sides.type) else sides.dictionary_encode()
    return as_numpy(coded.indices), list(map(str, coded.dictionary.to_pylist()))


def _check_distinct(ids: pa.Array) -> None:
    firsts = match_ids(ids, ids)
    for row in np.flatnonzero((firsts >= 0) & (firsts < np.arange(len(ids))))[:1].tolist():
        raise InputError(
            f"the id {ids[row].as_py()!r:.60} is a node on each of two sides, but what it is "
            "matched with has no sides; read the graph with bipartite=True, and give the table a "
            "column side"
        )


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
