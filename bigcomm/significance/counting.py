"""The eigenvalues that stand out from the noise, found without resolving the noise.

Ritz values interlace the eigenvalues, so each one past the edge proves an eigenvalue there,
converged or not. A Chebyshev filter over the noise makes such directions grow in a random block.
The search ends when anything a little past the edge would have surfaced.
"""

import math
from collections.abc import Callable

import numpy as np

from bigcomm.arrays import Floats, Mask
from bigcomm.engine.machine import describe_size, resident_memory
from bigcomm.engine.run import Run
from bigcomm.errors import ResourceError
from bigcomm.kernels.product import CACHED, LINE
from bigcomm.linalg.chebyshev import solver_width
from bigcomm.linalg.filter import MAX_SWAMPING, apply_filter, log_growth, separate_signs
from bigcomm.linalg.pairs import ROUNDING, Eigenpairs, Request, is_mirrored
from bigcomm.linalg.start import Start, from_vectors
from bigcomm.linalg.subspace import SOUND, Subspace
from bigcomm.linalg.tall import block_width
from bigcomm.significance.hub_correction import STRONG, correct_hubs, least_genuine
from bigcomm.significance.noise_edge import Noise

COARSE = 0.04  # twice the detection limit puts an eigenvalue 6% past the edge
PATIENCE = 3  # times the planned filtering, spent while a column may be about to surface


