"""What a solver is asked, and what it returns."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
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

    def leading(self, count: int) -> "Eigenpairs":
        vectors = np.ascontiguousarray(self.vectors[:, :count])
        return Eigenpairs(self.values[:count], vectors, self.residuals[:count], self.solver)


class RowError(NamedTuple):
    """How far the rows of some vectors are from the accuracy that a request asks of them."""

    excess: float = 0.0  # their error over the one allowed
    lost: float = 0.0  # the sum of their squared errors: about how many are nothing but error
    bearable: bool = True  # too few to sway the others

    def accept(self, run: Run) -> None:
        """Take the rows as they are, since float64 can do no better; or refuse to."""
        if self.excess <= 1:
            return
        fact = (
            "the leading eigenvectors sit on a small part of this graph; on about "
            f"{np.ceil(self.lost):,.0f} nodes they are too small even for float64, and this method "
            "divides by them"
        )
        if not self.bearable:
            raise ConvergenceError(f"{fact}, so it has no answer; use method 'auto' or 'mixed'")
        run.warn(f"{fact}, so those nodes are placed by chance; 'auto' and 'mixed' avoid that")


@dataclass(frozen=True)
class Request:
    tolerances: Floats  # for each pair wanted, on its residual over its eigenvalue
    positive: bool  # the largest signed values, not the largest magnitudes
    start: Start | None = None

    tie: ClassVar[float] = TOLERANCE  # the share by which two sizes may differ and count as one
    dtype: ClassVar[type] = np.float32  # for a solver that cannot change it on the way

    @property
    def count(self) -> int:
        return len(self.tolerances)

    def sizes(self, values: Floats, residuals: Floats) -> Floats:
        """What "largest" refers to. A mixture of λ and -λ has the magnitude |Lx|, not |x'Lx|."""
        return values if self.positive else np.hypot(values, residuals)

    def order(self, values: Floats, residuals: Floats) -> Ints:
        """Largest first. The positive pair leads even where a bipartite graph mirrors it."""
        # Where sizes tie, the better converged pair wins.
        sizes = self.sizes(values, residuals) - min(self.tolerances.min(), self.tie) * residuals
        sizes[values.argmax()] = np.inf
        return (-sizes).argsort(kind="stable")

    def allowed(self, values: Floats, residuals: Floats) -> Floats:
        """The residual allowed to each wanted pair, given all the Ritz pairs in their order."""
        wanted = np.abs(values[: self.count]) + 1e-300
        return np.maximum(self.tolerances * wanted, FLOOR * wanted.max())

    def row_error(
        self, x: Floats, z: Floats, order: Ints, values: Floats, residuals: Floats, run: Run
    ) -> RowError:
        """The columns `order` of `x` are the ordered Ritz vectors, and `z` is their product."""
        return RowError()


def not_converged(solver: str, detail: str) -> ConvergenceError:
    return ConvergenceError(
        f"the {solver} solver did not converge ({detail}); try another solver or a smaller K"
    )
