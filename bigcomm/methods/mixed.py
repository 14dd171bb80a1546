"""The methods that give each node a share in every community."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.blockmodel.likelihood import Blocks, base_level
from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.kmedians import kmedians
from bigcomm.embedding.rows import ratios, unit_rows
from bigcomm.engine.run import Run
from bigcomm.errors import InputError, ParameterError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.exact import Use, exact_eigenpairs, ratio_use
from bigcomm.linalg.operators import adjacency
from bigcomm.linalg.pairs import ROUNDING, Eigenpairs
from bigcomm.membership.cone import cone_corners
from bigcomm.membership.degenerate import nondegenerate_partition
from bigcomm.membership.empirical_bayes import corner_weights
from bigcomm.membership.neighbours import count_neighbours, shares
from bigcomm.membership.scatter import is_singular, row_variances
from bigcomm.membership.simplex import Mixture, diagonal_roots, mixture, normalized
from bigcomm.membership.vertex_hunting import nearest_rows, pruned_rows, successive_projection
from bigcomm.methods.auto import auto
from bigcomm.methods.faint import spectral_start
from bigcomm.methods.fit import Fit
from bigcomm.significance.partition_test import is_proven

CENTRES = 3  # Mixed-SCORE's k-means centres for each community


def spacl(graph: Adjacency, K: int, run: Run, *, prune: bool = False) -> Fit:
    """Mao, Sarkar and Chakrabarti, "Estimating mixed memberships with sharp eigenvector
    deviations". With `prune`, long rows that lie far from all others cannot be corners."""
    if not isinstance(prune, bool | np.bool_):
        raise ParameterError(f"prune must be True or False, not {prune!r}")
    pairs = _full_rank_pairs(graph, K, run)
    barred = pruned_rows(pairs.vectors, run) if prune else None
    pure = successive_projection(pairs.vectors, K, run, barred)
    corners = pairs.vectors[pure]
    found = mixture(pairs.vectors, corners, run)
    return _fit(found, pairs, pure, corners * pairs.values @ corners.T, None)


def svm_cone(graph: Adjacency, K: int, run: Run) -> Fit:
    """Mao, Sarkar and Chakrabarti, "Overlapping clustering models, and one (class) SVM to bind
    them all"."""
    pairs = _full_rank_pairs(graph, K, run)
    pure = cone_corners(graph, pairs, run)
    corners, pure = _independent(pairs.vectors[pure], pure, pairs, run)
    corners, P = _unit_diagonal(corners, np.diag(pairs.values), run)
    found = mixture(pairs.vectors, corners, run)
    return _fit(found, pairs, pure, P, found.totals)


def mixed_score(graph: Adjacency, K: int, run: Run, *, threshold: float | None = None) -> Fit:
    """Jin, Ke and Luo, "Mixed membership estimation for social networks"."""
    pairs = _full_rank_pairs(graph, K, run, ratio_use(threshold))
    noisy = row_variances(graph, pairs.values, run).any()  # else clipping and k-means only blur
    threshold = np.inf if threshold is None and not noisy else threshold
    rows = np.hstack([np.ones((graph.n, 1), np.float32), ratios(pairs.vectors, run, threshold)])
    sketch = kmeans(rows, min(CENTRES * K, graph.n), run).centres if noisy else rows
    vertices = sketch[successive_projection(sketch, K, run)]
    corners, pure = _independent(vertices, nearest_rows(rows, vertices, run), pairs, run)
    corners, P = _unit_diagonal(corners, np.diag(pairs.values), run)
    found = mixture(rows, corners, run)
    return _fit(found, pairs, pure, P, found.totals * np.abs(pairs.vectors[:, 0]))


