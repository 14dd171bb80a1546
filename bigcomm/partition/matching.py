"""Which communities of two partitions are the same."""

import numpy as np

from bigcomm.arrays import Ints, Mask


def overlaps(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """Each pair of labels, from 0, that some nodes have, and the number of those nodes."""
    width = int(second.max(initial=0)) + 1
    keys = first.astype(np.int64) * width + second
    if keys.max(initial=0) < 4 * len(keys):
        counts = np.bincount(keys)
        keys = np.flatnonzero(counts)
        counts = counts[keys]
    else:
        keys, counts = np.unique(keys, return_counts=True)
    return keys // width, keys % width, counts


def best_matching(rows: Ints, columns: Ints, counts: Ints) -> Mask:
    """The cells with the largest sum, of which no two share a row or a column."""
    # A cell that weighs as much as its row's and its column's best rivals together is in a best
    # matching. That settles most groups, which matters as the solver takes time for each pair.
    matched, rest, before = np.zeros(len(counts), bool), np.arange(len(counts)), np.inf
    while 0 < len(rest) < 0.99 * before:
        rivals = sum(_best_rivals(side[rest], counts[rest]) for side in (rows, columns))
        sure, before = rest[counts[rest] >= rivals], len(rest)
        for side in (rows, columns):  # of cells that tie, one
            sure = sure[np.unique(side[sure], return_index=True)[1]]
        matched[sure] = True
        rest = rest[~np.isin(rows[rest], rows[sure]) & ~np.isin(columns[rest], columns[sure])]
    if len(rest):
        from scipy.sparse import csr_array, eye_array, hstack
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

        sides = (np.unique(side[rest], return_inverse=True)[1] for side in (rows, columns))
        fewer, more = sorted((side.astype(np.int32) for side in sides), key=np.max)
        table = csr_array((counts[rest] + 1.0, (fewer, more)))
        # The solver must match every row: give each a column of its own that gains nothing.
        table = hstack([table, eye_array(table.shape[0])], format="csr")
        matched[rest] = min_weight_full_bipartite_matching(table, maximize=True)[1][fewer] == more
    return matched


def _best_rivals(groups: Ints, counts: Ints) -> Ints:
    """For each cell, the largest count among the others of its group, or 0."""
    first, second = np.zeros((2, groups.max() + 1), counts.dtype)
    np.maximum.at(first, groups, counts)
    alone = counts == first[groups]
    alone &= np.bincount(groups, alone)[groups] == 1
    np.maximum.at(second, groups, counts * ~alone)
    return np.where(alone, second[groups], first[groups])
