import numpy as np
import pytest

from bigcomm.linalg.filter import apply_filter
from bigcomm.linalg.operators import adjacency
from bigcomm.linalg.subspace import Subspace
from tests.graphs import adjacency_of, block_graph


@pytest.mark.parametrize("resumable", [False, True])
def test_rounds_apply_one_polynomial_if_resumable_and_a_product_of_them_if_not(run, resumable):
    matrix, _ = block_graph([100, 100], 0.1, 0.05)
    operator = adjacency(adjacency_of(matrix, run))
    space, low, high = Subspace(operator, 8, None, run), -0.7, 0.9
    values, vectors = np.linalg.eigh(matrix.toarray() * operator.unit)
    first, degrees = space.x.astype(float), [3, 4, 2]
    for degree in degrees:
        reached = apply_filter(
            space, (low, high), degree, np.zeros(0), 300, lambda _: None, resumable=resumable
        )
        assert reached == degree
        space.rayleigh_ritz()
    factors = [sum(degrees)] if resumable else degrees
    gains = np.prod([np.polynomial.Chebyshev.basis(d, (low, high))(values) for d in factors], 0)
    span = np.linalg.qr(vectors * gains @ vectors.T @ first)[0]
    assert span @ (span.T @ space.x) == pytest.approx(space.x, abs=1e-3)
