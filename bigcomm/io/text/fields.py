"""Cutting the first lines of a text file into fields, and choosing the delimiter."""

import re
from collections import Counter
from typing import NamedTuple

from bigcomm.io.doubts import SAMPLE_ROWS
from bigcomm.io.naming import usual_ends

NULL = "\\N"  # as databases write it
SHEET_ERROR = r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)"  # a cell, and no comment
BLANKS = " "
_DELIMITERS = ("\x01", "\t", ";", "|", ",", BLANKS)
_MARKS = frozenset(_DELIMITERS) - {BLANKS}
_QUOTED = r'"(?:[^"]++|"")*+"'
_QUOTED_FIELD = re.compile(rf"(?<![^,;|\s]){_QUOTED}")
# A comment, or a row, whose quoted fields may hold line breaks.
_LINE = re.compile(
    rf'([ \t]*[#%][^\r\n]*|(?:[^\r\n"]++|(?<![^,;|\s]){_QUOTED}(?=[,;|\s])|")*+)(?:\r\n?|\n)'
)
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*|,\d+)?|\.\d+)([eE][-+]?\d+)?")
_SPACED_NUMBERS = re.compile(rf"\s*{_NUMBER.pattern} \s*{_NUMBER.pattern}(\s|$)")


class Line(NamedTuple):
    """A line that is not blank, and the offset of its first character."""

    start: int
    text: str
    marked: bool  # as a comment is


def first_lines(head: str) -> tuple[list[Line], bool]:
    """The complete lines up to `SAMPLE_ROWS` rows of data, and whether there are that many."""
    lines: list[Line] = []
    rows, position = 0, int(head.startswith("\ufeff"))
    while rows < SAMPLE_ROWS and (match := _LINE.match(head, position)):
        if stripped := match[1].lstrip():
            marked = stripped[0] in "#%" and not re.match(SHEET_ERROR, stripped)
            lines.append(Line(position, match[1], marked))
            rows += not marked
        position = match.end()
    return lines, rows == SAMPLE_ROWS


def line_breaks(data: bytes, end: int | None = None) -> int:
    """The number of line ends before `end`, of any system's kind."""
    returns = data.count(b"\r", 0, end) - data.count(b"\r\n", 0, end) if b"\r" in data else 0
    return data.count(b"\n", 0, end) + returns


def split_fields(text: str, delimiter: str) -> list[str]:
    """The fields of a row, without their quotes and the blanks around them."""
    if delimiter == BLANKS:
        cells = re.findall(rf"{_QUOTED}(?![^ \t])|[^ \t]+", text) or [""]
    else:
        mark = re.escape(delimiter)
        cells = re.findall(rf"(?s)( *{_QUOTED} *|.*?){mark}", text + delimiter)
    cells = ["" if cell == NULL else cell for cell in (cell.strip(" \t") for cell in cells)]
    return [
        c[1:-1].replace('""', '"') if c[:1] == '"' and re.fullmatch(_QUOTED, c) else c
        for c in cells
    ]


def usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of fields, one only if no row has more, and the rows that have it."""
    counts = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    return counts.most_common(1)[0] if counts else (1, 0)


def choose_delimiter(texts: list[str]) -> str:
    """The delimiter that cuts most lines alike.

    Ids may hold the other candidates. Among equals, the one wins that gives the two ends the
    usual names, else the same punctuation: `a|1,b|2` is cut at the comma and `a;b;1,5` is not.
    """

    def merit(delimiter: str) -> tuple[bool, int, int]:
        rows = [split_fields(text, delimiter) for text in texts]
        width, agreeing = usual_width(rows)
        named = any(len(row) == width and usual_ends(row) for row in rows[:3])
        rows = [row for row in rows if len(row) > 1]
        if delimiter == BLANKS:
            # Names hold blanks too often for their likeness to count.
            alike = sum(_SPACED_NUMBERS.match(text) is not None for text in texts)
            named = named and not any(_MARKS.intersection(row[0]) for row in rows[:1])
            return named, max(agreeing, alike), alike + (alike == len(texts))
        alike = sum(_punctuation(row[0]) == _punctuation(row[1]) for row in rows)
        return named and 2 * agreeing >= len(texts), agreeing, alike

    # What stands in quotes has no vote.
    texts = [_QUOTED_FIELD.sub(_unpunctuated, text) if '"' in text else text for text in texts]
    text = "\n".join(texts)
    present = [each for each in _DELIMITERS if each in text or (each == BLANKS and "\t" in text)]
    if "\t\t" in text and not set(text) & set(" ,;|") and not _is_tabular(texts):
        return BLANKS
    return max(present, key=merit) if len(present) > 1 else (*present, ",")[0]


def _unpunctuated(field: re.Match[str]) -> str:
    return re.sub(r'[\s,;|"]', "", field[0]) or "_"


def _is_tabular(texts: list[str]) -> bool:
    """Whether neighbouring tabs enclose empty fields, and do not merely align columns."""
    rows = [text.split("\t") for text in texts]
    return len(set(map(len, rows))) == 1 and any(row[1:2] != [""] for row in rows)


def _punctuation(cell: str) -> frozenset[str]:
    return _MARKS.intersection(cell)


def is_number(cell: str) -> bool:
    """Whether a field is a number, with a decimal point or comma."""
    return cell.isdecimal() or _NUMBER.fullmatch(cell) is not None
