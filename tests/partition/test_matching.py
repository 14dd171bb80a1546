from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from bigcomm.partition.matching import best_matching, overlaps


@pytest.mark.parametrize("spread", [1, 100_000])
def test_overlaps_count_the_pairs(spread):
    first, second = np.random.default_rng(0).integers(6, size=(2, 300), dtype=np.int32) * spread
    found = {
        (one, other): count for one, other, count in zip(*overlaps(first, second), strict=True)
    }
    assert found == Counter(zip(first, second, strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_the_matching_is_as_heavy_as_the_best_assignment(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 12, 2)
    table = np.ceil(rng.lognormal(1, 2, shape)).astype(int) * (rng.random(shape) < 0.4)
    rows, columns = table.nonzero()
    matched = best_matching(rows, columns, table[rows, columns])
    assert len(set(rows[matched])) == len(set(columns[matched])) == matched.sum()
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert table[rows, columns][matched].sum() == best
