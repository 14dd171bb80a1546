"""From corners to memberships and to the model's parameters."""

from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.errors import InputError
from bigcomm.kernels.memberships import clip_to_simplex
from bigcomm.membership.scatter import is_singular


class Mixture(NamedTuple):
    memberships: Floats  # float32; a row sums to 1, or to 0 where the label is -1
    labels: Ints
    totals: Floats  # what each row summed to before


def mixture(rows: Floats, corners: Floats, run: Run) -> Mixture:
    """Write each row as a sum of the corners, clip the coefficients at 0 and normalise them."""
    inverse, coefficients = invert_corners(corners).astype(np.float32), np.empty_like(rows)
    with run.stage("memberships"):
        run.threads.rows(lambda some: np.matmul(rows[some], inverse, coefficients[some]), len(rows))
    return normalized(coefficients, run)


def normalized(coefficients: Floats, run: Run) -> Mixture:
    """Clip them at 0 and make each row sum to 1, in place."""
    n = len(coefficients)
    found = Mixture(coefficients, np.empty(n, np.int32), np.empty(n))

    def clip(rows: slice) -> None:
        clip_to_simplex(coefficients[rows], found.labels[rows], found.totals[rows])

    with run.stage("memberships"):
        run.threads.rows(clip, n)
    return found


def invert_corners(corners: Floats) -> Floats:
    if is_singular(corners):
        raise InputError(
            f"the corner matrix is singular: the graph does not have {len(corners)} communities "
            "with pure nodes that differ; choose a smaller K"
        )
    return np.linalg.inv(corners.astype(float))


def diagonal_roots(rates: Floats, run: Run) -> Floats:
    """What to divide the rates between the corners by, on both sides, for a diagonal of ones.

    A community with no positive inside rate, as in a bipartite graph, goes by its largest rate.
    """
    inside, largest = rates.diagonal(), np.abs(rates).max(axis=1)
    usable = inside > 1e-4 * largest
    if not usable.all():
        run.warn(
            f"{np.count_nonzero(~usable)} of the {len(usable)} communities have no positive "
            "estimate of their inside rate, so their memberships are scaled by their largest rate"
        )
    return np.sqrt(np.where(usable, inside, np.where(largest > 0, largest, 1)))
