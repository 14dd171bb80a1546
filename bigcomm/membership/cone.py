"""Corners of rows that lie in a cone: the one-class SVM, then clustering near its hyperplane.

Mao, Sarkar and Chakrabarti, "Overlapping clustering models, and one (class) SVM to bind them all".
"""

from collections.abc import Iterator

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.rows import squared_lengths
from bigcomm.embedding.subsample import sample_rows
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.vertex_hunting import lowest_margins
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.membership.scatter import Scatter, row_variances
from bigcomm.membership.vertex_hunting import nearest_rows

DENSE = 50  # from this mean number of neighbours, short rows can be trusted too
SLABS = (1, 3 / 4, 1 / 2, 1 / 4, 1 / 8, 1 / 32)  # ever smaller shares of the outermost rows
PILES = 64
GAP = 1e-12


def cone_corners(graph: Adjacency, pairs: Eigenpairs, run: Run) -> Ints:
    """The rows at the corners, from the widest slab of candidates that the noise explains."""
    vectors, (n, K) = pairs.vectors, pairs.vectors.shape
    variances = row_variances(graph, pairs.values, run)
    noisy = bool(variances.any())
    scales = _inverse_lengths(vectors, noisy and graph.entries < DENSE * n, run)
    normal, support = one_class_svm(vectors, scales, run)
    if not noisy and len(support) == K:
        return support
    sample = sample_rows(n, K, run)
    sample = np.union1d(sample[scales[sample] > 0], support)
    ends = vectors[sample] * (graph.mean_degree / pairs.values)
    spread = (ends.T * graph.degrees[sample]) @ ends / graph.degrees[sample].sum()
    scatter = Scatter(vectors[sample].astype(float), variances[sample], spread)
    units = scatter.rows * scales[sample, None]
    corners = scatter.first_fit(_slab_corners(units[np.argsort(units @ normal)], K, run))
    return sample[nearest_rows(units, corners, run)]


def _inverse_lengths(vectors: Floats, drop_short: bool, run: Run) -> Floats:
    """Zero for the rows that cannot be corners: the shortest fifth points in noisy directions."""
    lengths = np.sqrt(squared_lengths(vectors, run))
    fifth = min(len(lengths) // 5, len(lengths) - vectors.shape[1])
    floor = max(np.partition(lengths, fifth)[fifth] if drop_short else 0, 1e-30)
    return (lengths >= floor) / np.maximum(lengths, floor)


def _slab_corners(ordered: Floats, K: int, run: Run) -> Iterator[Floats]:
    """For ever thinner slabs, the members nearest to the means of their K groups."""
    for size in sorted({max(int(share * len(ordered)), K) for share in SLABS} | {K}, reverse=True):
        slab = ordered[:size]
        yield slab[nearest_rows(slab, kmeans(slab, K, run).centres, run)]


def one_class_svm(points: Floats, scales: Floats, run: Run) -> tuple[Floats, Ints]:
    """The point p nearest 0 in the hull of the scaled rows, and the rows that make it up.

    The SVM's hyperplane is y·p = p·p. Each pass over all rows gathers a few that lie below it, and
    the problem is solved among those, so no n x n matrix is needed.
    """
    support = np.array([scales.argmax()])
    weights: Floats = np.ones(1)
    point = points[support[0]] * scales[support[0]]

    def below(rows: slice) -> Ints:
        found, margins = np.empty(PILES, np.int64), np.full(PILES, np.inf)
        lowest_margins(points[rows], scales[rows], point, found, margins)
        return rows.start + found[margins < point @ point - 2 * GAP]

    while len(gathered := np.concatenate(run.threads.rows(below, len(points)))):
        gathered, before = np.concatenate([support, gathered]), point @ point
        hull = points[gathered] * scales[gathered, None]
        kept, weights = _wolfe(hull, weights)
        support, point = gathered[kept], weights @ hull[kept]
        if point @ point > before - GAP**2:
            break
    return point, support


def _wolfe(hull: Floats, weights: Floats) -> tuple[Ints, Floats]:
    """Wolfe, "Finding the nearest point in a polytope", from these weights on the first rows."""
    kept, before = np.arange(len(weights)), np.inf
    while True:
        point = weights @ hull[kept]
        margins, length = hull @ point, float(point @ point)
        entering = margins.argmin()
        if margins[entering] >= length - GAP or length >= before:
            return kept, weights
        kept, weights, before = np.append(kept, entering), np.append(weights, 0), length
        while (best := _affine_weights(hull[kept])).min() < 0:
            # Walk towards the plane's nearest point as far as the hull goes, and drop a row there.
            falling = np.flatnonzero(best < 0)
            steps = weights[falling] / (weights[falling] - best[falling])
            stays = np.arange(len(kept)) != falling[steps.argmin()]
            kept, weights = kept[stays], (weights + steps.min() * (best - weights))[stays]
        weights = best


def _affine_weights(rows: Floats) -> Floats:
    """The weights, summing to 1, of the point nearest 0 in the plane through the rows."""
    # Rows can all but coincide, so the ridge must outweigh the rounding in the factorisation.
    gram = rows @ rows.T + 1 + 1e-14 * len(rows) * np.eye(len(rows))
    weights = np.linalg.solve(gram, np.ones(len(rows)))
    return weights / weights.sum()
