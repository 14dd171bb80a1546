"""A tall block and its product with the operator: the whole state of the block solver."""

from contextlib import suppress

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.engine.buffers import release_unused
from bigcomm.engine.run import MORE_MEMORY, Run
from bigcomm.engine.threads import ROW_BLOCK
from bigcomm.kernels.tall import equilibrate, mix_columns, project, rotate, scale_rows
from bigcomm.linalg.operators import Pencil
from bigcomm.linalg.start import Start
from bigcomm.linalg.tall import block_width, lanes, randomize, tall_block

LOST_RANK = 1e-6  # below this, an eigenvalue of a float32 Gram matrix is rounding error
SOUND = 1e-3  # the defect up to which a Ritz pair can be trusted
HELD_ROWS = 16  # by the rotation at a time


def solver_width(count: int) -> int:
    """Spare columns widen the gap that sets the rate of convergence."""
    return block_width(count + max(3, count // 8))


def subspace_memory(n: int, width: int, blocks: int = 2, itemsize: int = 4) -> int:
    """Bytes for the tall blocks, each row block's Gram matrices, and a Rayleigh-Ritz step."""
    grams = 2 * (n // ROW_BLOCK + 1) * width
    return (n * blocks + 2 * grams) * width * itemsize + 80 * width * width + 24 * n


class Subspace:
    """`x` holds the basis and `z` its product. Columns keep a squared M-norm of about n."""

    def __init__(
        self, pencil: Pencil, width: int, start: Start | None, run: Run, remedy: str = MORE_MEMORY
    ) -> None:
        """`remedy` is the advice to give where there is no memory for it."""
        self.pencil, self.run, self.n, self.width = pencil, run, len(pencil.mass), width
        # Of the columns that lasted through the latest Rayleigh-Ritz step, which come first.
        self.values: Floats = np.zeros(0)
        self.residuals: Floats = np.zeros(0)
        self.defects: Floats = np.zeros(0)  # how far rounding left each from unit length
        self.filters: list[tuple[tuple[float, float], int]] = []  # intervals and degrees so far
        self._rng = run.rng("subspace")
        release_unused()
        run.reserve(self._memory(4), f"a block of {width} eigenvectors", remedy)
        self.x, self.z = tall_block(self.n, width), tall_block(self.n, width)
        randomize(self.x, pencil.mass, self._rng, run)
        if start is not None:
            run.threads.rows(lambda rows: self._start_from(start, rows), self.n)
        self.refresh()

    def _memory(self, itemsize: int) -> int:
        # A product comes back from a cluster in pieces, which make up one more block.
        blocks = 2 + self.pencil.work_blocks + (self.run.client is not None)
        return subspace_memory(self.n, self.width, blocks, itemsize)

    def _start_from(self, start: Start, rows: slice) -> None:
        scale_rows(
            start.rows(rows), np.sqrt(np.float32(self.n) / self.pencil.mass[rows]), self.x[rows]
        )

    def double_precision(self) -> None:
        """Go on in float64. The columns keep their Ritz values."""
        purpose = f"a block of {self.width} eigenvectors in float64, as this graph requires,"
        self.run.reserve(self._memory(8) - self.x.nbytes - self.z.nbytes, purpose)
        del self.z
        single, self.x = self.x, tall_block(self.n, self.width, float)
        self.x[:] = single
        del single
        self.z = tall_block(self.n, self.width, float)
        self.refresh()

    def refresh(self) -> None:
        """Compute the product."""
        self.pencil.apply(self.x, self.z, self.run)

    def mix(self, out: Floats, own: Floats | float, other: Floats, others: Floats | float) -> None:
        """out = out * own + other * others, with one coefficient, or one for each column."""
        first, second = np.empty((2, self.width), out.dtype)
        first[:], second[:] = own, others
        self.run.threads.rows(lambda r: mix_columns(out[r], first, other[r], second), self.n)

    def orthonormalize_terms(self, order: Ints) -> bool:
        """Gram-Schmidt on `z` in this order, with the same steps on `x`; False if rank is lost."""
        gram, _, scales = self._grams(self.z, self.x)
        if (triangle := _cholesky_basis(gram[np.ix_(order, order)])) is None:
            return False
        rotation = np.empty(gram.shape, self.x.dtype)
        rotation[np.ix_(order, order)] = triangle * (scales[order] * self.n**0.5)
        self._turn(rotation, np.zeros(self.width, self.x.dtype))
        return True

    def rayleigh_ritz(self, again: bool = True) -> None:
        """Turn the columns into Ritz vectors. Those lost to rounding are drawn afresh."""
        gram, projected, scales = self._grams(self.x, self.z)
        basis = _orthonormal(gram)
        self.values, turn = np.linalg.eigh(basis.T @ projected @ basis)
        rank, dtype = len(self.values), self.x.dtype
        rotation, shifts = np.zeros(gram.shape, dtype), np.zeros(self.width, dtype)
        rotation[:, :rank], shifts[:rank] = basis @ turn * (scales * self.n**0.5), -self.values
        lengths, squares = self._turn(rotation, shifts)[:, :rank] / self.n
        self.defects = np.abs(lengths - 1)
        self.residuals = np.sqrt(squares / np.maximum(lengths, 1e-12))
        if self.defects.max() > 0.2 and again:  # rounding error passed for a direction
            self._refill(rank)
            self.rayleigh_ritz(again=False)
        elif rank < min(self.width, self.n):
            self._refill(rank)

    def _grams(self, left: Floats, right: Floats) -> tuple[Floats, Floats, Floats]:
        """left' M left and left' M right, with columns scaled to length 1; and those scales."""

        def part(rows: slice) -> Floats:
            out = np.zeros((2, self.width, self.width), left.dtype)
            project(left[rows], right[rows], self.pencil.mass[rows], lanes(left, 8), out)
            return out

        pair = np.add.reduce(self.run.threads.rows(part, self.n), dtype=float)
        scales = np.empty((self.width, 1))
        equilibrate(pair, scales)
        return pair[0], pair[1], scales

    def _turn(self, rotation: Floats, shifts: Floats) -> Floats:
        """Multiply both blocks by `rotation`; return the squared M-norms of x and z + shifts x."""

        def part(rows: slice) -> Floats:
            x, work = self.x[rows], np.zeros((2 + 2 * HELD_ROWS, self.width), self.x.dtype)
            rotate(x, self.z[rows], self.pencil.mass[rows], rotation, shifts, lanes(x), work)
            return work[:2].copy()

        return np.add.reduce(self.run.threads.rows(part, self.n), dtype=float)

    def _refill(self, rank: int) -> None:
        randomize(self.z, self.pencil.mass, self._rng, self.run)
        self.mix(self.x, 1.0, self.z, (np.arange(self.width) >= rank).astype(float))
        self.refresh()

    def take_vectors(self, columns: Ints) -> Floats:
        """These columns as unit eigenvectors of the symmetric operator, in float32.

        The blocks are freed on the way, so this ends the subspace.
        """
        x = self.x
        del self.x, self.z
        vectors = np.empty((self.n, len(columns)), np.float32)

        def take(rows: slice) -> None:
            root = np.sqrt(self.pencil.mass[rows] / np.float32(self.n))
            part = x[rows].take(columns, axis=1).astype(np.float32, copy=False)
            scale_rows(part, root, vectors[rows])

        self.run.threads.rows(take, self.n)
        return vectors


def _cholesky_basis(gram: Floats) -> Floats | None:
    """The triangular matrix that makes the columns orthonormal, if they are independent."""
    with suppress(np.linalg.LinAlgError):
        basis = np.linalg.inv(np.linalg.cholesky(gram)).T
        if np.vdot(basis, basis) < 1 / LOST_RANK:
            return basis
    return None


def _orthonormal(gram: Floats) -> Floats:
    """Combinations of the columns that are orthonormal, and span all that rounding has left."""
    if (basis := _cholesky_basis(gram)) is not None:  # in a fraction of the time
        return basis
    strengths, directions = np.linalg.eigh(gram)
    lost = strengths.searchsorted(LOST_RANK)
    return directions[:, lost:] / np.sqrt(strengths[lost:])
