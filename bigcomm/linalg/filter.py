"""A Chebyshev polynomial of the operator, applied to a block by the three-term recurrence."""

from collections.abc import Callable

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.kernels.tall import surplus_growth
from bigcomm.linalg.subspace import Subspace

MAX_SWAMPING = 300.0  # how far other directions may outgrow a column's own in float32
MAX_GROWTH = 1e10  # its square is still a float32


def growth_rates(values: Floats | float, low: float, high: float) -> Floats:
    """How fast each value's direction grows under a filter over this interval."""
    return np.arccosh(np.maximum(np.abs(2 * values - low - high) / (high - low), 1 + 1e-9))


def apply_filter(
    space: Subspace,
    interval: tuple[float, float],
    degree: int,
    swamping: float,
    advance: Callable[[int], object],
) -> int:
    """Apply the polynomial, and return the degree reached. The recurrence runs in the two blocks.

    Strong directions soon swamp the other columns. The columns are then made orthogonal again, in
    both terms alike, so that the recurrence goes on: a fresh polynomial would start flat. That
    needs Ritz values to say which are strong, so a first round ends there instead.
    """
    centre, radius = (interval[1] + interval[0]) / 2, (interval[1] - interval[0]) / 2
    rates = np.zeros(space.width)
    rates[: len(space.values)] = growth_rates(space.values, *interval)
    factors = 2 / radius, -2 * centre / radius, -1.0
    space.mix(space.z, factors[0] / 2, space.x, factors[1] / 2)
    reached, since, before = 1, 0, 1.0
    while reached < degree:
        squares = space.pencil.apply(space.z, space.x, space.run, *factors)
        space.x, space.z = space.z, space.x
        reached += 1
        advance(1)
        surplus, growth = surplus_growth(squares, space.n, rates, since, reached)
        swamped, before = surplus**2 / before > swamping or growth > MAX_GROWTH, surplus
        if swamped and reached < degree:
            if not (len(space.values) and space.orthonormalize_terms(np.argsort(-rates))):
                break
            since, before = reached, 1.0
    space.x, space.z = space.z, space.x
    space.refresh()
    return reached


def separate_signs(space: Subspace, signs: Floats) -> None:
    """Add to each column its product times 1 / λ, which removes what it holds of -λ.

    A polynomial on a symmetric interval cannot tell the two apart. Noise has both at its edge, a
    bipartite graph has both throughout, and rounding in a long recurrence brings the mirror back.
    """
    space.mix(space.x, np.where(signs == 0, 1.0, 0.5), space.z, signs / 2)
    space.refresh()
