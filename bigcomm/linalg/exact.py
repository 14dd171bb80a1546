"""Eigenpairs as a published method means them: so near the exact ones that it cannot tell.

A small residual is not enough, for two reasons. The span of the vectors is off by the residual over
the gap to the next eigenvalue (Davis and Kahan). And most methods divide each row by its length or
its first entry, which on a real network fall by orders of magnitude with each step away from the
dense part that holds the vectors. So the same bound must hold for each row, on its own scale.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar, Literal

import numpy as np

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.engine.run import Run
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.components import find_components, sided_components
from bigcomm.kernels.tall import row_errors
from bigcomm.linalg.leading import hub_start, solve
from bigcomm.linalg.operators import Gram, Operator
from bigcomm.linalg.pairs import TOLERANCE, Eigenpairs, Request, RowError

# What a method makes of the rows: nothing, or it divides each by its length or by its first entry.
Use = Literal["rows", "directions", "clipped ratios", "ratios"]

ANGLE = 0.01  # the sine allowed between the span found and the true one
TIE = 1e-7  # of the first eigenvalue: the operator's float32 diagonal splits ties by so much
LEAST_GAP = 1e-4  # of the first eigenvalue: in judging rows, a narrower one may be a tie
ROW_ERROR = 0.02  # the root mean square of the rows' errors, each over the row's divisor
MOST_LOST = 0.02  # the share of the rows that may lie beyond float64
WORST_ROW = 0.05  # where ratios are not clipped, so that a single row can take a centre


def ratio_use(threshold: float | None) -> Use:
    return "ratios" if threshold == np.inf else "clipped ratios"


def exact_eigenpairs(
    operator: Operator | Gram,
    K: int,
    run: Run,
    use: Use,
    *,
    positive: bool = False,
    near: float | None = None,
) -> Eigenpairs:
    """The K leading pairs, as accurate as that `use` needs; or a `ConvergenceError`.

    With `near`, the next pair comes too if its eigenvalue is within that share of the K-th.
    """
    graph = operator.graph if isinstance(operator, Operator) else operator.out.graph
    positive = positive or graph.sided  # there each negative pair only mirrors a positive one
    tolerances = np.full(min(K + (near is not None), graph.n), TOLERANCE)
    start = hub_start(operator, K, positive, run)
    pieces = cache(partial(_components, graph, run))
    request = Exact(tolerances, positive, start, K=K, near=near, use=use, components=pieces)
    pairs = solve(operator, request, run)
    return pairs if request.takes_next(pairs.values) else pairs.leading(K)


def _components(graph: Adjacency, run: Run) -> Ints:
    return sided_components(graph, run)[1] if graph.reverse else find_components(graph, run)[0]


@dataclass(frozen=True, kw_only=True)
class Exact(Request):
    K: int
    near: float | None
    use: Use
    components: Callable[[], Ints]  # of the rows; seldom needed

    tie: ClassVar[float] = 1e-6
    dtype: ClassVar[type] = np.float64

    def takes_next(self, values: Floats) -> bool:
        if self.near is None or len(values) == self.K:
            return False
        last = values[self.K - 1]
        return bool(values[self.K] * np.sign(last) >= (1 - self.near) * abs(last))

    def allowed(self, values: Floats, residuals: Floats) -> Floats:
        allowed, sizes = super().allowed(values, residuals), self.sizes(values, residuals)
        used = self.K + self.takes_next(values)
        # A pair that is near would have all but converged with the others, so its size would show.
        if used < self.count and sizes[self.K] < 0.95 * (1 - (self.near or 0)) * sizes[self.K - 1]:
            allowed[self.K] = np.inf
        gaps = np.maximum(ANGLE * self._gaps(values, residuals), TIE * values[0])
        allowed[:used] = np.minimum(allowed[:used], gaps)
        return allowed

    def _gaps(self, values: Floats, residuals: Floats) -> Floats:
        """From each pair that is used to the nearest that is not."""
        used, sizes = self.K + self.takes_next(values), self.sizes(values, residuals)
        # A mirror is no near neighbour. A rough pair may be a mixture, and so of either sign.
        rough = np.abs(values[used:]) < 0.9 * sizes[used:]
        alike = rough | self.positive | (values[:used, None] * values[used:] >= 0)
        return sizes[:used] - np.where(alike, sizes[used:], sizes[-1]).max(1, initial=sizes[-1])

    def row_error(
        self, x: Floats, z: Floats, order: Ints, values: Floats, residuals: Floats, run: Run
    ) -> RowError:
        if self.use == "rows":
            return RowError()
        gaps, ratios = self._gaps(values, residuals), self.use != "directions"
        if ratios:  # the divisor must be free of the other wanted vectors too
            gaps[0] = values[0] - values[1:].max(initial=0)
        gaps, errors = np.maximum(gaps, LEAST_GAP * values[0]), np.empty(len(x))
        wanted = order[: len(gaps)].copy()
        run.threads.rows(
            lambda r: row_errors(x[r], z[r], wanted, values, gaps, ratios, errors[r]), len(x)
        )
        if (found := self._judged(errors)).excess <= 1:
            return found
        return self._judged(errors[self._reached(x, wanted[:1] if ratios else wanted)])

    def _judged(self, errors: Floats) -> RowError:
        lost = float(errors @ errors)
        excess = (lost / len(errors)) ** 0.5 / ROW_ERROR
        if self.use == "ratios":
            return RowError(max(excess, errors.max() / WORST_ROW), lost, bearable=False)
        return RowError(excess, lost, lost <= MOST_LOST * len(errors))

    def _reached(self, x: Floats, columns: Ints) -> Mask:
        """The components that hold one of these vectors. On others they are zero, not faint."""
        numbers = self.components()
        held = np.zeros(numbers.max() + 1, bool)
        if len(held) == 1:
            return np.ones(len(x), bool)
        for column in columns:
            energy = np.bincount(numbers, np.square(x[:, column]))
            held |= energy > 0.1 * energy.max()
        return held[numbers]
