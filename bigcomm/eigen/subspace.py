"""A tall block and its product with the operator: the whole state of the block solver."""

import numpy as np

from bigcomm.arrays import Floats, Ints
from bigcomm.eigen.operators import LANES, Pencil, tall_block
from bigcomm.engine.run import Run
from bigcomm.engine.threads import row_blocks
from bigcomm.kernels.tall import fill_random, mix_columns, project, rotate, scale_rows

LOST_RANK = 1e-6  # below this, an eigenvalue of a float32 Gram matrix is rounding error


class Subspace:
    """`x` holds the basis and `z` its product. Every pass goes by row blocks, in place."""

    def __init__(self, pencil: Pencil, width: int, start: Floats | None, run: Run) -> None:
        self.pencil, self.run, self.n, self.width = pencil, run, len(pencil.mass), width
        self.defects = np.zeros(0)  # how far rounding left each Ritz vector from unit length
        self._rng = run.rng("subspace")
        self.x, self.z = tall_block(self.n, width), tall_block(self.n, width)
        self._randomize(self.x)
        if start is not None:
            root = np.sqrt(pencil.mass / self.n)[:, None]
            np.divide(start, root, out=self.x[:, : start.shape[1]])
        self.refresh()

    def _randomize(self, block: Floats) -> None:
        """Columns of squared norm about n, which is kept throughout."""
        blocks = row_blocks(self.n)
        seeds = self._rng.integers(2**63, size=len(blocks)).tolist()
        self.run.threads.map(
            lambda job: fill_random(job[0], self.pencil.mass[job[1]], block[job[1]]),
            zip(seeds, blocks, strict=True),
        )

    def refresh(self) -> None:
        self.pencil.apply(self.x, self.z, self.run)

    def mix(self, out: Floats, own: Floats | float, other: Floats, others: Floats | float) -> None:
        """out = out * own + other * others, with one coefficient, or one for each column."""
        first, second = (np.full(self.width, factor, np.float32) for factor in (own, others))
        self.run.threads.rows(lambda r: mix_columns(out[r], first, other[r], second), self.n)

    def rayleigh_ritz(self, again: bool = True) -> tuple[Floats, Floats]:
        """Turn the columns into Ritz vectors; return the values and residuals of those that last.

        Columns lost to rounding come last, and are drawn afresh.
        """
        gram, projected = np.add.reduce(self.run.threads.rows(self._project, self.n), dtype=float)
        norms = np.sqrt(np.maximum(np.diag(gram), 1e-300))
        strengths, directions = np.linalg.eigh(gram / np.outer(norms, norms))
        kept = strengths > LOST_RANK
        basis = directions[:, kept] / np.sqrt(strengths[kept]) / norms[:, None]
        values, turn = np.linalg.eigh(basis.T @ (projected + projected.T) @ basis / 2)
        rank = len(values)
        rotation, padded = np.zeros_like(gram, np.float32), np.zeros(self.width, np.float32)
        rotation[:, :rank], padded[:rank] = basis @ turn * np.sqrt(self.n), values
        sums = self.run.threads.rows(lambda rows: self._rotate(rows, rotation, padded), self.n)
        lengths, squares = np.add.reduce(sums, dtype=float)[:, :rank] / self.n
        self.defects = np.abs(lengths - 1)
        if self.defects.max() > 0.2 and again:  # rounding error passed for a direction
            self._refill(rank)
            return self.rayleigh_ritz(again=False)
        if rank < self.width:
            self._refill(rank)
        return values, np.sqrt(squares / np.maximum(lengths, 1e-12))

    def _project(self, rows: slice) -> Floats:
        out = np.zeros((2, self.width, self.width), np.float32)
        project(self.x[rows], self.z[rows], self.pencil.mass[rows], LANES[min(self.width, 16)], out)
        return out

    def _rotate(self, rows: slice, rotation: Floats, values: Floats) -> Floats:
        work, lanes = np.zeros((4, self.width), np.float32), LANES[min(self.width, 32)]
        rotate(self.x[rows], self.z[rows], self.pencil.mass[rows], rotation, -values, lanes, work)
        return work[:2]

    def _refill(self, rank: int) -> None:
        self._randomize(self.z)
        self.mix(self.x, 1.0, self.z, (np.arange(self.width) >= rank).astype(float))
        self.refresh()

    def take_vectors(self, columns: Ints) -> Floats:
        """These columns as unit eigenvectors of the symmetric operator. It ends the iteration."""
        del self.z
        vectors = np.empty((self.n, len(columns)), np.float32)

        def take(rows: slice) -> None:
            root = np.sqrt(self.pencil.mass[rows] / np.float32(self.n))
            scale_rows(self.x[rows].take(columns, axis=1), root, vectors[rows])

        self.run.threads.rows(take, self.n)
        return vectors
