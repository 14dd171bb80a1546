"""Telling the delimiter, the header and the preamble of an edge list from its first lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from bigcomm.errors import InputError
from bigcomm.io.naming import usual_ends, usual_weight
from bigcomm.io.options import ReadOptions

SAMPLE_ROWS = 100
BLANKS = " "
_DELIMITERS = ("\t", ";", "|", ",", BLANKS)
_MAX_TITLE_ROWS = 20
_QUOTED = r'"(?:[^"]++|"")*+"'
# A comment, or a row, whose quoted fields may hold line breaks.
_LINE = re.compile(
    rf'([ \t]*[#%][^\r\n]*|(?:[^\r\n"]++|(?<![^,;|\s]){_QUOTED}(?=[,;|\s])|")*+)(?:\r\n?|\n)'
)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NOT_NAMES = {"", "na", "nan", "null", "none", "inf", "infinity"}
# KONECT's first line gives the kind of graph and the meaning of the third column.
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+(\w+)\s*")
_KONECT_WEIGHTS = ("positive", "posweighted", "multiposweighted")


class Line(NamedTuple):
    """A line that is not blank, and the offset of its first character."""

    start: int
    text: str

    @property
    def marked(self) -> bool:
        return self.text.lstrip()[0] in "#%"


@dataclass
class Dialect:
    """The form of a text file; `start` is the offset of the first row of data, in characters."""

    delimiter: str
    width: int
    start: int
    names: list[str] | None = None
    # The header line, which files joined end to end repeat.
    repeated: bytes = b""
    sample: list[list[str]] = field(default_factory=list)
    marked_ids: bool = False
    ragged: bool = False
    # The position of the weights, where the format declares them.
    weight: int | None = None
    two_id_spaces: bool = False
    warnings: list[str] = field(default_factory=list)


def first_lines(head: str) -> tuple[list[Line], bool]:
    """The complete lines up to `SAMPLE_ROWS` rows of data, and whether there are that many."""
    lines: list[Line] = []
    rows, position = 0, int(head.startswith("\ufeff"))
    while rows < SAMPLE_ROWS and (match := _LINE.match(head, position)):
        if match[1].strip():
            lines.append(Line(position, match[1]))
            rows += not lines[-1].marked
        position = match.end()
    return lines, rows == SAMPLE_ROWS


def line_breaks(data: bytes) -> int:
    """The number of line ends, of any system's kind."""
    returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + returns


def sniff(
    name: str, head: str, options: ReadOptions, expected: Sequence[str] = ()
) -> Dialect | None:
    """The dialect of a file that starts with `head`, or None if it holds only comments.

    A first row that holds one of the `expected` names is a header.
    """

    def place(line: Line) -> str:
        return f"{name}, line {line_breaks(head[: line.start].encode()) + 1}"

    lines, _ = first_lines(head)
    plain = [line for line in lines if not line.marked]
    voters = plain or [line for line in lines if re.match(r"\s*[#%]\w\S*[,;|\t]\S", line.text)]
    if not voters:
        return None
    delimiter = options.delimiter or _choose_delimiter([line.text for line in voters])
    rows = {line: split_fields(line.text, delimiter) for line in voters}
    body = [line for line in voters if any(rows[line])]
    if not body:
        return None
    width = _usual_width([rows[line] for line in body])[0]
    if width < 2:
        raise InputError(
            f"{place(body[0])}: {body[0].text!r:.80} has one field, but an edge needs two; if "
            "another character separates them, name it with delimiter="
        )
    dialect = Dialect(delimiter, width, body[0].start)
    at = _header_row([rows[line] for line in body], width, options, expected)
    data = body if at is None else body[at + 1 :]
    dialect.sample = [rows[line] for line in data]
    numeric = _is_numeric(dialect.sample)
    dialect.marked_ids = not numeric or (at is not None and delimiter != BLANKS)
    if at is not None:
        _read_header(dialect, body[at], options, place)
    else:
        _read_preamble(dialect, lines, lines.index(body[0]), options, place)
    if delimiter == BLANKS and at is None:
        _read_further_fields(dialect)
    for line in body[: at or 0]:
        if _is_full(rows[line], width):
            dialect.warnings.append(
                f"{place(line)}: {line.text!r:.80} is read as a title; pass header=False if it "
                "is an edge"
            )
    return dialect


