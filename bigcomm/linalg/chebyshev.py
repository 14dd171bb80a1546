"""Chebyshev-filtered block iteration (Zhou, Saad, Tiago and Chelikowsky, 2006).

A round applies a polynomial that is small on an interval of unwanted eigenvalues and grows fast
outside it, then takes Ritz pairs. The block sees repeated eigenvalues, needs no orthogonalisation
between products, and costs little more than one vector, as a row is one cache line.
"""

import math

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.linalg.filter import (
    MAX_SWAMPING,
    apply_filter,
    growth_rates,
    log_growth,
    separate_signs,
)
from bigcomm.linalg.operators import Pencil
from bigcomm.linalg.pairs import Eigenpairs, Request, not_converged
from bigcomm.linalg.subspace import SOUND, Subspace
from bigcomm.linalg.tall import block_width

MAX_PRODUCTS = 20_000
# On a small graph single nodes show in the result, so more digits are taken while they come cheap.
POLISH_NODES, POLISH_PRODUCTS = 20_000, 24
CROWDED = 48  # products after which the wanted values are taken to lie among near ties


def solver_width(count: int) -> int:
    """Spare columns widen the gap that sets the rate of convergence."""
    return block_width(count + max(3, count // 8))


def chebyshev(pencil: Pencil, request: Request, run: Run) -> Eigenpairs:
    space = Subspace(pencil, solver_width(request.count), request.start, run)
    low, high = pencil.bulk
    # After a good start the spare columns lag, and are late to show how far the noise reaches.
    bulk = low, max(high, request.start.noise if request.start else 0.0)
    known = 0 if request.start is None else request.start.columns
    # A good start converges before the random columns could show what it lacks.
    partial = request.start is not None and request.start.partial
    due = space.surfacing(space.width - known) if partial else 0.0
    values: Floats = np.zeros(0)
    degree, spent = 2 if partial or known >= request.count else 12, 0
    signs: Floats | None = None
    swamping = min(MAX_SWAMPING, 10 / request.tolerances.min())
    with run.bar("eigenpairs", None, "products") as advance:
        while spent < MAX_PRODUCTS:
            reached = apply_filter(space, (low, high), degree, values, swamping, advance)
            spent += reached
            if signs is not None:
                separate_signs(space, signs)
            values, residuals = space.rayleigh_ritz()
            order = request.order(values, residuals)
            wanted = order[: request.count]
            if len(wanted) < request.count:  # rank was lost: filter more gently
                low, high, degree, signs = 2 * low, 2 * high, 2, None
                continue
            polish = space.n < POLISH_NODES and spent < POLISH_PRODUCTS
            excess = residuals[wanted] / request.allowed(values[order], polish)
            sizes = request.sizes(values, residuals)
            if due > 0:
                due -= log_growth(growth_rates(sizes[wanted], low, high)[known - 1], reached)
            if due <= 0 and excess.max() <= 1 and space.defects[wanted].max() < SOUND:
                errors = residuals[wanted] / values[order[0]]
                return Eigenpairs(values[wanted], space.vectors(wanted), errors, "chebyshev")
            low, high = _unwanted(bulk, request, values[order], residuals[order], low)
            lacking = np.log(np.maximum(excess, 0.5))
            if due > 0:
                lacking[known - 1] = max(lacking[known - 1], due)
            needed = ((lacking + math.log(2)) / growth_rates(sizes[wanted], low, high)).max()
            # The interval is only as good as the Ritz values, so early rounds stay short.
            degree = max(2, min(math.ceil(needed), max(12, spent // 2), 200))
            swamping = MAX_SWAMPING
            if not request.positive and spent > 16:
                # In a crowd of near ties, spare columns would hand their mirrors to the wanted.
                crowd = (spent > CROWDED) & (np.abs(values) > 0.9 * sizes)
                chosen = np.union1d(wanted, np.flatnonzero(crowd))
                signs = np.zeros(space.width)
                signs[chosen] = np.copysign(1, values[chosen]) / np.maximum(sizes[chosen], high)
    raise not_converged("chebyshev", f"after {spent} products")


def _unwanted(
    bulk: tuple[float, float], request: Request, values: Floats, residuals: Floats, low: float
) -> tuple[float, float]:
    """The interval to damp next, from ordered Ritz pairs. It ends below every wanted value."""
    sizes = request.sizes(values, residuals)
    last, floor = np.isfinite(request.tolerances).sum() - 1, 1e-4 * abs(values[0])
    high = sizes[sizes > 0].min(initial=sizes.max())
    if len(sizes) > last + 1 and sizes[last + 1] <= 0:  # no spare column shows the upper edge
        high = min(high, bulk[1])
    if high < bulk[1] < 0.8 * sizes[last]:
        high = bulk[1]
    # Without this margin, a cluster wider than the block would sit on the interval's end.
    margin = max(residuals[last] / 4, request.allowed(values)[last])
    high = min(high, sizes[last] - margin)
    if not request.positive:
        return -max(high, floor), max(high, floor)
    if bulk[0] < 0:
        low = min(low, -bulk[1], 1.1 * (values - residuals).min())
    else:
        high = max(high, floor)
    return min(low, high - floor), high