def occam(graph: Adjacency, K: int, run: Run, *, tau: float | None = None) -> Fit:
    """Zhang, Levina and Zhu, "Detecting overlapping communities in networks using spectral
    methods". `tau` is added to the rows' lengths, for weights scaled to a mean of 1."""
    if tau is not None and not 0 <= tau < np.inf:
        raise ParameterError(f"tau must be a finite number of at least 0, not {tau!r}")
    pairs, n = _full_rank_pairs(graph, K, run, positive=True), graph.n
    if tau is None:
        noisy = row_variances(graph, pairs.values, run).any()  # without noise, tau only biases
        tau = noisy * 0.1 * (graph.entries / (n * (n - 1) * K)) ** 0.2 * K**1.5 / n**0.3
    roots = np.sqrt(pairs.values * graph.entries / graph.volume).astype(np.float32)
    rows = unit_rows(pairs.vectors * roots, run, float(tau))
    centres = kmedians(rows, K, run)
    pure = nearest_rows(rows, centres, run)
    del rows
    corners, pure = _independent(centres / np.sqrt(pairs.values), pure, pairs, run)
    found = mixture(pairs.vectors, corners, run)
    return _fit(found, pairs, pure, corners * pairs.values @ corners.T, found.totals)


def mixed(graph: Adjacency, K: int, run: Run) -> Fit:
    """Read memberships off each node's edges to the communities of `auto`, then refine them.

    docs/mixed.md explains the steps.
    """
    labels, body = nondegenerate_partition(graph, _first_labels(graph, K, run), K, run)
    neighbours = count_neighbours(graph, labels, body, K, run)
    weights, vertices = corner_weights(neighbours, run)
    rates = neighbours.rates(weights, vertices, run) * graph.mean_degree
    corners, P = _unit_diagonal(np.eye(K), rates, run)
    weights /= corners.diagonal().astype(np.float32)
    found = normalized(weights, run)
    pure = neighbours.sample[nearest_rows(shares(neighbours.sampled), vertices, run)]
    return _fit(found, None, pure, P, found.totals)


def _first_labels(graph: Adjacency, K: int, run: Run) -> Ints:
    """Those of `auto`, unless they may only fit the noise, as where nearly all nodes are mixed."""
    # A node without edges has no label, and ends without one wherever it starts.
    labels, base = np.maximum(auto(graph, K, run).labels, 0), base_level(graph, run)
    blocks = Blocks.under(base, labels, run)
    if blocks.disassortative or is_proven(blocks):
        return labels
    return spectral_start(base, K, True, run.rng("mixed"), run)


def _full_rank_pairs(
    graph: Adjacency, K: int, run: Run, use: Use = "directions", *, positive: bool = False
) -> Eigenpairs:
    """The vector of an eigenvalue 0 is arbitrary, and the memberships would be too."""
    pairs = exact_eigenpairs(adjacency(graph), K, run, use, positive=positive)
    sizes = pairs.values if positive or graph.sided else np.abs(pairs.values)
    rank = np.count_nonzero(sizes > ROUNDING * sizes[0])
    if rank < K:
        kind, remedy = ("positive", " or method 'mixed'") if positive else ("non-zero", "")
        raise InputError(
            f"the corner matrix is singular: {K} communities need as many {kind} eigenvalues, but "
            f"the graph has {rank}; choose a smaller K{remedy}"
        )
    return pairs


def _independent(corners: Floats, pure: Ints, pairs: Eigenpairs, run: Run) -> tuple[Floats, Ints]:
    """Clustering can miss a vector that sits on a few nodes; successive projection cannot."""
    if not is_singular(corners):
        return corners, pure
    run.warn(
        "the method's own corners are linearly dependent, as when some eigenvectors sit on a few "
        "nodes, so successive projection chose them instead; method 'mixed' suits this graph better"
    )
    pure = successive_projection(pairs.vectors, len(pure), run)
    return pairs.vectors[pure], pure


def _unit_diagonal(corners: Floats, form: Floats, run: Run) -> tuple[Floats, Floats]:
    """Corners stretched so that P has a diagonal of ones, as DCMM has it, and that P.

    `form` gives the rate between two rows x and y as x form y'.
    """
    rates = corners @ form @ corners.T
    roots = diagonal_roots(rates, run)
    return corners / roots[:, None], rates / np.outer(roots, roots)


def _fit(
    found: Mixture, pairs: Eigenpairs | None, pure: Ints, P: Floats, theta: Floats | None
) -> Fit:
    P = np.maximum(P + P.T, 0) / 2  # noise can take a small rate below 0
    return Fit(found.labels, pairs, found.memberships, corners=pure, P=P, theta=theta)
