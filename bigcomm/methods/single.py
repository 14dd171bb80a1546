"""The published methods that give each node one label."""

import numpy as np

from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.rows import ratios, unit_rows
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import adjacency, regularized_laplacian
from bigcomm.linalg.periphery import settle_periphery
from bigcomm.methods.fit import Fit


def opca(graph: Adjacency, K: int, run: Run) -> Fit:
    """Lei and Rinaldo, "Consistency of spectral clustering in stochastic block models"."""
    pairs = leading_eigenpairs(adjacency(graph), K, run)
    return Fit(kmeans(pairs.vectors, K, run).labels, pairs)


def npca(graph: Adjacency, K: int, run: Run) -> Fit:
    """Rohe, Chatterjee and Yu, "Spectral clustering and the high-dimensional stochastic
    blockmodel"."""
    pairs = leading_eigenpairs(regularized_laplacian(graph, 0.0), K, run)
    return Fit(kmeans(pairs.vectors, K, run).labels, pairs)


def rsc(graph: Adjacency, K: int, run: Run, *, tau: float | None = None) -> Fit:
    """Qin and Rohe, "Regularized spectral clustering under the degree-corrected stochastic
    blockmodel"."""
    pairs = leading_eigenpairs(regularized_laplacian(graph, tau), K, run)
    return Fit(kmeans(unit_rows(pairs.vectors, run), K, run).labels, pairs)


def rsc_tau(graph: Adjacency, K: int, run: Run, *, tau: float | None = None) -> Fit:
    """Joseph and Yu, "Impact of regularization on spectral clustering"."""
    tau = graph.mean_degree / 4 if tau is None else tau
    pairs = leading_eigenpairs(regularized_laplacian(graph, tau, complete=True), K, run)
    return Fit(kmeans(pairs.vectors, K, run).labels, pairs)


def score(graph: Adjacency, K: int, run: Run, *, threshold: float | None = None) -> Fit:
    """Jin, "Fast community detection by SCORE"."""
    operator = adjacency(graph)
    pairs = settle_periphery(operator, leading_eigenpairs(operator, K, run), run)
    return Fit(kmeans(ratios(pairs.vectors, run, threshold), K, run).labels, pairs)


def score_plus(
    graph: Adjacency, K: int, run: Run, *, tau: float | None = None, gap: float = 0.1
) -> Fit:
    """Jin, Ke and Luo, "Improvements on SCORE, especially for weak signals"."""
    operator = regularized_laplacian(graph, 0.1 * graph.degrees.max() if tau is None else tau)
    pairs = leading_eigenpairs(operator, K, run, spare=1, spare_tolerance=np.inf)
    last = abs(pairs.values[K - 1])
    # A pair within the gap would have all but converged with the others, so its size would show.
    if graph.n > K and pairs.sizes[K] >= (1 - gap) * 0.95 * last and not pairs.converged(K):
        pairs = leading_eigenpairs(operator, K + 1, run, guess=pairs.vectors)
    if graph.n == K or pairs.values[K] * np.sign(pairs.values[K - 1]) < (1 - gap) * last:
        pairs = pairs.leading(K)
    pairs = settle_periphery(operator, pairs, run)
    return Fit(kmeans(ratios(pairs.vectors, run, np.inf, pairs.values), K, run).labels, pairs)


def scdre(graph: Adjacency, K: int, run: Run) -> Fit:
    """A reconstruction of Liu et al., "Community detection based on the L-infinity convergence of
    eigenvectors in DCBM": all differences of ratios add up to the angle between two rows."""
    pairs = leading_eigenpairs(adjacency(graph), K, run)
    return Fit(kmeans(unit_rows(pairs.vectors, run), K, run).labels, pairs)
