"""Solvers that hold whole vectors in this process: dense `eigh`, and SciPy's ARPACK and LOBPCG."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.engine.threads import limit_libraries
from bigcomm.linalg.operators import Pencil, multiply
from bigcomm.linalg.pairs import Eigenpairs, Request, not_converged

MAX_ITERATIONS = 3000


def dense(pencil: Pencil, request: Request, run: Run) -> Eigenpairs:
    identity = np.eye(len(pencil.mass), dtype=np.float32)
    return _ritz_pairs(identity, multiply(pencil, identity, run), request, "dense")


def arpack(pencil: Pencil, request: Request, run: Run) -> Eigenpairs:
    """Lanczos finds one copy of a repeated eigenvalue, so look again beside the pairs found."""
    n = len(pencil.mass)
    found = _lanczos(lambda x: multiply(pencil, x, run), n, request.count, request, run)
    for attempt in range(request.count + 1):
        pairs = _ritz_pairs(found, multiply(pencil, found, run), request, "arpack")
        kept = pairs.vectors
        # Found pairs move to 0, or to the far end where signed values are wanted.
        moves = (pairs.values + request.positive * pairs.values[0]).astype(np.float32)

        def deflated(x: Floats, kept: Floats = kept, moves: Floats = moves) -> Floats:
            return multiply(pencil, x, run) - kept @ (moves * (x @ kept))

        least = request.sizes(pairs.values, pairs.residuals * 0)[-1]
        least += request.allowed(pairs.values).min()
        for tolerance in (0.05, request.tolerances.min()):  # a rough look mostly settles it
            rough = Request(np.array([tolerance]), request.positive)
            extra = _lanczos(deflated, n, 1, rough, run, attempt + 1)
            size = request.sizes(extra.T @ deflated(extra[:, 0]), np.zeros(1))[0]
            if size + tolerance * abs(size) <= least:
                return _checked(pairs, request)
        if size <= least:
            break
        found = np.linalg.qr(np.hstack([kept, extra]))[0]
    return _checked(pairs, request)


def _lanczos(
    product: Callable[[Floats], Floats], n: int, k: int, request: Request, run: Run, draw: int = 0
) -> Floats:
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    try:
        with limit_libraries(run.threads.count):  # SciPy's BLAS may have loaded only now
            return eigsh(
                LinearOperator((n, n), product, dtype=np.float32),
                k,
                which="LA" if request.positive else "LM",
                v0=run.rng(f"arpack {draw}").standard_normal(n, np.float32),
                ncv=min(n, max(2 * k + 8, 24)),
                tol=request.tolerances.min() / 2,
                maxiter=MAX_ITERATIONS,
            )[1]
    except ArpackError as error:
        raise not_converged("arpack", str(error)) from error


def lobpcg(pencil: Pencil, request: Request, run: Run) -> Eigenpairs:
    """LOBPCG finds one end of a spectrum, so magnitudes come from the operator's square."""
    from scipy.sparse import linalg

    def product(x: Floats) -> Any:
        once = multiply(pencil, x, run)
        return (once if request.positive else multiply(pencil, once, run)).astype(float)

    block = run.rng("lobpcg").standard_normal((len(pencil.mass), request.count + 2))
    tolerance = request.tolerances.min() * pencil.bulk[1] ** (1 if request.positive else 2)
    # SciPy warns where it stops short; the residuals below decide.
    with warnings.catch_warnings(action="ignore"), limit_libraries(run.threads.count):
        for _ in range(MAX_ITERATIONS // 50 + 1):
            block = linalg.lobpcg(product, block, tol=tolerance, maxiter=50)[1]
            # With its product the block spans the vectors of λ and -λ apart.
            basis = np.linalg.qr(np.hstack([block, multiply(pencil, block, run)]))[0]
            pairs = _ritz_pairs(basis, multiply(pencil, basis, run), request, "lobpcg")
            if _excess(pairs, request) <= 1:
                break
            tolerance /= 4
    return _checked(pairs, request)


def _ritz_pairs(basis: Floats, product: Floats, request: Request, solver: str) -> Eigenpairs:
    basis, product = basis.astype(float), product.astype(float)
    projected = basis.T @ product
    values, turn = np.linalg.eigh((projected + projected.T) / 2)
    wanted = request.order(values, np.zeros_like(values))[: request.count]
    values, vectors = values[wanted], basis @ turn[:, wanted]
    residuals = np.linalg.norm(product @ turn[:, wanted] - vectors * values, axis=0)
    return Eigenpairs(values, vectors.astype(np.float32), residuals / values[0], solver)


def _excess(pairs: Eigenpairs, request: Request) -> float:
    return float((pairs.residuals * pairs.values[0] / request.allowed(pairs.values)).max())


def _checked(pairs: Eigenpairs, request: Request) -> Eigenpairs:
    if not _excess(pairs, request) <= 1:
        raise not_converged(pairs.solver, f"residual {pairs.residuals.max():.1e}")
    return pairs
