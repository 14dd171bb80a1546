"""Edge lists in text: what their columns mean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.edges import Batch, EdgeSource, make_batch
from bigcomm.io.files import is_regular
from bigcomm.io.naming import choose_columns
from bigcomm.io.options import ReadOptions
from bigcomm.io.text.delimited import Piece, TextFile
from bigcomm.io.text.dialect import Dialect

_FLOAT = re.compile(r"-?\d+\.0|\d\.\d+[eE]\+\d+")


def shared_header(paths: list[Path], options: ReadOptions) -> list[str]:
    """The column names of a file in several parts, as far as its first parts tell them."""
    dialects = [TextFile(path, options).dialect for path in paths[:4] if is_regular(path)]
    found = [dialect for dialect in dialects if dialect]
    if names := next((dialect.names for dialect in found if dialect.names), None):
        return names
    # Parts that open with the same words and then differ each have a header.
    firsts, seconds = (
        {tuple(row) for d in found for row in d.sample[at : at + 1]} for at in (0, 1)
    )
    repeats = len(firsts) == 1 < len(seconds) and found[0].warnings
    return found[0].sample[0] if repeats else []


def open_edge_list(path: Path, options: ReadOptions, header: Sequence[str] = ()) -> EdgeSource:
    """A delimited or blank-separated file; `header` is that of the other parts of its table."""
    file = TextFile(path, options, header)
    dialect = file.dialect
    if re.match(r"\W*%MatrixMarket", file.text):
        raise InputError(f"{file.name} is Matrix Market; pass a file that ends in .mtx or .mtx.gz")
    if dialect is None:
        return EdgeSource(file.name, [], False, 0)
    if len(header) == dialect.width and dialect.names in (None, list(header)):
        dialect.names, dialect.warnings = list(header), []
    if dialect.weight and (options.weight is None or options.weight is True):
        options = replace(options, weight=dialect.weight)
    positions, warnings = choose_columns(file.name, dialect.names, dialect.width, options)
    warnings = dialect.warnings + warnings + _id_warnings(file.name, dialect, positions[:2])
    names = dialect.names and tuple(dialect.names[position] for position in positions)
    dialect.sample = []
    integers = len(positions) == 2 and not dialect.two_id_spaces
    parts = [partial(_read, piece, dialect) for piece in file.pieces(positions, integers)]
    source = EdgeSource(file.name, list(parts), len(positions) > 2, file.estimated_rows())
    return replace(source, warnings=warnings, column_names=names or None)


def _id_warnings(name: str, dialect: Dialect, ends: tuple[int, ...]) -> list[str]:
    if dialect.two_id_spaces:
        return [
            f"{name} declares a bipartite graph that numbers each side from 1, so the nodes are "
            "named left:1, right:1 and so on"
        ]
    cells = [row[end] for row in dialect.sample for end in ends if end < len(row) and row[end]]
    floats = list(filter(_FLOAT.fullmatch, cells))
    if floats and any(cell.isdigit() for cell in cells):
        return [
            f"{name}: ids such as {floats[0]!r} were written as floats; they are kept as spelled, "
            "so 1.0 and 1 are two nodes; write the ids as integers to join them"
        ]
    return []


def _read(piece: Piece, dialect: Dialect) -> Iterator[Batch]:
    for columns, place in piece():
        if dialect.two_id_spaces or dialect.weight == 3:
            import pyarrow.compute as pc
        if dialect.weight == 3 and len(columns) > 2:
            columns[2] = pc.ascii_rtrim(columns[2], ",}")
        if dialect.two_id_spaces:
            for end, side in enumerate(("left:", "right:")):
                columns[end] = pc.binary_replace_slice(columns[end], 0, 0, side)
        if len(columns) > 2:
            columns[2] = _with_decimal_points(columns[2], dialect.delimiter)
        yield make_batch(columns, place, spelled=True)


def _with_decimal_points(numbers: pa.Array, delimiter: str) -> pa.Array:
    """Read 1,5 as 1.5. Outside a `;` file, numbers that all look like 1,500 are left to fail."""
    data = numbers.buffers()[2]
    if data is None or b"," not in data.to_pybytes():
        return numbers
    import pyarrow.compute as pc

    ambiguous = pc.match_substring_regex(numbers, r"^([^,]*|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)$")
    if delimiter != ";" and pc.all(ambiguous).as_py():
        return numbers
    return pc.replace_substring(numbers, ",", ".")
