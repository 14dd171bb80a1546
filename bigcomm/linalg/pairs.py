"""What a solver is asked, and what it returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.errors import ConvergenceError
from bigcomm.linalg.start import Start

TOLERANCE = 1e-3
ROUNDING = 4e-6  # of the largest eigenvalue: the residual that float32 mostly reaches
FLOOR = 2e-5  # and that it reaches even where equal rows make all its errors point one way
GAP = 1.2  # the ratio at which one eigenvalue stands out from another
MIRRORED = 0.97  # of the first eigenvalue: a negative one so large marks a bipartite graph


def is_mirrored(values: Floats) -> bool:
    """Whether these are the leading eigenvalues of a graph that is bipartite, or all but so.

    Each negative one then mirrors a positive one, and says nothing new.
    """
    return bool(values.min() < -MIRRORED * values.max())


@dataclass(frozen=True)
class Eigenpairs:
    values: Floats  # largest first; the first is the positive one
    vectors: Floats  # n x K, float32, orthonormal
    residuals: Floats  # |Lx - λx| of each pair, over the largest eigenvalue
    solver: str

    @property
    def sizes(self) -> Floats:
        """|Lx| of each vector. For a rough pair it is nearer an eigenvalue than |x'Lx| is."""
        return np.hypot(self.values, self.residuals * self.values[0])

    def converged(self, index: int) -> bool:
        return bool(self.residuals[index] * self.values[0] <= TOLERANCE * abs(self.values[index]))

    def leading(self, count: int) -> "Eigenpairs":
        vectors = np.ascontiguousarray(self.vectors[:, :count])
        return Eigenpairs(self.values[:count], vectors, self.residuals[:count], self.solver)


@dataclass(frozen=True)
class Request:
    tolerances: Floats  # for each pair wanted, on its residual over its eigenvalue
    positive: bool  # the largest signed values, not the largest magnitudes
    start: Start | None = None

    @property
    def count(self) -> int:
        return len(self.tolerances)

    def sizes(self, values: Floats, residuals: Floats) -> Floats:
        """What "largest" refers to. A mixture of λ and -λ has the magnitude |Lx|, not |x'Lx|."""
        return values if self.positive else np.hypot(values, residuals)

    def order(self, values: Floats, residuals: Floats) -> Ints:
        """Largest first. The positive pair leads even where a bipartite graph mirrors it."""
        # Where sizes tie within the tolerance, the better converged pair wins.
        sizes = self.sizes(values, residuals) - min(self.tolerances.min(), TOLERANCE) * residuals
        sizes[values.argmax()] = np.inf
        return (-sizes).argsort(kind="stable")

    def allowed(self, values: Floats, polish: bool = False) -> Floats:
        """The residual allowed to each of the ordered `values` that is wanted.

        `polish` asks two more digits of the pairs that are not meant to be rough.
        """
        wanted = np.abs(values[: self.count]) + 1e-300
        tolerances, floor = (self._polished, ROUNDING) if polish else (self.tolerances, FLOOR)
        return np.maximum(tolerances * wanted, floor * wanted.max())

    @cached_property
    def _polished(self) -> Floats:
        return self.tolerances * np.where(self.tolerances <= TOLERANCE, 0.01, 1)


def not_converged(solver: str, detail: str) -> ConvergenceError:
    return ConvergenceError(
        f"the {solver} solver did not converge ({detail}); try another solver or a smaller K"
    )
