import numpy as np
import pytest

from bigcomm.graph.mixing import community_sizes
from bigcomm.kernels.nodes import number_kept, place_block


@pytest.mark.parametrize("n", [0, 1, 500])
def test_the_passes_match_numpy(n):
    rng = np.random.default_rng(n)
    mask, labels = rng.random(n) < 0.6, rng.integers(-1, 4, n)
    number_kept(mask, positions := np.empty(n, np.int32))
    assert positions.tolist() == np.where(mask, mask.cumsum() - 1, -1).tolist()
    assert community_sizes(labels, 5).tolist() == [(labels == k).sum() for k in range(5)]

    rows, columns = np.flatnonzero(mask), np.array([3, 0])
    values = rng.random((len(rows), 2), np.float32)
    placed, expected = np.zeros((2, n, 4), np.float32)
    place_block(values, rows, columns, placed)
    expected[np.ix_(rows, columns)] = values
    np.testing.assert_array_equal(placed, expected)
