"""Connected components by rounds of linking (Boruvka), on a union-find forest."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.kernels.intrinsics import prefetch
from bigcomm.kernels.jit import kernel

AHEAD = 16  # rows


@kernel
def find_links(indptr: Ints, indices: Ints, roots: Ints, giant: int, links: Ints) -> None:
    """Replace each row's root in `links` by that of a neighbour in another tree, if it has one.

    Rows of the giant tree are passed over, as the other end finds the same edge.
    """
    for row in range(len(links)):
        prefetch(indices, indptr[min(row + AHEAD, len(links))])
        own = links[row]
        if own != giant:
            for entry in range(indptr[row], indptr[row + 1]):
                other = roots[np.uint32(indices[np.uint64(entry)])]
                if other != own:
                    links[row] = other
                    break


@kernel
def join_trees(parents: Ints, first: int, links: Ints) -> int:
    """Join node `first + i` to `links[i]`, unless its tree has been joined to a lower one.

    The trees come in flat, and lower nodes are parents. Returns the number of joins.
    """
    joins = 0
    for row in range(len(links)):
        prefetch(parents, links[min(row + AHEAD, len(links) - 1)])
        low, high = parents[first + row], links[row]
        if parents[np.uint32(low)] != low:  # one join for each tree still halves their number
            continue
        while low != high:
            if low > high:
                low, high = high, low
            above = parents[np.uint32(high)]
            if above > low or above == high:
                parents[np.uint32(high)] = low
            if above == high:
                joins += 1
                break
            high = above
    return joins


@kernel
def flatten_trees(parents: Ints) -> None:
    for node in range(len(parents)):
        parents[node] = parents[np.uint32(parents[node])]
