"""Edge weight between communities."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.jit import kernel


@kernel
def count_between(
    start: int,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    labels: Ints,
    heights: Floats,
    lower_only: bool,
    counts: Floats,
) -> None:
    """Add each entry's weight to counts[its row's label, its column's label].

    With `heights`, it is first multiplied by those of its row and its column.
    """
    for row in range(len(indptr) - 1):
        if labels[start + row] < 0:
            continue
        own = counts[labels[start + row]]
        limit = start + row if lower_only else len(labels)
        for entry in range(indptr[row], indptr[row + 1]):
            column = indices[np.uint64(entry)]
            if column >= limit:
                break
            weight = weights[np.uint64(entry)] if len(weights) else 1.0
            if len(heights):
                weight *= heights[start + row] * heights[np.uint32(column)]
            own[labels[np.uint32(column)]] += weight
