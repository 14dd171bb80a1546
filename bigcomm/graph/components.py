"""Connected components, in a few passes over the row blocks."""

from collections.abc import Sequence
from statistics import mode

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.engine.buffers import copied
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.mixing import community_sizes
from bigcomm.kernels.components import find_links, flatten_trees, join_trees
from bigcomm.kernels.csr import relabel


def components(graph: Adjacency, run: Run) -> tuple[Ints, Ints]:
    """Each node's component and their sizes, largest first. Direction is ignored."""
    matrices = [graph, graph.reverse] if graph.reverse else [graph]
    return _number_by_size(_roots(graph.n, [(matrix, 0, 0) for matrix in matrices], run))


def sided_components(graph: Adjacency, run: Run) -> tuple[Ints, Ints]:
    """The components of each node as a sender and as a receiver: those of AA' and of A'A."""
    n = graph.n
    numbers, _ = _number_by_size(_roots(2 * n, [(graph, 0, n), (graph.transpose, n, 0)], run))
    return numbers[:n], numbers[n:]


def _roots(n: int, matrices: Sequence[tuple[Adjacency, int, int]], run: Run) -> Ints:
    """The lowest node of each node's component; a matrix comes with its first row and column."""
    roots = np.arange(n, dtype=np.int32)
    trees, giant = n, -1
    while trees > 1:
        found = []
        for matrix, row, column in matrices:
            links = copied(roots[row : row + matrix.n])
            matrix.map(run, _find_links, roots[column : column + matrix.n], giant, rows=(links,))
            found.append((row, links))
        joins = sum(join_trees(roots, row, links) for row, links in found)
        if joins == 0:
            break
        trees -= joins
        flatten_trees(roots)
        giant = _commonest(roots) if trees > 1 else -1
    return roots


def _find_links(block: Block, roots: Ints, giant: int, links: Ints) -> None:
    find_links(block.indptr, block.indices, roots, giant, links)


def _commonest(roots: Ints) -> int:
    """The root of a large tree, by a sample."""
    return int(mode(roots[:: len(roots) // 32 + 1].tolist()))


def _number_by_size(roots: Ints) -> tuple[Ints, Ints]:
    if not roots.any():
        return roots, np.array([len(roots)])
    sizes = community_sizes(roots, len(roots))
    found = sizes.nonzero()[0]
    found = found[(-sizes[found]).argsort(kind="stable")]
    ranks = np.empty(len(roots), np.int32)
    ranks[found] = np.arange(len(found))
    relabel(roots, ranks, roots)
    return roots, sizes[found]
