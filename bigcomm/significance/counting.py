"""Counting the eigenvalues past the bulk, without resolving the bulk.

Ritz values interlace the eigenvalues, so each one past the edge proves an eigenvalue there,
converged or not. A Chebyshev filter over the bulk makes such directions grow in a random block.
The search ends when anything a little past the edge would have surfaced.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Floats, Mask
from bigcomm.engine.run import Run
from bigcomm.linalg.chebyshev import Round, degree_for, growth, iterate, spent, surfacing
from bigcomm.linalg.filter import separate_signs
from bigcomm.linalg.pairs import ROUNDING, Eigenpairs, Request, is_mirrored
from bigcomm.linalg.start import from_vectors
from bigcomm.linalg.subspace import SOUND, Subspace, solver_width
from bigcomm.linalg.tall import block_width
from bigcomm.significance.noise_edge import Noise

RESOLUTION = 0.04  # twice the detection limit puts an eigenvalue 6% past the edge
PATIENCE = 3  # times the planned filtering, spent while a column may be about to surface
FIRST_WIDTH = 16  # a cache line


class Counted(NamedTuple):
    number: int
    pairs: Eigenpairs  # rough ones: those past the edge, and the first in any case


def count_past_edge(
    noise: Noise,
    limit: int,
    run: Run,
    *,
    resolution: float = RESOLUTION,
    mirrors: bool = True,
    guess: Floats | None = None,
) -> Counted:
    """Find up to `limit` of them, in a block that widens as it fills.

    One that passes the edge by less than the share `resolution` may be missed. Without `mirrors`,
    the negative eigenvalues of a bipartite graph do not count. `guess` holds vectors to start from.
    """
    n, known = len(noise.pencil.mass), 0 if guess is None else guess.shape[1]
    width = max(min(FIRST_WIDTH, solver_width(limit)), solver_width(known))
    while True:
        if n <= 3 * width:  # a block that spans everything needs no filter
            width = block_width(n + 1)
            guess = np.eye(n, width, dtype=np.float32)
        start = None if guess is None else from_vectors(guess)
        remedy = "give K, lower max_k or raise memory_limit"
        search = _Search(Subspace(noise.pencil, width, start, run, remedy), noise, limit, mirrors)
        del start, guess
        iterate(search.space, search.rounds(resolution))
        if search.count == limit or not search.full:
            return Counted(search.count, search.take_pairs(None if search.halved else limit))
        # If the last ones found are near the edge, few are left.
        near = np.sort(np.abs(search.values))[2] < 1.1 * noise.edge
        width = block_width(int(width * (1.5 if near else 2)))
        width = width if search.halved else min(width, solver_width(limit))
        guess = search.take_pairs(None).vectors


@dataclass(frozen=True)
class _Search:
    """What a block's latest Ritz pairs say, on the scale of the edge."""

    space: Subspace
    noise: Noise
    limit: int
    mirrors: bool

    def rounds(self, resolution: float) -> Iterator[Round]:
        """Filter until the count is settled, reaches the limit or fills the block."""
        space, bulk, power = self.space, self.noise.bulk, len(self.noise.sides)
        interval = (-bulk, bulk) if power == 1 else (0.0, bulk**2)
        faintest = (self.noise.edge + resolution * bulk) ** power
        if space.n <= space.width:
            space.rayleigh_ritz()
            return
        yield Round(interval, 3)
        while self._is_open():
            planned, grown = surfacing(space, int((~self.past).sum())), growth(space, faintest)
            lacking = planned - grown
            if lacking <= 0 and self._rising().any():
                lacking = min(PATIENCE * planned - grown, 2.0)
            if lacking <= 0:
                self._unmix()
                return
            yield Round(interval, min(degree_for(lacking, faintest, *interval), 4 * spent(space)))

    @property
    def values(self) -> Floats:
        return self.noise.unsquared(self.space.values)

    @property
    def past(self) -> Mask:
        # In a nearly complete graph, the first value's rounding error alone can pass the edge.
        sizes = np.abs(self.space.values)
        return self.noise.unsquared(sizes - ROUNDING * sizes.max()) > self.noise.edge

    @property
    def halved(self) -> bool:
        """Whether the negative ones are mirrors that do not count."""
        values, residuals = self.space.values[self.past], self.space.residuals[self.past]
        if self.mirrors or not len(values):
            return False
        # A mirror may lag behind its twin, so each is taken at the value it is heading for.
        goals, first = values + residuals**2 / values, self.space.values.max()
        return is_mirrored(np.append(goals[goals < 0], first) - self.noise.sides[0].shift)

    @property
    def count(self) -> int:
        counted = self.past & (self.values > 0) if self.halved else self.past
        return min(int(counted.sum()), self.limit)

    @property
    def full(self) -> bool:
        return self.space.width < self.space.n and self.past.sum() > self.space.width - 2

    def take_pairs(self, most: int | None) -> Eigenpairs:
        values, chosen = self.values, self.past
        chosen[values.argmax()] = True
        order = Request(values, False).order(values, np.zeros_like(values))
        order = order[chosen[order]][:most]
        errors = self.space.residuals[order] / max(self.space.values.max(), 1e-300)
        return Eigenpairs(values[order], self.space.take_vectors(order), errors, "chebyshev")

    def _is_open(self) -> bool:
        # Rounding in a nearly dependent block can fake a pair; a fresh product shows it.
        doubtful = self.space.defects * self.space.values.max() > SOUND * np.abs(self.space.values)
        if doubtful[self.past].any():
            self.space.refresh()
            self.space.rayleigh_ritz()
        return self.count < self.limit and not self.full

    def _lengths(self) -> Floats:
        """|Lx| of each column, which pure noise keeps near half the edge."""
        return self.noise.unsquared(np.hypot(self.space.values, self.space.residuals))

    def _rising(self) -> Mask:
        """The columns that may be partly a pair past the edge: long, and not converged inside."""
        reaches = self.noise.unsquared(np.abs(self.space.values) + self.space.residuals)
        return (np.minimum(self._lengths() / 0.85, reaches) > self.noise.edge) & ~self.past

    def _unmix(self) -> None:
        """Where pairs at λ and -λ outnumber the columns, their mixtures have small Ritz values."""
        lengths = self._lengths()
        mixed = (lengths > self.noise.edge) & ~self.past
        if len(self.noise.sides) == 1 and mixed.sum() > 1:
            signs = np.zeros(self.space.width)
            signs[np.flatnonzero(mixed)] = 1 / np.copysign(lengths, self.values)[mixed]
            separate_signs(self.space, signs)
            self.space.rayleigh_ritz()
