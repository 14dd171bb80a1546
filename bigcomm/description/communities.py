"""The figures of each community, and the weight between communities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.description.inputs import Joined
from bigcomm.engine.run import Run
from bigcomm.errors import InputError
from bigcomm.graph.mixing import contract
from bigcomm.partition.levels import compact


@dataclass(frozen=True, eq=False)
class Communities:
    """One column of labels. Communities without a node are left out."""

    codes: Ints  # for each row of the table, its community's place in `numbers`, or -1
    inner_degrees: Floats  # for each row
    numbers: Ints
    parents: Ints  # places in the level above, or -1
    sizes: Ints
    inner: Floats
    outer: Floats
    conductance: Floats


def measure_levels(joined: Joined, run: Run) -> tuple[list[Communities], int]:
    """The communities of each level, coarsest first, and which of them is the result's own."""
    labels = joined.stored.labels
    columns = joined.stored.levels or [labels]
    levels: list[Communities] = []
    for column in columns:
        levels.append(_measure(joined, column, levels[-1] if levels else None, run))
    return levels, [np.array_equal(labels, column) for column in columns].index(True)


def _measure(joined: Joined, labels: Ints, above: Communities | None, run: Run) -> Communities:
    codes = compact(labels)
    inner_degrees, slots = joined.inner_degrees(codes, run), codes + np.intp(1)
    sizes = np.bincount(slots)
    numbers, parents = np.full((2, len(sizes)), -1, np.int32)
    numbers[slots] = labels
    if above:
        np.maximum.at(parents, slots, above.codes)
        if ((parents[slots] != above.codes) & (codes >= 0) & (above.codes >= 0)).any():
            raise InputError("the result's levels are not nested; leave out its level columns")
    inner = np.bincount(slots, inner_degrees)[1:] / 2
    outer = np.bincount(slots, joined.degrees - inner_degrees)[1:].astype(float)
    volumes = 2 * inner + outer
    smaller = np.maximum(np.minimum(volumes, joined.volume - volumes), outer)
    conductance = outer / np.where(outer > 0, smaller, 1)
    return Communities(
        codes, inner_degrees, numbers[1:], parents[1:], sizes[1:], inner, outer, conductance
    )


def most_central(
    codes: Ints, inner_degrees: Floats, degrees: Floats, count: int
) -> tuple[Ints, Ints]:
    """The rows of up to `count` members of each community, and their ranks in it from 0.

    They come by community, then by falling inner degree, then by falling degree.
    """
    # To sort only a few: deal the rows into `count` hands. The least of a community's best
    # in each hand is a floor that at least `count` of its members reach.
    best = np.zeros((count, codes.max() + 2))
    for hand in range(count):
        np.maximum.at(best[hand], codes[hand::count], inner_degrees[hand::count])
    rows = np.flatnonzero((inner_degrees >= best.min(axis=0)[codes]) & (codes >= 0))
    rows = rows[np.lexsort((-degrees[rows], -inner_degrees[rows], codes[rows]))]
    ranks = ranks_in_runs(codes[rows])
    return rows[ranks < count], ranks[ranks < count]


def ranks_in_runs(codes: Ints) -> Ints:
    """For sorted codes, how many equal ones come before each."""
    counts = np.bincount(codes)
    return np.arange(len(codes)) - (np.cumsum(counts) - counts)[codes]


def weight_between(joined: Joined, level: Communities, run: Run) -> Any:
    """A symmetric `csr_array` with sorted rows, and nothing on its diagonal."""
    from scipy.sparse import csr_array

    between = contract(joined.graph.adjacency, joined.beside_nodes(level.codes) + 1, run)
    run.reserve(64 * between.entries, "the links between communities")
    _, indptr, indices, weights = between.gather(run)
    matrix = csr_array((weights, indices, indptr), shape=(between.n, between.n))
    matrix.resize(len(level.numbers) + 1, len(level.numbers) + 1)
    matrix = matrix[1:, 1:].T.tocsr()  # transposing sorts the rows
    return matrix + matrix.T if joined.graph.directed else matrix
