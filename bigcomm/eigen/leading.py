"""The leading eigenpairs of an operator, by the solver that suits it."""

from dataclasses import replace

import numpy as np

from bigcomm.eigen.chebyshev import chebyshev, solver_width
from bigcomm.eigen.operators import Pencil
from bigcomm.eigen.pairs import TOLERANCE, Eigenpairs, Request
from bigcomm.eigen.whole import arpack, dense, lobpcg
from bigcomm.engine.run import Run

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
) -> Eigenpairs:
    """The K pairs of largest magnitude, or with `positive` of largest signed value.

    Each residual is at most `tolerance` times its eigenvalue. `spare` further pairs are found
    roughly, which tells where the spectrum goes on without resolving the crowded edge of the noise.
    At an infinite `spare_tolerance` they cost nothing, and only their sizes mean anything.
    """
    n = len(operator.mass)
    tolerances = np.repeat([tolerance, max(tolerance, spare_tolerance)], [K, spare])[:n]
    known, run.known_pairs = run.known_pairs, None
    start = known.leading(len(tolerances)).vectors if known and len(known.vectors) == n else None
    del known
    request = Request(tolerances, positive, start)
    # A graph only a few times the block's width leaves an iteration nothing to save.
    tiny = n <= max(5 * solver_width(request.count), 100 if run.solver == "auto" else 0)
    with run.stage("eigenpairs"):
        pairs = (dense if tiny else SOLVERS[run.solver])(operator, request, run)
    if pairs.vectors[:, 0].sum() < 0:
        pairs.vectors[:, 0] *= -1
    return replace(pairs, values=pairs.values * operator.scale)
