"""Single passes over per-node arrays, for which NumPy would make copies on the way."""

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.kernels.jit import kernel


@kernel
def number_kept(mask: Mask, positions: Ints) -> None:
    """Number the true places from 0; the others get -1."""
    kept = 0
    for node in range(len(positions)):
        kept += mask[node]
        positions[node] = kept * mask[node] - 1


@kernel
def count_labels(labels: Ints, counts: Ints) -> None:
    """Count the label -1 first."""
    for label in labels:
        counts[np.uint32(label + 1)] += 1


@kernel
def place_block(values: Floats, rows: Ints, columns: Ints, out: Floats) -> None:
    """out[ix_(rows, columns)] = values."""
    for row in range(len(rows)):
        for column in range(len(columns)):
            out[np.uint64(rows[row]), np.uint64(columns[column])] = values[row, column]
