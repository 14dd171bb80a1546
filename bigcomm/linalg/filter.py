"""A Chebyshev polynomial of the operator, applied to a block by the three-term recurrence."""

import math
from collections.abc import Callable

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.kernels.tall import surplus_growth
from bigcomm.linalg.subspace import Subspace

MAX_SWAMPING = 300.0  # how far other directions may outgrow a column's own in float32
MAX_GROWTH = 1e10  # its square is still a float32


def growth_rates(values: Floats, low: float, high: float) -> Floats:
    """How fast each value's direction grows under a filter over this interval."""
    return np.arccosh(np.maximum(np.abs(2 * values - low - high) / (high - low), 1 + 1e-9))


def log_growth(rate: float, degree: int) -> float:
    return math.log(math.cosh(min(rate * degree, 100)))


def apply_filter(
    space: Subspace,
    interval: tuple[float, float],
    degree: int,
    values: Floats,
    swamping: float,
    advance: Callable[[int], object],
    *,
    resumable: bool = False,
) -> int:
    """Apply the polynomial, stopping early if float32 could hold no more of its growth.

    Returns the degree reached. The recurrence runs in place in the two blocks. A `resumable` one
    leaves its last term but one in a third, and the next call, which must be over the same
    interval, goes on to higher degrees. That matters where growth is slow, as a fresh polynomial
    starts flat.
    """
    centre, radius = (interval[1] + interval[0]) / 2, (interval[1] - interval[0]) / 2
    rates = np.zeros(space.width)
    rates[: len(values)] = growth_rates(values, *interval)
    factors = 2 / radius, -2 * centre / radius, -1.0
    if space.earlier is None:
        space.mix(space.z, factors[0] / 2, space.x, factors[1] / 2)
    else:
        space.mix(space.z, factors[0], space.x, factors[1])
        space.mix(space.z, 1.0, space.earlier, -1.0)
    reached, before = 1, 1.0
    while reached < degree:
        squares = space.pencil.apply(space.z, space.x, space.run, *factors)
        space.x, space.z = space.z, space.x
        reached += 1
        advance(1)
        surplus, growth = surplus_growth(squares, space.n, rates, reached)
        if surplus**2 / before > swamping or growth > MAX_GROWTH:
            break
        before = surplus
    space.x, space.z = space.z, space.x
    space.refresh(keep_earlier=resumable)
    return reached


def separate_signs(space: Subspace, signs: Floats) -> None:
    """Add to each column its product times 1 / λ, which removes what it holds of -λ.

    A polynomial on a symmetric interval cannot tell the two apart. Noise has both at its edge, a
    bipartite graph has both throughout, and rounding in a long recurrence brings the mirror back.
    """
    space.mix(space.x, np.where(signs == 0, 1.0, 0.5), space.z, signs / 2)
    space.refresh()
