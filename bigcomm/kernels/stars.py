"""Stars: each node together with those whose best-connected neighbour it is."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import agree
from bigcomm.kernels.jit import kernel


@kernel
def find_hubs(start: int, indptr: Ints, indices: Ints, counts: Ints, hubs: Ints) -> None:
    """Of each row and its neighbours, the one with most `counts`; the last among equals."""
    for row in range(len(indptr) - 1):
        best = (np.int64(counts[start + row]) << 32) + start + row
        for entry in range(indptr[row], indptr[row + 1]):
            column = np.uint32(indices[np.uint64(entry)])
            best = max(best, (np.int64(counts[column]) << 32) + np.int64(column))
        hubs[row] = best & 0xFFFFFFFF


@kernel
def weigh_inside(
    start: int, indptr: Ints, indices: Ints, weights: Floats, groups: Ints, inside: Floats
) -> None:
    """Each row's weight towards its own group."""
    for row in range(len(indptr) - 1):
        own, total = groups[start + row], 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            weight = weights[np.uint64(entry)] if len(weights) else 1.0
            total += weight * agree(groups[np.uint32(indices[np.uint64(entry)])], own)
        inside[row] = total
