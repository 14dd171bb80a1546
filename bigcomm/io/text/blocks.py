"""Turning a block of delimited text into columns, with Arrow's CSV parser."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bigcomm.engine.buffers import allocate
from bigcomm.errors import InputError
from bigcomm.io.columns import as_arrow, one_chunk
from bigcomm.io.limits import MAX_LINE_BYTES, line_too_long
from bigcomm.io.text.dialect import Dialect
from bigcomm.io.text.fields import NULL, SHEET_ERROR
from bigcomm.kernels import text as kernels

BREAK = re.compile(rb"[\r\n]")
# The parsers take one byte, so a longer delimiter becomes this one, padded with blanks.
_STAND_IN = "\x1f"
_FAULTS = {
    kernels.OPEN_QUOTE: 'opens a quote that is never closed; write a " in a quoted field as ""',
    kernels.STRAY_QUOTE: "has a quote that is not closed at the end of its field; "
    'write a " in a quoted field as ""',
    kernels.FEW_FIELDS: "has too few fields; mend or remove it, or name another delimiter=",
    kernels.MANY_FIELDS: "has more fields than the rest; quote ids that hold the delimiter, or "
    "name another delimiter=",
}


class Rows(NamedTuple):
    """Columns of integers or of text (null where empty), and the file and line of each row."""

    columns: list[pa.Array]
    place: Callable[[int], str]


def after_last_break(data: bytes) -> int:
    """The end of the last whole line; a final CR may be half of a CRLF."""
    feed = data.rfind(b"\n")
    return max(feed, data.rfind(b"\r", feed + 1, -1)) + 1


def _without_line(data: bytes, line: bytes) -> bytes:
    """Blank out a line wherever it stands; single bytes are far quicker to rule out."""
    if not line or not all(byte in data for byte in set(line)) or line not in data:
        return data
    return re.sub(rb"(?<![^\r\n])%b(?=[\r\n])" % re.escape(line), b" " * len(line), data)


def decoded(data: bytes, place: Callable[[int], str]) -> str:
    """The text of UTF-8 bytes; `place` names the line at an offset."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{place(error.start)}: the byte 0x{data[error.start]:02x} is not UTF-8; name the "
            "file's encoding with encoding=, such as encoding='latin-1'"
        ) from None


@dataclass
class Parser:
    """Turns blocks of bytes into columns."""

    name: str
    dialect: Dialect
    positions: tuple[int, ...]
    integers: bool  # two columns of plain integers may come as int64

    def parse(self, data: bytes, last: bool, line_at: Callable[[int], int]) -> tuple[Rows, int]:
        """The whole rows of `data` and the bytes they take; `line_at` numbers an offset's line."""

        def place(offset: int) -> str:
            return f"{self.name}, line {line_at(offset)}"

        size = len(data)
        if last and not data.endswith(b"\n"):
            data += b"\n"
        end = after_last_break(data)
        if size - end > MAX_LINE_BYTES:
            raise line_too_long(place(end))
        if not data.isascii():
            decoded(data[:end], place)
        data = _without_line(data, self.dialect.repeated)
        if self._delimiter != self.dialect.delimiter:
            data = data.replace(self.dialect.delimiter.encode(), self._padded.encode())
        block = np.frombuffer(data, np.uint8, end)
        columns = self._parse_integers(block) or self._parse_strict(data, block)
        if columns is None:
            status, end, tidy = self._tidy(block)
            unfinished = status == kernels.OPEN_QUOTE and not last and size - end <= MAX_LINE_BYTES
            if status != kernels.DONE and not unfinished:
                line = BREAK.split(data[end : end + 200])[0].decode(errors="replace")
                raise InputError(f"{place(end)}: {line!r:.80} {_FAULTS[status]}")
            columns = self._columns(tidy, max(self.positions) + 1, data)
        return Rows(columns, partial(self._place, data, len(block), line_at)), min(end, size)

    @property
    def _delimiter(self) -> str:
        return self.dialect.delimiter if len(self._padded) == 1 else _STAND_IN

    @property
    def _padded(self) -> str:
        return _STAND_IN.ljust(len(self.dialect.delimiter.encode()))

    def _place(self, data: bytes, size: int, line_at: Callable[[int], int], row: int) -> str:
        offset = self._tidy(np.frombuffer(data, np.uint8, size), row)[1]
        return f"{self.name}, line {line_at(offset)}"

    def _parse_integers(self, block: Any) -> list[pa.Array] | None:
        """The usual large edge list, at several times the speed of reading its ids as text."""
        if not self.integers or not len(block):
            return None
        columns = [allocate(len(block) // (2 * self.dialect.width) + 1, np.int64) for _ in range(2)]
        form = ord(self._delimiter), self.dialect.width, (self.positions[0], self.positions[1])
        rows = kernels.integer_rows(block, *form, *columns)
        return None if rows < 0 else [as_arrow(column[:rows]) for column in columns]

    def _parse_strict(self, data: bytes, block: Any) -> list[pa.Array] | None:
        """The columns of a block that needs no tidying, as most blocks do not."""
        delimiter = ord(self._delimiter)
        bare = not any(byte in data for byte in b'"#% \t' if byte != delimiter or byte == ord(" "))
        lines = 0 if bare or not len(block) else kernels.strict_lines(block, delimiter)
        if lines < 0:
            return None
        try:
            columns = self._columns(block, self.dialect.width, data)
        except pa.ArrowInvalid:
            return None
        # Arrow lets a stray quote swallow lines silently.
        return columns if bare or len(columns[0]) == lines else None

    def _tidy(self, block: Any, max_rows: int = -1) -> tuple[int, int, Any]:
        dialect, out = self.dialect, np.empty(len(block) + 1, np.uint8)
        width = len(block) if dialect.ragged else dialect.width
        marked_ids = dialect.marked_ids or re.search(SHEET_ERROR.encode(), block) is not None
        form = ord(self._delimiter), max(self.positions) + 1, width, marked_ids
        status, end, written = kernels.tidy_rows(block, out, *form, max_rows)
        return status, end, out[:written]

    def _columns(self, block: Any, width: int, data: bytes) -> list[pa.Array]:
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
            csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=True),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(wanted, pa.large_string()),
                null_values=["", NULL],
                strings_can_be_null=True,
                quoted_strings_can_be_null=b"\\" not in data or f'"{NULL}"'.encode() not in data,
                include_columns=wanted,
            ),
        )
        columns = list(map(one_chunk, table.columns))
        if self._delimiter == self.dialect.delimiter or b'"' not in data:
            return columns
        from pyarrow.compute import replace_substring

        return [replace_substring(each, self._padded, self.dialect.delimiter) for each in columns]
