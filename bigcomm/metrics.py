"""Scores for communities, against a truth or against the graph.

Labels may be of any type, and only their equality counts, with one exception: -1 stands for
"no community". `misclassified` never takes it for a community; `nmi` and `ari` treat the nodes
that carry it as one more group, as scikit-learn does. No node is ever left out.
"""

from bisect import bisect_left
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bigcomm.arrays import Array, Floats, Ints
from bigcomm.errors import InputError, ParameterError
from bigcomm.partition.matching import best_matching, overlaps

__all__ = ["ari", "misclassified", "mixed_error", "modularity", "nmi"]


def misclassified(truth: ArrayLike, labels: ArrayLike) -> int:
    """Count the wrong labels under the best one-to-one matching of communities.

    A node labelled -1 is wrong unless its truth is -1 too.

    Parameters
    ----------
    truth, labels : one label for each node, in the same order; numbers or text.

    Returns
    -------
    The number of wrong nodes.

    Examples
    --------
    >>> misclassified(["a", "a", "b", "b", "b"], [1, 1, 0, 0, 1])
    1
    """
    cells = _cells(truth, labels)
    counts = cells.counts * ((cells.labels != 0) | (cells.truth == 0))
    matched = best_matching(cells.truth, cells.labels, counts)
    return int(cells.counts.sum() - counts[matched].sum())


def nmi(truth: ArrayLike, labels: ArrayLike) -> float:
    """Mutual information over the mean of the two entropies: 1 for equal partitions.

    Danon, Diaz-Guilera, Duch and Arenas, "Comparing community structure identification".

    Parameters
    ----------
    truth, labels : one label for each node, in the same order; numbers or text.

    Returns
    -------
    A number from 0 to 1.

    Examples
    --------
    >>> nmi([0, 0, 1, 1], [5, 5, 3, 3]), nmi([0, 0, 1, 1], [0, 1, 0, 1])
    (1.0, 0.0)
    """
    joint, first, second = map(_entropy, _cells(truth, labels).sizes())
    if first + second == 0:
        return 1.0
    return min(max(2 - 2 * joint / (first + second), 0.0), 1.0)


def ari(truth: ArrayLike, labels: ArrayLike) -> float:
    """The adjusted Rand index: 1 for equal partitions, near 0 for unrelated ones.

    Hubert and Arabie, "Comparing partitions".

    Parameters
    ----------
    truth, labels : one label for each node, in the same order; numbers or text.

    Returns
    -------
    A number from -0.5 to 1.

    Examples
    --------
    >>> ari([0, 0, 1, 1], [5, 5, 3, 3]), ari([0, 0, 1, 1], [0, 1, 0, 1])
    (1.0, -0.5)
    """
    cells = _cells(truth, labels)
    # Python's integers, since the products below pass 2^63 at about 80,000 nodes.
    both, first, second = (int((sizes * (sizes - 1)).sum()) for sizes in cells.sizes())
    if both == first == second:
        return 1.0
    n = int(cells.counts.sum())
    pairs = n * (n - 1)
    return 2 * (both * pairs - first * second) / ((first + second) * pairs - 2 * first * second)


