"""Reading the columns of delimited text, block by block, with Arrow's CSV parser."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.columns import one_chunk
from bigcomm.io.dialect import Dialect, first_lines, line_breaks, sniff
from bigcomm.io.files import compression, display_name, is_regular, open_bytes, reading
from bigcomm.io.limits import MAX_LINE_BYTES, line_too_long
from bigcomm.io.options import ReadOptions
from bigcomm.kernels import text as kernels

# Smaller blocks lose time, as each pushes the table of ids out of the cache.
BLOCK_BYTES = 8 << 20
_PART_BYTES = 8 << 20
_MAX_PARTS = 1024
_BREAK = re.compile(rb"[\r\n]")
_FAULTS = {
    kernels.OPEN_QUOTE: 'opens a quote that is never closed; write a " in a quoted field as ""',
    kernels.STRAY_QUOTE: "has a quote that is not closed at the end of its field; "
    'write a " in a quoted field as ""',
    kernels.FEW_FIELDS: "has too few fields; mend or remove it, or name another delimiter=",
    kernels.MANY_FIELDS: "has more fields than the rest; quote ids that hold the delimiter, or "
    "name another delimiter=",
}


class Rows(NamedTuple):
    """Columns of text (null where a field is empty), and the file and line of each row."""

    columns: list[pa.Array]
    place: Callable[[int], str]


Piece = Callable[[], Iterator[Rows]]


class TextFile:
    """A text file whose first lines have been read; `dialect` is None if it holds no rows."""

    def __init__(self, path: Path, options: ReadOptions, expected: Sequence[str] = ()) -> None:
        self.path, self.encoding, self.name = path, options.encoding, display_name(path)
        with reading(path, "text"):
            stream = open_bytes(path, self.encoding)
            try:
                self._head, self.text = self._read_head(stream)
            finally:
                if is_regular(path):
                    stream.close()
        # A pipe cannot be opened again.
        self._pipe = None if is_regular(path) else stream
        self.dialect = sniff(self.name, self.text, options, expected)

    def _read_head(self, stream: Any) -> tuple[bytes, str]:
        head = b""
        while True:
            more = stream.read(max(1 << 14, 3 * len(head)))
            head += more
            whole = head[: _after_last_break(head)] if more else head + b"\n"
            if b"\0" in head[:4096]:
                raise InputError(
                    f"{self.name} is not {self.encoding} text: it holds NUL bytes; for UTF-16 pass "
                    "encoding='utf-16', and give a compressed or binary file its usual ending"
                )
            if len(head) - len(whole) > MAX_LINE_BYTES:
                raise line_too_long(f"{self.name}, line {line_breaks(whole) + 1}")
            text = _decoded(whole, lambda at: f"{self.name}, line {line_breaks(head[:at]) + 1}")  # noqa: B023
            if not more or len(whole) > 4 * MAX_LINE_BYTES or first_lines(text)[1]:
                return head, text

    def estimated_rows(self) -> int | None:
        """The rows that the size of the file suggests."""
        if self._pipe is not None:
            return None
        # Edge lists shrink to about a quarter.
        size = self.path.stat().st_size * (4 if compression(self.path) else 1)
        return size * line_breaks(self._head) // max(len(self._head), 1)

    def pieces(self, positions: tuple[int, ...]) -> list[Piece]:
        """Independent readers of the columns at `positions`, in the order of the file."""
        assert self.dialect is not None
        start = len(self.text[: self.dialect.start].encode())
        parser = _Parser(self.name, self.dialect, positions)
        if self._pipe is not None:
            return [partial(_read_stream, parser, self._pipe, self._head, start)]
        if compression(self.path) or self.encoding != "utf-8":
            return [partial(_read_whole, parser, self.path, self.encoding, start)]
        with reading(self.path, "text"):
            bounds = _row_bounds(self.path, start, self.dialect.delimiter)
        spans = pairwise(bounds)
        return [partial(_read_range, parser, self.path, *span) for span in spans]


def _row_bounds(path: Path, start: int, delimiter: str) -> list[int]:
    """Offsets that cut the file between rows.

    A line break may lie inside a quoted field. It does not if the text after it cannot be the
    rest of one, that is, if the next lone quote is not the end of a field.
    """
    size = path.stat().st_size
    step = max(_PART_BYTES, size // _MAX_PARTS)
    closes = re.compile(rb'(?:[^"]++|"")*+"[ \t\r\n%b]' % re.escape(delimiter.encode()))
    bounds = [start]
    with path.open("rb") as file:
        for offset in range(start + step, size - step // 4, step):
            for reach in (1 << 14, MAX_LINE_BYTES):
                file.seek(offset)
                window = file.read(reach) + (b"\n" if offset + reach >= size else b"")
                found = _BREAK.search(window)
                quote = window.find(b'"', found.end()) if found else -1
                if quote >= 0 and window[quote + 1 : quote + 2] not in (b'"', b""):
                    break
            if found and (quote < 0 or not closes.match(window, quote)):
                bounds.append(min(offset + found.end(), size))
    return [*bounds, size]


def _read_range(parser: "_Parser", path: Path, start: int, stop: int) -> Iterator[Rows]:
    def line_at(offset: int) -> int:
        # Lines are counted only when an error needs one.
        with path.open("rb") as file:
            count = 1
            while left := offset - file.tell():
                data = file.read(min(left, BLOCK_BYTES))
                if not data:
                    break
                split = data.endswith(b"\r") and file.peek(1)[:1] == b"\n"
                count += line_breaks(data) - split
        return count

    with reading(path, "text"), path.open("rb") as file:
        while start < stop:
            for reach in (BLOCK_BYTES, BLOCK_BYTES + MAX_LINE_BYTES):
                file.seek(start)
                last = stop - start <= reach + reach // 4
                data = file.read(stop - start if last else reach)
                rows, used = parser.parse(data, last, lambda at, base=start: line_at(base + at))  # type: ignore[misc]
                if used:
                    break
            yield rows
            start = stop if last else start + used


def _read_whole(parser: "_Parser", path: Path, encoding: str, start: int) -> Iterator[Rows]:
    with reading(path, "text"):
        stream = open_bytes(path, encoding)
        head = b""
        while len(head) < start and (more := stream.read(start)):
            head += more
    yield from _read_stream(parser, stream, head, start)


def _read_stream(parser: "_Parser", stream: Any, head: bytes, start: int) -> Iterator[Rows]:
    line = line_breaks(head[: start + 1]) - line_breaks(head[start : start + 1]) + 1
    data, last = head[start:], False
    with reading(parser.name, "text"), closing(stream):
        while not last:
            more = stream.read(BLOCK_BYTES)
            data, last = data + more, not more
            rows, used = parser.parse(data, last, partial(_line_in, data, line))
            yield rows
            line, data = _line_in(data, line, used), data[used:]


def _line_in(data: bytes, first: int, offset: int) -> int:
    split = data[max(offset - 1, 0) : offset + 1] == b"\r\n" and offset > 0
    return first + line_breaks(data[:offset]) - split


def _after_last_break(data: bytes) -> int:
    """The end of the last whole line; a final CR may be half of a CRLF."""
    feed = data.rfind(b"\n")
    return max(feed, data.rfind(b"\r", feed + 1, -1)) + 1


def _without_line(data: bytes, line: bytes) -> bytes:
    """Blank out a line wherever it stands; single bytes are far quicker to rule out."""
    if not line or not all(byte in data for byte in set(line)) or line not in data:
        return data
    return re.sub(rb"(?<![^\r\n])%b(?=[\r\n])" % re.escape(line), b" " * len(line), data)


def _decoded(data: bytes, place: Callable[[int], str]) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{place(error.start)}: the byte 0x{data[error.start]:02x} is not UTF-8; name the "
            "file's encoding with encoding=, such as encoding='latin-1'"
        ) from None


@dataclass
class _Parser:
    """Turns blocks of bytes into columns."""

    name: str
    dialect: Dialect
    positions: tuple[int, ...]

    def parse(self, data: bytes, last: bool, line_at: Callable[[int], int]) -> tuple[Rows, int]:
        """The whole rows of `data` and the bytes they take; `line_at` numbers an offset's line."""

        def place(offset: int) -> str:
            return f"{self.name}, line {line_at(offset)}"

        size = len(data)
        if last and not data.endswith(b"\n"):
            data += b"\n"
        end = _after_last_break(data)
        if size - end > MAX_LINE_BYTES:
            raise line_too_long(place(end))
        if not data.isascii():
            _decoded(data[:end], place)
        data = _without_line(data, self.dialect.repeated)
        block = np.frombuffer(data, np.uint8, end)
        columns = self._parse_strict(block)
        if columns is None:
            status, end, tidy = self._tidy(block)
            unfinished = status == kernels.OPEN_QUOTE and not last and size - end <= MAX_LINE_BYTES
            if status != kernels.DONE and not unfinished:
                line = _BREAK.split(data[end : end + 200])[0].decode(errors="replace")
                raise InputError(f"{place(end)}: {line!r:.80} {_FAULTS[status]}")
            columns = self._columns(tidy, max(self.positions) + 1)
        return Rows(columns, lambda row: place(self._tidy(block, row)[1])), min(end, size)

    def _parse_strict(self, block: Any) -> list[pa.Array] | None:
        """The columns of a block that needs no tidying, as most blocks do not."""
        lines = kernels.strict_lines(block, ord(self.dialect.delimiter)) if len(block) else -1
        if lines < 0:
            return None
        try:
            columns = self._columns(block, self.dialect.width)
        except pa.ArrowInvalid:
            return None
        # Arrow lets a stray quote swallow lines silently.
        return columns if len(columns[0]) == lines else None

    def _tidy(self, block: Any, max_rows: int = -1) -> tuple[int, int, Any]:
        dialect, out = self.dialect, np.empty(len(block) + 1, np.uint8)
        width = len(block) if dialect.ragged else dialect.width
        form = ord(dialect.delimiter), max(self.positions) + 1, width, dialect.marked_ids
        status, end, written = kernels.tidy_rows(block, out, *form, max_rows)
        return status, end, out[:written]

    def _columns(self, block: Any, width: int) -> list[pa.Array]:
        from pyarrow import csv

        if not len(block):
            return [pa.nulls(0, pa.large_string()) for _ in self.positions]
        wanted = list(map(str, self.positions))
        # Types are stated: inference would merge 007 with 7 and read NA as null.
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(block)),
            csv.ReadOptions(
                use_threads=False, block_size=len(block), column_names=list(map(str, range(width)))
            ),
            csv.ParseOptions(delimiter=self.dialect.delimiter, newlines_in_values=True),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(wanted, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                include_columns=wanted,
            ),
        )
        return list(map(one_chunk, table.columns))
