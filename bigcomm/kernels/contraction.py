"""The edge weight inside communities, and the graph between them."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import prefetch, probe, table_bits
from bigcomm.kernels.jit import kernel

AHEAD = 24


@kernel
def take_crossing(
    start: int,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    rows: Ints,
    labels: Ints,
    ends: Ints,
    new_indices: Ints,
    new_weights: Floats,
) -> int:
    """The entries of `rows` that lead to another label, with that label for their column."""
    last, kept = np.uint64(max(len(indices), 1) - 1), np.uint64(0)
    for position in range(len(rows)):
        row = np.uint64(rows[position])
        own = labels[np.uint64(start) + row]
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + np.uint64(1)])):
            prefetch(labels, indices[min(entry + np.uint64(AHEAD), last)])
            label = new_indices[kept] = labels[np.uint32(indices[entry])]
            if len(weights):
                new_weights[kept] = weights[entry]
            kept += np.uint64(label != own)
        ends[position] = kept
    return int(kept)


@kernel
def add_rows(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    members: Ints,
    starts: Ints,
    most: Ints,
    new_indptr: Ints,
    new_indices: Ints,
    new_weights: Floats,
) -> None:
    """Add up each group's rows, which `members` lists from `starts`, into at `most` entries."""
    longest = 0
    for group in range(len(most)):
        longest = max(longest, most[group])
    keys = np.empty(1 << table_bits(longest), np.int32)
    sums, slots = np.empty(len(keys)), np.empty(longest + 1, np.uint32)
    for each in range(len(keys)):
        keys[each], sums[each] = -1, 0
    written, last = np.uint64(0), len(members) - 1
    for group in range(len(most)):
        bits, filled = table_bits(most[group]), np.uint64(0)
        for position in range(starts[group], starts[group + 1]):
            prefetch(indptr, members[np.uint64(min(position + AHEAD, last))])
            later = indptr[np.uint32(members[np.uint64(min(position + 6, last))])]
            prefetch(indices, later)
            prefetch(weights, later)
            row = np.uint32(members[np.uint64(position)])
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + np.uint32(1)])):
                slot = slots[filled] = probe(keys, indices[entry], bits)
                filled += np.uint64(np.uint32(keys[slot]) >> 31)
                keys[slot] = indices[entry]
                sums[slot] += weights[entry] if len(weights) else 1.0
        for at in range(filled):
            new_indices[written + at], new_weights[written + at] = keys[slots[at]], sums[slots[at]]
            keys[slots[at]], sums[slots[at]] = -1, 0.0
        written += filled
        new_indptr[group + 1] = written


@kernel
def list_members(groups: Ints, indptr: Ints, starts: Ints, lengths: Ints, members: Ints) -> None:
    """Sort the rows by group, and count each group's entries. The counts come in as zeros."""
    for row in range(len(groups)):
        starts[np.uint32(groups[row])] += 1
        lengths[np.uint32(groups[row])] += indptr[row + 1] - indptr[row]
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]
    for row in range(len(groups) - 1, -1, -1):
        starts[np.uint32(groups[row])] -= 1
        members[np.uint64(starts[np.uint32(groups[row])])] = row


@kernel
def weigh_inside(
    start: int, indptr: Ints, indices: Ints, weights: Floats, labels: Ints, inside: Floats
) -> None:
    """Each row's weight towards its own label."""
    for row in range(len(inside)):
        own, total, count = labels[start + row], 0.0, 0
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            same = labels[np.uint32(indices[entry])] == own
            if len(weights):
                total += weights[entry] * same
            else:
                count += same
        inside[row] = total + count
