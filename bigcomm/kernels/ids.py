"""Numbering ids in order of first sight: directly, or by open-addressing hash tables.

The table kernels stop when their table is full and return the position reached; the caller
makes room and calls again. Table sizes are powers of two.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bigcomm.arrays import Ints
from bigcomm.kernels.intrinsics import prefetch
from bigcomm.kernels.jit import kernel

AHEAD = 32
MINUS, ZERO = b"-0"
# A text slot holds the high bits of a hash above the position of a record.
POSITION = (1 << 40) - 1


@intrinsic  # type: ignore[untyped-decorator]
def _word(typing_context: Any, data: Any, start: Any, stop: Any) -> Any:
    """The first one to eight bytes of `data[start:stop]` as a little-endian, zero-padded word.

    Near the end of `data`, which has at least eight bytes, the load starts earlier instead.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def least(a: Any, b: Any) -> Any:
            return builder.select(builder.icmp_signed("<", a, b), a, b)

        word = ir.IntType(64)
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        start, stop = arguments[1:]
        safe = least(start, builder.sub(array.nitems, word(8)))
        address = builder.bitcast(builder.gep(array.data, [safe]), word.as_pointer())
        early = builder.mul(builder.sub(start, safe), word(8))
        unused = builder.mul(
            builder.sub(word(8), least(builder.sub(stop, start), word(8))), word(8)
        )
        value = builder.lshr(builder.load(address, align=1), early)
        return builder.and_(value, builder.lshr(word(-1), unused))

    return types.int64(data, types.int64, types.int64), generate