def _read_further_fields(dialect: Dialect) -> None:
    """Allow the rows of a blank-separated list to differ in length where that is usual."""
    rows = dialect.sample
    if all(len(row) > 2 and row[2].startswith("{") for row in rows):
        # NetworkX ends each line with a dictionary: {} or {'weight': 2}.
        dialect.ragged = True
        if all(row[2] == "{'weight':" for row in rows):
            dialect.weight = 3
        elif all(row[2] == "{}" for row in rows):
            dialect.width = 2
    elif _is_numeric(rows) and len(set(map(len, rows))) == 2:
        dialect.ragged, dialect.width = True, max(map(len, rows))


def _read_header(
    dialect: Dialect, line: Line, options: ReadOptions, place: Callable[[Line], str]
) -> None:
    names = split_fields(line.text, dialect.delimiter)
    # R's write.table leaves out the name of its first column, which holds row names.
    if len(names) == dialect.width - 1 and all(row[-1] for row in dialect.sample):
        names.insert(0, "")
    dialect.names, dialect.width, dialect.start = names, len(names), line.start + len(line.text)
    if not _may_be_words(names, dialect.sample):
        dialect.repeated = line.text.encode()
    words = _is_numeric(dialect.sample) and not re.search(r"\d", line.text)
    if len(names) == 2 and not (words or options.header or _are_known(names, options)):
        dialect.warnings.append(
            f"{place(line)}: {line.text!r:.80} is read as the header; pass header=False if it "
            "is an edge, or header=True to silence this"
        )


def _read_preamble(
    dialect: Dialect,
    lines: list[Line],
    first: int,
    options: ReadOptions,
    place: Callable[[Line], str],
) -> None:
    """Use what the comments above a file without a header row say."""
    if konect := _KONECT.fullmatch(lines[0].text):
        dialect.two_id_spaces = konect[1] == "bip"
        dialect.weight = 2 if konect[2] in _KONECT_WEIGHTS and dialect.width > 2 else None
        dialect.ragged = True
        return
    comments = [line for line in lines[:first] if line.marked]
    for line in reversed(comments if options.header is not False else []):
        names = split_fields(line.text.lstrip("#% \t"), dialect.delimiter)
        if len(names) != dialect.width:
            names = line.text.lstrip("#% \t").replace(",", " ").split()
        if len(names) == dialect.width and (options.header or _are_known(names, options)):
            dialect.names = names
            return
    if not dialect.marked_ids:
        return
    edges = {line for line in lines if line.marked and _has_edge_form(line, dialect)}
    top = first
    while top and lines[top - 1] in edges:
        top -= 1
    if options.header is False or edges.intersection(lines[first:]):
        first, dialect.start = top, lines[top].start
    if top < first:
        dialect.warnings.append(
            f"{place(lines[top])}: {lines[top].text!r:.80} is read as a comment; pass "
            "header=False if it is an edge"
        )
    elif options.header is None and not any(map(_is_number, dialect.sample[0])):
        dialect.warnings.append(
            f"{place(lines[first])}: {lines[first].text!r:.80} is read as an edge; pass "
            "header=True if it names the columns, or header=False to silence this"
        )


def _has_edge_form(line: Line, dialect: Dialect) -> bool:
    spaced = line.text.lstrip().lstrip("#%").startswith(" ")
    return not spaced and len(split_fields(line.text, dialect.delimiter)) == dialect.width


