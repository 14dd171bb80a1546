"""Telling the delimiter, the header and the preamble of an edge list from its first lines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bigcomm.errors import InputError
from bigcomm.io.options import ReadOptions
from bigcomm.io.text.fields import (
    BLANKS,
    Line,
    choose_delimiter,
    is_number,
    line_breaks,
    split_fields,
    usual_width,
)
from bigcomm.io.text.headers import are_known, header_row, is_full, is_numeric, may_be_words

# KONECT's first line gives the kind of graph and the meaning of the third column.
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+(\w+)\s*")
_KONECT_WEIGHTS = ("positive", "posweighted", "multiposweighted")
_KONECT_SIGNS = {"signed": "hostile", "multisigned": "hostile", "dynamic": "removed"}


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


def sniff(
    name: str, head: str, lines: list[Line], options: ReadOptions, expected: Sequence[str] = ()
) -> Dialect | None:
    """The dialect of a file that starts with `head`, cut into `lines`; None if it has no rows.

    A first row that holds one of the `expected` names is a header.
    """

    def place(line: Line) -> str:
        return f"{name}, line {line_breaks(head[: line.start].encode()) + 1}"

    plain = [line for line in lines if not line.marked]
    voters = plain or [line for line in lines if re.match(r"\s*[#%]\w\S*[,;|\t]\S", line.text)]
    if not voters:
        return None
    delimiter = options.delimiter or choose_delimiter([line.text for line in voters])
    rows = {line: split_fields(line.text, delimiter) for line in voters}
    body = [line for line in voters if any(rows[line])]
    if not body:
        return None
    width = usual_width([rows[line] for line in body])[0]
    if width < 2:
        raise InputError(
            f"{place(body[0])}: {body[0].text!r:.80} has one field, but an edge needs two; if "
            "another character separates them, name it with delimiter="
        )
    dialect = Dialect(delimiter, width, body[0].start)
    at = header_row([rows[line] for line in body], width, options, expected)
    data = body if at is None else body[at + 1 :]
    dialect.sample = [rows[line] for line in data]
    numeric = is_numeric(dialect.sample)
    dialect.marked_ids = not numeric or (at is not None and delimiter != BLANKS)
    if at is not None:
        _read_header(dialect, body[at], options, place)
    else:
        _read_preamble(dialect, lines, lines.index(body[0]), options, place)
    if delimiter == BLANKS and at is None:
        _read_further_fields(dialect)
    for line in body[: at or 0]:
        if is_full(rows[line], width):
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
    elif is_numeric(rows) and len(set(map(len, rows))) == 2:
        dialect.ragged, dialect.width = True, max(map(len, rows))


def _read_header(
    dialect: Dialect, line: Line, options: ReadOptions, place: Callable[[Line], str]
) -> None:
    names = split_fields(line.text, dialect.delimiter)
    # R's write.table leaves out the name of its first column, which holds row names.
    if len(names) == dialect.width - 1 and all(row[-1] for row in dialect.sample):
        names.insert(0, "")
    dialect.names, dialect.width, dialect.start = names, len(names), line.start + len(line.text)
    if not may_be_words(names, dialect.sample):
        dialect.repeated = line.text.encode()
    words = is_numeric(dialect.sample) and not re.search(r"\d", line.text)
    if len(names) == 2 and not (words or options.header or are_known(names, options)):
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
        if konect[2] in _KONECT_SIGNS and options.weight is None:
            raise InputError(
                f"{place(lines[0])}: in KONECT's {konect[2]} format, -1 in the third column marks "
                f"a {_KONECT_SIGNS[konect[2]]} edge; keep only the edges that should count, or "
                "pass weight=False to count every row"
            )
        dialect.two_id_spaces = konect[1] == "bip"
        dialect.weight = 2 if konect[2] in _KONECT_WEIGHTS and dialect.width > 2 else None
        dialect.ragged = True
        return
    comments = [line for line in lines[:first] if line.marked]
    for line in reversed(comments if options.header is not False else []):
        names = split_fields(line.text.lstrip("#% \t"), dialect.delimiter)
        if len(names) != dialect.width:
            names = line.text.lstrip("#% \t").replace(",", " ").split()
        if len(names) == dialect.width and (options.header or are_known(names, options)):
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
    elif options.header is None and not any(map(is_number, dialect.sample[0])):
        dialect.warnings.append(
            f"{place(lines[first])}: {lines[first].text!r:.80} is read as an edge; pass "
            "header=True if it names the columns, or header=False to silence this"
        )


def _has_edge_form(line: Line, dialect: Dialect) -> bool:
    spaced = line.text.lstrip().lstrip("#%").startswith(" ")
    return not spaced and len(split_fields(line.text, dialect.delimiter)) == dialect.width
