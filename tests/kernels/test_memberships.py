import numpy as np
import pytest

from bigcomm.kernels.memberships import add_gram, add_product, drop_small


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("K", [1, 3, 37])
def test_products_that_skip_zeros_match_numpy(K, dtype):
    rng = np.random.default_rng(K)
    sparse, other, matrix = (rng.standard_normal((n, K)).astype(dtype) for n in (50, 50, K))
    sparse[rng.random(sparse.shape) < 0.7] = 0
    mask, product, gram = rng.random(50) < 0.8, other.copy(), matrix.copy()
    add_product(sparse, matrix, product)
    add_gram(sparse, other, mask, gram)
    np.testing.assert_allclose(product, other + sparse @ matrix, atol=1e-5)
    np.testing.assert_allclose(gram, matrix + sparse[mask].T @ other[mask], atol=1e-5)


def test_only_slight_positive_entries_are_dropped():
    rows = np.float32([[8, 1, 3, -1], [-2, -1, -4, -9]])
    drop_small(rows, 0.25)
    assert rows.tolist() == [[8, 0, 3, -1], [-2, -1, -4, -9]]
