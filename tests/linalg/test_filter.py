import numpy as np
import pytest

from bigcomm.linalg.chebyshev import Round, growth, iterate
from bigcomm.linalg.operators import adjacency
from bigcomm.linalg.subspace import Subspace
from tests.graphs import adjacency_of, block_graph


@pytest.mark.parametrize(("double", "error"), [(False, 1e-3), (True, 1e-10)])
def test_rounds_apply_the_product_of_their_polynomials(run, double, error):
    matrix, _ = block_graph([100, 100], 0.1, 0.05)
    operator = adjacency(adjacency_of(matrix, run))
    space, interval, degrees = Subspace(operator, 8, None, run), (-0.7, 0.9), [3, 4, 2]
    if double:
        space.double_precision()
    values, vectors = np.linalg.eigh(matrix.toarray() * operator.unit)
    first = space.x.astype(float)
    iterate(space, [Round(interval, degree) for degree in degrees])
    gains = np.prod([np.polynomial.Chebyshev.basis(d, interval)(values) for d in degrees], 0)
    span = np.linalg.qr(vectors * gains @ vectors.T @ first)[0]
    assert span @ (span.T @ space.x) == pytest.approx(space.x, abs=error)
    assert growth(space, values[-1]) == pytest.approx(np.log(gains[-1]))
