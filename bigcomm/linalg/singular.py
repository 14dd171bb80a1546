"""Singular pairs of a directed graph, as eigenpairs of its Gram operator."""

from dataclasses import dataclass, field, replace

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.kernels.tall import mix_columns
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import Operator, multiply
from bigcomm.linalg.pairs import Eigenpairs
from bigcomm.linalg.tall import tall_block


@dataclass(frozen=True)
class Gram:
    """L'L for L = O^(-1/2) A P^(-1/2): `out` holds A and O, and `into` holds A' and P."""

    out: Operator
    into: Operator
    scale: float = 1.0
    _halfway: list[Floats] = field(default_factory=list)  # kept, as fresh pages are slow to touch

    @property
    def mass(self) -> Floats:
        return self.into.mass

    @property
    def bulk(self) -> tuple[float, float]:
        return 0.0, self.out.bulk[1] * self.into.bulk[1]

    def apply(
        self, x: Floats, out: Floats, run: Run, a: float = 1.0, b: float = 0.0, c: float = 0.0
    ) -> Floats:
        if b:
            own, others = (np.full(x.shape[1], factor, np.float32) for factor in (c, b))
            run.threads.rows(lambda rows: mix_columns(out[rows], own, x[rows], others), len(x))
        if not self._halfway or self._halfway[0].shape != x.shape:
            self._halfway[:] = [tall_block(*x.shape)]
        self.out.apply(x, self._halfway[0], run)
        return self.into.apply(self._halfway[0], out, run, a, 0.0, 1.0 if b else c)


def leading_singular_pairs(
    out: Operator, into: Operator, K: int, run: Run
) -> tuple[Floats, Eigenpairs]:
    """The left vectors, and the singular values with the right vectors."""
    right = leading_eigenpairs(Gram(out, into), K, run, positive=True)
    left = multiply(out, right.vectors, run, column_mass=into.mass)
    values = np.sqrt(np.maximum(right.values, 0))
    left *= np.divide(1, values, out=np.zeros(K), where=values > 1e-3 * values[0]).astype(
        left.dtype
    )
    return left, replace(right, values=values * out.scale)
