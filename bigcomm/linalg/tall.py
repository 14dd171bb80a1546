"""Tall blocks: a few columns for every node, in the shapes that the kernels take."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run
from bigcomm.engine.threads import row_blocks
from bigcomm.kernels.tall import fill_random, scale_rows


def lanes(block: Floats, most: int = 32) -> tuple[Any, ...]:
    """What tells a kernel the type and length of its short vectors."""
    return (block.dtype.type(0),) * min(block.shape[1], most)


def block_width(columns: int) -> int:
    """The next width that the product kernel takes: half a cache line, one, or pairs of them."""
    return next((width for width in (1, 8, 16) if columns <= width), -(-columns // 32) * 32)


def tall_block(n: int, width: int, dtype: DTypeLike = np.float32) -> Floats:
    """An unfilled block whose rows start on cache lines, so that a row touches as few as can be."""
    buffer = np.empty(n * width + 16, dtype)
    skip = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[skip : skip + n * width].reshape(n, width)


def unscaled(vectors: Floats, mass: Floats, run: Run, dtype: DTypeLike) -> Floats:
    """M^(-1/2) times the vectors, as a tall block with columns of zeros after them."""
    block = tall_block(len(vectors), block_width(vectors.shape[1]), dtype)

    def fill(rows: slice) -> None:
        block[rows] = 0
        part = np.ascontiguousarray(vectors[rows], dtype)
        scale_rows(part, 1 / np.sqrt(mass[rows], dtype=dtype), block[rows])

    run.threads.rows(fill, len(block))
    return block


def randomize(block: Floats, mass: Floats, rng: np.random.Generator, run: Run) -> None:
    """Fill it with independent entries of mean 0 and variance 1 / mass."""
    blocks = row_blocks(len(block))
    jobs = zip(rng.integers(2**63, size=len(blocks)).tolist(), blocks, strict=True)
    run.threads.map(lambda job: fill_random(job[0], mass[job[1]], block[job[1]]), jobs)
