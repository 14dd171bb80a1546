"""Deciding which columns of a table are the edge, or refusing to guess."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from bigcomm.errors import InputError
from bigcomm.io import naming
from bigcomm.io.doubts import doubt, is_matrix
from bigcomm.io.options import Column, ReadOptions


@dataclass(frozen=True)
class Columns:
    """What is known of a table's columns before it is read."""

    table: str
    names: Sequence[str] | None  # None in a file without a header
    width: int
    first_cells: Callable[[], Sequence[Sequence[str]]]  # of each column; asked for only in doubt
    least: Callable[[int], float | None]  # a column's least known value; None unless numeric
    levels: tuple[int, ...] = ()  # the columns that were a data frame's named index
    partitions: tuple[str, ...] = ()

    def label(self, position: int) -> str:
        return repr(self.names[position]) if self.names else str(position)


class Choice(NamedTuple):
    """The positions of the source, the target and, if there is one, the weight."""

    positions: tuple[int, ...]
    warnings: list[str]


def choose_columns(columns: Columns, options: ReadOptions) -> Choice:
    """Pick the edge: the columns given, else those with the usual names, else the first two."""
    _refuse_partition_keys(columns, options)
    if columns.width < 2:
        raise InputError(
            f"{columns.table} has {columns.width} column(s); an edge needs a source and a target"
        )
    weight = _named_weight(columns, options)
    if options.columns is not None:
        named: tuple[int, ...] | None = tuple(find_column(c, columns) for c in options.columns)
    else:
        named = naming.usual_ends(columns.names or ())
    ends = named or _first_two(columns, weight, options)
    further = [position for position in range(columns.width) if position not in ends]
    if options.weight is True and weight not in further:
        if not further:
            raise InputError(f"{columns.table} has no column of weights; leave weight= out")
        weight = further[0]
    if options.weight is False or (options.weight is None and weight in ends):
        weight = None
    positions = (*ends, weight) if weight is not None else ends
    if len(set(positions)) < len(positions):
        raise InputError(
            f"{columns.table}: the source, the target and the weight must be different columns"
        )
    guessed = columns.names is None or not named
    warnings = _left_out(columns, positions, guessed) if options.weight is None else []
    return Choice(positions, warnings)


def find_column(column: Column, columns: Columns) -> int:
    """The position of a column given by name (exactly, else in any case) or by position."""
    names, width = columns.names, columns.width
    if isinstance(column, str):
        for spell in (str, str.casefold):
            spelled = [spell(each) for each in names or ()]
            if spell(column) in spelled:
                return spelled.index(spell(column))
    if str(column).isdecimal() and int(column) < width:
        return int(column)
    if names is None:
        known = f"it has no header, so give a position from 0 to {width - 1}, or pass header=True"
    else:
        known = f"its columns are {', '.join(map(repr, names)):.500}"
    raise InputError(f"{columns.table} has no column {column!r}; {known}")


def _named_weight(columns: Columns, options: ReadOptions) -> int | None:
    if not isinstance(options.weight, bool | None):
        return find_column(options.weight, columns)
    names = columns.names or ()
    amounts = naming.usual_amounts(names) if columns.width > 2 else []
    numeric = (at for at in amounts if columns.least(at) is not None)
    weight = naming.usual_weight(names)
    return next(numeric, None) if weight is None else weight


