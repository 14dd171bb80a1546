"""Edge lists in text: what their columns mean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.choice import Columns, choose_columns
from bigcomm.io.columns import as_numpy
from bigcomm.io.edges import Batch, EdgeSource, Stray, make_batch
from bigcomm.io.ids.hashing import parse_integers
from bigcomm.io.locations import File
from bigcomm.io.options import ReadOptions
from bigcomm.io.text.blocks import Rows
from bigcomm.io.text.delimited import Piece, TextFile
from bigcomm.io.text.dialect import Dialect
from bigcomm.io.text.fields import is_number

_INTEGER = re.compile(r"^-?[0-9]+$")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_FLOAT = re.compile(r"-?\d+\.0|\d\.\d+[eE]\+\d+")


def shared_header(files: list[File], options: ReadOptions) -> list[str]:
    """The column names of a file in several parts, as far as its first parts tell them."""
    dialects = [TextFile(file, options).dialect for file in files[:4] if file.size]
    found = [dialect for dialect in dialects if dialect]
    if names := next((dialect.names for dialect in found if dialect.names), None):
        return names
    # Parts that open with the same words and then differ each have a header.
    firsts, seconds = (
        {tuple(row) for d in found for row in d.sample[at : at + 1]} for at in (0, 1)
    )
    repeats = len(firsts) == 1 < len(seconds) and found[0].warnings
    return found[0].sample[0] if repeats else []


def open_edge_list(file: File, options: ReadOptions, header: Sequence[str] = ()) -> EdgeSource:
    """A delimited or blank-separated file; `header` is that of the other parts of its table."""
    text = TextFile(file, options, header)
    dialect = text.dialect
    if dialect is None:
        return EdgeSource(file.name, [], False, 0)
    if len(header) == dialect.width and dialect.names in (None, list(header)):
        dialect.names, dialect.warnings = list(header), []
    if dialect.weight and (options.weight is None or options.weight is True):
        options = replace(options, weight=dialect.weight)
    if options.bipartite is not None:
        dialect.two_id_spaces = False
    # The sample is not sent along with each part.
    rows, dialect.sample = dialect.sample, []
    cells = [[row[at] if at < len(row) else "" for row in rows] for at in range(dialect.width)]
    columns = Columns(
        file.name,
        dialect.names,
        dialect.width,
        lambda: cells,
        lambda at: _least(cells[at]),
        partitions=file.partitions,
    )
    positions, warnings = choose_columns(columns, options)
    if len(positions) > 2 and dialect.delimiter == ";":
        _refuse_thousands(file.name, cells[positions[2]])
    ends = [list(filter(None, cells[position])) for position in positions[:2]]
    warnings = dialect.warnings + warnings + _id_warnings(file.name, dialect, ends[0] + ends[1])
    counted = [2 * len(list(filter(_INTEGER.match, end))) > len(end) for end in ends]
    pieces = text.pieces(positions, integers=len(positions) == 2 and not dialect.two_id_spaces)
    parts = [
        partial(_read, piece, dialect, counted, (file.name, at)) for at, piece in enumerate(pieces)
    ]
    names = dialect.names and tuple(dialect.names[position] for position in positions)
    source = EdgeSource(file.name, list(parts), len(positions) > 2, text.estimated_rows())
    return replace(source, warnings=warnings, column_names=names or None)


def _least(cells: list[str]) -> float | None:
    """One number makes a column numeric, so that its other cells are refused and not ignored."""
    return min((float(cell.replace(",", ".")) for cell in cells if is_number(cell)), default=None)


def _refuse_thousands(name: str, weights: list[str]) -> None:
    """Beside a bare 950, `3.100` is no fraction: whatever drops `.000` drops that zero too."""
    dotted = [cell for cell in weights if not cell.isdecimal()]
    if len(dotted) < len(weights) and all(map(_THOUSANDS.fullmatch, dotted)):
        for cell in (cell for cell in dotted if cell.endswith("0")):
            raise InputError(
                f"{name}: the weight {cell!r} seems to have a point between thousands; save the "
                "numbers without it, or pass weight=False to ignore weights"
            )


def _id_warnings(name: str, dialect: Dialect, cells: list[str]) -> list[str]:
    if dialect.two_id_spaces:
        return [
            f"{name} declares a bipartite graph that numbers each side from 1, so the nodes are "
            "named left:1, right:1 and so on; pass bipartite=True to keep the numbers"
        ]
    floats = list(filter(_FLOAT.fullmatch, cells))
    if floats and any(cell.isdigit() for cell in cells):
        return [
            f"{name}: ids such as {floats[0]!r} were written as floats; they are kept as spelled, "
            "so 1.0 and 1 are two nodes; write the ids as integers to join them"
        ]
    return []


def _read(
    piece: Piece, dialect: Dialect, counted: list[bool], order: tuple[str, int]
) -> Iterator[Batch]:
    """`counted` says which of the two ends are mostly integers in the file's first rows."""
    stray = None
    for rows in piece():
        columns, place = rows
        if stray is None and not dialect.two_id_spaces:
            stray = _parse_ends(rows, counted, order)
        if dialect.two_id_spaces or dialect.weight == 3:
            import pyarrow.compute as pc
        if dialect.weight == 3 and len(columns) > 2:
            columns[2] = pc.ascii_rtrim(columns[2], ",}")
        if dialect.two_id_spaces:
            for end, side in enumerate(("left:", "right:")):
                columns[end] = pc.binary_replace_slice(columns[end], 0, 0, side)
        if len(columns) > 2:
            columns[2] = _with_decimal_points(columns[2], dialect.delimiter)
        yield make_batch(columns, place, spelled=True)._replace(stray=stray)


def _parse_ends(rows: Rows, counted: list[bool], order: tuple[str, int]) -> Stray | None:
    """Turn the counted ends into integers, or find the first id that is none."""
    strays = []
    for end, column in enumerate(rows.columns[:2]):
        if not counted[end] or column.type == pa.int64():
            continue
        if (integers := parse_integers(column)) is not None:
            rows.columns[end] = integers
            continue
        from pyarrow.compute import match_substring_regex

        # A null becomes NaN, which is not 0.
        odd = as_numpy(match_substring_regex(column, _INTEGER.pattern + "|^$").cast(pa.int8())) == 0
        strays += [(row, column[row].as_py()) for row in odd.nonzero()[0][:1].tolist()]
    return Stray(order, min(strays)[1], partial(rows.place, min(strays)[0])) if strays else None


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
