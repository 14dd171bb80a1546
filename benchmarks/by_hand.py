"""Each named method as a careful user would write it with SciPy and scikit-learn.

The solvers stop at a tolerance of 1e-3 and work in float32. k-means makes one start on large
graphs, and ten on small ones, where one is measurably less accurate.
"""

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import bmat
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh, svds
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize

from benchmarks.job import Job

TOLERANCE = 1e-3
MAX_K = 100
TINY = np.float32(1e-20)


def solve(method: str, nodes, A, job: Job):
    keep = np.ones(A.shape[0], bool)
    # Small components hardly disturb a planted graph's leading vectors, unless L is unregularised.
    if not job.planted or method == "npca":
        with job.stage("components"):
            keep = giant(A)
            A = A if keep.all() else A[keep][:, keep]
    with job.stage("solve"):
        if method in COUNTS:
            return COUNTS[method](A)
        found = METHODS[method](A, job.K)
        labels = np.full(len(keep), -1)
        labels[keep] = found if found.ndim == 1 else found.argmax(axis=1)
        return nodes, labels


def giant(A):
    components = connected_components(A, directed=False)[1]
    return components == np.bincount(components).argmax()


def degrees(A):
    return A @ np.ones(A.shape[1], A.dtype)


def scaled(A, rows, columns=None):
    """diag(rows)^(-1/2) A diag(columns)^(-1/2), sharing A's indices."""
    data = np.repeat(rows**-0.5, np.diff(A.indptr)) * A.data
    data *= ((rows if columns is None else columns) ** -0.5)[A.indices]
    return type(A)((data, A.indices, A.indptr), A.shape)


def start(A):
    return np.random.default_rng(0).random(A.shape[0], np.float32)


def leading(A, K, which="LM"):
    """The pairs of largest magnitude first, with a positive first vector."""
    values, vectors = eigsh(A, K, which=which, tol=TOLERANCE, v0=start(A))
    order = np.argsort(-np.abs(values))
    values, vectors = values[order], vectors[:, order]
    vectors[:, 0] = np.maximum(np.abs(vectors[:, 0]), TINY)
    return values, vectors


def singular(A, K):
    # svds hands ARPACK the square of its tolerance.
    left, _, right = svds(A, K, tol=TOLERANCE**0.5, v0=start(A))
    return left[:, ::-1], right[::-1].T


def kmeans(points, K):
    return KMeans(K, n_init=10 if len(points) < 20_000 else 1, random_state=0).fit(points)


def ratios(vectors):
    limit = float(np.log(len(vectors)))
    return np.clip(vectors[:, 1:] / np.maximum(np.abs(vectors[:, :1]), TINY), -limit, limit)


def successive_projection(points):
    rest, corners = points.copy(), []
    for _ in range(points.shape[1]):
        corners.append(np.einsum("ij,ij->i", rest, rest).argmax())
        direction = rest[corners[-1]] / np.linalg.norm(rest[corners[-1]])
        rest -= np.outer(rest @ direction, direction)
    return points[corners]


def shares(weights):
    return normalize(np.maximum(weights, 0), "l1")


def opca(A, K):
    return kmeans(leading(A, K)[1], K).labels_


def npca(A, K):
    return opca(scaled(A, degrees(A)), K)


def rsc(A, K):
    d = degrees(A)
    return scdre(scaled(A, d + d.mean()), K)


def rsc_tau(A, K):
    d = degrees(A)
    tau = d.mean() / 4
    L, u = scaled(A, d + tau), np.sqrt(tau / len(d) / (d + tau))
    return opca(LinearOperator(A.shape, lambda x: L @ x + u * (u @ x), dtype=A.dtype), K)


def score(A, K):
    return kmeans(ratios(leading(A, K)[1]), K).labels_


def score_plus(A, K):
    d = degrees(A)
    values, vectors = leading(scaled(A, d + 0.1 * d.max()), K + 1)
    features = (vectors * values)[:, : K + (1 - values[K] / values[K - 1] <= 0.1)]
    return kmeans(features[:, 1:] / features[:, :1], K).labels_


def scdre(A, K):
    return kmeans(normalize(leading(A, K)[1]), K).labels_


def spacl(A, K):
    vectors = leading(A, K)[1]
    return shares(vectors @ np.linalg.pinv(successive_projection(vectors)))


