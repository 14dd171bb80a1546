"""The error rates of Qing's theorems for a given model, up to constants."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bigcomm.arrays import Floats
from bigcomm.errors import ParameterError
from bigcomm.theory.formulas import read

_LEMMA_2 = "sqrt(n * log(n)) / (sigma * sqrt(rho) * lambda_K^1.5)"
_LEMMA_5 = (
    "theta_max * sqrt(P_max * theta_max * theta_l1 * log(n)) / (theta_min^3 * sigma * lambda_K^1.5)"
)
BOUNDS = {
    "lemma 2": _LEMMA_2,
    "theorem 1": f"K * kappa * sqrt(lambda_1) * {_LEMMA_2}",
    "corollary 1": "sqrt(log(n) / (rho * n)) / sigma",
    "lemma 5": _LEMMA_5,
    "theorem 2": f"(theta_max/theta_min)^15 * K^5 * kappa^4.5 * lambda_1^1.5 / pi_min * {_LEMMA_5}",
    "corollary 2": (
        "(theta_max/theta_min)^16 * sqrt(P_max * theta_max * theta_l1 * log(n))"
        " / (theta_min^2 * sigma * n)"
    ),
}
"""Qing's bounds as formulas, which `error_rates` computes and `criterion` can judge."""


@dataclass(frozen=True)
class ErrorRates:
    """Bounds on the largest error of any node. They leave constants out: compare, do not read.

    Attributes
    ----------
    eigenspace : on a row of the projection on the leading eigenvectors (Lemma 2, or 5 with theta).
    theorem : on a node's memberships, in the 1-norm (Theorem 1, or 2 with theta).
    corollary : the same for few, balanced communities (Corollary 1, or 2 with theta).
    density : the left side over the right of assumption A1 (or A2); the bounds need at least 1.
    signal : the K-th singular value of the expected adjacency, over the order that the lemma needs.

    Examples
    --------
    >>> memberships = np.repeat(np.eye(2), 500, axis=0)
    >>> error_rates(memberships, [[0.5, 0.1], [0.1, 0.5]]).density > 1
    True
    """

    eigenspace: float
    theorem: float
    corollary: float
    density: float
    signal: float


def error_rates(memberships: ArrayLike, P: ArrayLike, theta: ArrayLike | None = None) -> ErrorRates:
    """The error rates of SPACL under MMSB or, with `theta`, of SVM-cone under DCMM.

    Theorems 1 and 2 of Qing, "A Useful Criterion on Studying Consistent Estimation in Community
    Detection".

    Parameters
    ----------
    memberships : n x K shares, with rows that sum to 1.
    P : the K x K rates between the communities; symmetric, and of rank K.
    theta : each node's factor on its probabilities, as in `models.dcmm`.

    Returns
    -------
    The bounds `eigenspace`, `theorem` and `corollary`, and the ratios `density` and `signal`, which
    must be at least 1 for them to hold.

    Examples
    --------
    >>> memberships = np.repeat(np.eye(2), 500, axis=0)
    >>> round(error_rates(memberships, [[0.5, 0.1], [0.1, 0.5]]).corollary, 3)
    0.147
    """
    Pi, P = np.asarray(memberships, float), np.asarray(P, float)
    scale = np.ones(Pi.shape[:1]) if theta is None else np.asarray(theta, float)
    _check(Pi, P, scale)
    if theta is None:
        bounds = "lemma 2", "theorem 1", "corollary 1"
        P, scale = P / P.max(), scale * np.sqrt(P.max())
    else:
        bounds = "lemma 5", "theorem 2", "corollary 2"
        Pi, P, scale = _with_unit_diagonal(Pi, P, scale)
    names = _parameters(Pi, P, scale)
    return ErrorRates(
        eigenspace=read(BOUNDS[bounds[0]], names),
        theorem=read(BOUNDS[bounds[1]], names),
        corollary=read(BOUNDS[bounds[2]], names),
        # With theta = sqrt(rho) and P_max = 1, these are the conditions of MMSB too.
        density=read("P_max * theta_max * theta_l1 / log(n)", names),
        signal=read("sigma_Omega / (theta_max * sqrt(P_max * n * log(n)))", names),
    )


def _check(Pi: Floats, P: Floats, theta: Floats) -> None:
    if Pi.ndim != 2 or len(Pi) < 2 or P.shape != Pi.shape[1:] * 2 or theta.shape != Pi.shape[:1]:
        raise ParameterError("memberships must be n x K with n >= 2, P K x K, and theta n long")
    if not ((Pi >= 0).all() and np.allclose(Pi.sum(axis=1), 1)):
        raise ParameterError("each row of memberships must be non-negative and sum to 1")
    if not (np.isfinite(P).all() and (P >= 0).all() and np.allclose(P, P.T)):
        raise ParameterError("P must be symmetric and non-negative")
    if not (np.isfinite(theta).all() and (theta > 0).all()):
        raise ParameterError("theta must be positive and finite")
    if min(np.linalg.matrix_rank(P), np.linalg.matrix_rank(Pi.T @ Pi)) < len(P):
        raise ParameterError("the theorems need P and the memberships to have rank K")


def _with_unit_diagonal(Pi: Floats, P: Floats, theta: Floats) -> tuple[Floats, Floats, Floats]:
    """The same model in the form of Qing's condition II1."""
    root = np.sqrt(np.diag(P))
    if not root.all():
        raise ParameterError("Theorem 2 needs a positive diagonal in P")
    lengths = Pi @ root
    return Pi * root / lengths[:, None], P / np.outer(root, root), theta * lengths


def _parameters(Pi: Floats, P: Floats, theta: Floats) -> dict[str, float]:
    spread = np.linalg.eigvalsh(Pi.T @ Pi)
    # Omega = X P X' has the eigenvalues of R P R', where X = QR.
    R = np.linalg.qr(Pi * theta[:, None]).R
    values = {
        "n": len(Pi),
        "K": len(P),
        "rho": theta.max() ** 2,
        "sigma": np.abs(np.linalg.eigvalsh(P)).min(),
        "sigma_Omega": np.abs(np.linalg.eigvalsh(R @ P @ R.T)).min(),
        "P_max": P.max(),
        "lambda_1": spread[-1],
        "lambda_K": spread[0],
        "kappa": spread[-1] / spread[0],
        "pi_min": Pi.sum(axis=0).min(),
        "theta_min": theta.min(),
        "theta_max": theta.max(),
        "theta_l1": theta.sum(),
    }
    return {name: float(value) for name, value in values.items()}
