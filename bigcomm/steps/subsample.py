"""A seeded sample of the rows of a tall array, on which small models are fitted."""

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.engine.run import Run


def sample_rows(n: int, K: int, run: Run, size: int = 10_000) -> Ints:
    """Of the positions 0..n-1, `size` or more where K needs them, or all; in order."""
    size = max(size, 50 * K)
    return np.arange(n) if n <= size else np.sort(run.rng("sample").choice(n, size, replace=False))
