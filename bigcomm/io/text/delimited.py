"""Reading a text file in blocks of whole rows, in parts that can run at the same time."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import pairwise
from typing import Any

import pyarrow as pa

from bigcomm.errors import InputError
from bigcomm.io.files import compression, open_bytes, open_seekable, reading
from bigcomm.io.limits import MAX_LINE_BYTES, line_too_long
from bigcomm.io.locations import File, overlapped
from bigcomm.io.options import ReadOptions
from bigcomm.io.text.blocks import BREAK, Parser, Rows, after_last_break, decoded
from bigcomm.io.text.dialect import sniff
from bigcomm.io.text.fields import Line, first_lines, line_breaks

# Smaller blocks lose time, as each pushes the table of ids out of the cache.
BLOCK_BYTES = 8 << 20
_PART_BYTES = 8 << 20
_MAX_PARTS = 1024
_HEAD_BYTES = 1 << 14

Piece = Callable[[], Iterator[Rows]]


class TextFile:
    """A text file whose first lines have been read; `dialect` is None if it holds no rows."""

    def __init__(self, file: File, options: ReadOptions, expected: Sequence[str] = ()) -> None:
        self.file, self.encoding, self.name = file, options.encoding, file.name
        with reading(file, "text"):
            stream = open_bytes(file, self.encoding, 4 * _HEAD_BYTES)
            try:
                self._head, self.text, lines = self._read_head(stream)
            finally:
                if file.size is not None:
                    stream.close()
        # A pipe cannot be opened again.
        self._pipe = stream if file.size is None else None
        if foreign := re.match(r'\W*%(MatrixMarket)|\W?\s*(?:\[\s*)?{\s*"', self.text):
            form, ending = ("Matrix Market", ".mtx") if foreign[1] else ("JSON", ".jsonl")
            raise InputError(f"{file} is {form}; pass a file that ends in {ending} or {ending}.gz")
        self.dialect = sniff(self.name, self.text, lines, options, expected)

    def _read_head(self, stream: Any) -> tuple[bytes, str, list[Line]]:
        head = b""
        while True:
            more = stream.read(min(max(_HEAD_BYTES, 3 * len(head)), BLOCK_BYTES + _HEAD_BYTES))
            head += more
            whole = head[: after_last_break(head)] if more else head + b"\n"
            if re.match(rb"[\r\n]*[^\r\n]*\0", head[:4096]):  # later on, an id may hold one
                raise InputError(
                    f"{self.name} is not {self.encoding} text: it holds NUL bytes; for UTF-16 pass "
                    "encoding='utf-16', and give a compressed or binary file its usual ending"
                )
            if len(head) - len(whole) > MAX_LINE_BYTES:
                raise line_too_long(self._place(head, len(whole)))
            text = decoded(whole, partial(self._place, head))
            lines, enough = first_lines(text)
            if enough or not more or len(whole) > 4 * MAX_LINE_BYTES:
                return head, text, lines

    def _place(self, head: bytes, offset: int) -> str:
        return f"{self.name}, line {_line_in(head, 1, offset)}"

    def estimated_rows(self) -> int | None:
        """The rows that the size of the file suggests."""
        if self.file.size is None:
            return None
        # Edge lists shrink to about a quarter.
        size = self.file.size * (4 if compression(self.file) else 1)
        return size * line_breaks(self._head) // max(len(self._head), 1)

    def pieces(self, positions: tuple[int, ...], integers: bool = False) -> list[Piece]:
        """Independent readers of the columns at `positions`, in the order of the file."""
        assert self.dialect is not None
        start = len(self.text[: self.dialect.start].encode())
        parser = Parser(self.name, self.dialect, positions, integers)
        if self._pipe is not None:
            return [partial(_read_stream, parser, self._pipe, self._head, start)]
        if compression(self.file) or self.encoding != "utf-8":
            return [partial(_read_whole, parser, self.file, self.encoding, start)]
        with reading(self.file, "text"):
            bounds = _row_bounds(self.file, start, self.dialect.delimiter)
        return [partial(_read_range, parser, self.file, *span) for span in pairwise(bounds)]


def _row_bounds(file: File, start: int, delimiter: str) -> list[int]:
    """Offsets that cut the file between rows.

    A line break may lie inside a quoted field. It does not if the text after it cannot be the
    rest of one, that is, if the next lone quote is not the end of a field.
    """
    size = file.size or 0
    step = max(_PART_BYTES, min(size // 16, 32 * _PART_BYTES), size // _MAX_PARTS)
    closes = re.compile(rb'(?:[^"]++|"")*+"([ \t\r\n]|%b)' % re.escape(delimiter.encode()))

    def bound(offset: int) -> int | None:
        for reach in (_HEAD_BYTES, MAX_LINE_BYTES):
            window = opened.read_at(reach, offset) + (b"\n" if offset + reach >= size else b"")
            found = BREAK.search(window)
            quote = window.find(b'"', found.end()) if found else -1
            if quote >= 0 and window[quote + 1 : quote + 2] not in (b'"', b""):
                break
        safe = found and (quote < 0 or not closes.match(window, quote))
        return min(offset + found.end(), size) if found and safe else None

    if not (offsets := range(start + step, size - step // 4, step)):
        return [start, size]
    with open_seekable(file) as opened:
        return [start, *filter(None, overlapped(bound, offsets)), size]


def _read_range(parser: Parser, file: File, start: int, stop: int) -> Iterator[Rows]:
    with reading(file, "text"), open_seekable(file) as opened:
        while start < stop:
            for reach in (BLOCK_BYTES, BLOCK_BYTES + MAX_LINE_BYTES):
                last = stop - start <= reach + reach // 4
                size = stop - start if last else reach
                if len(data := opened.read_at(size, start)) < size:
                    raise EOFError("it shrank while it was being read")
                rows, used = parser.parse(data, last, partial(_line_in_file, file, start))
                if used:
                    break
            yield rows
            start = stop if last else start + used


def _line_in_file(file: File, start: int, offset: int) -> int:
    """The line at `start + offset`; lines are counted only when an error needs one."""
    line = 1
    with reading(file, "text"), open_seekable(file) as opened:
        for at in range(0, start + offset, BLOCK_BYTES):
            size = min(start + offset - at, BLOCK_BYTES)
            line = _line_in(opened.read_at(size + 1, at), line, size)
    return line


def _read_whole(parser: Parser, file: File, encoding: str, start: int) -> Iterator[Rows]:
    with reading(file, "text"):
        stream = open_bytes(file, encoding)
        head = b""
        while len(head) <= start and (more := stream.read(start + 1)):
            head += more
    yield from _read_stream(parser, stream, head, start, ahead=pa.cpu_count() > 1)


def _read_stream(
    parser: Parser, stream: Any, head: bytes, start: int, ahead: bool = False
) -> Iterator[Rows]:
    line = _line_in(head, 1, start)
    data, last = head[start:], False
    blocks = _blocks(stream, ahead)
    with reading(parser.name, "text"), closing(stream), closing(blocks):
        while not last:
            more = next(blocks)
            data, last = data + more, not more
            rows, used = parser.parse(data, last, partial(_line_in, data, line))
            yield rows
            line, data = _line_in(data, line, used), data[used:]


def _blocks(stream: Any, ahead: bool) -> Generator[bytes, None, None]:
    """With `ahead`, a second thread decompresses the next block while this one is parsed."""
    read = partial(stream.read, -(-BLOCK_BYTES // 2))  # two are in use at a time
    with ThreadPoolExecutor(1) as pool:
        while not ahead:
            yield read()
        coming = pool.submit(read)
        while True:
            block, coming = coming.result(), pool.submit(read)
            yield block


def _line_in(data: bytes, first: int, offset: int) -> int:
    """The line at `offset` of bytes that start on line `first`."""
    split = data[max(offset - 1, 0) : offset + 1] == b"\r\n" and offset > 0
    return first + line_breaks(data, offset) - split