def mixed_error(
    truth: ArrayLike, memberships: ArrayLike, *, norm: Literal["column", "entrywise"] = "column"
) -> float:
    """The distance between two n x K membership matrices over n, in the best order of columns.

    Equation 9 of Qing, "A Useful Criterion on Studying Consistent Estimation in Community
    Detection".

    Parameters
    ----------
    truth, memberships : a row of shares for each node, in the same order. A vector of labels stands
        for pure rows (-1 for a row of zeros), and the narrower matrix is filled up with columns of
        zeros.
    norm : `"column"` is the largest column sum of the absolute differences, which fits the paper's
        figures. `"entrywise"` sums all the columns, and is up to K times that.

    Returns
    -------
    The error, which is 0 for equal memberships.

    Examples
    --------
    >>> truth, estimate = [[1, 0], [0.5, 0.5]], [[0, 1], [0.25, 0.75]]
    >>> mixed_error(truth, estimate), mixed_error(truth, estimate, norm="entrywise")
    (0.125, 0.25)
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    if norm not in ("column", "entrywise"):
        raise ParameterError(f"norm must be 'column' or 'entrywise', not {norm!r}")
    sides = _membership_matrix(truth, "truth"), _membership_matrix(memberships, "memberships")
    n = _common_length(*sides)
    K = max(side.shape[1] for side in sides)
    costs = np.zeros((K, K))
    for start in range(0, n, 4096):
        blocks = np.zeros((2, K, min(4096, n - start)))
        for block, side in zip(blocks, sides, strict=True):
            block[: side.shape[1]] = side[start : start + 4096].T
        costs += cdist(*blocks, "cityblock") / n
    if norm == "entrywise":
        return float(costs[linear_sum_assignment(costs)].sum())

    def suffices(limit: float) -> bool:
        over = costs > limit
        return not over[linear_sum_assignment(over)].any()

    limits = np.unique(costs)
    return float(limits[bisect_left(limits, True, key=suffices)])


def modularity(source: Any, labels: ArrayLike) -> float:
    """The share of the edge weight inside communities, less what the degrees alone would give.

    Newman and Girvan, "Finding and evaluating community structure in networks"; for a directed
    `Graph`, Leicht and Newman's form.

    Parameters
    ----------
    source : a `Graph`, or anything that `load` takes.
    labels : one for each of the graph's `nodes`, in their order. Nodes labelled -1 add nothing, as
        in a result's report.

    Returns
    -------
    A number below 1; near 0 for labels that have nothing to do with the edges.

    Examples
    --------
    >>> import pyarrow as pa
    >>> modularity(pa.table({"a": [1, 3], "b": [2, 4]}), ["x", "x", "y", "y"])
    0.5
    """
    from bigcomm.api import load
    from bigcomm.engine.run import start_run
    from bigcomm.graph.graph import Graph
    from bigcomm.graph.mixing import modularity as score
    from bigcomm.graph.mixing import weight_inside

    A = (source if isinstance(source, Graph) else load(source)).adjacency
    codes = _codes(labels, "labels")
    if len(codes) != A.n:
        raise ParameterError(f"there are {len(codes):,} labels for the graph's {A.n:,} nodes")
    if not A.entries:
        raise InputError("a graph without edges has no modularity")
    with start_run() as run:
        return score(A, codes - 1, weight_inside(A, codes, run))


class _Cells(NamedTuple):
    """The cells of the contingency table that hold a node. On each side, code 0 is label -1."""

    truth: Ints
    labels: Ints
    counts: Ints

    def sizes(self) -> list[Ints]:
        """The sizes of the cells, of the true groups and of the found ones."""
        margins = (np.bincount(side, self.counts) for side in (self.truth, self.labels))
        return [self.counts, *(margin.astype(np.int64) for margin in margins)]


def _cells(truth: ArrayLike, labels: ArrayLike) -> _Cells:
    first, second = _codes(truth, "truth"), _codes(labels, "labels")
    _common_length(first, second)
    return _Cells(*overlaps(first, second))


def _codes(labels: ArrayLike, name: str) -> Ints:
    """Number the labels from 1, perhaps with gaps; -1 becomes 0."""
    values = np.asarray(labels)
    if values.ndim != 1 or not values.size:
        raise ParameterError(f"{name} must hold one label a node, but has shape {values.shape}")
    if values.dtype.kind in "iu" and values.min() >= -1 and values.max() < len(values):
        return values.astype(np.int64) + 1
    import pyarrow as pa

    try:
        encoded = pa.array(values, from_pandas=True).dictionary_encode()
    except pa.ArrowException as error:
        raise ParameterError(f"{name} must hold labels of one plain type: {error}") from None
    if encoded.null_count or pa.types.is_null(encoded.type.value_type):
        raise ParameterError(f"{name} has missing values: leave those nodes out, or give them -1")
    return np.where(values == -1, 0, np.from_dlpack(encoded.indices).astype(np.int64) + 1)


def _membership_matrix(memberships: ArrayLike, name: str) -> Floats:
    matrix = np.asarray(memberships)
    if matrix.ndim == 1:
        codes = _codes(matrix, name)
        return (codes[:, None] == np.unique(codes[codes > 0])).astype(np.float32)
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
        raise ParameterError(f"{name} must be an n x K matrix of numbers or a vector of labels")
    if not np.isfinite(matrix).all():
        raise ParameterError(f"{name} has entries that are NaN or infinite")
    return matrix


def _common_length(truth: Array, estimate: Array) -> int:
    if len(truth) != len(estimate):
        raise ParameterError(
            f"the truth has {len(truth):,} nodes and the estimate {len(estimate):,}: "
            "give the same nodes in the same order"
        )
    return len(truth)


def _entropy(sizes: Ints) -> float:
    # Sorted, so that equal partitions give equal sums to the last bit.
    shares = np.sort(sizes[sizes > 0]) / sizes.sum()
    return float(-(shares * np.log(shares)).sum())