class Search:
    """A search for up to `limit` eigenvalues past the edge, in a block that widens as it fills.

    Without `mirrors`, the negative eigenvalues of a bipartite graph do not count. Unless the run
    has `reserved` memory for `limit` columns, a wider block is refused where there is none.
    """

    def __init__(
        self,
        noise: Noise,
        limit: int,
        run: Run,
        *,
        start: Start | None = None,
        mirrors: bool = True,
        reserved: bool = True,
    ) -> None:
        self.noise, self.limit, self.run, self.mirrors = noise, limit, run, mirrors
        self.reserved, self._counting = reserved, True
        if start is None:
            # Out of the cache, a whole line of columns costs little more than half a line.
            cached = LINE * len(noise.pencil.mass) <= CACHED
            self._open(min(LINE // 2 if cached else LINE, solver_width(limit)), None)
            return
        self._open(solver_width(limit), start)
        if self._space.n <= self._space.width:
            return
        self._take_ritz_pairs()
        ample = max(block_width(3 * int(self._past(1.0).sum())), 2 * LINE)
        if ample < self._space.width:  # most of the start was noise
            self._reopen(ample)

    @property
    def count(self) -> int:
        return min(int(self._counted(1.0).sum()), self.limit)

    def correct_hubs(self) -> "Search":
        """Find the strong pairs, and go on with a Laplacian in which they leave no echo."""
        self._surface(STRONG, COARSE, 1, self._has_enough_genuine)
        strong = self._past(STRONG)
        if strong.any() and not self._has_enough_genuine():
            noise = correct_hubs(self.noise, self._pairs(strong, last=False), self.run)
            if noise is not self.noise:
                self.noise, self._space.pencil = noise, noise.pencil
                self._take_ritz_pairs(refresh=True)
        return self

    def settle(self, resolution: float = COARSE, patience: float = PATIENCE) -> "Search":
        """Find all, but perhaps those that pass the edge by less than the share `resolution`."""
        self._surface(1.0, resolution, patience, lambda: self.count == self.limit)
        return self

    def reaches_limit(self, resolution: float = COARSE, patience: float = PATIENCE) -> bool:
        """Whether there are `limit` of them. How many fewer there are is not settled."""
        self._counting = False
        return self.settle(resolution, patience).count == self.limit

    def pairs(self) -> Eigenpairs:
        """Rough pairs past the edge, and the first in any case. This ends the search."""
        found = self._past(1.0)
        found[self._values.argmax()] = True
        return self._pairs(found, last=True, most=len(found) if self._halved else self.limit)

    def _has_enough_genuine(self) -> bool:
        values = self._values[self._counted(1.0)]
        return least_genuine(values, signed=len(self.noise.sides) == 1) >= self.limit

    def _past(self, times: float) -> Mask:
        return self._sure > times * self.noise.edge

    def _counted(self, times: float) -> Mask:
        return self._past(times) & (self._values > 0) if self._halved else self._past(times)

    def _pairs(self, chosen: Mask, last: bool, most: int | None = None) -> Eigenpairs:
        values = self._values
        order = Request(values, False).order(values, np.zeros_like(values))
        order = order[chosen[order]][:most]
        vectors = self._space.vectors(order, last=last)
        return Eigenpairs(values[order], vectors, self._errors[order], "chebyshev")

    def _open(self, width: int, start: Start | None) -> None:
        n = len(self.noise.pencil.mass)
        if n <= max(3 * width, 100):  # a block that spans everything needs no filter
            width = block_width(n + 1)
            start = from_vectors(np.eye(n, width, dtype=np.float32))
        self._space = Subspace(self.noise.pencil, width, start, self.run)
        self._degrees: list[int] = []  # of each polynomial applied
        self._raw: Floats = np.zeros(0)
        self._values: Floats = np.zeros(0)
        self._sure: Floats = np.zeros(0)
        self._halved = False
        if n <= width:
            self._take_ritz_pairs()

    def _take_ritz_pairs(self, refresh: bool = False) -> None:
        if refresh:
            self._space.refresh()
        self._raw, residuals = self._space.rayleigh_ritz()
        self._errors = residuals / max(self._raw.max(), 1e-300)
        self._values = self.noise.unsquared(self._raw)
        # In a nearly complete graph, the first value's rounding error alone can pass the edge.
        sizes = np.abs(self._raw)
        self._sure = self.noise.unsquared(sizes - ROUNDING * sizes.max())
        past, shift = self._past(1.0), self.noise.sides[0].shift
        if not self.mirrors and past.any():
            # A mirror may lag behind its twin, so each is taken at the value it is heading for.
            goals = self._raw[past] + residuals[past] ** 2 / self._raw[past]
            self._halved = is_mirrored(np.append(goals[goals < 0], self._raw.max()) - shift)
        # A column that is partly a pair past the edge has a large |Lx|, which pure noise keeps near
        # half the edge, and is no converged pair inside it.
        self._lengths = self.noise.unsquared(np.hypot(self._raw, residuals))
        reaches = self.noise.unsquared(sizes + residuals)
        self._rising = np.minimum(self._lengths / 0.85, reaches)[~past] > self.noise.edge
        # Rounding in a nearly dependent block can fake a pair; a fresh product shows it.
        doubtful = self._space.defects * self._raw.max() > SOUND * sizes
        if not refresh and doubtful[past].any():
            self._take_ritz_pairs(refresh=True)

    def _may_matter(self, rising: int) -> bool:
        """Whether to wait for these columns. If they are most of the spare, more may lie behind."""
        crowd = 2 * rising > len(self._rising)
        return rising > 0 and (self._counting or crowd or self.count + 2 * rising >= self.limit)

    def _is_full(self, times: float) -> bool:
        width = self._space.width
        return width < self._space.n and self._past(times).sum() > width - 2

    def _surface(
        self, times: float, resolution: float, patience: float, enough: Callable[[], bool]
    ) -> None:
        """Filter and widen until all that pass `times` the edge have surfaced, or enough have."""
        while True:
            self._filter(times, resolution, patience, enough)
            if times == 1 and not enough() and not self._is_full(times):
                self._unmix()
            if self.count == self.limit or not self._is_full(times):
                return
            # If the last ones found are near the edge, few are left.
            near = np.sort(np.abs(self._values))[2] < 1.1 * self.noise.edge
            width = block_width(int(self._space.width * (1.5 if near else 2)))
            width = width if self._halved else min(width, solver_width(self.limit))
            self._reopen(width)

    def _unmix(self) -> None:
        """Where pairs at λ and -λ outnumber the columns, their mixtures have small Ritz values."""
        mixed = (self._lengths > self.noise.edge) & ~self._past(1.0)
        if len(self.noise.sides) == 1 and mixed.sum() > 1:
            signs = np.zeros(self._space.width)
            signs[np.flatnonzero(mixed)] = 1 / np.copysign(self._lengths, self._values)[mixed]
            separate_signs(self._space, signs)
            self._take_ritz_pairs()

    def _reopen(self, width: int) -> None:
        found = self._pairs(self._past(1.0), last=True).vectors
        del self._space
        if not self.reserved:
            _check_room(len(found), width, found.shape[1], self.run)
        self._open(width, from_vectors(found))

    def _filter(
        self, times: float, resolution: float, patience: float, enough: Callable[[], bool]
    ) -> None:
        """Filter until the count is settled, reaches the limit or fills the block."""
        space, noise, power = self._space, self.noise, len(self.noise.sides)
        interval = (-noise.bulk, noise.bulk) if power == 1 else (0.0, noise.bulk**2)
        rate = power * math.acosh(times * noise.edge / noise.bulk + resolution)

        def growth_due() -> float:
            if not len(self._values):
                return 1e-9
            if space.n <= space.width or enough() or self._is_full(times):
                return 0.0
            planned = space.surfacing(len(self._rising))
            grown = sum(log_growth(rate, degree) for degree in self._degrees)
            if grown < planned or not self._may_matter(int(self._rising.sum())):
                return planned - grown
            return min(patience * planned - grown, 2.0)

        with self.run.bar("eigenvalues", None, "products") as advance:
            while (due := growth_due()) > 0:
                if space.earlier is None:
                    self._degrees.append(0)
                done = self._degrees[-1]
                degree = math.ceil((due + log_growth(rate, done) + math.log(2)) / rate) - done
                degree = min(max(degree, 2), 4 * max(*self._degrees, 3)) if len(self._raw) else 3
                self._degrees[-1] += apply_filter(
                    space, interval, degree, self._raw, MAX_SWAMPING, advance, resumable=True
                )
                self._take_ritz_pairs()


def _check_room(n: int, width: int, found: int, run: Run) -> None:
    """The run set memory aside before it could know how many communities there are."""
    needed, limit = resident_memory() + 12 * n * width, run.resident + run.room
    if needed > limit:
        raise ResourceError(
            f"there are at least {found} communities, and counting further needs about "
            f"{describe_size(needed)} of memory, but the limit is {describe_size(limit)}; "
            "give K, or raise memory_limit"
        )
