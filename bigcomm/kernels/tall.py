"""Passes over the rows of the solver's tall blocks."""

from typing import Any

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.kernels.intrinsics import accumulate, add, load, multiply, splat, store
from bigcomm.kernels.jit import kernel

TILE = 64  # rows that stay in the nearest cache


@kernel
def fill_random(seed: int, mass: Floats, out: Floats) -> None:
    """Independent entries of mean 0 and variance 1 / mass."""
    state = np.uint64(seed)
    for row in range(out.shape[0]):
        scale = np.float32(np.sqrt(3.0 / mass[row]) / 2.0**31)
        for column in range(out.shape[1]):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            out[row, column] = np.float32(np.int32(state >> np.uint64(32))) * scale


@kernel
def scale_rows(x: Floats, factors: Floats, out: Floats) -> None:
    """The leading columns of `x`, each row times its factor."""
    for row in range(out.shape[0]):
        factor = factors[row]
        for column in range(out.shape[1]):
            out[row, column] = x[row, column] * factor


@kernel
def mix_columns(out: Floats, own: Floats, other: Floats, others: Floats) -> None:
    """out = out * own + other * others, with one coefficient for each column."""
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] = out[row, column] * own[column] + other[row, column] * others[column]


@kernel
def project(x: Floats, z: Floats, mass: Floats, lanes: Any, out: Floats) -> None:
    """out[0] += x' M x and out[1] += x' M z. BLAS takes three times as long on this shape."""
    n, width = x.shape
    for first in range(0, n, TILE):
        for left in range(0, width, 2):
            for right in range(0, width, len(lanes)):
                xx = xz = next_xx = next_xz = splat(0.0, lanes)
                for row in range(first, min(first + TILE, n)):
                    place, index = row * width + right, np.uint64(row)
                    xs, zs = load(x, place, lanes), load(z, place, lanes)
                    own = splat(x[index, np.uint64(left)] * mass[index], lanes)
                    xx, xz = add(xx, multiply(own, xs)), add(xz, multiply(own, zs))
                    own = splat(x[index, np.uint64(left + 1)] * mass[index], lanes)
                    next_xx = add(next_xx, multiply(own, xs))
                    next_xz = add(next_xz, multiply(own, zs))
                place = left * width + right
                accumulate(out, place, xx)
                accumulate(out, place + width, next_xx)
                accumulate(out, place + width * width, xz)
                accumulate(out, place + width * width + width, next_xz)


@kernel
def rotate(
    x: Floats, z: Floats, mass: Floats, turn: Floats, shifts: Floats, lanes: Any, work: Floats
) -> None:
    """Multiply x and z by `turn` in place.

    `work` has four rows: the squared M-norms of the new x and of z + shifts x, and two spare.
    """
    n, width = x.shape
    for row in range(n):
        weight = splat(mass[row], lanes)
        for right in range(0, width, len(lanes)):
            xs = zs = splat(0.0, lanes)
            for left in range(width):
                factors = load(turn, left * width + right, lanes)
                xs = add(xs, multiply(factors, splat(x[row, left], lanes)))
                zs = add(zs, multiply(factors, splat(z[row, left], lanes)))
            residual = add(zs, multiply(xs, load(shifts, right, lanes)))
            accumulate(work, right, multiply(multiply(weight, xs), xs))
            accumulate(work, width + right, multiply(multiply(weight, residual), residual))
            store(work, 2 * width + right, xs)
            store(work, 3 * width + right, zs)
        for right in range(0, width, len(lanes)):
            store(x, row * width + right, load(work, 2 * width + right, lanes))
            store(z, row * width + right, load(work, 3 * width + right, lanes))
