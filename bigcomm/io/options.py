"""The options that say how a source is read."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from bigcomm.errors import ParameterError

Column = str | int


@dataclass(frozen=True)
class ReadOptions:
    """How to read a source; docs/inputs.md gives the meaning of each option."""

    columns: Sequence[Column] | None = None
    weight: Column | bool | None = None
    directed: bool = False
    header: bool | None = None
    delimiter: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.columns is not None:
            object.__setattr__(self, "columns", _column_pair(self.columns))
        if not (isinstance(self.weight, bool | None) or _is_column(self.weight)):
            raise ParameterError(
                f"weight must be a column's name or position, or False, not {self.weight!r}"
            )
        if self.directed not in (True, False):
            raise ParameterError(f"directed must be True or False, not {self.directed!r}")
        if not (self.header is None or isinstance(self.header, bool)):
            raise ParameterError(f"header must be True, False or None, not {self.header!r}")
        if self.delimiter is not None:
            object.__setattr__(self, "delimiter", _delimiter(self.delimiter))
        try:
            "".encode(self.encoding)
            # A byte-order mark is skipped in any case.
            name = codecs.lookup(self.encoding).name.removesuffix("-sig")
            object.__setattr__(self, "encoding", name)
        except (LookupError, TypeError):
            raise ParameterError(f"encoding={self.encoding!r} is not a text encoding") from None


def _is_column(value: object) -> bool:
    if isinstance(value, Integral):
        return not isinstance(value, bool) and int(value) >= 0
    return isinstance(value, str)


def _column_pair(columns: Sequence[Column]) -> tuple[Column, ...]:
    pair = tuple(columns) if hasattr(columns, "__iter__") and not isinstance(columns, str) else ()
    if len(pair) != 2 or not all(map(_is_column, pair)) or pair[0] == pair[1]:
        raise ParameterError(
            "columns must be two different names or positions (from 0), "
            f"such as ('from', 'to') or (1, 2), not {columns!r}"
        )
    return pair


def _delimiter(text: str) -> str:
    # A shell passes '\t' on as two characters.
    text = "\t" if text == "\\t" else text
    if not (isinstance(text, str) and len(text) == 1 and text.isascii() and text not in '"\r\n\0'):
        raise ParameterError(
            f"delimiter must be one ASCII character (' ' means any run of blanks), not {text!r}"
        )
    return text
