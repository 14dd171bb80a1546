"""Signs, in the first rows of a table, that its first two columns may not be the edge."""

import re
from collections.abc import Sequence

from bigcomm.io.naming import names_a_thing, names_an_id, twins

SAMPLE_ROWS = 100
_COUNTED_ROWS = 10  # fewer sources may well be 1, 2, 3
_KINDS = {
    "whole numbers": re.compile(r"[-+]?\d+([.,]0*)?"),
    "fractions": re.compile(r"[-+]?(\d+([.,]\d+)?|[.,]\d+)([eE][-+]?\d+)?"),
    "times": re.compile(
        r"\d\d?:\d\d(:[\d.]+)?"
        r"|(\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d\d(\d\d)?|\d\d?\.\d\d?\.\d{4})([ T].*)?"
    ),
    "structures": re.compile(r"[{<].*", re.DOTALL),
}
_NUMBERS = ("whole numbers", "fractions")
_IDS = ("whole numbers", "words")
_NOTHING = {"", "na", "nan", "null", "none", "n/a"}

Cells = Sequence[str]


def _kind_of(column: Cells) -> str | None:
    """What all the cells of a column are; None if none has a value."""
    cells = [cell for cell in column if cell.lower() not in _NOTHING]
    kinds = (kind for kind, form in _KINDS.items() if all(map(form.fullmatch, cells)))
    return next(kinds, "words") if cells else None


def doubt(names: Cells | None, columns: Sequence[Cells]) -> str | None:
    """Why the first two of these columns may not be the edge, if there is a reason."""
    kinds = list(map(_kind_of, columns[:3]))
    if len(columns) == 2:
        # What is left of a row when its own delimiter is unknown and a time stamp has a blank.
        cut = names is None and "times" in kinds
        return "one of them holds times, so the file may need another delimiter=" if cut else None
    if names:
        if pairs := twins(names):
            first, second = (names[at] for at in pairs[0])
            return None if {(0, 1), (1, 0)} & {*pairs} else f"{first!r} and {second!r} are a pair"
        ids = list(map(names_an_id, names[:3]))
        if all(ids):
            return "three of them are named as ids"
        if all(ids[:2]) or (names_a_thing(names[1]) and not ids[2]):
            return None
    if odd := {"fractions", "times"}.intersection(kinds[:2]):
        return f"one of the first two holds {min(odd)}"
    if kinds[2] not in _IDS or None in kinds:
        return None
    if kinds[0] != kinds[1]:
        return "the third holds ids as much as the first two do"
    if kinds[1] == kinds[2] == "words":
        first_ids, second_ids, third_ids = ({*column} - {""} for column in columns[:3])
        if first_ids.isdisjoint(second_ids) or not first_ids.isdisjoint(third_ids):
            return "the third may be the target, as in a triple"
    counts = len(columns[0]) >= _COUNTED_ROWS and _counts_rows(columns[0])
    return "the first counts the rows" if counts and kinds[1] == kinds[2] else None


def _counts_rows(column: Cells) -> bool:
    return column[0] in ("0", "1") and all(
        cell == str(number) for number, cell in enumerate(column, int(column[0]))
    )


def is_matrix(names: Cells | None, columns: Sequence[Cells]) -> bool:
    """Whether the columns are those of an adjacency matrix, with or without labels."""
    if len(columns) < 3 or len(columns[0]) < 2:
        return False
    labels = list(columns[0])
    if names and list(names[1 : len(labels) + 1]) == labels:
        return True
    unheaded = [column[0] for column in columns[1 : len(labels)]] == labels[1:] and len(labels) > 2
    if unheaded and (not labels[0] or _kind_of(labels[1:]) == "words"):
        return True  # the labels were taken for a row
    values = columns[1:] if _kind_of(labels) == "words" else columns
    if len(values) < 3 or any(_kind_of(column) not in (*_NUMBERS, None) for column in values):
        return False
    zeros = [[not cell.strip("0.,") for cell in column] for column in values]
    if len(labels) == min(len(values), SAMPLE_ROWS):
        square = [tuple(column) for column in values[: len(labels)]]
        if square == list(zip(*square, strict=True)) or all(
            z[at] for at, z in enumerate(zeros[: len(labels)])
        ):
            return True
    # A few small ids are zero too, but not half of all cells, nor zero and one alone.
    mostly_zeros = all(map(any, zeros[:2])) and 2 * sum(map(sum, zeros)) > len(values) * len(labels)
    return len(labels) > 2 and (mostly_zeros or {c for each in values for c in each} <= {"0", "1"})
