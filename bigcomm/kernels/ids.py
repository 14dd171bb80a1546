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

AHEAD = 24
# A text slot holds the high bits of a hash above the position of a record.
POSITION = (1 << 40) - 1


@intrinsic  # type: ignore[untyped-decorator]
def _eight_bytes(typing_context: Any, data: Any, position: Any) -> Any:
    """The unaligned little-endian word at `data[position:position + 8]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.gep(array.data, [arguments[1]])
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.int64), generate


@kernel
def _word(data: Ints, start: int, stop: int) -> np.int64:
    """The first eight bytes of `data[start:stop]`, padded with zeros; never reads past the end."""
    safe = min(start, len(data) - 8)
    word = _eight_bytes(data, safe) >> np.uint64(8 * (start - safe))
    return np.int64(word & (~np.uint64(0) >> np.uint64(64 - 8 * min(stop - start, 8))))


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
        for start in range(offsets[i], stop, 8):
            value = _mix(value ^ _word(data, start, stop))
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
            entry = slots[near & mask]
            entry = (
                entry
                if (entry ^ near) <= POSITION and (entry ^ near) >= 0
                else (slots[(near + 1) & mask])
            )
            prefetch(records, entry & POSITION)
            prefetch(records, (entry & POSITION) + 3)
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
def plain_integers(offsets: Ints, data: Ints, values: Ints) -> bool:
    """Parse texts that are int64 values spelled as Python prints them; False if one is not."""
    for i in range(len(values)):
        start, stop = offsets[i], offsets[i + 1]
        negative = start < stop and data[start] == 45
        start += negative
        digits = stop - start
        if digits < 1 or digits > 19 or (data[start] == 48 and (digits > 1 or negative)):
            return False
        value = np.uint64(0)
        size = (digits - 1) % 8 + 1
        while start < stop:
            # Eight digits at once (Lemire, "Number parsing at a gigabyte per second").
            word = np.uint64(_word(data, start, stop) ^ 0x3030303030303030)
            word <<= np.uint64(64 - 8 * size)
            if (word | (word + np.uint64(0x7676767676767676))) & np.uint64(0x8080808080808080):
                return False
            word = (word * np.uint64(2561) >> np.uint64(8)) & np.uint64(0x00FF00FF00FF00FF)
            word = (word * np.uint64(6553601) >> np.uint64(16)) & np.uint64(0x0000FFFF0000FFFF)
            word = word * np.uint64(42949672960001) >> np.uint64(32)
            value = value * np.uint64(100_000_000) + word
            start += size
            size = 8
        if value > np.uint64(0x7FFFFFFFFFFFFFFF) + np.uint64(negative):
            return False
        values[i] = -np.int64(value) if negative else np.int64(value)
    return True
