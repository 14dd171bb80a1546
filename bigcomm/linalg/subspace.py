"""A tall block and its product with the operator: the whole state of the block solver."""

import math
from contextlib import suppress

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.buffers import release_unused
from bigcomm.engine.run import Run
from bigcomm.engine.threads import ROW_BLOCK, row_blocks
from bigcomm.kernels.tall import equilibrate, mix_columns, project, rotate, scale_rows
from bigcomm.linalg.operators import Pencil
from bigcomm.linalg.start import Start
from bigcomm.linalg.tall import LANES, randomize, tall_block

LOST_RANK = 1e-6  # below this, an eigenvalue of a float32 Gram matrix is rounding error
SOUND = 1e-3  # the defect up to which a Ritz pair can be trusted
ROOMY = 1 << 22  # values of a block from which memory counts
SHARED = 1 << 22  # rows times width squared, from which even few rows are shared among threads
HELD_ROWS = 16  # by the rotation at a time


class Subspace:
    """`x` holds the basis and `z` its product. Columns keep a squared M-norm of about n."""

    def __init__(self, pencil: Pencil, width: int, start: Start | None, run: Run) -> None:
        self.pencil, self.run, self.n, self.width = pencil, run, len(pencil.mass), width
        self.defects = np.zeros(0)  # how far rounding left each Ritz vector from unit length
        self.earlier: Floats | None = None  # the term before x in a filter, which turns with x
        self._rng = run.rng("subspace")
        wide = self.n <= ROW_BLOCK and self.n * width**2 > SHARED
        self._blocks = row_blocks(self.n, -(-self.n // 4) if wide else None)
        if self.n * width > ROOMY:
            release_unused()
        self.x, self.z = tall_block(self.n, width), tall_block(self.n, width)
        randomize(self.x, pencil.mass, self._rng, run)
        if start is not None:
            run.threads.rows(lambda rows: self._start_from(start, rows), self.n)
        self.refresh()

    def _start_from(self, start: Start, rows: slice) -> None:
        scale_rows(
            start.rows(rows), np.sqrt(np.float32(self.n) / self.pencil.mass[rows]), self.x[rows]
        )

    def surfacing(self, spare: int) -> float:
        """The log of the growth after which `spare` random columns show any direction plainly.

        Together they hold the share spare / n of it.
        """
        return math.log(6 * math.sqrt(self.n / max(spare, 1)))

    def refresh(self, *, keep_earlier: bool = False) -> None:
        """Compute the product. What `z` held can be kept, where a third block takes little room."""
        spare, self.earlier = self.earlier, None
        if keep_earlier and self.n * self.width <= ROOMY:
            self.earlier, self.z = self.z, tall_block(*self.z.shape) if spare is None else spare
        self.pencil.apply(self.x, self.z, self.run)

    def mix(self, out: Floats, own: Floats | float, other: Floats, others: Floats | float) -> None:
        """out = out * own + other * others, with one coefficient, or one for each column."""
        first, second = np.empty((2, self.width), np.float32)
        first[:], second[:] = own, others
        self.run.threads.rows(lambda r: mix_columns(out[r], first, other[r], second), self.n)

    def rayleigh_ritz(self, again: bool = True) -> tuple[Floats, Floats]:
        """Turn the columns into Ritz vectors; return the values and residuals of those that last.

        Columns lost to rounding come last, and are drawn afresh.
        """
        pair = np.add.reduce(self.run.threads.map(self._project, self._blocks), dtype=float)
        scales = np.empty((self.width, 1))
        equilibrate(pair, scales)
        gram, projected = pair
        basis = _orthonormal(gram)
        values, turn = np.linalg.eigh(basis.T @ projected @ basis)
        rank = len(values)
        rotation, shifts = np.zeros(gram.shape, np.float32), np.zeros(self.width, np.float32)
        rotation[:, :rank], shifts[:rank] = basis @ turn * (scales * self.n**0.5), -values
        sums = self.run.threads.map(lambda rows: self._rotate(rows, rotation, shifts), self._blocks)
        lengths, squares = np.add.reduce(sums, dtype=float)[:, :rank] / self.n
        self.defects = np.abs(lengths - 1)
        if self.defects.max() > 0.2 and again:  # rounding error passed for a direction
            self._refill(rank)
            return self.rayleigh_ritz(again=False)
        if rank < min(self.width, self.n):
            self._refill(rank)
        return values, np.sqrt(squares / np.maximum(lengths, 1e-12))

    def _project(self, rows: slice) -> Floats:
        out = np.zeros((2, self.width, self.width), np.float32)
        project(self.x[rows], self.z[rows], self.pencil.mass[rows], out)
        return out

    def _rotate(self, rows: slice, rotation: Floats, shifts: Floats) -> Floats:
        work = np.zeros((2 + 2 * HELD_ROWS, self.width), np.float32)
        lanes = LANES[min(self.width, 32)]
        rotate(self.x[rows], self.z[rows], self.pencil.mass[rows], rotation, shifts, lanes, work)
        if self.earlier is not None:
            self.earlier[rows] = self.earlier[rows] @ rotation
        return work[:2]

    def _refill(self, rank: int) -> None:
        randomize(self.z, self.pencil.mass, self._rng, self.run)
        self.mix(self.x, 1.0, self.z, (np.arange(self.width) >= rank).astype(float))
        self.refresh()

    def vectors(self, columns: Ints, *, last: bool = True) -> Floats:
        """These columns as unit eigenvectors of the symmetric operator.

        If it is the `last` use of the subspace, the product is freed to make room for them.
        """
        if last:
            del self.z, self.earlier
        vectors = np.empty((self.n, len(columns)), np.float32)

        def take(rows: slice) -> None:
            root = np.sqrt(self.pencil.mass[rows] / np.float32(self.n))
            scale_rows(self.x[rows].take(columns, axis=1), root, vectors[rows])

        self.run.threads.rows(take, self.n)
        return vectors


def _orthonormal(gram: Floats) -> Floats:
    """Combinations of the columns that are orthonormal, and span all that rounding has left."""
    with suppress(np.linalg.LinAlgError):  # Cholesky takes a fraction of the time, where it serves
        basis = np.linalg.inv(np.linalg.cholesky(gram)).T
        if np.vdot(basis, basis) < 1 / LOST_RANK:
            return basis
    strengths, directions = np.linalg.eigh(gram)
    lost = strengths.searchsorted(LOST_RANK)
    return directions[:, lost:] / np.sqrt(strengths[lost:])
