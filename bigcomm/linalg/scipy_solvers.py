"""Solvers that hold whole vectors in this process: dense `eigh`, and SciPy's ARPACK and LOBPCG."""

import inspect
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.engine.threads import limit_libraries
from bigcomm.linalg.operators import Pencil, multiply
from bigcomm.linalg.pairs import Eigenpairs, Request, RowError, not_converged

MAX_ITERATIONS = 3000

Product = Callable[[Floats], Floats]


class _Ritz(NamedTuple):
    """The wanted pairs in a subspace, and how far they are from meeting the request."""

    values: Floats
    vectors: Floats
    residuals: Floats
    allowed: Floats
    rows: RowError

    @property
    def converged(self) -> bool:
        return bool((self.residuals <= self.allowed).all())

    def checked(self, solver: str, run: Run) -> Eigenpairs:
        errors = self.residuals / self.values[0]
        if not self.converged:
            raise not_converged(solver, f"residual {errors.max():.1e}")
        self.rows.accept(run)
        return Eigenpairs(self.values, self.vectors.astype(np.float32), errors, solver)


def dense(pencil: Pencil, request: Request, run: Run) -> Eigenpairs:
    n = len(pencil.mass)
    product = _reserved_product(pencil, request, 9 * n, run)
    return _ritz_pairs(np.eye(n), product, request, run).checked("dense", run)


def arpack(pencil: Pencil, request: Request, run: Run) -> Eigenpairs:
    """Lanczos finds one copy of a repeated eigenvalue, so look again beside the pairs found."""
    n, product = len(pencil.mass), _reserved_product(pencil, request, 9 * request.count + 60, run)
    # It cannot be told when to stop, so a request for float64 gets all the digits.
    finest = 0.0 if request.dtype is np.float64 else request.tolerances.min() / 2
    lanczos = partial(_lanczos, n=n, request=request, run=run)
    found = lanczos(product, request.count, finest, 0)
    for attempt in range(request.count + 1):
        ritz = _ritz_pairs(found, product, request, run)
        # Found pairs move to 0, or to the far end where signed values are wanted.
        moves = ritz.values + request.positive * ritz.values[0]

        def deflated(x: Floats, kept: Floats = ritz.vectors, moves: Floats = moves) -> Floats:
            return product(x) - kept @ (moves * (x @ kept))

        least = request.sizes(ritz.values, ritz.residuals * 0)[-1] + ritz.allowed.min()
        for tolerance in (0.05, finest):  # a rough look mostly settles it
            extra = lanczos(deflated, 1, tolerance, attempt + 1)
            size = request.sizes(extra.T @ deflated(extra[:, 0]), np.zeros(1))[0]
            if size + tolerance * abs(size) <= least:
                return ritz.checked("arpack", run)
        if size <= least:
            break
        found = np.linalg.qr(np.hstack([ritz.vectors, extra]))[0]
    return ritz.checked("arpack", run)


def _lanczos(
    product: Product, k: int, tolerance: float, draw: int, n: int, request: Request, run: Run
) -> Floats:
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    rng = run.rng(f"arpack {draw}")
    # Where the Krylov space runs out, ARPACK draws a new vector; from SciPy 1.17, with `rng`.
    seeded = {"rng": rng} if "rng" in inspect.signature(eigsh).parameters else {}
    try:
        with limit_libraries(run.threads.count):  # SciPy's BLAS may have loaded only now
            return eigsh(
                LinearOperator((n, n), product, dtype=request.dtype),
                k,
                which="LA" if request.positive else "LM",
                v0=rng.standard_normal(n).astype(request.dtype),
                ncv=min(n, max(2 * k + 8, 24)),
                tol=tolerance,
                maxiter=MAX_ITERATIONS,
                **seeded,
            )[1]
    except ArpackError as error:
        raise not_converged("arpack", str(error)) from error


def lobpcg(pencil: Pencil, request: Request, run: Run) -> Eigenpairs:
    """LOBPCG finds one end of a spectrum, so magnitudes come from the operator's square."""
    from scipy.sparse import linalg

    product = _reserved_product(pencil, request, 22 * (request.count + 2), run)

    def squared(x: Floats) -> Any:
        return (product(x) if request.positive else product(product(x))).astype(float)

    block = run.rng("lobpcg").standard_normal((len(pencil.mass), request.count + 2))
    tolerance = request.tolerances.min() * pencil.bulk[1] ** (1 if request.positive else 2)
    # SciPy warns where it stops short; the residuals below decide.
    with warnings.catch_warnings(action="ignore"), limit_libraries(run.threads.count):
        for _ in range(MAX_ITERATIONS // 50 + 1):
            block = linalg.lobpcg(squared, block, tol=tolerance, maxiter=50)[1]
            # With its product the block spans the vectors of λ and -λ apart.
            basis = np.linalg.qr(np.hstack([block, product(block)]))[0]
            ritz = _ritz_pairs(basis, product, request, run)
            if ritz.converged and ritz.rows.excess <= 1:
                break
            tolerance /= 4
    return ritz.checked("lobpcg", run)


def _reserved_product(pencil: Pencil, request: Request, vectors: int, run: Run) -> Product:
    """The product in the request's precision, once there is room for so many whole vectors."""
    run.reserve(8 * vectors * len(pencil.mass), f"a solver for {request.count} eigenvectors")
    return partial(multiply, pencil, run=run, dtype=request.dtype)


def _ritz_pairs(basis: Floats, product: Product, request: Request, run: Run) -> _Ritz:
    basis = basis.astype(float, copy=False)
    image = product(basis).astype(float, copy=False)
    projected = basis.T @ image
    values, turn = np.linalg.eigh((projected + projected.T) / 2)
    order = request.order(values, np.zeros_like(values))
    values, basis, image = values[order], basis @ turn[:, order], image @ turn[:, order]
    residuals, count = np.linalg.norm(image - basis * values, axis=0), request.count
    rows = request.row_error(basis, image, np.arange(len(values)), values, residuals, run)
    allowed = request.allowed(values, residuals)
    return _Ritz(values[:count], basis[:, :count].copy(), residuals[:count], allowed, rows)
