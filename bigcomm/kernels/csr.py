"""From coded edges to sorted CSR row blocks, and from row blocks to their sums and subgraphs."""

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.kernels.intrinsics import prefetch
from bigcomm.kernels.jit import kernel

AHEAD = 12  # entries between the prefetch of a place and the write to it


@kernel
def relabel(codes: Ints, lookup: Ints, out: Ints) -> None:
    for row in range(len(codes)):
        out[row] = lookup[np.uint32(codes[row])]


@kernel
def count_entries(source: Ints, target: Ints, both: bool, shift: int, counts: Ints) -> None:
    """Count each row block's entries. Loops have none."""
    for edge in range(len(source)):
        if source[edge] != target[edge]:
            counts[np.uint32(source[edge] >> shift)] += 1
            if both:
                counts[np.uint32(target[edge] >> shift)] += 1


@kernel
def scatter_entries(
    source: Ints,
    target: Ints,
    weights: Floats,
    both: bool,
    shift: int,
    cursors: Ints,
    rows: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    """Group the entries by row block; `rows` count from the start of their block."""
    mask = (1 << shift) - 1
    for edge in range(len(source)):
        row, column = source[edge], target[edge]
        if row == column:
            continue
        for _ in range(2 if both else 1):
            block = np.uint32(row >> shift)
            place = np.uint64(cursors[block])
            prefetch(columns, cursors[block] + 16)  # the line after this one
            cursors[block] += 1
            rows[place] = row & mask
            columns[place] = column
            if len(weights):
                values[place] = weights[edge]
            row, column = column, row


@kernel
def pack_entries(rows: Ints, columns: Ints, keys: Ints) -> None:
    for entry in range(len(keys)):
        keys[entry] = (np.int64(rows[entry]) << 32) | columns[entry]


@kernel(inline="always")
def _find_starts(keys: Ints, shift: int, mask: int, starts: Ints) -> None:
    for key in keys:
        starts[np.uint64((key >> shift) & mask)] += 1
    total = 0
    for digit in range(len(starts)):
        total, starts[digit] = total + starts[digit], total


@kernel(inline="always")
def _later_digit(keys: Ints, entry: int, shift: int, mask: int) -> np.uint64:
    return np.uint64((keys[np.uint64(min(entry + AHEAD, len(keys) - 1))] >> shift) & mask)


@kernel
def sort_by_digit(
    keys: Ints, values: Floats, shift: int, ends: Ints, sorted_keys: Ints, sorted_values: Floats
) -> None:
    """One stable counting sort. `ends` has a zero for each value of the digit."""
    mask = len(ends) - 1
    _find_starts(keys, shift, mask, ends)
    for entry in range(len(keys)):
        prefetch(sorted_keys, ends[_later_digit(keys, entry, shift, mask)])
        key = keys[entry]
        bucket = np.uint64((key >> shift) & mask)
        place = np.uint64(ends[bucket])
        ends[bucket] += 1
        sorted_keys[place] = key
        if len(values):
            sorted_values[place] = values[entry]


@kernel
def sort_by_row(keys: Ints, values: Floats, indptr: Ints, indices: Ints, weights: Floats) -> None:
    """The last counting sort, which gives CSR. `indptr` starts as zeros."""
    ends = indptr[1:]
    _find_starts(keys, 32, 0xFFFF, ends)
    for entry in range(len(keys)):
        prefetch(indices, ends[_later_digit(keys, entry, 32, 0xFFFF)])
        key = keys[entry]
        row = np.uint64(key >> 32)
        place = np.uint64(ends[row])
        ends[row] += 1
        indices[place] = key
        if len(values):
            weights[place] = values[entry]


@kernel
def finish_rows(indptr: Ints, indices: Ints, weights: Floats, moves: int) -> int:
    """Sort each row by insertion and count its repeats; -1 if that takes over `moves` moves."""
    repeats = 0
    for row in range(len(indptr) - 1):
        begin, highest = indptr[row], -1
        for entry in range(begin, indptr[row + 1]):
            column = indices[np.uint64(entry)]
            if column > highest:
                highest = column
                continue
            place, weight = entry, weights[entry] if len(weights) else 0.0
            while place > begin and indices[place - 1] > column:
                indices[place] = indices[place - 1]
                if len(weights):
                    weights[place] = weights[place - 1]
                place -= 1
            indices[place] = column
            if len(weights):
                weights[place] = weight
            repeats += place > begin and indices[place - 1] == column
            moves -= entry - place
            if moves < 0:
                return -1
    return repeats


@kernel
def drop_repeats(indptr: Ints, indices: Ints, firsts: Mask) -> int:
    """Keep, in place, the first of each row's equal columns, and mark those in `firsts`."""
    kept, begin = 0, 0
    for row in range(len(indptr) - 1):
        previous = -1
        for entry in range(begin, indptr[row + 1]):
            column = indices[np.uint64(entry)]
            indices[np.uint64(kept)] = column
            firsts[np.uint64(entry)] = column != previous
            kept += column != previous
            previous = column
        begin, indptr[row + 1] = indptr[row + 1], kept
    return kept


@kernel
def row_moments(indptr: Ints, weights: Floats, unit: float, square: bool, out: Floats) -> float:
    """Each row's sum of `unit` times its weights, or of the squares; return the least term."""
    least = np.inf
    for row in range(len(out)):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            term = weights[np.uint64(entry)] * unit
            term = term * term if square else term
            total, least = total + term, min(least, term)
        out[row] = total
    return least


@kernel
def take_subgraph(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    rows: Ints,
    position: Ints,
    new_indptr: Ints,
    new_indices: Ints,
    new_weights: Floats,
) -> int:
    """Keep `rows`, and in them the columns with a `position` of 0 or more."""
    kept = 0
    for new_row in range(len(rows)):
        row = rows[new_row]
        for entry in range(indptr[row], indptr[row + 1]):
            column = position[np.uint32(indices[np.uint64(entry)])]
            new_indices[np.uint64(kept)] = column
            if len(weights):
                new_weights[np.uint64(kept)] = weights[np.uint64(entry)]
            kept += column >= 0
        new_indptr[new_row + 1] = kept
    return kept
