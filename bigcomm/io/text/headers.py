"""Telling a header from a title and from the first edge."""

import re
from collections.abc import Sequence
from itertools import compress

from bigcomm.io.naming import names_an_id, twins, usual_ends, usual_weight
from bigcomm.io.options import ReadOptions
from bigcomm.io.text.fields import is_number

_MAX_TITLE_ROWS = 20
_NOT_NAMES = {"", "na", "nan", "null", "none", "inf", "infinity"}


def is_full(row: list[str], width: int) -> bool:
    """Whether a row has the fields of an edge, as a title seldom does."""
    return len(row) >= width >= sum(map(bool, row)) > 1


def is_numeric(rows: list[list[str]]) -> bool:
    """Whether the first two columns hold only numbers."""
    return all(is_number(cell) for row in rows for cell in row[:2] if cell)


def may_be_words(names: list[str], below: list[list[str]]) -> bool:
    """`from,to` is also an edge in a graph of words."""
    return names[:2] == ["from", "to"] and not is_numeric(below[:2])


def are_known(names: list[str], options: ReadOptions) -> bool:
    """Whether a row holds the usual names, or those that the caller gave."""
    given = (*(options.columns or ()), options.weight)
    asked = {each.casefold() for each in given if isinstance(each, str) and not each.isdecimal()}
    if asked and asked <= {name.casefold() for name in names}:
        return True
    words = [name for name in names if not name.startswith("{")]
    paired = usual_ends(names) or twins(names, clear=True) or sum(map(names_an_id, names)) > 1
    return bool(paired) or (len(words) > 2 and usual_weight(words) is not None)


def header_row(
    rows: list[list[str]], width: int, options: ReadOptions, expected: Sequence[str]
) -> int | None:
    """Which row names the columns. The rows above it are a title."""
    if options.header is False:
        return None
    full = [is_full(row, width) for row in rows[:_MAX_TITLE_ROWS]]
    for at, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        above = list(compress(rows[:at], full))
        # Below an edge between numbers, or several full rows, a row of names is data.
        if len(above) > 2 or any(is_numeric([other]) for other in above):
            break
        below = rows[at + 1 :]
        doubtful = (above and may_be_words(row, below)) or _look_like_ids(row, below)
        if (are_known(row, options) and not doubtful) or (not above and _is_made_up(row, below)):
            return at
    at = full.index(True) if any(full) else 0
    named = options.header or any(cell in expected for cell in rows[at] if cell)
    return at if named or _heads_numbers(rows[at], rows[at + 1 :]) else None


def _look_like_ids(row: list[str], below: list[list[str]]) -> bool:
    """Whether usual names are ids here, as `node1,node2` is above `node2,node3`."""
    ends = usual_ends(row)
    if ends is None:
        return False
    if any(map(is_number, row)):
        return True
    stems = {row[end].rstrip("0123456789") for end in ends}
    cells = [other[end] for other in below for end in ends if end < len(other) and other != row]
    if all(len(stem) == 1 for stem in stems):
        return any(len(cell) == 1 and cell.isalpha() for cell in cells)
    return len(stems) == 1 and any(cell.rstrip("0123456789") in stems for cell in cells)


def _is_made_up(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is the header that pandas, R, Spark or Polars makes for unnamed columns."""
    if (
        row[0] == ""
        and len(row) > 2
        and all(row[1:3])
        and all(other[0].isdecimal() for other in below)
    ):
        return row[1:3] == ["0", "1"] or not any(map(is_number, row))  # above the row numbers
    stem = row[0][:-1]
    ids = [cell for other in below for cell in other[:2]]
    numbered = row[:2] in (["0", "1"], ["V1", "V2"], ["_c0", "_c1"], ["column_1", "column_2"])
    return numbered and bool(ids) and not any(re.fullmatch(rf"{stem}\d+", cell) for cell in ids)


def _heads_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row without numbers stands above a column of them."""
    below = [other for other in below if other != row]
    if any(map(is_number, row)) or any(set(row[:2]) & set(other[:2]) - {""} for other in below):
        return False
    if len(row) == 2 and not is_numeric(below) and re.search(r"\d", "".join(row)):
        return False
    for position, cell in enumerate(row):
        column = [other[position] for other in below if position < len(other)]
        column = [value for value in column if value.lower() not in _NOT_NAMES]
        if cell.lower() not in _NOT_NAMES and column and all(map(is_number, column)):
            return True
    return False
