"""A partition whose communities span a simplex.

Where many nodes are mixed, the likeliest partition may give them a community of their own and
merge two small ones. One community is then a blend of the others, and can be no corner.
"""

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.rows import unit_rows
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.mixing import mixing_counts
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.membership.whiskers import SMALL, find_whiskers

FLAT = 0.5  # of another height
INVOLVED = 0.005  # a community's share in the flat directions, from which it is solved again


def nondegenerate_partition(graph: Adjacency, labels: Ints, K: int, run: Run) -> tuple[Ints, Mask]:
    """These labels, but spectral ones around any blend; and the nodes that may shape the corners.

    A whisker, such as a hung clique, looks purer than any pure node. It has no say unless it is
    most of its community.
    """
    whiskers = find_whiskers(graph, SMALL * graph.n / K, run)
    sizes, trapped = (np.bincount(some, minlength=K) for some in (labels, labels[whiskers]))
    body = ~(whiskers & (2 * trapped < sizes)[labels])
    heights, directions = _walk(graph, np.where(body, labels, -1), K, run)
    involved = np.flatnonzero(
        np.square(directions[:, : _count_flat(heights)]).sum(axis=1) > INVOLVED
    )
    nodes = body & np.isin(labels, involved)
    if len(involved) < 2 or not (part := graph.subgraph(nodes, run)).entries:
        return labels, body
    count, others = min(len(involved), part.n), labels.copy()
    vectors = leading_eigenpairs(regularized_laplacian(part), count, run, tolerance=0.02).vectors
    others[nodes] = involved[kmeans(unit_rows(vectors, run), count, run).labels]
    if _walk(graph, np.where(body, others, -1), K, run)[0][0] <= heights[0]:
        return labels, body
    overlaps = np.bincount(labels[body] * K + others[body], minlength=K * K).reshape(K, K)
    return np.where(body, others, overlaps.argmax(axis=1)[labels]), body


def _walk(graph: Adjacency, labels: Ints, K: int, run: Run) -> tuple[Floats, Floats]:
    """The rising magnitudes and the vectors of a random walk among the communities, but the 1."""
    between = mixing_counts(graph, labels, K, run)
    roots = np.sqrt(between.sum(axis=1) + 1e-300)
    values, vectors = np.linalg.eigh(between / roots / roots[:, None])
    order = np.argsort(np.abs(values))[:-1]
    return np.abs(values[order]), vectors[:, order]


def _count_flat(heights: Floats) -> int:
    """How many heights are far below the median, if they are far below all the others too.

    Each blend leaves one such. A real network's many loose communities leave a slope instead.
    """
    low = int(np.count_nonzero(heights < FLAT * heights[len(heights) // 2]))
    return low if low and heights[low - 1] < FLAT * heights[low] else 0
