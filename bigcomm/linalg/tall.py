"""Tall blocks: a few float32 columns for every node, in the shapes that the kernels take."""

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.engine.threads import row_blocks
from bigcomm.kernels.tall import fill_random, scale_rows

LANES = {count: (np.float32(0),) * count for count in (32, 16, 8, 1)}


def block_width(columns: int) -> int:
    """The next width that the product kernel takes: half a cache line, one, or pairs of them."""
    return next((width for width in (1, 8, 16) if columns <= width), -(-columns // 32) * 32)


def tall_block(n: int, width: int) -> Floats:
    """An unfilled block whose rows start on cache lines, so that a row touches as few as can be."""
    buffer = np.empty(n * width + 16, np.float32)
    skip = -buffer.ctypes.data % 64 // 4
    return buffer[skip : skip + n * width].reshape(n, width)


def unscaled(vectors: Floats, mass: Floats, run: Run) -> Floats:
    """M^(-1/2) times the vectors, as a tall block with columns of zeros after them."""
    block = tall_block(len(vectors), block_width(vectors.shape[1]))

    def fill(rows: slice) -> None:
        block[rows] = 0
        part = np.ascontiguousarray(vectors[rows], np.float32)
        scale_rows(part, 1 / np.sqrt(mass[rows]), block[rows])

    run.threads.rows(fill, len(block))
    return block


def randomize(block: Floats, mass: Floats, rng: np.random.Generator, run: Run) -> None:
    """Fill it with independent entries of mean 0 and variance 1 / mass."""
    blocks = row_blocks(len(block))
    jobs = zip(rng.integers(2**63, size=len(blocks)).tolist(), blocks, strict=True)
    run.threads.map(lambda job: fill_random(job[0], mass[job[1]], block[job[1]]), jobs)
