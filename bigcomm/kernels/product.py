"""The product of a row block of the graph with a tall block."""

import math
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import accumulate, add, load, multiply, prefetch, splat, store
from bigcomm.kernels.jit import kernel

AHEAD = 32  # entries between a prefetch and its use: about one memory latency
LINE = 16  # float32 values in a cache line
LONG_ROW = 256


@kernel
def block_product(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    unit: float,
    x: Floats,
    lanes: Any,
    offset: Floats,
    own: Floats,
    mass: Floats,
    a: float,
    b: float,
    c: float,
    out: Floats,
    norms: Floats,
) -> None:
    """out = a (unit A x + offset) / mass + b own + c out, and norms += mass' out².

    The width of `x` is a multiple of `len(lanes)`. Where `b` or `c` is zero its array is not read.
    """
    width = x.shape[1]
    last = len(indices) - 1
    for row in range(len(indptr) - 1):
        begin, end = indptr[row], indptr[row + 1]
        # A hub is summed in runs, or float32 would lose its later terms.
        run = LONG_ROW if end - begin <= LONG_ROW else int(math.sqrt(end - begin)) + 32
        for column in range(0, width, len(lanes)):
            total = load(offset, column, lanes)
            first = begin
            while first < end:
                stop = min(first + run, end)
                partial = splat(0.0, lanes)
                for entry in range(first, stop):
                    if len(lanes) > 1:
                        later = indices[np.uint64(min(entry + AHEAD, last))] * width + column
                        for line in range(0, len(lanes), LINE):
                            prefetch(x, later + line)
                    term = load(x, indices[np.uint64(entry)] * width + column, lanes)
                    if len(weights):
                        term = multiply(term, splat(weights[np.uint64(entry)] * unit, lanes))
                    partial = add(partial, term)
                total = add(total, multiply(partial, splat(1.0 if len(weights) else unit, lanes)))
                first = stop
            place = row * width + column
            value = multiply(total, splat(a / mass[row], lanes))
            if b != 0:
                value = add(value, multiply(load(own, place, lanes), splat(b, lanes)))
            if c != 0:
                value = add(value, multiply(load(out, place, lanes), splat(c, lanes)))
            store(out, place, value)
            accumulate(norms, column, multiply(multiply(value, splat(mass[row], lanes)), value))
