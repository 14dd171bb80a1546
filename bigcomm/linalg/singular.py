"""Singular pairs of a directed graph, as eigenpairs of its Gram operator."""

from dataclasses import replace

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.linalg.exact import Use, exact_eigenpairs
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import Gram, Operator, multiply
from bigcomm.linalg.pairs import Eigenpairs


def leading_singular_pairs(
    out: Operator, into: Operator, K: int, run: Run, use: Use | None = None
) -> tuple[Floats, Eigenpairs]:
    """The left vectors, and the singular values with the right vectors; exact for a `use`."""
    if use is None:
        right = leading_eigenpairs(Gram(out, into), K, run, positive=True)
    else:
        right = exact_eigenpairs(Gram(out, into), K, run, use, positive=True)
    left = multiply(out, right.vectors, run, column_mass=into.mass)
    values = np.sqrt(np.maximum(right.values, 0))
    left *= np.divide(1, values, out=np.zeros(K), where=values > 1e-3 * values[0]).astype(
        left.dtype
    )
    return left, replace(right, values=values * out.scale)
