"""Chebyshev-filtered block iteration (Zhou, Saad, Tiago and Chelikowsky, 2006).

A round applies a polynomial that is small on an interval of unwanted eigenvalues and grows fast
outside it, then takes Ritz pairs. The block sees repeated eigenvalues, needs no orthogonalisation
between products, and costs little more than one vector, as a row is one cache line.

What is wanted of the pairs is up to the caller: that they converge, or only that they show.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.linalg.filter import MAX_SWAMPING, apply_filter, growth_rates, separate_signs
from bigcomm.linalg.pairs import not_converged
from bigcomm.linalg.subspace import Subspace

MAX_PRODUCTS = 20_000
MAX_DEGREE = 1000


class Round(NamedTuple):
    interval: tuple[float, float]  # to damp
    degree: float
    signs: Floats | None = None  # for `separate_signs`, afterwards
    swamping: float = MAX_SWAMPING


def iterate(space: Subspace, rounds: Iterable[Round]) -> None:
    """Run the rounds. Each is asked for once the Ritz pairs of the last are in `space`."""
    with space.run.bar("eigenpairs", None, "products") as advance:
        for interval, needed, signs, swamping in rounds:
            if (done := spent(space)) >= MAX_PRODUCTS:
                raise not_converged("chebyshev", f"after {done} products")
            degree = max(2, math.ceil(min(needed, MAX_DEGREE)))
            reached = apply_filter(space, interval, degree, swamping, advance)
            space.filters.append((interval, reached))
            if signs is not None:
                separate_signs(space, signs)
            space.rayleigh_ritz()


def spent(space: Subspace) -> int:
    return sum(degree for _, degree in space.filters)


def growth(space: Subspace, value: float) -> float:
    """The log of how much the rounds so far have favoured an eigenvalue over their intervals."""
    phases = [degree * growth_rates(value, *interval) for interval, degree in space.filters]
    return float((np.logaddexp(phases, np.negative(phases)) - math.log(2)).sum())


def surfacing(space: Subspace, spare: int) -> float:
    """The `growth` after which `spare` random columns show any direction plainly.

    Together they hold the share spare / n of it.
    """
    return math.log(6 * math.sqrt(space.n / max(spare, 1)))


def degree_for(lacking: Floats | float, values: Floats | float, low: float, high: float) -> float:
    """The degree at which each of the values has grown by the exponential of what it lacks."""
    return float(np.max((lacking + math.log(2)) / growth_rates(values, low, high)))
