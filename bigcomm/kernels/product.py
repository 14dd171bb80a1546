"""The product of a row block of the graph with a tall block."""

import math
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import add, load, multiply, prefetch, splat, store
from bigcomm.kernels.jit import kernel

AHEAD = 64  # entries between a prefetch and its use: about one memory latency
LINE = 16  # float32 values in a cache line
LONG_ROW = 256


@kernel(inline="always")
def _term(
    indices: Ints,
    weights: Floats,
    unit: float,
    entry: int,
    ahead: int,
    x: Floats,
    column: int,
    lanes: Any,
) -> Any:
    width = x.shape[1] if len(lanes) > LINE else len(lanes)  # a constant, where it can be
    if len(lanes) > 1:
        later = indices[np.uint64(entry + ahead)] * width + column
        for line in range(0, len(lanes), 64 // x.itemsize):
            prefetch(x, later + line)
    term = load(x, indices[np.uint64(entry)] * width + column, lanes)
    if len(weights):
        return multiply(term, splat(weights[np.uint64(entry)] * unit, lanes))
    return term


@kernel(inline="always")
def _gather(
    indices: Ints,
    weights: Floats,
    unit: float,
    entry: int,
    stop: int,
    x: Floats,
    column: int,
    lanes: Any,
) -> Any:
    """The weighted sum of the rows of `x` that these entries name, from `column` on."""
    total, ahead = splat(-0.0, lanes), min(AHEAD, len(indices) - stop)
    while entry + 4 <= stop:  # so that not every addition waits for the last
        part = splat(-0.0, lanes)
        for step in range(4):
            part = add(part, _term(indices, weights, unit, entry + step, ahead, x, column, lanes))
        total = add(total, part)
        entry += 4
    while entry < stop:
        total = add(total, _term(indices, weights, unit, entry, ahead, x, column, lanes))
        entry += 1
    return multiply(total, splat(1.0 if len(weights) else unit, lanes))


# Counting references to the arrays, in each inlined call, would take ten times the sum itself.
@kernel(_nrt=False)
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
    """out = a (unit A x + offset) / mass + b own + c out, and norms = mass' out².

    `lanes` has the type of `x`, and spans its width or 32 of its columns. Where `b` or `c` is zero
    its array is not read.
    """
    width = x.shape[1]
    for column in range(0, width, len(lanes)):
        squares = splat(0.0, lanes)
        for row in range(len(indptr) - 1):
            first, end = indptr[np.uint64(row)], indptr[np.uint64(row + 1)]
            total = load(offset, column, lanes)
            # A hub is summed in runs, or float32 would lose its later terms.
            while end - first > LONG_ROW:
                stop = first + max(LONG_ROW, int(math.sqrt(end - first)))
                total = add(total, _gather(indices, weights, unit, first, stop, x, column, lanes))
                first = stop
            total = add(total, _gather(indices, weights, unit, first, end, x, column, lanes))
            place, own_mass = row * width + column, mass[np.uint64(row)]
            value = multiply(total, splat(a / own_mass, lanes))
            if b != 0:
                value = add(value, multiply(load(own, place, lanes), splat(b, lanes)))
            if c != 0:
                value = add(value, multiply(load(out, place, lanes), splat(c, lanes)))
            store(out, place, value)
            squares = add(squares, multiply(multiply(value, splat(own_mass, lanes)), value))
        store(norms, column, squares)
