"""Connected components, on a union-find forest that also colours each tree in two colours.

A node's code is twice its parent, plus 1 if their colours differ. Parents are lower nodes.
"""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.kernels.intrinsics import prefetch
from bigcomm.kernels.jit import kernel

AHEAD = 16
LINKS = 2  # of a row in one pass: enough to grow a giant tree


@kernel
def find_links(
    start: int,
    indptr: Ints,
    indices: Ints,
    own: Ints,
    codes: Ints,
    labels: Ints,
    mains: Ints,
    links: Ints,
) -> tuple[int, bool]:
    """List edges between flat trees, as pairs of codes; say how many, and whether that is all.

    With `labels`, only edges inside a community count. Each community's main tree is passed over,
    as the other end finds the same edge.
    """
    count, complete = 0, True
    for row in range(len(indptr) - 1):
        prefetch(indices, indptr[min(row + AHEAD, len(indptr) - 1)])
        code, label = own[start + row], labels[start + row] if len(labels) else 0
        if code >> 1 == mains[label]:
            continue
        found, latest = 0, code
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            neighbour = np.uint32(indices[entry])
            other = codes[neighbour]
            if min(other ^ code, other ^ latest) > 1 and (
                not len(labels) or labels[neighbour] == label
            ):
                if found == LINKS:
                    complete = False
                    break
                links[count, 0], links[count, 1] = code, other
                count, found, latest = count + 1, found + 1, other
    return count, complete


@kernel(_nrt=False)
def _root(codes: Ints, code: np.int64) -> np.int64:
    """The root, with the colour relative to it. The path is halved on the way."""
    while True:
        node = np.uint32(code >> 1)
        above = np.int64(codes[node])
        if above >> 1 == node:
            return code
        skip = np.int64(codes[np.uint32(above >> 1)]) ^ (above & 1)
        codes[node], code = skip, skip ^ (code & 1)


@kernel(_nrt=False)
def join_trees(codes: Ints, links: Ints) -> None:
    """Join the trees of each link so that its ends differ in colour, and flatten them."""
    for link in range(len(links)):
        prefetch(codes, links[min(link + AHEAD, len(links) - 1), 1] >> 1)
        one, other = _root(codes, np.int64(links[link, 0])), _root(codes, np.int64(links[link, 1]))
        if one >> 1 != other >> 1:
            low, high = min(one, other), max(one, other)
            codes[np.uint32(high >> 1)] = low ^ (high & 1) ^ 1
    for node in range(len(codes)):
        codes[node] = codes[codes[node] >> 1] ^ (codes[node] & 1)
