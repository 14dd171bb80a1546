"""The steps from rows of an edge table to CSR blocks, which every engine runs alike.

Batches are coded, split into bands of row blocks, and then each block is sorted on its own, in
cache. An input is dropped as soon as the next step has it, so the edges exist about once.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa

from bigcomm.arrays import Array, Floats, Ints, Mask
from bigcomm.engine.buffers import allocate, copied_together, trimmed
from bigcomm.engine.store import Block, Store
from bigcomm.engine.threads import row_blocks
from bigcomm.errors import InputError
from bigcomm.io.edges import Batch, EdgeSource
from bigcomm.io.ids.census import Census, list_nodes, review
from bigcomm.io.ids.coding import Coder, Tally, Vocabulary
from bigcomm.kernels import csr

Held = TypeVar("Held")

DIGIT_BITS = 11  # the counters and the write heads of a sorting pass stay in cache


@dataclass
class Built:
    """What an engine's build returns."""

    ids: pa.Array
    sides: pa.Array | None
    tally: Tally
    warnings: list[str]
    loops: int = 0
    stores: Sequence[Store] = ()  # the matrix, and its transpose if directed

    @classmethod
    def of(cls, census: Census, source: EdgeSource) -> "Built":
        """The nodes, before the edges are sorted."""
        warnings = review(census, source)
        return cls(*list_nodes(census, source.sides), census.tally, warnings)


@dataclass(frozen=True)
class Layout:
    """How rows fall into blocks, which depends on `n` alone, and blocks into bands."""

    n: int
    band_count: int

    @cached_property
    def shift(self) -> int:
        """The log of a block's rows: at most 16, so that a row's place fits 16 bits.

        Blocks are many enough to share among threads and small enough to sort in cache, but few
        enough, some hundreds, to be written to all at once.
        """
        return min(max(min((self.n // 64).bit_length(), 13), (self.n // 512).bit_length(), 11), 16)

    @cached_property
    def bounds(self) -> list[slice]:
        return row_blocks(self.n, 1 << self.shift)

    @cached_property
    def bands(self) -> list[range]:
        blocks = len(self.bounds)
        count = min(self.band_count, blocks)
        return [
            range(a * blocks // count, b * blocks // count) for a, b in pairwise(range(count + 1))
        ]


def code_batches(
    batches: Iterable[Batch], coder: Coder, counted: bool, keep: Callable[[Sequence[Array]], Held]
) -> tuple[list[Held], Vocabulary]:
    """Chunks of (source, target, weights) under provisional codes; `counted` rows weigh 1."""
    if counted:
        batches = (batch._replace(weights=np.ones(len(batch.source))) for batch in batches)
    chunks = [keep(coder.encode(batch)) for batch in batches]
    return chunks, coder.finish()


def split_chunk(
    chunk: Sequence[Array], lookups: tuple[Ints, Ints], layout: Layout, directed: bool
) -> tuple[list[list[Array]], int]:
    """A piece (offsets, rows, columns, weights) for each band, and the number of loops.

    A directed graph has twice the pieces: those of its transpose follow.
    """
    source, target = map(_relabelled, chunk[:2], lookups)
    pieces = _scatter(source, target, chunk[2], not directed, layout)
    if directed:
        pieces += _scatter(target, source, chunk[2], False, layout)
    return pieces, len(source) - sum(len(piece[1]) for piece in pieces) // 2


def _relabelled(codes: Ints, lookup: Ints) -> Ints:
    if not len(lookup):
        return codes
    positions = allocate(len(codes), np.int32)
    csr.relabel(codes, lookup, positions)
    return positions


def _scatter(
    source: Ints, target: Ints, weights: Floats, both: bool, layout: Layout
) -> list[list[Array]]:
    offsets = np.zeros(len(layout.bounds) + 1, np.int64)
    csr.count_entries(source, target, both, layout.shift, offsets[1:])
    offsets = offsets.cumsum()
    rows, columns = allocate(offsets[-1], np.uint16), allocate(offsets[-1], np.int32)
    values = allocate(offsets[-1] if len(weights) else 0, float)
    entries = (rows, columns, values)
    csr.scatter_entries(source, target, weights, both, layout.shift, offsets.copy(), *entries)
    if len(layout.bands) == 1:
        return [[offsets, *entries]]
    cuts = [offsets[band.start : band.stop + 1] for band in layout.bands]
    return [
        [cut - cut[0], *copied_together([part[cut[0] : cut[-1]] for part in entries])]
        for cut in cuts
    ]


def assemble_block(
    pieces: Sequence[Callable[[], Sequence[Array]]], place: int, rows: slice, layout: Layout
) -> Block:
    """The block at `place` in a band, from that band's pieces, with repeated entries merged.

    Rows are sorted, so the matrix does not depend on the order of the input.
    """
    bits = max((layout.n - 1).bit_length(), 1)
    keys, values = _collect(pieces, place)
    spare = allocate(len(keys), np.int64), allocate(len(values), float)
    indices = allocate(len(keys), np.int32)
    # The top digit mostly leaves a row all but sorted; not so where neighbours have close ids.
    for shifts in ([max(bits - DIGIT_BITS, 0)], range(0, bits, DIGIT_BITS)):
        for shift in shifts:
            ends = np.zeros(1 << min(DIGIT_BITS, bits - shift), np.int64)
            csr.sort_by_digit(keys, values, shift, ends, *spare)
            (keys, values), spare = spare, (keys, values)
        indptr = np.zeros(rows.stop - rows.start + 1, np.int64)
        csr.sort_by_row(keys, values, indptr, indices, spare[1])
        if (repeats := csr.finish_rows(indptr, indices, spare[1], 2 * len(keys))) >= 0:
            break
    block = Block(rows.start, indptr, indices, spare[1])
    return _merge_repeats(block) if repeats else block


def _collect(pieces: Sequence[Callable[[], Sequence[Array]]], place: int) -> tuple[Ints, Floats]:
    """A block's entries as keys, the row above the column, and their weights."""
    size, weighted = 0, False
    for piece in pieces:  # one at a time, since each may be mapped from disk
        offsets, *_, weights = piece()
        size, weighted = size + offsets[place + 1] - offsets[place], weighted or len(weights) > 0
    keys, values, filled = allocate(size, np.int64), allocate(size * weighted, float), 0
    for piece in pieces:
        offsets, rows, columns, weights = piece()
        cut = slice(offsets[place], offsets[place + 1])
        into = slice(filled, filled := filled + cut.stop - cut.start)
        csr.pack_entries(rows[cut], columns[cut], keys[into])
        values[into] = weights[cut]
    return keys, values


def _merge_repeats(block: Block) -> Block:
    firsts = allocate(len(block.indices), np.bool_)
    kept = csr.drop_repeats(block.indptr, block.indices, firsts)
    weights = _add_runs(block.weights, firsts) if len(block.weights) else block.weights
    return block._replace(indices=trimmed(block.indices, kept), weights=weights)


def _add_runs(values: Floats, firsts: Mask) -> Floats:
    starts = np.flatnonzero(firsts)
    # A sum of three or more terms depends on their order, so fix it, unless sums are exact.
    if values.max() > 2**53 // len(values) or (values != np.floor(values)).any():
        lengths = np.diff(starts, append=len(values))
        crowded = np.flatnonzero(np.repeat(lengths > 2, lengths))
        values[crowded] = values[crowded][np.lexsort((values[crowded], firsts[crowded].cumsum()))]
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(values, starts)
    if not np.isfinite(sums).all():
        raise InputError("the weights of a repeated edge add up to infinity; scale them down")
    return sums