@kernel
def _mix(value: Any) -> Any:
    """A bijection of 64-bit words in which every input bit moves every output bit."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(bits ^ (bits >> np.uint64(32)))


@kernel
def code_dense(ids: Ints, seen: Ints, codes: Ints) -> int:
    """Use each id as its code and mark it; stops at the first id outside `seen`."""
    size = np.uint64(len(seen))
    for i in range(len(ids)):
        value = np.uint64(ids[i])
        if value >= size:
            return i
        seen[value] = 1
        codes[i] = value
    return len(ids)


@kernel
def code_integers(
    ids: Ints, slots: Ints, count: int, capacity: int, codes: Ints
) -> tuple[int, int]:
    """Code ids by `slots`, which holds pairs (id, code + 1). Returns (position, count)."""
    mask = len(slots) - 2
    for i in range(len(ids)):
        if i + AHEAD < len(ids):
            prefetch(slots, _mix(ids[i + AHEAD]) & mask)
        slot = _mix(ids[i]) & mask
        while slots[slot + 1] != 0 and slots[slot] != ids[i]:
            slot = (slot + 2) & mask
        if slots[slot + 1] == 0:
            if count == capacity:
                return i, count
            count += 1
            slots[slot] = ids[i]
            slots[slot + 1] = count
        codes[i] = slots[slot + 1] - 1
    return len(ids), count


@kernel
def hash_texts(offsets: Ints, data: Ints, hashes: Ints) -> None:
    """Hash each text, eight bytes at a time."""
    for i in range(len(hashes)):
        stop = offsets[i + 1]
        value = (stop - offsets[i]) << 56
        start = offsets[i]
        while start < stop:
            value = _mix(value ^ _word(data, start, stop))
            start += 8
        hashes[i] = value


@kernel
def code_texts(
    offsets: Ints,
    data: Ints,
    hashes: Ints,
    slots: Ints,
    records: Ints,
    used: int,
    count: int,
    capacity: int,
    codes: Ints,
) -> tuple[int, int, int]:
    """Code texts; an empty one gets -1. Returns (position, words used, count).

    A record is one word (length << 32 | code) and then the padded text, so a look-up reads two
    cache lines, and each is fetched ahead. Word 0 is unused: an empty slot points at it.
    """
    mask = len(slots) - 1
    for i in range(len(hashes)):
        if i + 2 * AHEAD < len(hashes):
            prefetch(slots, hashes[i + 2 * AHEAD] & mask)
            near = hashes[i + AHEAD]
            # Most texts are in their own slot or the next; choosing by arithmetic spares a branch.
            displaced = (slots[near & mask] ^ near) & ~POSITION != 0
            record = slots[(near + displaced) & mask] & POSITION
            prefetch(records, record)
            prefetch(records, record + 2)
        start, stop = offsets[i], offsets[i + 1]
        length = stop - start
        if length == 0:
            codes[i] = -1
            continue
        words = (length + 7) >> 3
        tag = hashes[i] & ~POSITION
        slot = hashes[i] & mask
        while slots[slot] != 0:
            record = slots[slot] & POSITION
            if slots[slot] & ~POSITION == tag and records[record] >> 32 == length:
                difference = 0
                for j in range(words):
                    difference |= records[record + 1 + j] ^ _word(data, start + 8 * j, stop)
                if difference == 0:
                    break
            slot = (slot + 1) & mask
        if slots[slot] == 0:
            if count == capacity or used + 1 + words > len(records):
                return i, used, count
            slots[slot] = tag | used
            records[used] = length << 32 | count
            for j in range(words):
                records[used + 1 + j] = _word(data, start + 8 * j, stop)
            used += 1 + words
            count += 1
        codes[i] = records[slots[slot] & POSITION] & 0xFFFFFFFF
    return len(hashes), used, count


@kernel
def unpack_texts(records: Ints, record_bytes: Ints, offsets: Ints, data: Ints) -> None:
    """Lay the texts of `records` end to end, in the order of their codes."""
    record = 1
    for i in range(len(offsets) - 1):
        length = records[record] >> 32
        for j in range(length):
            data[offsets[i] + j] = record_bytes[8 * record + 8 + j]
        offsets[i + 1] = offsets[i] + length
        record += 1 + ((length + 7) >> 3)


@kernel
def words_after(offsets: Ints, data: Ints, skip: int, words: Ints) -> None:
    """The eight bytes that follow the first `skip` of each text."""
    for i in range(len(words)):
        start = offsets[i] + skip
        words[i] = _word(data, start, offsets[i + 1]) if start < offsets[i + 1] else 0


@kernel
def _digits(word: int, count: int) -> Any:
    """The value of the first one to eight characters, or 2^63 if one is not a digit.

    All are converted at once (Lemire, "Number parsing at a gigabyte per second").
    """
    value = np.uint64(word ^ 0x3030303030303030) << np.uint64(64 - 8 * count)
    others = (value | (value + np.uint64(0x7676767676767676))) & np.uint64(0x8080808080808080)
    value = (value * np.uint64(2561) >> np.uint64(8)) & np.uint64(0x00FF00FF00FF00FF)
    value = (value * np.uint64(6553601) >> np.uint64(16)) & np.uint64(0x0000FFFF0000FFFF)
    return value * np.uint64(42949672960001) >> np.uint64(32) | np.uint64(others != 0) << np.uint64(
        63
    )


@kernel
def plain_integers(offsets: Ints, data: Ints, values: Ints) -> bool:
    """Parse texts that are int64 values spelled as Python prints them; False if one is not."""
    for i in range(len(values)):
        start, stop = offsets[i], offsets[np.uint64(i + 1)]
        # The usual id, short and without a sign or a zero in front, takes half the instructions.
        if 0 < stop - start <= 8 and start + 8 <= len(data):
            word = _word(data, start, start + 8)
            value = _digits(word, stop - start)
            if np.int64(value) >= 0 and word & 255 != ZERO:
                values[i] = value
                continue
        negative = start < stop and data[np.uint64(start)] == MINUS
        start += negative
        count = stop - start
        if count < 1 or count > 19:
            return False
        word, size = _word(data, start, stop), ((count - 1) & 7) + 1
        value = marks = _digits(word, size)
        if count > 8:
            group = _digits(_word(data, start + size, stop), 8)
            value, marks = value * np.uint64(10**8) + group, marks | group
        if count > 16:
            group = _digits(_word(data, start + size + 8, stop), 8)
            value, marks = value * np.uint64(10**8) + group, marks | group
        padded = (word & 255 == ZERO) & ((count > 1) | negative)
        if padded | (np.int64(marks) < 0) | (value > np.uint64(2**63 - 1) + np.uint64(negative)):
            return False
        values[i] = -np.int64(value) if negative else np.int64(value)
    return True
