"""The published methods that give each node one label: an embedding, and k-means on its rows."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.rows import ratios, unit_rows
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.exact import exact_eigenpairs, ratio_use
from bigcomm.linalg.operators import adjacency, regularized_laplacian
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.methods.fit import Fit


class Embedded(NamedTuple):
    rows: Floats
    pairs: Eigenpairs


class Clustered:
    """The recipe that runs k-means on the rows of an embedding."""

    def __init__(self, embed: Callable[..., Embedded]) -> None:
        self.embed = embed
        wraps(embed)(self)

    def __call__(self, graph: Adjacency, K: int, run: Run, **parameters: Any) -> Fit:
        rows, pairs = self.embed(graph, K, run, **parameters)
        return Fit(kmeans(rows, K, run).labels, pairs)


@Clustered
def opca(graph: Adjacency, K: int, run: Run) -> Embedded:
    """Lei and Rinaldo, "Consistency of spectral clustering in stochastic block models"."""
    pairs = exact_eigenpairs(adjacency(graph), K, run, "rows")
    return Embedded(pairs.vectors, pairs)


@Clustered
def npca(graph: Adjacency, K: int, run: Run) -> Embedded:
    """Rohe, Chatterjee and Yu, "Spectral clustering and the high-dimensional stochastic
    blockmodel"."""
    pairs = exact_eigenpairs(regularized_laplacian(graph, 0.0), K, run, "rows")
    return Embedded(pairs.vectors, pairs)


@Clustered
def rsc(graph: Adjacency, K: int, run: Run, *, tau: float | None = None) -> Embedded:
    """Qin and Rohe, "Regularized spectral clustering under the degree-corrected stochastic
    blockmodel"."""
    pairs = exact_eigenpairs(regularized_laplacian(graph, tau), K, run, "directions")
    return Embedded(unit_rows(pairs.vectors, run), pairs)


@Clustered
def rsc_tau(graph: Adjacency, K: int, run: Run, *, tau: float | None = None) -> Embedded:
    """Joseph and Yu, "Impact of regularization on spectral clustering"."""
    tau = graph.mean_degree / 4 if tau is None else tau
    pairs = exact_eigenpairs(regularized_laplacian(graph, tau, complete=True), K, run, "rows")
    return Embedded(pairs.vectors, pairs)


@Clustered
def score(graph: Adjacency, K: int, run: Run, *, threshold: float | None = None) -> Embedded:
    """Jin, "Fast community detection by SCORE"."""
    pairs = exact_eigenpairs(adjacency(graph), K, run, ratio_use(threshold))
    return Embedded(ratios(pairs.vectors, run, threshold), pairs)


@Clustered
def score_plus(
    graph: Adjacency, K: int, run: Run, *, tau: float | None = None, gap: float = 0.1
) -> Embedded:
    """Jin, Ke and Luo, "Improvements on SCORE, especially for weak signals"."""
    operator = regularized_laplacian(graph, 0.1 * graph.degrees.max() if tau is None else tau)
    pairs = exact_eigenpairs(operator, K, run, "ratios", near=gap)
    return Embedded(ratios(pairs.vectors, run, np.inf, pairs.values), pairs)


@Clustered
def scdre(graph: Adjacency, K: int, run: Run) -> Embedded:
    """A reconstruction of Liu et al., "Community detection based on the L-infinity convergence of
    eigenvectors in DCBM": all differences of ratios add up to the angle between two rows."""
    pairs = exact_eigenpairs(adjacency(graph), K, run, "directions")
    return Embedded(unit_rows(pairs.vectors, run), pairs)
