"""Passes over the rows of the solver's tall blocks."""

import math
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.kernels.intrinsics import accumulate, add, load, multiply, splat, store
from bigcomm.kernels.jit import kernel

TILE = 64  # rows that stay in the nearest cache
FAINTEST = 1e-30  # an entry that keeps its digits in a float32 result


@kernel
def fill_random(seed: int, mass: Floats, out: Floats) -> None:
    """Independent entries of mean 0 and variance 1 / mass."""
    state = np.uint64(seed)
    for row in range(out.shape[0]):
        scale = np.sqrt(np.float32(3 / 2**30) / mass[row])
        for half in range(0, out.shape[1], 2):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            column = np.uint64(half)
            out[row, column] = np.float32(np.int16(state >> np.uint64(48))) * scale
            out[row, column + np.uint64(1)] = np.float32(np.int16(state >> np.uint64(32))) * scale


@kernel
def scale_rows(x: Floats, factors: Floats, out: Floats) -> None:
    """Each row of `x` times its factor, as far as both arrays have columns."""
    for row in range(out.shape[0]):
        factor = factors[row]
        for column in range(min(x.shape[1], out.shape[1])):
            out[row, column] = x[row, column] * factor


@kernel
def mix_columns(out: Floats, own: Floats, other: Floats, others: Floats) -> None:
    """out = out * own + other * others, with one coefficient for each column."""
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] = out[row, column] * own[column] + other[row, column] * others[column]


@kernel
def surplus_growth(
    squares: Floats, n: int, rates: Floats, since: int, degree: int
) -> tuple[float, float]:
    """The most that a column has grown beyond what its own rate explains, and the most in all.

    The columns had unit length at the degree `since`.
    """
    surplus = growth = 1.0
    for column in range(len(squares)):
        length, rate = math.sqrt(squares[column] / n), rates[column]
        tails = (1 + math.exp(-2 * degree * rate)) / (1 + math.exp(-2 * since * rate))
        surplus = max(surplus, length * math.exp((since - degree) * rate) / tails)
        growth = max(growth, length)
    return surplus, growth


@kernel(inline="always")
def _add_multiples(sums: Any, factor: float, xs: Any, zs: Any, eight: Any) -> Any:
    factors = splat(factor, eight)
    return add(sums[0], multiply(factors, xs)), add(sums[1], multiply(factors, zs))


@kernel
def project(x: Floats, z: Floats, mass: Floats, eight: Any, out: Floats) -> None:
    """Add the upper triangles of x' M x and x' M z to out[0] and out[1].

    BLAS takes several times as long on this shape.
    """
    n, width = x.shape
    for first in range(0, n, TILE):
        for left in range(0, width, 4):
            for right in range(left - left % 8, width, 8):
                one = two = three = four = splat(0.0, eight), splat(0.0, eight)
                for row in range(first, min(first + TILE, n)):
                    place, index = row * width + right, np.uint64(row)
                    weight = splat(mass[index], eight)
                    xs = multiply(weight, load(x, place, eight))
                    zs = multiply(weight, load(z, place, eight))
                    one = _add_multiples(one, x[index, np.uint64(left)], xs, zs, eight)
                    two = _add_multiples(two, x[index, np.uint64(left + 1)], xs, zs, eight)
                    three = _add_multiples(three, x[index, np.uint64(left + 2)], xs, zs, eight)
                    four = _add_multiples(four, x[index, np.uint64(left + 3)], xs, zs, eight)
                place = left * width + right
                for with_x, with_z in (one, two, three, four):
                    accumulate(out, place, with_x)
                    accumulate(out, place + width * width, with_z)
                    place += width


@kernel
def equilibrate(pair: Floats, scales: Floats) -> None:
    """Complete `project`'s triangles, as if each column were scaled to length 1 by `scales`."""
    width = pair.shape[1]
    for column in range(width):
        scales[column, 0] = 1 / math.sqrt(max(pair[0, column, column], 1e-300))
    for matrix in range(2):
        for left in range(width):
            for right in range(left, width):
                value = pair[matrix, left, right] * scales[left, 0] * scales[right, 0]
                pair[matrix, left, right] = pair[matrix, right, left] = value


@kernel
def rotate(
    x: Floats, z: Floats, mass: Floats, turn: Floats, shifts: Floats, lanes: Any, work: Floats
) -> None:
    """Multiply x and z by `turn` in place.

    The first two rows of `work` take the squared M-norms of the new x and of z + shifts x. The
    others, in pairs, hold a few new rows, which share each part of `turn` while it is in cache.
    """
    (n, width), held = x.shape, len(work) // 2 - 1
    for first in range(0, n, held):
        count = min(held, n - first)
        for right in range(0, width, len(lanes)):
            for slot in range(count):
                row = np.uint64(first + slot)
                xs = zs = splat(0.0, lanes)
                for left in range(width):
                    factors = load(turn, left * width + right, lanes)
                    xs = add(xs, multiply(factors, splat(x[row, np.uint64(left)], lanes)))
                    zs = add(zs, multiply(factors, splat(z[row, np.uint64(left)], lanes)))
                weight = splat(mass[row], lanes)
                residual = add(zs, multiply(xs, load(shifts, right, lanes)))
                accumulate(work, right, multiply(multiply(weight, xs), xs))
                accumulate(work, width + right, multiply(multiply(weight, residual), residual))
                store(work, (2 * slot + 2) * width + right, xs)
                store(work, (2 * slot + 3) * width + right, zs)
        for slot in range(count):
            for right in range(0, width, len(lanes)):
                place = (first + slot) * width + right
                store(x, place, load(work, (2 * slot + 2) * width + right, lanes))
                store(z, place, load(work, (2 * slot + 3) * width + right, lanes))


@kernel
def row_errors(
    x: Floats, z: Floats, columns: Ints, values: Floats, gaps: Floats, ratios: bool, out: Floats
) -> None:
    """Each row's residuals z - λ x in these columns over their gaps, as a share of its divisor.

    That is its largest entry; or for `ratios` the first, unless the ratio is above 1.
    """
    for row in range(x.shape[0]):
        worst, divisor = 0.0, abs(np.float64(x[row, columns[0]]))
        for place, column in enumerate(columns):
            size = abs(np.float64(x[row, column]))
            error = abs(z[row, column] - values[place] * x[row, column])
            error /= gaps[place]
            if not ratios:
                divisor = max(divisor, size)
            elif size > divisor:
                error *= divisor / size
            worst = max(worst, error)
        out[row] = min(worst / divisor, 1.0) if divisor > FAINTEST else 1.0
