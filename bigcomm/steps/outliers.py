"""The eigenvalues that stand out from the noise, found without resolving the noise.

Ritz values interlace the eigenvalues, so each one past the edge proves an eigenvalue there,
converged or not. A Chebyshev filter over the noise makes such directions grow in a random block.
The search ends when anything a little past the edge would have surfaced.
"""

import math
from dataclasses import replace

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.eigen.chebyshev import MAX_SWAMPING, apply_filter, solver_width
from bigcomm.eigen.operators import Operator, multiply
from bigcomm.eigen.pairs import Eigenpairs, Request
from bigcomm.eigen.subspace import Subspace
from bigcomm.eigen.whole import dense
from bigcomm.engine.machine import describe_size, resident_memory
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.errors import ResourceError
from bigcomm.steps.noise_edge import Noise

COARSE = 0.04  # twice the detection limit puts an eigenvalue 6% past the edge
PATIENCE = 3  # times the planned filtering, spent while a column may be about to surface
STRONG = 1.8  # times the edge: the echo of a weaker eigenvalue stays within the noise


def community_pairs(
    noise: Noise, limit: int, run: Run, resolution: float = COARSE, start: Floats | None = None
) -> Eigenpairs:
    """The `outliers` that are not echoes of strong ones."""
    noise, strong = without_echoes(noise, limit, run, start)
    if noise.count(strong.values) == limit:
        return strong
    return outliers(noise, limit, run, resolution, strong.vectors)


def without_echoes(
    noise: Noise, limit: int, run: Run, start: Floats | None = None
) -> tuple[Noise, Eigenpairs]:
    """The Laplacian with overfull hubs weighed down, and the strong pairs that overfill them.

    A strong community can ask for several edges between two hubs, which have at most one. The
    shortfall makes a weak eigenvalue on those hubs: an echo, and no further community.
    """
    high = replace(noise, edge=STRONG * noise.edge)
    strong, side = outliers(high, limit, run, start=start), noise.sides[-1]
    if not high.count(strong.values):
        return noise, strong
    sizes = np.abs(strong.values).astype(np.float32)
    own = other = _own_rates(side, strong.vectors, sizes)
    if len(noise.sides) == 2:
        left = multiply(noise.sides[0], strong.vectors, run, column_mass=side.mass)
        other = _own_rates(noise.sides[0], left, 1 / sizes)
    # It takes two hubs: a popular item among light users is not overfull.
    overfull = np.ones(len(own), np.float32)
    side.graph.map(run, _lesser_rates, other, rows=(own, overfull))
    # In proportion is too little for the densest cores, whose echo then moves to lesser hubs.
    mass = side.mass * overfull ** (1.5 * len(noise.sides))
    return replace(noise, sides=[*noise.sides[:-1], replace(side, mass=mass)]), strong


def _own_rates(side: Operator, vectors: Floats, sizes: Floats) -> Floats:
    """How many edges the pairs expect between each node and its like."""
    rates = np.einsum("ik,ik,k->i", vectors, vectors, sizes) * side.mass
    rates *= side.graph.counts / np.maximum(side.unit * side.graph.degrees, 1e-30)
    return rates


def _lesser_rates(block: Block, other: Floats, own: Floats, overfull: Floats) -> None:
    """For each of the few rows with a rate above 1, that rate or its neighbours' highest."""
    for row in np.flatnonzero(own > 1):
        neighbours = block.indices[block.indptr[row] : block.indptr[row + 1]]
        overfull[row] = min(own[row], other[neighbours].max(initial=1))


def outliers(
    noise: Noise, limit: int, run: Run, resolution: float = COARSE, start: Floats | None = None
) -> Eigenpairs:
    """Rough pairs past the edge, at most `limit`; the first pair is there in any case.

    One that passes the edge by less than the share `resolution` may be missed.
    """
    n = len(noise.pencil.mass)
    width = solver_width(min(limit, 13) if start is None else start.shape[1])
    while n > max(3 * width, 100):
        pairs = _surface(Subspace(noise.pencil, width, start, run), noise, limit, resolution)
        if len(pairs.values) == limit or not _is_full(len(pairs.values), width):
            return pairs
        start, width = pairs.vectors, min(2 * width, solver_width(limit))
        _check_room(n, width, len(pairs.values), run)
    pairs = dense(noise.pencil, Request(np.ones(min(n, limit)), False), run)
    pairs = replace(pairs, values=noise.unsquared(pairs.values))
    return pairs.leading(max(noise.count(pairs.values), 1))


def _check_room(n: int, width: int, found: int, run: Run) -> None:
    """The run set memory aside before it could know how many communities there are."""
    needed, limit = resident_memory() + 12 * n * width, run.resident + run.room
    if needed > limit:
        raise ResourceError(
            f"there are at least {found} communities, and counting further needs about "
            f"{describe_size(needed)} of memory, but the limit is {describe_size(limit)}; "
            "give K, or raise memory_limit"
        )


def _is_full(count: int, width: int) -> bool:
    return count > width - 2


def _surface(space: Subspace, noise: Noise, limit: int, resolution: float) -> Eigenpairs:
    """Filter until the count is settled, reaches the limit or fills the block."""
    power = len(noise.sides)
    interval = (-noise.bulk, noise.bulk) if power == 1 else (0.0, noise.bulk**2)
    rate = power * math.acosh(noise.edge / noise.bulk + resolution)
    # A random column holds 1 / sqrt(n) of a direction, and must come to hold nearly all.
    planned = math.log(3 * math.sqrt(space.n))

    def is_done(values: Floats, residuals: Floats, grown: float) -> bool:
        values, lengths = noise.unsquared(values), noise.unsquared(np.hypot(values, residuals))
        count = noise.count(values)
        # Pure noise keeps |Lx| near half the edge.
        rising = lengths[np.abs(values) <= noise.edge] > 0.85 * noise.edge
        settled = grown >= planned * (PATIENCE if rising.any() else 1)
        return settled or count >= limit or _is_full(count, space.width)

    grown, degree = 0.0, 3
    values: Floats = np.zeros(0)
    with space.run.bar("eigenvalues", None, "products") as advance:
        while True:
            reached = apply_filter(space, interval, degree, values, MAX_SWAMPING, advance)
            grown += math.log(math.cosh(reached * rate))
            values, residuals = space.rayleigh_ritz()
            if is_done(values, residuals, grown):
                # Rounding in a nearly dependent block can fake a pair; a fresh product shows it.
                space.refresh()
                values, residuals = space.rayleigh_ritz()
                if is_done(values, residuals, grown):
                    break
            degree = min(math.ceil(max(planned - grown + math.log(2), 2) / rate), 4 * reached)
    errors, values = residuals / values.max(), noise.unsquared(values)
    count = min(max(noise.count(values), 1), limit)
    order = Request(values, False).order(values, np.zeros_like(values))[:count]
    return Eigenpairs(values[order], space.take_vectors(order), errors[order], "chebyshev")
