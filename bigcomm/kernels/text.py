"""What Arrow's CSV parser lacks: comments, blanks, a check of quotes, and exact integers."""

from typing import Any

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.kernels.jit import kernel

DONE, OPEN_QUOTE, STRAY_QUOTE, FEW_FIELDS, MANY_FIELDS = range(5)
TAB, LINE_FEED, RETURN, SPACE, QUOTE, HASH, PERCENT, ZERO = b'\t\n\r "#%0'


@kernel
def strict_lines(data: Ints, delimiter: int) -> int:
    """The number of lines with text, or -1 if neighbouring bytes show a need for `tidy_rows`.

    There is no branch, so the loop runs on vectors.
    """
    separator = np.uint8(delimiter)
    first = data[0]
    faults = int(first in (SPACE, TAB, HASH, PERCENT))
    lines, quotes, closes, opens = 0, 0, 0, int(first == QUOTE)
    for start in range(0, len(data) - 1, 1 << 12):
        befores, afters = data[start:], data[start + 1 : start + 1 + (1 << 12)]
        fault = False
        # Narrow counters fit more lanes into a vector.
        zero: Any = np.int16(0)
        ended = quoted = closed = opened = zero
        for i in range(len(afters)):
            before, after = befores[i], afters[i]
            new_line = (before == LINE_FEED) | (before == RETURN)
            last = (after == LINE_FEED) | (after == RETURN)
            starts, ends = new_line | (before == separator), last | (after == separator)
            fault |= new_line & ((after == HASH) | (after == PERCENT))
            fault |= starts & ((after == SPACE) | ((after == TAB) & (separator != TAB)))
            fault |= ends & ((before == SPACE) | ((before == TAB) & (separator != TAB)))
            fault |= (separator == SPACE) & (after == TAB)
            ended = np.int16(ended + (last & ~new_line))
            quoted = np.int16(quoted + (before == QUOTE))
            closed = np.int16(closed + ((before == QUOTE) & ends))
            opened = np.int16(opened + ((after == QUOTE) & starts))
        faults += fault
        lines, quotes, closes, opens = (
            lines + ended,
            quotes + quoted,
            closes + closed,
            opens + opened,
        )
    return lines if faults == 0 and 2 * opens == 2 * closes == quotes else -1


@kernel
def integer_rows(
    data: Ints, delimiter: int, width: int, positions: tuple[int, int], first: Ints, second: Ints
) -> int:
    """Read two fields of rows that hold only plainly written natural numbers, and count the rows.

    At anything else it gives up with -1. `data` ends with a line break.
    """
    at, rows, one = np.uint64(0), 0, np.uint64(1)
    while at < len(data):
        if data[at] == LINE_FEED or data[at] == RETURN:
            at += one
            continue
        for field in range(width):
            start, value = at, 0
            while np.uint8(data[at] - ZERO) < 10:
                value, at = value * 10 + (data[at] - ZERO), at + one
            digits = at - start
            if digits == 0 or digits > 18 or (data[start] == ZERO and digits > 1):
                return -1
            ends = data[at] == LINE_FEED or data[at] == RETURN
            if not (ends if field + 1 == width else data[at] == delimiter):
                return -1
            at += one
            if field == positions[0]:
                first[np.uint64(rows)] = value
            elif field == positions[1]:
                second[np.uint64(rows)] = value
        rows += 1
    return rows


@kernel
def tidy_rows(
    data: Ints,
    out: Ints,
    delimiter: int,
    kept: int,
    width: int,
    marked_ids: bool,
    max_rows: int,
) -> tuple[int, int, int]:
    """Copy the first `kept` fields of each row to `out` as strict CSV.

    `data` ends with a line break. A space as the delimiter means any run of blanks. A row may
    have up to `width` fields, and empty ones after them. A line that starts with # or % is a
    comment, unless `marked_ids` is set and it has the form of an edge. Returns the status, the
    start of the row at which copying stopped (after `max_rows`, too), and the bytes written.
    """
    blank = TAB if delimiter != TAB else SPACE
    runs = delimiter == SPACE
    ending = TAB if runs else delimiter
    i = written = rows = 0
    while i < len(data):
        row, row_written = i, written
        while data[i] == SPACE or data[i] == blank:
            i += 1
        if data[i] == LINE_FEED or data[i] == RETURN:
            i += 1
            continue
        first = i
        marked = data[i] == HASH or data[i] == PERCENT
        after = i
        while marked and data[after] == data[i]:
            after += 1
        comment = marked and (not marked_ids or data[after] == SPACE)
        status, fields, filled = DONE, 0, 0
        while not comment:
            start = written
            if data[i] == QUOTE:
                while data[i] == QUOTE and status == DONE:
                    out[written] = QUOTE
                    i, written = i + 1, written + 1
                    while i < len(data) and data[i] != QUOTE:
                        out[written] = data[i]
                        i, written = i + 1, written + 1
                    if i == len(data):
                        return OPEN_QUOTE, row, row_written
                    out[written] = QUOTE
                    i, written = i + 1, written + 1
            else:
                byte = data[i]
                while byte != delimiter and byte != ending and byte != LINE_FEED and byte != RETURN:
                    out[written] = byte
                    i, written = i + 1, written + 1
                    byte = data[i]
                while written > start and (out[written - 1] == SPACE or out[written - 1] == blank):
                    written -= 1
            end = i
            while data[i] == SPACE or data[i] == blank:
                i += 1
            fields += 1
            if written > start:
                filled = fields
            if fields > kept:
                written = start
            else:
                out[written] = delimiter if fields < kept else LINE_FEED
                written += 1
            if data[i] == LINE_FEED or data[i] == RETURN:
                break
            if data[i] == delimiter:
                i += 1
                while data[i] == SPACE or data[i] == blank:
                    i += 1
            elif not runs or i == end:
                status = STRAY_QUOTE
                break
        if status == DONE and filled > 0 and (fields < kept or filled > width):
            status = FEW_FIELDS if fields < kept else MANY_FIELDS
        if comment or (marked and status != DONE):
            i, written = first, row_written
            while data[i] != LINE_FEED and data[i] != RETURN:
                i += 1
        elif status != DONE or (rows == max_rows and fields >= kept):
            return status, row, row_written
        elif fields < kept:
            written = row_written
        else:
            rows += 1
        i += 1
    return DONE, len(data), written
