"""The leading eigenpairs of an operator, by the solver that suits it."""

from dataclasses import replace

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.graph.hubs import LARGE, find_hub_subgraph
from bigcomm.linalg.convergence import chebyshev
from bigcomm.linalg.operators import Operator, Pencil
from bigcomm.linalg.pairs import GAP, TOLERANCE, Eigenpairs, Request
from bigcomm.linalg.scipy_solvers import arpack, dense, lobpcg
from bigcomm.linalg.start import Start, from_part, from_vectors
from bigcomm.linalg.subspace import solver_width

ROUGH = 0.01  # the tolerance from which a start from the hubs saves less than it costs
SOLVERS = {"auto": chebyshev, "chebyshev": chebyshev, "arpack": arpack, "lobpcg": lobpcg}


def leading_eigenpairs(
    operator: Pencil,
    K: int,
    run: Run,
    *,
    tolerance: float = TOLERANCE,
    positive: bool = False,
    spare: int = 0,
    spare_tolerance: float = 0.03,
    guess: Floats | None = None,
) -> Eigenpairs:
    """The K pairs of largest magnitude, or with `positive` of largest signed value.

    Each residual is at most `tolerance` times its eigenvalue. `spare` further pairs are found
    roughly, which tells where the spectrum goes on without resolving the crowded edge of the noise.
    At an infinite `spare_tolerance` they cost nothing, and only their sizes mean anything.
    `guess` holds vectors from which to start.
    """
    n = len(operator.mass)
    tolerances = np.repeat([tolerance, max(tolerance, spare_tolerance)], [K, spare])[:n]
    start = None
    if guess is not None:
        start = from_vectors(guess, len(tolerances))
    elif tolerance < ROUGH:
        start = hub_start(operator, K, positive, run)
    return solve(operator, Request(tolerances, positive, start), run)


def solve(operator: Pencil, request: Request, run: Run) -> Eigenpairs:
    # A graph only a few times the block's width leaves an iteration nothing to save.
    tiny = len(operator.mass) <= 5 * solver_width(request.count)
    with run.stage("eigenpairs"):
        pairs = (dense if tiny else SOLVERS[run.solver])(operator, request, run)
    if pairs.vectors[:, 0].sum() < 0:
        pairs.vectors[:, 0] *= -1
    return replace(pairs, values=pairs.values * operator.scale)


def hub_start(operator: Pencil, K: int, positive: bool, run: Run) -> Start | None:
    """The hub subgraph's vectors, which cost a fraction of a large graph's and lie near them."""
    if not isinstance(operator, Operator) or SOLVERS[run.solver] is not chebyshev:
        return None
    if operator.graph.entries <= LARGE:
        return None
    mask, hubs = find_hub_subgraph(operator.graph, run)
    if hubs.entries < hubs.n or hubs.n <= 10 * K:
        return None
    within = operator.within(hubs, mask)
    pairs = leading_eigenpairs(within, K, run, tolerance=0.1, positive=positive)
    noise = min(operator.largest_star(), pairs.sizes[-1] / operator.scale / GAP)
    return from_part(np.flatnonzero(mask), pairs.vectors, noise)
