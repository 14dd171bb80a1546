"""A step of a walk that stays inside the communities and does not turn back."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.jit import kernel

TAG = 0xFF  # the lowest bits of a float32 value hold those of its node's label


@kernel(fastmath={"reassoc", "contract"})
def walk_step(
    start: int,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    values: Ints,
    step: int,
    steps: Ints,
    factors: Floats,
    earlier: Ints,
) -> None:
    """earlier = factors[0] A values - factors[1] earlier, in the rows that have `steps` left.

    A holds the edges inside communities. One read gives a neighbour's value and its label; the few
    edges between communities whose labels end alike count too, which only adds noise.
    """
    for row in range(len(earlier)):
        if step >= steps[row]:
            continue
        tag, total = values[start + row] & TAG, np.float32(0)
        first, stop, scale = np.uint64(indptr[row]), np.uint64(indptr[row + 1]), factors[row, 0]
        for entry in range(first, stop):
            bits = values[np.uint32(indices[entry])]
            value = np.int32(bits * ((bits & TAG) == tag)).view(np.float32)
            total += value * np.float32(weights[entry] * scale) if len(weights) else value
        value = total * (1 if len(weights) else scale)
        value -= factors[row, 1] * np.int32(earlier[row]).view(np.float32)
        earlier[row] = (np.float32(value).view(np.int32) + TAG // 2) & ~TAG | tag