def split_fields(text: str, delimiter: str) -> list[str]:
    """The fields of a row, without their quotes and the blanks around them."""
    if '"' not in text:
        if delimiter == BLANKS:
            return re.split(r"[ \t]+", text.strip(" \t"))
        return [cell.strip(" \t") for cell in text.split(delimiter)]
    if delimiter == BLANKS:
        cells = re.findall(rf"{_QUOTED}(?![^ \t])|[^ \t]+", text)
    else:
        mark = re.escape(delimiter)
        cells = re.findall(rf"( *{_QUOTED} *|[^{mark}]*){mark}", text + delimiter)
    cells = [cell.strip(" \t") for cell in cells]
    return [c[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, c) else c for c in cells]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of fields, one only if no row has more, and the rows that have it."""
    counts = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    return counts.most_common(1)[0] if counts else (1, 0)


def _choose_delimiter(texts: list[str]) -> str:
    """The delimiter that cuts most lines alike.

    Ids may hold the other candidates. Among equals, the one wins that gives the two ends the
    usual names, else the same punctuation: `a|1,b|2` is cut at the comma and `a;b;1,5` is not.
    """

    def merit(delimiter: str) -> tuple[bool, int, int]:
        rows = [split_fields(text, delimiter) for text in texts]
        width, agreeing = _usual_width(rows)
        named = any(len(row) == width and usual_ends(row) for row in rows[:3])
        rows = [row for row in rows if len(row) > 1]
        if delimiter == BLANKS:
            # Names hold blanks too often for their likeness to count.
            alike = sum(_is_number(row[0]) and _is_number(row[1]) for row in rows)
            named = named and not any(set(row[0]) & set(",;|") for row in rows[:1])
            return named, max(agreeing, alike), alike + (alike == len(texts))
        alike = sum(_punctuation(row[0]) == _punctuation(row[1]) for row in rows)
        return named and 2 * agreeing >= len(texts), agreeing, alike

    text = "\n".join(re.sub(_QUOTED, "_", each) for each in texts)
    present = [each for each in _DELIMITERS if each in text or (each == BLANKS and "\t" in text)]
    if "\t\t" in text and not set(text) & set(" ,;|") and not _is_tabular(texts):
        return BLANKS
    return max(present, key=merit) if len(present) > 1 else (*present, ",")[0]


def _is_tabular(texts: list[str]) -> bool:
    """Whether neighbouring tabs enclose empty fields, and do not merely align columns."""
    rows = [text.split("\t") for text in texts]
    return len(set(map(len, rows))) == 1 and any(row[1:2] != [""] for row in rows)


def _punctuation(cell: str) -> set[str]:
    return set(cell).intersection("\t;|,")


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_full(row: list[str], width: int) -> bool:
    return len(row) >= width >= sum(map(bool, row)) > 1


def _is_numeric(rows: list[list[str]]) -> bool:
    return all(_is_number(cell) for row in rows for cell in row[:2] if cell)


def _may_be_words(names: list[str], below: list[list[str]]) -> bool:
    """`from,to` is also an edge in a graph of words."""
    return names[:2] == ["from", "to"] and not _is_numeric(below[:2])


def _are_known(names: list[str], options: ReadOptions) -> bool:
    """Whether a row holds the usual names, or those that the caller gave."""
    given = (*(options.columns or ()), options.weight)
    asked = {each.casefold() for each in given if isinstance(each, str) and not each.isdecimal()}
    if asked and asked <= {name.casefold() for name in names}:
        return True
    words = [name for name in names if not name.startswith("{")]
    return usual_ends(names) is not None or (len(words) > 2 and usual_weight(words) is not None)


def _header_row(
    rows: list[list[str]], width: int, options: ReadOptions, expected: Sequence[str]
) -> int | None:
    """Which row names the columns. The rows above it are a title."""
    if options.header is False:
        return None
    full = [_is_full(row, width) for row in rows[:_MAX_TITLE_ROWS]]
    for at, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        above = list(compress(rows[:at], full))
        # Below an edge between numbers, or several full rows, a row of names is data.
        if len(above) > 2 or any(_is_numeric([other]) for other in above):
            break
        below = rows[at + 1 :]
        doubtful = (above and _may_be_words(row, below)) or _look_like_ids(row, below)
        if _are_known(row, options) and not doubtful:
            return at
    at = full.index(True) if any(full) else 0
    named = options.header or any(cell in expected for cell in rows[at] if cell)
    return at if named or _heads_numbers(rows[at], rows[at + 1 :]) else None


def _look_like_ids(row: list[str], below: list[list[str]]) -> bool:
    """Whether usual names are ids here, as `node1,node2` is above `node2,node3`."""
    ends = usual_ends(row)
    if ends is None:
        return False
    if any(map(_is_number, row)):
        return True
    stems = {row[end].rstrip("0123456789") for end in ends}
    cells = [other[end] for other in below for end in ends if end < len(other) and other != row]
    if all(len(stem) == 1 for stem in stems):
        return any(len(cell) == 1 and cell.isalpha() for cell in cells)
    return len(stems) == 1 and any(cell.rstrip("0123456789") in stems for cell in cells)


def _heads_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row without numbers stands above a column of them, or above a frame's index."""
    if row[0] == "" and len(row) > 2 and [other[0] for other in below[:2]] == ["0", "1"]:
        return True
    below = [other for other in below if other != row]
    if any(map(_is_number, row)) or any(set(row[:2]) & set(other[:2]) - {""} for other in below):
        return False
    if len(row) == 2 and not _is_numeric(below) and re.search(r"\d", "".join(row)):
        return False
    for position, cell in enumerate(row):
        column = [other[position] for other in below if position < len(other)]
        column = [value for value in column if value.lower() not in _NOT_NAMES]
        if cell.lower() not in _NOT_NAMES and column and all(map(_is_number, column)):
            return True
    return False
