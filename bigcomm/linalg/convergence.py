"""The rounds of Chebyshev iteration that make the leading pairs converge."""

from collections.abc import Iterator

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.run import Run
from bigcomm.linalg.chebyshev import Round, degree_for, growth, iterate, spent, surfacing
from bigcomm.linalg.filter import MAX_SWAMPING
from bigcomm.linalg.operators import Pencil
from bigcomm.linalg.pairs import FLOOR, TOLERANCE, Eigenpairs, Request, RowError
from bigcomm.linalg.subspace import SOUND, Subspace, solver_width

CROWDED = 48  # products after which the wanted values are taken to lie among near ties
STRIDE = 6.0  # the log of the growth between two looks at the rows
PROGRESS = 0.9  # of the lost rows: if a stride leaves more, it is rounding that loses them


def chebyshev(pencil: Pencil, request: Request, run: Run) -> Eigenpairs:
    """It works in float32, and goes on in float64 where that cannot meet the request."""
    space = Subspace(pencil, solver_width(request.count), request.start, run)
    iterate(space, _rounds(space, request))
    _take_free_step(space)
    wanted = request.order(space.values, space.residuals)[: request.count]
    values, residuals = space.values[wanted], space.residuals[wanted]
    return Eigenpairs(values, space.take_vectors(wanted), residuals / values[0], "chebyshev")


def _take_free_step(space: Subspace) -> None:
    """A converged column's product is at hand, and is a step of the power method nearer still."""
    sizes, factors = np.abs(space.values), np.zeros(space.width)
    reach = np.abs(space.filters[-1][0]).max()
    columns = np.flatnonzero((sizes > reach) & (space.residuals <= TOLERANCE * sizes))
    factors[columns] = 1 / space.values[columns]
    space.mix(space.x, (factors == 0).astype(float), space.z, factors)


def _rounds(space: Subspace, request: Request) -> Iterator[Round]:
    start, (low, high) = request.start, space.pencil.bulk
    # After a good start the spare columns lag, and are late to show how far the noise reaches.
    bulk = low, max(high, start.noise if start else 0.0)
    known = start.columns if start else 0
    # A good start converges before the random columns could show what it lacks.
    due = surfacing(space, space.width - known) if start and start.partial else 0.0
    swamping = min(MAX_SWAMPING, 10 / request.tolerances.min())
    yield Round((low, high), 2 if due or known >= request.count else 12, None, swamping)
    errors: list[RowError] = []
    while True:
        if len(space.values) < request.count:  # rank was lost: filter more gently
            low, high = 2 * low, 2 * high
            yield Round((low, high), 2)
            continue
        order = request.order(space.values, space.residuals)
        values, residuals = space.values[order], space.residuals[order]
        allowed = request.allowed(values, residuals)
        tight = np.flatnonzero(np.isfinite(allowed))
        sizes = request.sizes(values, residuals)[tight]
        lacking = np.log(np.maximum(residuals[tight] / allowed[tight], 0.5))
        stalled = lacking.max() > 0
        if due and (hidden := due - growth(space, sizes[known - 1])) > 0:
            lacking[known - 1] = max(lacking[known - 1], hidden)
        if lacking.max() <= 0 and space.defects[order[: request.count]].max() < SOUND:
            error = request.row_error(space.x, space.z, order, values, residuals, space.run)
            if error.excess <= 1:
                return
            # A row that is all error does not tell by how much, so a second try takes a stride.
            lacking[:] = STRIDE if errors else 1 + np.log(error.excess)
            errors.append(error)
            stalled = len(errors) > 2 and error.lost > PROGRESS * errors[-2].lost
        rounding = float(np.finfo(space.x.dtype).eps)
        floor = FLOOR * values[0] * rounding / float(np.finfo(np.float32).eps)
        if stalled and residuals[tight].max() <= floor:
            if space.x.dtype == float:
                errors[-1].accept(space.run)
                return
            space.double_precision()
            del errors[:-1]
        low, high = _unwanted(bulk, request, values, residuals, low, rounding)
        signs = None if request.positive else _signs(space, order[: request.count], high)
        # The interval is only as good as the Ritz values, so early rounds stay short.
        degree = min(degree_for(lacking, sizes, low, high), max(12, spent(space) // 2))
        yield Round((low, high), degree, signs)


def _unwanted(
    bulk: tuple[float, float],
    request: Request,
    values: Floats,
    residuals: Floats,
    low: float,
    rounding: float,
) -> tuple[float, float]:
    """The interval to damp next, from ordered Ritz pairs. It ends below every wanted value."""
    sizes, allowed = request.sizes(values, residuals), request.allowed(values, residuals)
    last, floor = np.isfinite(allowed).sum() - 1, 1e-4 * abs(values[0])
    high = sizes[sizes > 0].min(initial=sizes.max())
    if len(sizes) > last + 1 and sizes[last + 1] <= 0:  # no spare column shows the upper edge
        high = min(high, bulk[1])
    if high < bulk[1] < 0.8 * sizes[last]:
        high = bulk[1]
    # Without a margin, a cluster wider than the block would sit on the interval's end. Its Ritz
    # values then differ by about their squared residual over the distance to the rest.
    spread, beyond = sizes[last] - high, 0.01 * abs(sizes[last])
    if spread > 10 * rounding * abs(values[0]):
        beyond = min(beyond, residuals[last] ** 2 / spread)
    high = min(high, sizes[last] - max(residuals[last] / 4, allowed.min(), beyond))
    if not request.positive:
        return -max(high, floor), max(high, floor)
    if bulk[0] < 0:
        low = min(low, -bulk[1], 1.1 * (values - residuals).min())
    else:
        high = max(high, floor)
    return min(low, high - floor), high


def _signs(space: Subspace, wanted: Ints, high: float) -> Floats | None:
    """What `separate_signs` needs, once slow progress suggests that mirrors are in the way."""
    if spent(space) <= 16:
        return None
    values, sizes = space.values, np.hypot(space.values, space.residuals)
    # In a crowd of near ties, spare columns would hand their mirrors to the wanted.
    crowd = (spent(space) > CROWDED) & (np.abs(values) > 0.9 * sizes)
    chosen, signs = np.union1d(wanted, np.flatnonzero(crowd)), np.zeros(space.width)
    signs[chosen] = np.copysign(1, values[chosen]) / np.maximum(sizes[chosen], high)
    return signs
