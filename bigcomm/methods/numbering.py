"""Community numbers: by size, or as they were in an earlier result."""

from dataclasses import replace
from typing import Any

import numpy as np

from bigcomm.arrays import Array, Ints
from bigcomm.methods.fit import Fit


def community_sizes(labels: Ints, K: int) -> Ints:
    return np.bincount(labels + 1, minlength=K + 1)[1:]


def numbers_by_size(labels: Ints, K: int) -> Ints:
    """The number of each community: 0 for the largest."""
    return np.argsort(np.argsort(-community_sizes(labels, K), kind="stable"))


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
    order = np.argsort(numbers_by_size(labels, K))
    unmatched = order[numbers[order] < 0]
    numbers[unmatched] = np.setdiff1d(np.arange(K), numbers)[: len(unmatched)]
    return numbers


def renumber(fit: Fit, numbers: Ints) -> Fit:
    """The fit under new numbers. Columns that stand for communities follow in rising order."""
    lookup, order = np.append(numbers, -1).astype(np.int32), np.argsort(numbers)

    def relabelled(labels: Ints | None) -> Any:
        return None if labels is None else lookup[labels]

    def reordered(array: Array | None) -> Array | None:
        return None if array is None else array.take(order, axis=-1)

    return replace(
        fit,
        labels=relabelled(fit.labels),
        sender=relabelled(fit.sender),
        receiver=relabelled(fit.receiver),
        memberships=reordered(fit.memberships),
        corners=reordered(fit.corners),
        P=None if fit.P is None else fit.P[np.ix_(order, order)],
    )
