"""The eigenvalues that stand out from the noise, found without resolving the noise.

Ritz values interlace the eigenvalues, so each one past the edge proves an eigenvalue there,
converged or not. A Chebyshev filter over the noise makes such directions grow in a random block.
The search ends when anything a little past the edge would have surfaced.
"""

import math

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.eigen.chebyshev import MAX_SWAMPING, _filter, solver_width
from bigcomm.eigen.pairs import Eigenpairs, Request
from bigcomm.eigen.subspace import Subspace
from bigcomm.eigen.whole import dense
from bigcomm.engine.run import Run
from bigcomm.steps.noise_edge import Noise

COARSE = 0.04  # twice the detection limit puts an eigenvalue 6% past the edge
PATIENCE = 3  # times the planned filtering, spent while a column may be about to surface


def outliers(
    noise: Noise, limit: int, run: Run, resolution: float = COARSE, start: Floats | None = None
) -> Eigenpairs:
    """Rough pairs past the edge, at most `limit`; the first pair is there in any case.

    One that passes the edge by less than the share `resolution` may be missed.
    """
    n = len(noise.operator.mass)
    width = solver_width(min(limit, 13) if start is None else start.shape[1])
    while n > max(3 * width, 100):
        pairs = _surface(Subspace(noise.operator, width, start, run), noise, limit, resolution)
        if len(pairs.values) == limit or not _is_full(len(pairs.values), width):
            return pairs
        start, width = pairs.vectors, min(2 * width, solver_width(limit))
    pairs = dense(noise.operator, Request(np.ones(min(n, limit)), False), run)
    return pairs.leading(max(noise.count(pairs.values), 1))


def _is_full(count: int, width: int) -> bool:
    return count > width - 2


def _ritz_pairs(space: Subspace, noise: Noise) -> tuple[Floats, Floats]:
    values, residuals = space.rayleigh_ritz()
    if noise.count(values) > (np.abs(values) - residuals > noise.edge).sum():
        # Rounding in a nearly dependent block can fake a rough pair. A fresh product cannot.
        space.refresh()
        values, residuals = space.rayleigh_ritz()
    return values, residuals


def _surface(space: Subspace, noise: Noise, limit: int, resolution: float) -> Eigenpairs:
    """Filter until the count is settled, reaches the limit or fills the block."""
    rate = math.acosh(noise.edge / noise.bulk + resolution)
    # A random column holds 1 / sqrt(n) of a direction, and must come to hold nearly all.
    planned = math.log(3 * math.sqrt(space.n))
    grown, degree = 0.0, 3
    values: Floats = np.zeros(0)
    with space.run.bar("eigenvalues", None, "products") as advance:
        while True:
            interval = (-noise.bulk, noise.bulk)
            reached = _filter(space, interval, degree, values, MAX_SWAMPING, advance)
            grown += math.log(math.cosh(reached * rate))
            values, residuals = _ritz_pairs(space, noise)
            count = noise.count(values)
            if count >= limit or _is_full(count, space.width):
                break
            # Pure noise keeps |Lx| near half the edge.
            inside = np.hypot(values, residuals)[np.abs(values) <= noise.edge]
            if grown >= planned * (PATIENCE if (inside > 0.85 * noise.edge).any() else 1):
                break
            degree = min(math.ceil(max(planned - grown + math.log(2), 2) / rate), 4 * reached)
    order = Request(values, False).order(values, np.zeros_like(values))[: min(max(count, 1), limit)]
    errors = residuals[order] / values[order[0]]
    return Eigenpairs(values[order], space.take_vectors(order), errors, "chebyshev")
