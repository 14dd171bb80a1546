"""Passes over the rows of the solver's tall blocks."""

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.kernels.jit import kernel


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
def residual_rows(x: Floats, product: Floats, values: Floats, mass: Floats, sums: Floats) -> None:
    """Add each column's squared residual to `sums`."""
    for row in range(x.shape[0]):
        weight = mass[row]
        for column in range(x.shape[1]):
            residual = product[row, column] - values[column] * x[row, column]
            sums[column] += weight * residual * residual
