"""The options that say how a source is read."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from bigcomm.errors import ParameterError
from bigcomm.io.locations import check_filesystem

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
    bipartite: bool | None = None
    count_repeats: bool = False
    # It serves `previous` too, so it may come with a graph that is loaded already.
    filesystem: Any = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.columns is not None:
            object.__setattr__(self, "columns", _column_pair(self.columns))
        if not (isinstance(self.weight, bool | None) or _is_column(self.weight)):
            raise ParameterError(
                f"weight must be a column's name or position, or False, not {self.weight!r}"
            )
        for name in ("directed", "count_repeats"):
            if (value := getattr(self, name)) not in (True, False):
                raise ParameterError(f"{name} must be True or False, not {value!r}")
        for name in ("header", "bipartite"):
            if not isinstance(value := getattr(self, name), bool | None):
                raise ParameterError(f"{name} must be True, False or None, not {value!r}")
        if self.count_repeats:
            if not (self.weight is None or self.weight is False):
                raise ParameterError("count_repeats makes its own weights; leave out weight")
            object.__setattr__(self, "weight", False)
        check_filesystem(self.filesystem)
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
    if isinstance(text, str) and re.fullmatch(r"\\(t|[0-3][0-7]{2}|x[0-9a-fA-F]{2})", text):
        text = codecs.decode(text, "unicode_escape")  # a shell passes '\t' on as it is written
    if not (isinstance(text, str) and re.fullmatch(r'[ \t]|[^"\r\n\0 \t]+', text)):
        raise ParameterError(
            "delimiter must be a tab, ' ' for any run of blanks, or characters other than blanks "
            f"and quotes, not {text!r}"
        )
    return text