def svm_cone(A, K):
    values, vectors = leading(A, K)
    norms = np.linalg.norm(vectors, axis=1)
    rows = normalize(vectors[norms >= np.quantile(norms, 0.2 * (A.nnz < 50 * len(norms)))])
    # The one-class SVM's normal is the least-norm point of the rows' hull.
    weights = nnls(np.vstack([rows.T, np.ones(len(rows))]), np.eye(K + 1)[K])[0]
    margins = rows @ (weights @ rows)
    near = rows[margins <= max(1.4 * margins.min(), np.partition(margins, K)[K])]
    corners = near[pairwise_distances_argmin(kmeans(near, K).cluster_centers_, near)]
    return shares(vectors @ np.linalg.pinv(corners) * np.sqrt(np.abs(corners**2 @ values)))


def mixed_score(A, K):
    values, vectors = leading(A, K)
    points = np.insert(ratios(vectors), 0, 1, axis=1)
    corners = successive_projection(kmeans(points, 3 * K).cluster_centers_)
    return shares(points @ np.linalg.pinv(corners) * np.sqrt(np.abs(corners**2 @ values)))


def occam(A, K):
    values, vectors = leading(A, K, "LA")
    X, n = vectors * np.sqrt(np.abs(values)), A.shape[0]
    tau = 0.1 * float(A.sum() / (n * (n - 1) * K)) ** 0.2 * K**1.5 / n**0.3
    X /= np.linalg.norm(X, axis=1, keepdims=True) + tau
    labels = kmeans(X, K).labels_
    for _ in range(3):
        centres = np.array([np.median(X[labels == k], axis=0) for k in np.unique(labels)])
        labels = pairwise_distances_argmin(X, centres)
    return shares(X @ np.linalg.pinv(centres))


def di_sim(A, K):
    sent, received = degrees(A), degrees(A.T)
    sides = singular(scaled(A, sent + sent.mean(), received + sent.mean()), K)
    labels = kmeans(normalize(np.vstack(sides)), K).labels_.reshape(2, -1)
    return np.where(sent > 0, *labels)


def d_score(A, K):
    both = giant(bmat([[None, A], [A.T, None]], "csr")).reshape(2, -1).all(axis=0)
    labels = np.full(len(both), -1)
    labels[both] = kmeans(np.hstack([ratios(side) for side in singular(A, K)])[both], K).labels_
    members = (labels[:, None] == np.arange(K)).astype(A.dtype)
    labels[~both] = (A[~both] @ members + A[:, ~both].T @ members).argmax(axis=1)
    return labels


def count_past(L, edge, shift=0.0):
    """The magnitudes above `edge`, from ever more eigenvalues until one lies in the bulk."""
    wanted = 8
    while True:
        values = eigsh(L, wanted, tol=TOLERANCE, v0=start(L), return_eigenvectors=False)
        count = int((np.abs(values + shift) > edge).sum())
        if count < wanted or wanted >= min(MAX_K, L.shape[0] // 2):
            return count
        wanted = min(2 * wanted, MAX_K)


def bethe_hessian(A):
    d = degrees(A)
    square = float(d @ d / d.sum()) - 1
    return count_past(scaled(A, d + square - 1), square**-0.5)


def estimate_k(A):
    """The calibrated edge of docs/choosing-k.md, spared the work on hubs and on weights."""
    d, n = degrees(A), A.shape[0]
    mean, dense = A.nnz / n**2, max(1 - 6 * n / A.nnz, 0)
    even = d * (1 - mean)
    variances = dense * np.maximum(d - d * (A @ d) / A.nnz, 0.75 * even) + (1 - dense) * even
    typical = float(np.minimum(variances, variances.sum() ** 0.5) @ variances / n) ** 0.5
    square = max(typical - (1 - mean), 1 - mean)
    diagonal = variances + square - (1 - mean)
    edge = (1 + 1.2 * n ** (-2 / 3)) * square**-0.5
    return count_past(scaled(A, diagonal), edge, mean / diagonal.mean())


COUNTS = {"estimate-k": estimate_k, "bethe-hessian": bethe_hessian}
METHODS = {
    "opca": opca,
    "npca": npca,
    "rsc": rsc,
    "rsc-tau": rsc_tau,
    "score": score,
    "score+": score_plus,
    "scdre": scdre,
    "spacl": spacl,
    "svm-cone": svm_cone,
    "mixed-score": mixed_score,
    "occam": occam,
    "di-sim": di_sim,
    "d-score": d_score,
}
