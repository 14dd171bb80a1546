"""A partition whose communities span a simplex.

Where many nodes are mixed, the likeliest partition may give them a community of their own and
merge two small ones. One community is then a blend of the others, and can be no corner.
"""

import numpy as np

from bigcomm.arrays import Ints, Mask
from bigcomm.embedding.kmeans import kmeans
from bigcomm.embedding.rows import unit_rows
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.mixing import mixing_counts
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.partition.whiskers import SMALL, find_whiskers

FLAT = 0.5  # of the height that the eigenvalues promise


def nondegenerate_partition(
    graph: Adjacency, labels: Ints, pairs: Eigenpairs, run: Run
) -> tuple[Ints, Mask]:
    """These labels, or spectral ones if these are flat; and the nodes that may shape the corners.

    A whisker, such as a hung clique, looks purer than any pure node. It has no say unless it is
    most of its community.
    """
    K = len(pairs.values)
    whiskers = find_whiskers(graph, SMALL * graph.n / K, run)
    sizes, trapped = (np.bincount(some, minlength=K) for some in (labels, labels[whiskers]))
    body = ~(whiskers & (2 * trapped < sizes)[labels])
    part = graph.subgraph(body, run)
    height = _height(part, labels[body], K, run)
    if height < FLAT * abs(pairs.values[-1] / pairs.values[0]) and part.entries:
        vectors = leading_eigenpairs(regularized_laplacian(part), K, run, tolerance=0.02).vectors
        others = kmeans(unit_rows(vectors, run), K, run).labels
        if _height(part, others, K, run) > height:
            overlaps = np.bincount(labels[body] * K + others, minlength=K * K).reshape(K, K)
            labels = overlaps.argmax(axis=1)[labels]
            labels[body] = others
    return labels, body


def _height(graph: Adjacency, labels: Ints, K: int, run: Run) -> float:
    """The smallest eigenvalue, in magnitude, of a random walk among the communities."""
    between = mixing_counts(graph, labels, K, run)
    roots = np.sqrt(between.sum(axis=1) + 1e-300)
    return np.abs(np.linalg.eigvalsh(between / roots / roots[:, None])).min()