def _first_two(columns: Columns, weight: int | None, options: ReadOptions) -> tuple[int, ...]:
    """The first two columns, passing over the weight and a data frame's row numbers."""
    names, width = columns.names, columns.width
    if width == 2 and weight is not None:
        raise InputError(
            f"{columns.table} has one column beside the weight, but an edge needs a source and a "
            "target; if both columns hold ids, pass columns=(0, 1)"
        )
    pairs = [pair for pair in naming.twins(names or ()) if {*pair}.isdisjoint(columns.levels)]
    if len(columns.levels) == 2 and not pairs:
        return columns.levels
    numbering = [at for at in range(width) if names and naming.names_an_index(names[at])]
    left = [at for at in range(width) if at != weight and at not in numbering]
    if len(left) < 2 or (names and width == 2):
        return 0, 1
    if options.weight is True and weight is None and len(left) == 3:
        left.pop()
    cells = columns.first_cells()
    matrix = is_matrix(names, cells) or (numbering and is_matrix(None, [cells[at] for at in left]))
    if matrix and (options.weight is None or options.weight is False):
        _refuse(
            columns,
            "looks like an adjacency matrix, not a list of edges; pass its numbers as a NumPy or "
            "SciPy matrix, or write a row for each edge. If it is a list of edges, name the ends",
        )
    reason = doubt(names and [names[at] for at in left], [cells[at] for at in left])
    if columns.levels and len(left) > 2 and (len(columns.levels) > 1 or not pairs):
        reason = f"the index {columns.label(columns.levels[0])} may be an end"
    if reason:
        _refuse(columns, f"does not show which columns are the edge: {reason}; name the ends")
    return tuple(left[:2])


def _refuse(columns: Columns, text: str) -> NoReturn:
    heads = map(columns.label, range(columns.width))
    shown = [[head, *cells[:3]] for head, cells in zip(heads, columns.first_cells(), strict=True)]
    padded = [[f"{cell:.24}".ljust(min(max(map(len, cs)), 24)) for cell in cs] for cs in shown[:8]]
    rows = "".join("\n  " + "  ".join(row).rstrip() for row in zip(*padded, strict=True))
    raise InputError(f"{columns.table} {text} with columns=, by name or by position from 0:{rows}")


def _refuse_partition_keys(columns: Columns, options: ReadOptions) -> None:
    """A partition's key is a column that the files lack, and whose type nothing records."""
    names = list(columns.names or ())
    given = {str(each).casefold() for each in (*(options.columns or ()), options.weight)}
    for key in columns.partitions:
        if key.casefold() in map(str.casefold, names):
            continue
        unnamed = options.columns is None and naming.usual_ends(names) is None
        end = columns.width < 2 or naming.names_an_end(key) or naming.names_an_id(key)
        weighs = naming.usual_weight([key, *names]) == 0 or naming.usual_amounts([key])
        unweighted = options.weight in (None, True) and naming.usual_weight(names) is None
        if key.casefold() in given or (unnamed and end) or (weighs and unweighted):
            raise InputError(
                f"{columns.table} is in a folder partitioned by {key!r}, so the file lacks that "
                "column; pass pyarrow.dataset.dataset(folder, partitioning='hive') instead, or, if "
                "it is no part of the edge, name the others with columns= and weight="
            )


def _left_out(columns: Columns, positions: tuple[int, ...], guessed: bool) -> list[str]:
    """Name a further column that the caller may have meant as the weight."""
    names, weighted = columns.names, len(positions) > 2
    further = [at for at in range(columns.width) if at not in positions]
    keys = naming.names_an_index, naming.names_an_id, naming.names_a_time
    amounts = [at for at in further if names and not any(test(names[at]) for test in keys)]
    unexplained = [at for at in further if guessed and at > max(positions)]
    least = {at: columns.least(at) for at in (*unexplained[:1], *amounts)}
    negative = [at for at, value in least.items() if value is not None and value < 0]
    numeric = [at for at in amounts if least[at] is not None]
    if not (told := negative or ([] if weighted else unexplained or numeric)):
        return []
    first, second, left = map(columns.label, (*positions[:2], told[0]))
    if negative:
        advice = (
            ". It has negative values, and those rows count as edges too; remove them if they "
            f"are none, or pass weight={columns.label(positions[2]) if weighted else False}"
        )
    elif least[told[0]] is None:
        advice = "; pass columns= if it is an end, or weight=False"
    else:
        advice = (
            ", so a row is an edge whatever its value; "
            f"pass weight={left} to use it as the weight, or weight=False"
        )
    return [
        f"{columns.table}: columns {first} and {second} are the edge, and the further column "
        f"{left} is left out{advice} to silence this"
    ]
