"""Community numbers: by size, or as they were in an earlier result."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.graph.mixing import community_sizes


def numbers_by_size(sizes: Ints) -> Ints:
    """The number of each community: 0 for the largest."""
    return (-sizes).argsort(kind="stable").argsort()


def numbers_as_before(labels: Ints, earlier: Ints, K: int) -> Ints:
    """The numbers under which most nodes keep their `earlier` label (-1 where they had none).

    A community that matches none takes the lowest number left, the largest first.
    """
    from scipy.optimize import linear_sum_assignment

    both = (labels >= 0) & (earlier >= 0)
    old, column = np.unique(earlier[both], return_inverse=True)
    cells = labels[both].astype(np.int64) * len(old) + column
    overlap = np.bincount(cells, minlength=K * len(old)).reshape(K, len(old))
    numbers = np.full(K, -1)
    for new, match in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
        if overlap[new, match]:
            numbers[new] = old[match]
    order = np.argsort(numbers_by_size(community_sizes(labels, K)))
    unmatched = order[numbers[order] < 0]
    numbers[unmatched] = np.setdiff1d(np.arange(K), numbers)[: len(unmatched)]
    return numbers
