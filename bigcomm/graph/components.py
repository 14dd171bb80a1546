"""Connected components, in a few passes over the row blocks, and the test for two sides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
from bigcomm.graph.adjacency import Adjacency
from bigcomm.kernels.components import LINKS, find_links, join_trees

NO_LABELS = np.zeros(0, np.int32)


class Components(NamedTuple):
    numbers: Ints  # of each node; 0 is the largest
    sizes: Ints
    bipartite: bool  # the nodes have two sides, and every edge joins one to the other


def find_components(graph: Adjacency, run: Run) -> Components:
    """Direction is ignored."""
    matrices = [graph, graph.reverse] if graph.reverse else [graph]
    codes = _forest(graph.n, [(matrix, 0, 0) for matrix in matrices], run)
    colours = (codes & 1).astype(bool)
    # Where some edge fails, the first block nearly always has one.
    checks = (graph.map(run, _joins_colours, colours, blocks=blocks) for blocks in ([0], None))
    return Components(*_number_by_size(codes), all(map(all, checks)))


def sided_components(graph: Adjacency, run: Run) -> tuple[Ints, Ints]:
    """The components of each node as a sender and as a receiver: those of AA' and of A'A."""
    n = graph.n
    numbers, _ = _number_by_size(_forest(2 * n, [(graph, 0, n), (graph.transpose, n, 0)], run))
    return numbers[:n], numbers[n:]


def connected_pieces(graph: Adjacency, labels: Ints, run: Run) -> Ints:
    """For each node, the lowest that it reaches without leaving its community."""
    return (_forest(graph.n, [(graph, 0, 0)], run, labels) >> 1).view(np.int32)


def _joins_colours(block: Block, colours: Ints) -> bool:
    own = colours[block.start : block.start + len(block.indptr) - 1]
    return bool((colours.take(block.indices) != own.repeat(np.diff(block.indptr))).all())


def _forest(
    n: int, matrices: Sequence[tuple[Adjacency, int, int]], run: Run, labels: Ints = NO_LABELS
) -> Ints:
    """Codes as in `kernels.components`. A matrix comes with its first row and column."""
    codes = np.arange(0, 2 * n, 2, dtype=np.uint32)
    mains = np.full(labels.max(initial=0) + 1, -1)
    rng = run.rng("components")
    while True:
        found = [
            part
            for matrix, row, column in matrices
            for part in matrix.map(run, _find_links, codes[row:], codes[column:], labels, mains)
        ]
        join_trees(codes, np.concatenate([links for links, _ in found]))
        if all(complete for _, complete in found):
            return codes
        # A random node is likely to lie in the largest tree.
        some = rng.integers(n, size=min(n, 4 * len(mains)))
        mains[labels[some] if len(labels) else np.zeros_like(some)] = codes[some] >> 1


def _find_links(
    block: Block, own: Ints, codes: Ints, labels: Ints, mains: Ints
) -> tuple[Ints, bool]:
    links = np.empty((LINKS * (len(block.indptr) - 1), 2), np.uint32)
    count, complete = find_links(*block[:3], own, codes, labels, mains, links)
    return links[:count], complete


def _number_by_size(codes: Ints) -> tuple[Ints, Ints]:
    roots = (codes >> 1).view(np.int32)
    sizes = np.bincount(roots)
    found = sizes.nonzero()[0]
    found = found[(-sizes[found]).argsort(kind="stable")]
    ranks = np.empty(len(sizes), np.int32)
    ranks[found] = np.arange(len(found))
    return ranks.take(roots), sizes[found]
