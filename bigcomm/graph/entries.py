"""The steps from rows of an edge table to CSR blocks, which every engine runs alike.

Batches are coded, split into bands of row blocks, and then each block is sorted on its own, in
cache. An input is dropped as soon as the next step has it, so the edges exist about once.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.engine.store import Block, Store
from bigcomm.engine.threads import row_blocks
from bigcomm.errors import InputError
from bigcomm.io.ids import Coder, Vocabulary
from bigcomm.kernels import csr

Held = TypeVar("Held")

DIGIT_BITS = 11  # the counters and the write heads of a sorting pass stay in cache


@dataclass
class Built:
    """What an engine's build returns."""

    ids: pa.Array
    rows: int
    missing: int
    loops: int = 0
    stores: Sequence[Store] = field(
        default_factory=list
    )  # the matrix, and its transpose if directed


@dataclass(frozen=True)
class Layout:
    """How rows fall into blocks, which depends on `n` alone, and blocks into bands."""

    n: int
    band_count: int

    @property
    def shift(self) -> int:
        """About 64 blocks, each of 2^11 to 2^16 rows, so that a row's place fits 16 bits."""
        return min(max((self.n // 64).bit_length(), 11), 16)

    @property
    def bounds(self) -> list[slice]:
        return row_blocks(self.n, 1 << self.shift)

    @property
    def bands(self) -> list[range]:
        blocks = len(self.bounds)
        count = min(self.band_count, blocks)
        return [
            range(a * blocks // count, b * blocks // count) for a, b in pairwise(range(count + 1))
        ]


def code_parts(
    parts: Iterable[Callable[[], Iterable[Any]]], keep: Callable[[Sequence[Array]], Held]
) -> tuple[list[Held], Vocabulary]:
    """Read parts into chunks of (source, target, weights) under provisional codes."""
    coder = Coder()
    chunks = [keep(coder.encode(batch)) for part in parts for batch in part()]
    return chunks, coder.finish()


def split_chunk(
    chunk: Sequence[Array], lookup: Ints, layout: Layout, directed: bool
) -> tuple[list[list[Array]], int]:
    """A piece (offsets, rows, columns, weights) for each band, and the number of loops.

    A directed graph has twice the pieces: those of its transpose follow.
    """
    source, target = (_relabelled(codes, lookup) for codes in chunk[:2])
    pieces = _scatter(source, target, chunk[2], not directed, layout)
    if directed:
        pieces += _scatter(target, source, chunk[2], False, layout)
    return pieces, len(source) - sum(len(piece[1]) for piece in pieces) // 2


def _relabelled(codes: Ints, lookup: Ints) -> Ints:
    if not len(lookup):
        return codes
    positions = np.empty_like(codes)
    csr.relabel(codes, lookup, positions)
    return positions


def _scatter(
    source: Ints, target: Ints, weights: Floats, both: bool, layout: Layout
) -> list[list[Array]]:
    offsets = np.zeros(len(layout.bounds) + 1, np.int64)
    csr.count_entries(source, target, both, layout.shift, offsets[1:])
    np.cumsum(offsets, out=offsets)
    rows, columns = np.empty(offsets[-1], np.uint16), np.empty(offsets[-1], np.int32)
    values = np.empty(offsets[-1] if len(weights) else 0)
    entries = (rows, columns, values)
    csr.scatter_entries(source, target, weights, both, layout.shift, offsets.copy(), *entries)
    cuts = [offsets[band.start : band.stop + 1] for band in layout.bands]
    return [[cut - cut[0], *(array[cut[0] : cut[-1]].copy() for array in entries)] for cut in cuts]


def assemble_block(
    pieces: Sequence[Callable[[], Sequence[Array]]], place: int, rows: slice, layout: Layout
) -> Block:
    """The block at `place` in a band, from that band's pieces, with repeated entries merged.

    Rows are sorted, so the matrix does not depend on the order of the input.
    """
    keys, values = _collect(pieces, place)
    spare = np.empty_like(keys), np.empty_like(values)
    bits = max((layout.n - 1).bit_length(), 1)
    digit = -(-bits // -(-bits // DIGIT_BITS))
    for shift, size in [*((shift, digit) for shift in range(0, bits, digit)), (32, layout.shift)]:
        ends = np.zeros(1 << min(size, 32 - shift % 32), np.int64)
        csr.sort_by_digit(keys, values, shift, ends, *spare)
        (keys, values), spare = spare, (keys, values)
    indptr = np.zeros(rows.stop - rows.start + 1, np.int64)
    indices = spare[0].view(np.int32)
    kept = csr.merge_repeats(keys, ends, indptr, indices)
    if kept < len(values):
        values = _add_repeats(keys, values)
    return Block(rows.start, indptr, indices[:kept].copy(), values)


def _collect(pieces: Sequence[Callable[[], Sequence[Array]]], place: int) -> tuple[Ints, Floats]:
    keys, values = [np.empty(0, np.int64)], [np.empty(0)]
    for piece in pieces:
        offsets, rows, columns, weights = piece()
        cut = slice(offsets[place], offsets[place + 1])
        keys.append(np.empty(cut.stop - cut.start, np.int64))
        csr.pack_entries(rows[cut], columns[cut], keys[-1])
        values.append(weights[cut].copy())
    return np.concatenate(keys), np.concatenate(values)


def _add_repeats(keys: Ints, values: Floats) -> Floats:
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    lengths = np.diff(starts, append=len(keys))
    # A sum of three or more terms depends on their order, so fix the order.
    crowded = np.flatnonzero(np.repeat(lengths > 2, lengths))
    values[crowded] = values[crowded][np.lexsort((values[crowded], keys[crowded]))]
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(values, starts)
    if not np.isfinite(sums).all():
        raise InputError("the weights of a repeated edge add up to infinity; scale them down")
    return sums
